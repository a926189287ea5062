//! Different threads of a rank, on different plans and batches at once.

use std::thread;

use starforest::prelude::*;

use crate::harness::{Outcome, Rank};

suite!(each_thread_drives_its_own, threads_make_plans_at_once, a_plan_is_ended_on_another_thread);

const THREADS: usize = 3;

/// A plan on which each rank reads the `len` roots of the rank `hop` further on.
fn shift(rank: &Rank, hop: usize, len: usize) -> starforest::Result<(Plan<usize>, usize)> {
    let owner = (rank.comm.rank() + hop) % rank.comm.size();
    Ok((Forest::new(&rank.comm, len, (0..len).map(|i| Edge::new(i, owner, i)))?.plan(1)?, owner))
}

/// Runs each job on a thread, all at once.
fn together(jobs: Vec<impl FnOnce() -> Outcome + Send>) -> Outcome {
    thread::scope(|scope| {
        let running: Vec<_> = jobs.into_iter().map(|job| scope.spawn(job)).collect();
        let join = |job: thread::ScopedJoinHandle<'_, _>| {
            job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        running.into_iter().try_for_each(join)
    })
}

fn each_thread_drives_its_own(rank: &Rank) -> Outcome {
    let (me, size) = rank.place();
    let mut jobs = Vec::new();
    for (thread, len) in [1, 300, 9000].into_iter().enumerate() {
        let ((mut plan, owner), mut batch) =
            (shift(rank, thread + 1, len)?, Batch::new(&rank.comm)?);
        jobs.push(move || {
            for stamp in (0..10).map(|step| 1000 * step + 100 * thread) {
                let sum = batch.value(stamp + me, Sum)?;
                batch.start()?;
                let (mut roots, mut leaves) =
                    (rank.array(&vec![stamp + me; len])?, rank.device.zeros(len)?);
                plan.bcast(&roots, &mut leaves, Replace)?;
                assert_eq!(leaves.to_vec()?, vec![stamp + owner; len]);
                plan.reduce_while(&leaves, &mut roots, Sum, thread::yield_now)?;
                assert_eq!(roots.to_vec()?, vec![2 * (stamp + me); len]);
                assert_eq!(batch.get(sum)?, size * stamp + size * (size - 1) / 2);
            }
            Ok(())
        });
    }
    together(jobs)
}

/// Some routes block in MPI as they open a plan, where ranks must not meet in different orders.
fn threads_make_plans_at_once(rank: &Rank) -> Outcome {
    let (me, size) = rank.place();
    let mut jobs = Vec::new();
    for thread in 0..THREADS {
        // Two with all ranks, in opposite orders, and one without the first.
        let comm = match thread {
            0 => rank.comm.duplicate()?,
            1 => rank.comm.split(0, size - me)?,
            _ => rank.comm.split(me.min(1), me)?,
        };
        let rank = Rank { comm, device: rank.device.clone() };
        jobs.push(move || {
            for round in 1..5 {
                let (len, stamp) = (round * round * 100, 100 * thread + 10 * round);
                let ((mut plan, owner), mut leaves) = (shift(&rank, round, len)?, vec![0; len]);
                plan.bcast(&vec![stamp + rank.comm.rank(); len], &mut leaves, Replace)?;
                assert_eq!(leaves, vec![stamp + owner; len]);
            }
            Ok(())
        });
    }
    together(jobs)
}

fn a_plan_is_ended_on_another_thread(rank: &Rank) -> Outcome {
    let (mut plan, owner) = shift(rank, 1, 5000)?;
    plan.begin_bcast(&vec![rank.comm.rank(); 5000])?;
    together(vec![move || {
        let mut leaves = vec![0; 5000];
        plan.end_bcast(&mut leaves, Replace)?;
        assert_eq!(leaves, vec![owner; 5000]);
        Ok(())
    }])
}
