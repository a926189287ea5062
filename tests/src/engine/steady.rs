//! What steady steps and rebuilt plans cost, and what their spans say.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use starforest::prelude::*;
use tracing::{Event, Id, Metadata, Subscriber, field, span};

use super::{SHORT_AND_LONG, ring};
use crate::allocations::{assert_none_on_any_rank, measure};
use crate::harness::{Outcome, Rank};
use crate::model::Model;

suite!(
    a_steady_exchange_allocates_nothing,
    rebuilt_plans_reuse_their_memory,
    spans_describe_set_up_and_exchanges
);

fn a_steady_exchange_allocates_nothing(Rank { comm, .. }: &Rank) -> Outcome {
    let mut forests = vec![Model::random(&mut Rng::with_seed(3), comm.size(), 500).forest(comm)?];
    for len in SHORT_AND_LONG {
        forests.push(ring(comm, len)?);
    }
    assert_eq!(measure(|| std::hint::black_box(vec![1])).1.allocations, 1);
    // A barrier that sends no letters, so that none arrives while steps are counted.
    let to_all = (0..comm.size()).map(|rank| Edge::new(rank, rank, 0));
    let (mut gate, mut opened) = (Forest::new(comm, 1, to_all)?.plan(1)?, vec![0_u8; comm.size()]);
    for forest in forests {
        let mut plan = forest.plan::<f64>(1)?;
        let len = forest.root_count().max(forest.leaf_extent()).max(forest.slot_count());
        let [mut roots, mut leaves, mut spare] = [(); 3].map(|()| vec![0.0; len]);
        let mut step = || {
            plan.bcast(&roots, &mut leaves, Replace)?;
            plan.reduce_while(&leaves, &mut roots, Sum, || ())?;
            plan.bcast_in_place(&mut spare, Max)?;
            plan.fetch_and_op(&leaves, &mut roots, &mut spare, Sum)?;
            plan.gather(&leaves, &mut spare)?;
            plan.begin_scatter(&spare).and_then(|()| plan.end_scatter(&mut leaves))
        };
        step()?;
        assert_none_on_any_rank(comm, || {
            gate.bcast(&[0], &mut opened, Replace)?;
            let (outcome, usage) = measure(|| (0..3).try_for_each(|_| step()));
            gate.bcast(&[0], &mut opened, Replace)?;
            outcome.map(|()| usage.allocations)
        })?;
    }
    Ok(())
}

fn rebuilt_plans_reuse_their_memory(Rank { comm, .. }: &Rank) -> Outcome {
    let forest = ring(comm, 2000)?;
    let (roots, mut leaves) = (vec![1.0; 2000], vec![0.0; 2000]);
    let mut rebuild = |_| forest.plan::<f64>(1)?.bcast(&roots, &mut leaves, Replace);
    (0..10).try_for_each(&mut rebuild)?;
    let (outcome, usage) = measure(|| (0..300).try_for_each(&mut rebuild));
    assert!(usage.kept < 200_000, "{} bytes are kept", usage.kept);
    Ok(outcome?)
}

/// Runs `work`, and returns the names of the spans that this thread made meanwhile.
pub(crate) fn span_names<R>(work: impl FnOnce() -> R) -> (R, Vec<String>) {
    let (recorder, _second) =
        (Arc::<Recorder>::default(), tracing::Dispatch::new(Recorder::default()));
    let result = tracing::subscriber::with_default(recorder.clone(), work);
    let spans = recorder.0.lock().unwrap();
    (result, spans.iter().map(|span| span.0["span"].clone()).collect())
}

/// Keeps every span's fields as text, and its name under `span`.
#[derive(Default)]
struct Recorder(Mutex<Vec<Fields>>);

#[derive(Default)]
struct Fields(BTreeMap<&'static str, String>);

impl field::Visit for Fields {
    fn record_debug(&mut self, field: &field::Field, value: &dyn std::fmt::Debug) {
        self.0.insert(field.name(), format!("{value:?}").replace(['"', '\\'], ""));
    }
}

impl Subscriber for Recorder {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }
    fn new_span(&self, attributes: &span::Attributes<'_>) -> Id {
        let mut fields = Fields([("span", attributes.metadata().name().into())].into());
        attributes.record(&mut fields);
        let mut spans = self.0.lock().unwrap();
        spans.push(fields);
        Id::from_u64(spans.len() as u64)
    }
    fn record(&self, span: &Id, values: &span::Record<'_>) {
        values.record(&mut self.0.lock().unwrap()[span.into_u64() as usize - 1]);
    }
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

fn spans_describe_set_up_and_exchanges(Rank { comm, .. }: &Rank) -> Outcome {
    let recorder = Arc::new(Recorder::default());
    // With one subscriber alive, `tracing` asks only the thread that first meets a span.
    let _second = tracing::Dispatch::new(Recorder::default());
    tracing::subscriber::with_default(recorder.clone(), || {
        let mut plan = ring(comm, 5)?.plan_with(2, &PlanOptions::new().name("flux"))?;
        plan.reduce(&[1_u32; 10], &mut [0; 10], Sum)
    })?;
    let spans = recorder.0.lock().unwrap();
    assert_eq!(
        spans.iter().map(|span| &span.0["span"]).collect::<Vec<_>>(),
        ["forest", "plan", "exchange"]
    );
    let (exchange, peers) = (&spans[2].0, (comm.size() - 1).min(2));
    assert!(spans.iter().all(|span| span.0["peers"] == peers.to_string()));
    assert_eq!(
        [&exchange["plan"], &exchange["call"], &exchange["form"]],
        ["plan flux", "reduce", "blocking"]
    );
    assert_eq!(exchange["bytes"], if peers == 0 { "0" } else { "40" });
    assert_eq!(exchange["route"] == "none", peers == 0);
    Ok(exchange["waited_ns"].parse::<u64>().map(drop)?)
}
