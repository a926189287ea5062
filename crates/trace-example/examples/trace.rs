//! Writes one trace of all ranks, which <https://ui.perfetto.dev> opens.

#[path = "../../starforest/examples/common/mod.rs"]
mod common;

use std::io::Read;

use serde_json::{Value, json};
use starforest::prelude::*;
use tracing_subscriber::layer::SubscriberExt;

use common::{Options, Result, report};

const USAGE: &str = "\
trace
Smooths a ring of cells, in which later ranks have more work, and writes a trace of all ranks.
  --out PATH  where the trace goes (trace.json)";

fn main() -> std::process::ExitCode {
    common::run(USAGE, trace)
}

fn trace(comm: &Comm, options: &Options) -> Result {
    let events = record(comm, || smooth(comm))?;

    // Each rank is a process in the viewer.
    let name = json!({"ph": "M", "name": "process_name", "args": {"name": format!("rank {}", comm.rank())}});
    let mut ours = String::new();
    for mut event in [name].into_iter().chain(events) {
        event["pid"] = (comm.rank() + 1).into();
        ours += &format!("{event},\n");
    }
    let all = String::from_utf8(comm.allgather(ours.as_bytes())?)?;

    let (path, json) = (
        options.text("--out").unwrap_or("trace.json"),
        format!("[{}]\n", all.trim_end_matches(",\n")),
    );
    let written = if comm.rank() == 0 { std::fs::write(path, &json) } else { Ok(()) };
    common::agree(comm, written.map_err(|cause| format!("{path}: {cause}").into()))?;
    let events: Vec<Value> = serde_json::from_str(&json)?;
    let is_exchange = |event: &&Value| event["name"] == "exchange" && event["ph"] == "B";
    report(comm, "exchanges", events.iter().filter(is_exchange).count());
    report(comm, "trace", path);
    Ok(())
}

/// The events of `work` on this rank, in Chrome's format. Collective.
fn record(comm: &Comm, work: impl FnOnce() -> Result) -> Result<Vec<Value>> {
    let (mut reader, writer) = std::io::pipe()?;
    let text = std::thread::spawn(move || {
        let mut text = String::new();
        reader.read_to_string(&mut text).map(|_| text)
    });
    // A layer's clock starts when it is made, so all ranks make theirs together.
    comm.barrier()?;
    let (layer, flush) =
        tracing_chrome::ChromeLayerBuilder::new().writer(writer).include_args(true).build();
    tracing::subscriber::with_default(tracing_subscriber::registry().with(layer), work)?;
    drop(flush);
    Ok(serde_json::from_str(&text.join().map_err(|_| "the trace's reader panicked")??)?)
}

fn smooth(comm: &Comm) -> Result {
    let layout = Layout::new(comm, 20_000 * (comm.rank() + 1))?;
    let forest = layout.forest(&[layout.owned().end % layout.global_len()])?;
    let mut plan = forest.plan_with::<f64>(1, &PlanOptions::new().name("next cell"))?;
    let (mut cells, mut ghost) =
        (layout.owned().map(|i| (i % 7) as f64).collect::<Vec<_>>(), [0.0]);
    for step in 0..10 {
        plan.bcast(&cells, &mut ghost, Replace)?;
        let _span = tracing::info_span!("smooth", step).entered();
        for i in 0..cells.len() {
            cells[i] = (cells[i] + cells.get(i + 1).unwrap_or(&ghost[0])) / 2.0;
        }
    }
    Ok(())
}
