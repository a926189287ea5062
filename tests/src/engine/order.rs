//! Exchanges that overlap, disagree, or are cut short.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use starforest::Error;
use starforest::prelude::*;

use super::{SHORT_AND_LONG, beside, ring};
use crate::harness::{Outcome, Rank, needs, refused};

suite!(
    plans_end_in_any_order,
    a_begun_message_needs_no_further_call,
    begin_copies_the_source,
    in_place_forms_read_before_they_lend,
    calls_out_of_order_change_nothing,
    different_calls_are_an_error,
    a_plan_can_be_dropped_or_forgotten_in_flight,
    a_dropped_plan_is_an_error_for_its_peer,
    a_panicking_op_ends_only_its_plan,
);

fn all_equal(values: &[usize], expected: usize) -> bool {
    values.iter().all(|&value| value == expected)
}

fn plans_end_in_any_order(rank: &Rank) -> Outcome {
    let (me, next) = (rank.comm.rank(), beside(&rank.comm).0);
    for len in SHORT_AND_LONG {
        let forest = ring(&rank.comm, len)?;
        let mut plans = [forest.plan(1)?, forest.plan(1)?];
        for step in 0..3 {
            for (which, plan) in plans.iter_mut().enumerate() {
                plan.begin_bcast(&rank.array(&vec![100 * step + 10 * which + me; len])?)?;
            }
            for which in [1 - me % 2, me % 2] {
                let mut leaves = rank.device.zeros(len)?;
                plans[which].end_bcast(&mut leaves, Replace)?;
                assert!(all_equal(&leaves.to_vec()?, 100 * step + 10 * which + next));
            }
        }
    }
    Ok(())
}

fn a_begun_message_needs_no_further_call(Rank { comm, .. }: &Rank) -> Outcome {
    for len in SHORT_AND_LONG {
        let forest = ring(comm, len)?;
        let (mut a, mut b) = (forest.plan(1)?, forest.plan(1)?);
        let (roots, mut from_a, mut from_b) = (vec![comm.rank(); len], vec![9; len], vec![1; len]);
        if comm.rank() % 2 == 0 {
            a.bcast(&roots, &mut from_a, Replace)?;
            b.bcast(&roots, &mut from_b, Sum)?;
        } else {
            a.begin_bcast(&roots)?;
            b.bcast(&roots, &mut from_b, Sum)?;
            a.end_bcast(&mut from_a, Replace)?;
        }
        assert!(all_equal(&from_a, beside(comm).0) && all_equal(&from_b, beside(comm).0 + 1));
    }
    Ok(())
}

fn begin_copies_the_source(rank: &Rank) -> Outcome {
    for len in SHORT_AND_LONG {
        let mut plan = ring(&rank.comm, len)?.plan(1)?;
        let mut array = rank.array(&vec![5; len])?;
        plan.begin_reduce(&array)?;
        array.copy_from(&vec![100; len])?;
        plan.end_reduce(&mut array, Sum)?;
        assert!(all_equal(&array.to_vec()?, 105));
    }
    Ok(())
}

fn in_place_forms_read_before_they_lend(Rank { comm, .. }: &Rank) -> Outcome {
    let mut plan = ring(comm, 1)?.plan(1)?;
    let mut array = vec![3, 0];
    assert_eq!(
        plan.bcast_in_place_while(&mut array, Sum, |array| std::mem::replace(&mut array[0], 10))?,
        3
    );
    assert_eq!(array, [13, 0]);
    // The closure may even take the array away.
    refused(plan.reduce_in_place_while(&mut array, Sum, Vec::clear), &["`roots` holds 0"]);
    array.push(1);
    plan.end_reduce(&mut array, Sum)?;
    assert_eq!(array, [14]);
    Ok(())
}

fn calls_out_of_order_change_nothing(Rank { comm, .. }: &Rank) -> Outcome {
    let mut plan = ring(comm, 1)?.plan_with(1, &PlanOptions::new().name("pressure"))?;
    let mut leaf = [0];
    refused(
        plan.end_bcast(&mut leaf, Replace),
        &["end_bcast on plan \"pressure\"", "nothing in flight"],
    );
    plan.begin_bcast(&[4])?;
    refused(plan.begin_bcast(&[5]), &["has a bcast in flight"]);
    refused(plan.reduce(&[6], &mut leaf, Sum), &["has a bcast in flight"]);
    refused(plan.end_reduce(&mut leaf, Sum), &["end_reduce", "call end_bcast"]);
    plan.end_bcast(&mut leaf, Sum)?;
    assert_eq!(leaf, [4]);
    Ok(())
}

fn different_calls_are_an_error(Rank { comm, .. }: &Rank) -> Outcome {
    needs(comm.size() == 2, "2 ranks")?;
    for len in SHORT_AND_LONG {
        // One way, so that both ranks only send, and both ways.
        for edges in [comm.rank() * len, len] {
            let edges = (0..edges).map(|i| Edge::new(i, 1 - comm.rank(), i));
            let mut plan = Forest::new(comm, len, edges)?.plan(1)?;
            let (from, mut to) = (vec![1; len], vec![7; len]);
            let outcome = if comm.rank() == 0 {
                plan.bcast(&from, &mut to, Sum)
            } else {
                plan.reduce(&from, &mut to, Sum)
            };
            refused(outcome, &["called bcast", "called reduce", "rank 0", "rank 1"]);
            refused(plan.bcast(&from, &mut to, Replace), &["has failed"]);
            assert!(all_equal(&to, 7));
        }
    }
    Ok(())
}

/// A new plan must not see what an old one left behind.
fn still_works(comm: &Comm, len: usize) -> Outcome {
    let mut leaves = vec![0; len];
    ring(comm, len)?.plan(1)?.bcast(&vec![comm.rank(); len], &mut leaves, Replace)?;
    assert!(all_equal(&leaves, beside(comm).0));
    Ok(())
}

fn a_plan_can_be_dropped_or_forgotten_in_flight(rank: &Rank) -> Outcome {
    for len in SHORT_AND_LONG {
        let forest = ring(&rank.comm, len)?;
        for round in 0..6 {
            let mut plan = forest.plan(1)?;
            if !(rank.comm.rank() + round).is_multiple_of(3) {
                plan.begin_bcast(&rank.array(&vec![77_usize; len])?)?;
            }
            if round == 4 {
                std::mem::forget(plan)
            } else {
                drop(plan)
            }
            still_works(&rank.comm, len)?;
        }
    }
    Ok(())
}

fn a_dropped_plan_is_an_error_for_its_peer(Rank { comm, .. }: &Rank) -> Outcome {
    needs(comm.size() == 2, "2 ranks")?;
    for len in SHORT_AND_LONG {
        let plan = Some(ring(comm, len)?.plan(1)?).filter(|_| comm.rank() == 0);
        if let Some(mut plan) = plan {
            let error = plan.bcast(&vec![1; len], &mut vec![0; len], Replace).unwrap_err();
            assert!(matches!(error, Error::PeerGone { rank: 0, peer: 1, .. }), "{error}");
        }
        still_works(comm, len)?;
    }
    Ok(())
}

fn a_panicking_op_ends_only_its_plan(Rank { comm, .. }: &Rank) -> Outcome {
    for len in SHORT_AND_LONG {
        let mut plan = ring(comm, len)?.plan::<usize>(1)?;
        let op = |_, new| if comm.rank() == 0 { resume_unwind(Box::new(())) } else { new };
        let outcome =
            catch_unwind(AssertUnwindSafe(|| plan.bcast(&vec![1; len], &mut vec![0; len], op)));
        assert_eq!(outcome.is_err(), comm.rank() == 0);
        if comm.rank() == 0 {
            refused(plan.begin_bcast(&vec![1; len]), &["interrupted by a panic"]);
        }
        drop(plan);
        still_works(comm, len)?;
    }
    Ok(())
}
