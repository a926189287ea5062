//! Watches an exchange for a `tracing` subscriber and for the report. When neither is there, that
//! costs two comparisons.

use std::time::{Duration, Instant};

use comm_core::Comm;
use comm_core::transport::Cost;
use tracing::span::EnteredSpan;

use super::call::name_of;
use super::{Call, Leg, Wires};

pub(super) struct Trace<'a>(Option<Watch<'a>>);

struct Watch<'a> {
    span: EnteredSpan,
    comm: &'a Comm,
    call: &'static str,
    cost: Cost,
    /// Set if the report wants the cost.
    start: Option<Instant>,
}

impl<'a> Trace<'a> {
    #[inline(always)]
    pub(super) fn start(wires: &mut Wires, leg: Leg<'a>, was_begun: bool, ends: bool) -> Self {
        let listens = tracing::level_filters::LevelFilter::current() >= tracing::Level::DEBUG;
        let is_watched = listens | leg.graph.comm.setup().settings().report;
        Self(is_watched.then(|| Watch::start(wires, leg, was_begun, ends)))
    }

    #[inline(always)]
    pub(super) fn finish(self, wires: &mut Wires) {
        if let Some(watch) = self.0 {
            watch.finish(wires);
        }
    }
}

impl<'a> Watch<'a> {
    #[cold]
    fn start(wires: &mut Wires, leg: Leg<'a>, was_begun: bool, ends: bool) -> Self {
        let (comm, call) = (&leg.graph.comm, name_of(leg.kind));
        let (form, senders) = match (was_begun, ends) {
            (true, _) => ("end", leg.is(Call::FetchAndOp).then_some(leg.to)),
            (false, true) => ("blocking", Some(leg.from)),
            (false, false) => ("begin", Some(leg.from)),
        };
        let bytes = senders.map_or(0, |side| side.edges() - side.local.len()) * wires.unit;
        let span = tracing::debug_span!(
            "exchange",
            rank = comm.rank(),
            plan = wires.name(),
            call,
            form,
            peers = wires.channels.len(),
            bytes,
            route = route_of(wires),
            waited_ns = tracing::field::Empty,
        );
        let reports = comm.setup().settings().report;
        wires.waited = (reports || !span.is_disabled()).then_some(Duration::ZERO);
        let cost = Cost::new((!was_begun).into(), bytes as u64, Duration::ZERO, Duration::ZERO);
        Self { span: span.entered(), comm, call, cost, start: reports.then(Instant::now) }
    }

    #[cold]
    fn finish(mut self, wires: &mut Wires) {
        self.cost.waited = wires.waited.take().unwrap_or_default();
        if let Some(start) = self.start {
            self.cost.time = start.elapsed();
            self.comm.setup().charge(&wires.account, self.call, self.cost);
        }
        self.span.record("waited_ns", self.cost.waited.as_nanos() as u64);
    }
}

fn route_of(wires: &Wires) -> &'static str {
    let mut routes = wires.channels.iter().map(|channel| channel.route());
    match routes.next() {
        Some(first) if routes.all(|route| route == first) => first.name(),
        Some(_) => "mixed",
        None => "none",
    }
}
