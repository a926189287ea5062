//! Uses that strain windows and graph communicators. They hold on every route.

use starforest::prelude::*;

use crate::harness::{Outcome, Rank};

suite!(
    uneven_plans_overlap_on_all_routes_at_once,
    ranks_stop_at_different_turns,
    parts_of_a_forest_take_different_numbers_of_turns,
    disjoint_communicators_open_plans_at_once,
);

const ROUTES: [Route; 5] =
    [Route::Auto, Route::Shared, Route::Messages, Route::Neighbors, Route::OneSided];

fn uneven_plans_overlap_on_all_routes_at_once(rank: &Rank) -> Outcome {
    let (me, size) = rank.place();
    // No two messages are equally long, and some are empty.
    let wanted = |owner: usize| (me * 7 + owner * 3) % 5 * (97 + 400 * me + owner);
    let sources: Vec<_> =
        (0..size).flat_map(|owner| (0..wanted(owner)).map(move |root| (owner, root))).collect();
    let roots = 4 * (97 + 401 * size);
    let edges =
        sources.iter().enumerate().map(|(leaf, &(owner, root))| Edge::new(leaf, owner, root));
    let forest = Forest::new(&rank.comm, roots, edges)?;
    let mut plans = Vec::new();
    for (which, &route) in ROUTES.iter().chain(&ROUTES[3..]).enumerate() {
        plans.push((which, forest.plan_with::<[usize; 4]>(1, &PlanOptions::new().route(route))?));
    }
    let mut rng = fastrand::Rng::with_seed(me as u64);
    for step in 0..5 {
        rng.shuffle(&mut plans);
        for (which, plan) in &mut plans {
            plan.begin_bcast(&(0..roots).map(|root| [step, *which, me, root]).collect::<Vec<_>>())?;
        }
        rng.shuffle(&mut plans);
        for (which, plan) in &mut plans {
            let mut leaves = vec![[0; 4]; sources.len()];
            plan.end_bcast(&mut leaves, Replace)?;
            assert!(sources.iter().map(|&(owner, root)| [step, *which, owner, root]).eq(leaves));
        }
    }
    Ok(())
}

/// The plan on which each rank reads `len` roots of `owner`, if it has one.
fn reading(comm: &Comm, owner: Option<usize>, len: usize) -> starforest::Result<Plan<usize>> {
    let edges = owner.into_iter().flat_map(|owner| (0..len).map(move |i| Edge::new(i, owner, i)));
    Forest::new(comm, len, edges)?.plan(1)
}

fn check(plan: &mut Plan<usize>, owner: Option<usize>, stamp: usize) -> Outcome {
    let (me, len) = (plan.forest().comm().rank(), plan.forest().root_count());
    let mut leaves = vec![0; len];
    plan.bcast(&vec![stamp + me; len], &mut leaves, Replace)?;
    assert_eq!(leaves, vec![owner.map_or(0, |owner| stamp + owner); len]);
    Ok(())
}

fn ranks_stop_at_different_turns(Rank { comm, .. }: &Rank) -> Outcome {
    let owner = comm.rank().checked_sub(1);
    for len in [2, 20_000] {
        // Along a chain, each rank can begin one more exchange than the one before it.
        let mut plan = reading(comm, owner, len)?;
        for turn in 1..comm.rank() {
            check(&mut plan, owner, 100 * turn)?;
        }
        if comm.rank() > 0 {
            plan.begin_bcast(&vec![100 * comm.rank() + comm.rank(); len])?;
        }
        comm.barrier()?;
        drop(plan);
        let mut plan = reading(comm, owner, len)?;
        (1..4).try_for_each(|turn| check(&mut plan, owner, 7000 * turn))?;
    }
    Ok(())
}

fn parts_of_a_forest_take_different_numbers_of_turns(rank: &Rank) -> Outcome {
    let (me, size) = rank.place();
    let partner = Some(me ^ 1).filter(|&partner| partner < size);
    for round in 0..3 {
        let mut plan = reading(&rank.comm, partner, 10)?;
        (0..(me / 2 + round) % 3 * 4).try_for_each(|turn| check(&mut plan, partner, 10 * turn))?;
    }
    Ok(())
}

fn disjoint_communicators_open_plans_at_once(rank: &Rank) -> Outcome {
    let colour = rank.comm.rank() % 2;
    let half = rank.comm.split(colour, 0)?;
    let next = Some((half.rank() + 1) % half.size());
    let mut plans = Vec::new();
    for _ in 0..12 {
        rank.comm.barrier()?;
        plans.push(reading(&half, next, 50)?);
    }
    plans.iter_mut().zip(1..).try_for_each(|(plan, n)| check(plan, next, 100 * n + 10 * colour))
}
