//! The same stress on MPI processes and each route, and every way for one of them to fail.

use std::process::Command;

use starforest::BoxError;
use starforest::prelude::*;
use starforest_tests::harness::Outcome;

use crate::job::Job;
use crate::{amount, programs, ring, size};

const ROUTES: [&str; 4] = ["shared", "messages", "one-sided", "neighbors"];

fn launch(program: impl Fn(&Comm) -> Outcome + Sync) -> Outcome {
    Ok(starforest::launch(0, program).map(drop)?)
}

#[test]
fn random_programs_match_the_model_on_each_route() {
    let programs = |comm: &Comm| {
        let run = |seed| {
            programs::program(comm, seed).map_err(|error| format!("seed {seed}: {error}").into())
        };
        (0..amount(10, 300)).try_for_each(run)
    };
    for route in ROUTES {
        Job::new(3).env("STARFOREST_ROUTE", route).patience(900).passes(|| launch(programs));
    }
}

#[test]
fn memory_and_handles_last_on_each_route() {
    for route in ROUTES {
        let job = Job::new(2).env("STARFOREST_ROUTE", route).patience(900);
        job.passes(|| launch(|comm| size::endure(comm, true)));
    }
}

const FATES: [&str; 4] = ["error", "panic", "return", "kill"];
const PHASES: [&str; 6] = ["start", "forest", "plan", "in flight", "unpacking", "batch"];

/// Does what `fate` says, unless that is to return.
fn meet(fate: &str) -> Outcome {
    match fate {
        "error" => Err("the doomed rank's cause".into()),
        "panic" => panic!("the doomed rank's cause"),
        "kill" => {
            eprintln!("the doomed rank's cause");
            Ok(Command::new("kill")
                .args(["-9", &std::process::id().to_string()])
                .status()
                .map(drop)?)
        }
        _ => Ok(()),
    }
}

/// Rank 1 meets its fate after `phase`, or within it.
fn doomed(comm: &Comm, fate: &str, phase: &str) -> Outcome {
    const LEN: usize = 50_000;
    let is_due = |now| comm.rank() == 1 && phase == now;
    macro_rules! after {
        ($now:literal) => {
            if is_due($now) {
                return meet(fate);
            }
        };
    }
    after!("start");
    let (forest, mut batch) = (ring(comm, LEN)?, Batch::new(comm)?);
    after!("forest");
    let (mut plan, roots, mut leaves) = (forest.plan(1)?, vec![1; LEN], vec![0; LEN]);
    after!("plan");
    plan.begin_bcast(&roots)?;
    after!("in flight");
    plan.end_bcast(&mut leaves, Replace)?;
    // An op cannot return early, but it can panic or be killed with the arrays lent.
    let falls_within = is_due("unpacking") && matches!(fate, "panic" | "kill");
    plan.bcast(
        &roots,
        &mut leaves,
        |_: u64, new: u64| if falls_within { meet(fate).map_or(0, |()| 0) } else { new },
    )?;
    after!("unpacking");
    let ticket = batch.value(1, Sum)?;
    batch.start()?;
    after!("batch");
    batch.get(ticket)?;
    plan.reduce(&roots, &mut leaves, Sum)?;
    Ok(comm.barrier()?)
}

#[test]
fn any_failure_ends_the_job_and_leaves_nothing() -> Result<(), BoxError> {
    let rank = || {
        let [fate, phase] = ["FATE", "PHASE"].map(|name| std::env::var(name).unwrap());
        launch(|comm| doomed(comm, &fate, &phase))
    };
    let folder = std::env::temp_dir().join(format!("starforest-stress-{}", std::process::id()));
    for (p, phase) in PHASES.into_iter().enumerate() {
        for (f, fate) in FATES.into_iter().enumerate() {
            for (r, route) in ROUTES.into_iter().enumerate() {
                // The quick version has each phase once, and each fate and route at least once.
                if amount(f != p % 4 || r != (p + p / 4) % 4, false) {
                    continue;
                }
                let mut job = Job::new(3)
                    .env("STARFOREST_ROUTE", route)
                    .env("FATE", fate)
                    .env("PHASE", phase);
                // Open MPI's own shared memory goes where it can be told from other jobs'.
                for part in ["btl_vader", "osc_sm", "osc_rdma"] {
                    job = job.env(
                        &format!("OMPI_MCA_{part}_backing_directory"),
                        &folder.to_string_lossy(),
                    );
                }
                if !Job::is_rank() {
                    println!("{fate} after {phase} on {route}");
                    std::fs::create_dir_all(&folder)?;
                }
                let message = if fate == "return" { "rank 1" } else { "the doomed rank's cause" };
                job.patience(amount(40, 10)).fails(rank, message);
                std::fs::remove_dir(&folder)
                    .map_err(|error| format!("files are left behind: {error}"))?;
                let ours = |file: &std::fs::DirEntry| {
                    file.file_name().to_string_lossy().contains("starforest")
                };
                assert_eq!(
                    std::fs::read_dir("/dev/shm")
                        .into_iter()
                        .flatten()
                        .flatten()
                        .filter(ours)
                        .count(),
                    0
                );
            }
        }
    }
    Ok(())
}
