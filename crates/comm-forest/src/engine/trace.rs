//! The span of an exchange, which costs one comparison when nobody listens.

use std::time::Duration;

use tracing::span::EnteredSpan;

use super::call::name_of;
use super::{Leg, Wires};

pub(super) struct Trace(Option<EnteredSpan>);

impl Trace {
    #[inline(always)]
    pub(super) fn start(wires: &mut Wires, leg: Leg<'_>, was_begun: bool, ends: bool) -> Self {
        let listens = tracing::level_filters::LevelFilter::current() >= tracing::Level::DEBUG;
        Self(listens.then(|| open(wires, leg, was_begun, ends)))
    }

    #[inline(always)]
    pub(super) fn finish(self, wires: &mut Wires) {
        if let Some(span) = self.0 {
            span.record("waited_ns", wires.waited.take().unwrap_or_default().as_nanos() as u64);
        }
    }
}

#[cold]
fn open(wires: &mut Wires, leg: Leg<'_>, was_begun: bool, ends: bool) -> EnteredSpan {
    let mut routes = wires.channels.iter().map(|channel| channel.route());
    let route = match routes.next() {
        Some(first) if routes.all(|route| route == first) => first.name(),
        Some(_) => "mixed",
        None => "none",
    };
    let form = match (was_begun, ends) {
        (true, _) => "end",
        (false, true) => "blocking",
        (false, false) => "begin",
    };
    let sent = if was_begun { 0 } else { leg.from.edges() - leg.from.local.len() };
    let span = tracing::debug_span!(
        "exchange",
        rank = leg.graph.comm.rank(),
        plan = wires.name(),
        call = name_of(leg.kind),
        form,
        peers = wires.channels.len(),
        bytes = sent * wires.unit,
        route,
        waited_ns = tracing::field::Empty,
    );
    wires.waited = (!span.is_disabled()).then_some(Duration::ZERO);
    span.entered()
}
