//! Faults that GPU code of this kind is known for.

use starforest::prelude::*;

use super::kernels::{ROUNDS, scramble, step};
use super::{backend, needs_a_device};
use crate::harness::{Outcome, Rank, needs, refused, same_bits};

suite!(
    empty_buffers,
    values_are_never_torn,
    long_loops_are_not_cut_short,
    arrays_past_the_binding_limit,
    kernels_and_exchanges_share_a_stream,
    staging_is_never_stale,
    messages_are_staged,
    refusals_touch_nothing,
    wrapped_buffers_that_overlap_are_refused,
);

/// `len` roots and leaves a rank. Odd leaves point at the next rank, and even ones at their own.
fn half_local(rank: &Rank, len: usize) -> starforest::Result<Forest> {
    Forest::new(&rank.comm, len, (0..len).map(|leaf| Edge::new(leaf, owner(rank, leaf), leaf)))
}

fn owner(rank: &Rank, leaf: usize) -> usize {
    (rank.comm.rank() + leaf % 2) % rank.comm.size()
}

/// Every rank's `leaves` leaves point at the one root, on rank 0.
fn hub(rank: &Rank, leaves: usize) -> starforest::Result<Forest> {
    let roots = usize::from(rank.comm.rank() == 0);
    Forest::new(&rank.comm, roots, (0..leaves).map(|leaf| Edge::new(leaf, 0, 0)))
}

fn empty_buffers(rank: &Rank) -> Outcome {
    let (me, ranks) = rank.place();
    let mut plan = hub(rank, usize::from(me > 0))?.plan::<i32>(1)?;
    let mut roots = rank.array(&vec![10; usize::from(me == 0)])?;
    let mut leaves = rank.array(&vec![1; usize::from(me > 0)])?;
    let mut fetched = rank.device.zeros(leaves.len())?;
    plan.fetch_and_op(&leaves, &mut roots, &mut fetched, Sum)?;
    plan.bcast(&roots, &mut leaves, Replace)?;
    let all = [roots.to_vec()?, leaves.to_vec()?, fetched.to_vec()?].concat();
    same_bits("values", &all, &[9 + ranks as i32, 9 + me as i32][..1 + me.min(1)])
}

fn values_are_never_torn(rank: &Rank) -> Outcome {
    const LEAVES: usize = 10_000;
    let ((me, ranks), forest) = (rank.place(), hub(rank, LEAVES)?);
    let value = |rank: usize, leaf: usize| (rank * LEAVES + leaf) as f64;
    let (ours, last) = ((0..LEAVES).map(|leaf| value(me, leaf)), value(ranks - 1, LEAVES - 1));

    let leaves: Vec<_> = ours.clone().map(|value| Complex::new(value, -value)).collect();
    let mut root = rank.device.zeros(1)?;
    forest.plan(1)?.reduce(&rank.array(&leaves)?, &mut root, Replace)?;
    let complex = root.to_vec()?;

    let leaves: Vec<_> = ours.flat_map(|value| [value as f32; 3]).collect();
    let mut root = rank.device.zeros(3)?;
    forest.plan(3)?.reduce(&rank.array(&leaves)?, &mut root, Replace)?;
    if me == 0 {
        same_bits("complex", &complex, &[Complex::new(last, -last)])?;
        same_bits("block", &root.to_vec()?, &[last as f32; 3])?;
    }
    Ok(())
}

fn long_loops_are_not_cut_short(rank: &Rank) -> Outcome {
    const LEAVES: usize = 200_000;
    let (me, ranks) = rank.place();
    let mut plan = hub(rank, LEAVES)?.plan::<f32>(1)?;
    let (ones, mut root) = (rank.array(&vec![1.0; LEAVES])?, rank.device.zeros(1)?);
    let mut fetched = rank.device.zeros(LEAVES)?;
    plan.reduce(&ones, &mut root, Sum)?;
    let sum = root.to_vec()?;
    plan.fetch_and_op(&ones, &mut root, &mut fetched, Sum)?;
    let turns: Vec<_> = (0..LEAVES).map(|leaf| ((ranks + me) * LEAVES + leaf) as f32).collect();
    same_bits("sum", &sum, &[if me == 0 { (ranks * LEAVES) as f32 } else { 0.0 }])?;
    same_bits("fetched", &fetched.to_vec()?, &turns)
}

/// The leaves take 229 MiB, and their message 137 MiB: both more than lavapipe binds at once.
fn arrays_past_the_binding_limit(rank: &Rank) -> Outcome {
    const LEAVES: usize = 20_000_000;
    const ROOTS: usize = 1_000_000;
    let (me, ranks) = rank.place();
    needs(backend(rank) == "wgpu" && ranks == 2, "wgpu, and 2 ranks")?;
    let owner = |leaf| usize::from(leaf < 12 * ROOTS);
    let len = if me == 0 { LEAVES } else { 0 };
    let edges = (0..len).map(|leaf| Edge::new(leaf, owner(leaf), leaf % ROOTS));
    let mut plan = Forest::new(&rank.comm, ROOTS, edges)?.plan::<u32>(3)?;
    let values = |rank: usize, times: u32| -> Vec<u32> {
        (0..3 * ROOTS as u32).map(|i| (2 * i + rank as u32) * times).collect()
    };
    let (mut roots, mut leaves) = (rank.array(&values(me, 1))?, rank.device.zeros(3 * len)?);
    plan.bcast(&roots, &mut leaves, Replace)?;
    plan.reduce(&leaves, &mut roots, Sum)?;
    let expected = [values(0, 1), values(1, 1)];
    for (part, found) in leaves.to_vec()?.chunks(3 * ROOTS).enumerate() {
        same_bits("leaves", found, &expected[owner(part * ROOTS)])?;
    }
    same_bits("roots", &roots.to_vec()?, &values(me, [1 + 8, 1 + 12][me]))
}

fn kernels_and_exchanges_share_a_stream(rank: &Rank) -> Outcome {
    const LEN: usize = 1024;
    needs_a_device(rank)?;
    let mut plan = half_local(rank, LEN)?.plan::<u32>(1)?;
    let seed = |rank: usize, i: usize| (rank * LEN + i) as u32;
    let mut x = rank.array(&(0..LEN).map(|i| seed(rank.comm.rank(), i)).collect::<Vec<_>>())?;
    let (mut roots, mut leaves) = (rank.device.zeros(LEN)?, rank.device.zeros(LEN)?);
    // Only the later turns are free of the waits that a plan's first use brings.
    for turn in 0..3 {
        scramble(&x, &mut roots)?;
        if turn == 1 {
            plan.bcast(&roots, &mut leaves, Replace)?;
        } else {
            plan.begin_bcast(&roots)?;
            scramble(&leaves, &mut roots)?;
            plan.end_bcast(&mut leaves, Replace)?;
        }
        scramble(&leaves, &mut x)?;
    }
    let origin = |i: usize| (rank.comm.rank() + 3 * (i % 2)) % rank.comm.size();
    let last = |i| (0..6 * ROUNDS).fold(seed(origin(i), i), |value, _| step(value));
    same_bits("x", &x.to_vec()?, &(0..LEN).map(last).collect::<Vec<_>>())
}

/// Broadcasts values that depend on `turn` over a [`ring`], and checks them.
fn check_bcast(
    rank: &Rank,
    plan: &mut Plan<u64>,
    turn: usize,
    [from, to]: [&Device; 2],
) -> Outcome {
    let value = |rank: usize, i: usize| (turn << 40 | rank << 20 | i) as u64;
    let len = plan.forest().root_count();
    let roots = from.upload(&(0..len).map(|i| value(rank.comm.rank(), i)).collect::<Vec<_>>())?;
    let mut leaves = to.zeros(len)?;
    plan.bcast(&roots, &mut leaves, Replace)?;
    let expected: Vec<_> = (0..len).map(|i| value(owner(rank, i), i)).collect();
    same_bits(format_args!("turn {turn}, {from:?} to {to:?}"), &leaves.to_vec()?, &expected)
}

fn staging_is_never_stale(rank: &Rank) -> Outcome {
    needs_a_device(rank)?;
    let (host, device) = (&starforest::host(), &rank.device);
    let mut plan = half_local(rank, 100)?.plan(1)?;
    let turns = [[host, device], [device, host], [device, device], [host, host]].repeat(2);
    turns
        .into_iter()
        .enumerate()
        .try_for_each(|(turn, way)| check_bcast(rank, &mut plan, turn, way))
}

/// An MPI that was handed the emulated driver's addresses would fault.
fn messages_are_staged(rank: &Rank) -> Outcome {
    needs_a_device(rank)?;
    for len in [2, 50_000] {
        let (me, ranks) = rank.place();
        let edges = (0..len).map(|leaf| Edge::new(leaf, (me + 1) % ranks, leaf));
        let options = PlanOptions::new().route(Route::Messages);
        let mut plan = Forest::new(&rank.comm, len, edges)?.plan_with::<usize>(1, &options)?;
        let mut leaves = rank.device.zeros(len)?;
        plan.bcast(&rank.array(&vec![me; len])?, &mut leaves, Replace)?;
        same_bits("leaves", &leaves.to_vec()?, &vec![(me + 1) % ranks; len])?;
    }
    Ok(())
}

fn refusals_touch_nothing(rank: &Rank) -> Outcome {
    needs_a_device(rank)?;
    let mut plan = half_local(rank, 4)?.plan::<u64>(1)?;
    let (roots, mut leaves) = (rank.array(&[1; 4])?, rank.array(&[2; 4])?);
    let here = format!("rank {}: ", rank.comm.rank());
    let closure = |a: u64, b: u64| a + b;
    refused(plan.bcast(&roots, &mut leaves, closure), &[&here, rank.device.name(), "closure"]);
    refused(plan.bcast(&roots, &mut leaves.slice_mut(1..)?, Sum), &[&here, "`leaves` holds 3"]);
    refused(leaves.slice(2..5), &["2..5", "4 values"]);
    refused(leaves.as_slice().cast::<[u64; 3]>(), &["32 bytes"]);
    refused(leaves.as_slice().cast::<u8>()?.slice(1..9)?.cast::<u64>(), &["alignment of u64"]);
    refused(leaves.copy_from(&[0; 3]), &["24 bytes", "32"]);
    same_bits("leaves", &leaves.to_vec()?, &[2; 4])?;
    check_bcast(rank, &mut plan, 0, [&rank.device; 2])
}

fn wrapped_buffers_that_overlap_are_refused(rank: &Rank) -> Outcome {
    needs(backend(rank) == "wgpu", "wgpu")?;
    #[cfg(feature = "wgpu")]
    {
        let mut plan = half_local(rank, 2)?.plan::<u32>(1)?;
        let ours = rank.array(&[7, 8, 0, 0])?;
        let buffer = starforest::wgpu::locate(&ours)?.buffer;
        let wrap = || starforest::wgpu::wrap::<u32>(&rank.device, buffer);
        let (roots, mut again) = (ours.slice(..2)?, wrap()?);
        refused(plan.bcast(&roots, &mut again.slice_mut(1..)?, Sum), &["`roots` and `leaves`"]);
        refused(plan.fetch_and_op(&[0; 2], &mut again, &mut wrap()?, Sum), &["`fetched` overlap"]);
        plan.bcast(&roots, &mut again.slice_mut(2..)?, Sum)?;
        same_bits("the buffer", &ours.to_vec()?, &[7, 8, 7, 8])?;
    }
    Ok(())
}
