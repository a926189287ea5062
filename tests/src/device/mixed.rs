//! Random forests whose arrays lie in different memories, on each rank and in each call.

use fastrand::Rng;
use starforest::prelude::*;

use super::{another, needs_a_device};
use crate::harness::{Outcome, Rank, same_bits};
use crate::model::{Model, arrays};

suite!(any_array_in_any_memory, owned_values_and_ghosts_in_one_buffer);

fn any_array_in_any_memory(rank: &Rank) -> Outcome {
    needs_a_device(rank)?;
    let (me, ranks) = rank.place();
    let devices = [starforest::host(), rank.device.clone(), another(rank)?];
    let mut choices = Rng::with_seed(me as u64);
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let (model, block) = (Model::random(&mut rng, ranks, 40), rng.usize(1..4));
        let mut plan = model.forest(&rank.comm)?.plan::<f32>(block)?;
        for call in 0..12 {
            let mut roots = arrays(&model.roots, block, || rng.f32());
            let mut leaves = arrays(&model.leaf_space, block, || rng.f32());
            let mut fetched = leaves.clone();
            let blocks = choices.bool();
            let mut place = |values: &[f32]| devices[choices.usize(..3)].upload(values);
            let (mut x, mut y, mut z) =
                (place(&roots[me])?, place(&leaves[me])?, place(&leaves[me])?);
            match (call % 3, blocks) {
                (0, true) => plan.bcast(&x, &mut y, Sum)?,
                (0, false) => plan.bcast_while(&x, &mut y, Sum, || ())?,
                (1, true) => plan.reduce(&y, &mut x, Sum)?,
                (1, false) => plan.reduce_while(&y, &mut x, Sum, || ())?,
                _ => plan.fetch_and_op(&y, &mut x, &mut z, Sum)?,
            }
            match call % 3 {
                0 => model.bcast(block, &roots, &mut leaves, |a, b| a + b),
                1 => drop(model.reduce(block, &leaves, &mut roots, |a, b| a + b)),
                _ => fetched = model.reduce(block, &leaves, &mut roots, |a, b| a + b),
            }
            for (found, expected) in [(&x, roots), (&y, leaves), (&z, fetched)] {
                let label = format_args!("seed {seed}, call {call} on {x:?}, {y:?} and {z:?}");
                same_bits(label, &found.to_vec()?, &expected[me])?;
            }
        }
    }
    Ok(())
}

/// Bytes, so that the two parts meet within a word.
fn owned_values_and_ghosts_in_one_buffer(rank: &Rank) -> Outcome {
    let (me, ranks) = rank.place();
    let (next, last) = ((me + 1) % ranks, (me + ranks - 1) % ranks);
    let edges = [Edge::new(0, next, 4), Edge::new(1, me, 0), Edge::new(2, me, 0)];
    let mut plan = Forest::new(&rank.comm, 5, edges)?.plan::<u8>(1)?;
    let mut x = rank.array(&[1, 2, 3, 4, me as u8, 0, 0, 0, 99])?;
    let (mut own, mut ghosts) = x.split_at_mut(5)?;
    plan.bcast(&own, &mut ghosts, Replace)?;
    ghosts.reborrow().slice_mut(..1)?.copy_from(&[me as u8])?;
    plan.reduce(&ghosts, &mut own, Sum)?;
    same_bits(
        "x",
        &x.to_vec()?,
        &[3, 2, 3, 4, (me as u8).wrapping_add(last as u8), me as u8, 1, 1, 99],
    )
}
