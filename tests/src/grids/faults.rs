//! Faults that halo libraries have shipped, and bad input.

use ndarray::{Array2, Array3, ShapeBuilder, s};
use starforest::prelude::*;

use crate::harness::{Outcome, Rank, needs, refused, same_bits};

suite!(
    one_peer_on_both_sides,
    large_fields_in_any_order,
    a_wrong_shape_sends_nothing,
    a_swapped_field_is_refused_untouched,
    bad_grids_are_refused_everywhere,
    ranks_that_disagree,
    owned_cells_go_to_one_rank,
);

fn one_peer_on_both_sides(rank: &Rank) -> Outcome {
    let (me, ranks) = rank.place();
    let halo = Halo::new(&rank.comm, [2 * ranks], &HaloOptions::new().periodic([true]))?;
    let (mut plan, cell) = (halo.plan::<u32>(1)?, |i: usize| (i % (2 * ranks)) as u32);
    let mut field = rank.array(&[99, cell(2 * me), cell(2 * me + 1), 99])?;
    plan.update(&mut field)?;
    let expected = [2 * ranks - 1, 0, 1, 2].map(|offset| cell(2 * me + offset));
    same_bits("update", &field.to_vec()?, &expected)?;
    assert_eq!(halo.to_global([0]), Some([expected[0] as usize]));

    field.copy_from(&[1, 10, 20, 2])?;
    plan.reduce(&mut field, Sum)?;
    same_bits("sum", &field.to_vec()?, &[1, 12, 21, 2])
}

/// Faces longer than the pieces in which they are copied and combined.
fn large_fields_in_any_order(rank: &Rank) -> Outcome {
    let options = HaloOptions::new().periodic([true; 3]).widths([1, 2, 1]);
    let halo =
        Halo::new(&rank.comm, [2 * rank.comm.size(), 70, 40], &options.process_grid([0, 1, 1]))?;
    let (mut plan, [a, b, c]) = (halo.plan::<u64>(1)?, halo.array_shape());
    let value = |at| halo.to_global(at).map_or(0, |[i, j, k]| (i * 10_000 + j * 100 + k) as u64);
    let updated = Array3::from_shape_fn([a, b, c], |at| value(at.into()));
    let mut summed = updated.clone();
    plan.reduce(&mut summed, Sum)?;

    let (mut columns, mut wide) = (Array3::zeros([a, b, c].f()), Array3::zeros([a, b + 3, 2 * c]));
    let (mut rows, mut reversed) = (Array3::zeros([a, b, c]), Array3::zeros([a, b, c]));
    let [i, j, k] = halo.owned_local();
    for mut field in [
        rows.view_mut(),
        columns.view_mut(),
        wide.slice_mut(s![.., 1..=b, ..;2]),
        reversed.slice_mut(s![..;-1, .., ..;-1]),
    ] {
        let owned = s![i.clone(), j.clone(), k.clone()];
        field.slice_mut(owned).assign(&updated.slice(owned));
        plan.update(&mut field)?;
        assert!(field == updated, "update with strides {:?}", field.strides());
        plan.reduce(&mut field, Sum)?;
        assert!(field == summed, "sum with strides {:?}", field.strides());
    }
    Ok(())
}

fn a_wrong_shape_sends_nothing(rank: &Rank) -> Outcome {
    let (me, ranks) = rank.place();
    let options = HaloOptions::new().periodic([true; 2]).process_grid([0, 1]);
    let halo = Halo::new(&rank.comm, [2 * ranks, 4], &options)?;
    let (mut plan, mut pairs) = (halo.plan::<i32>(1)?, halo.plan::<i32>(2)?);
    let mut bundle = halo.bundle::<(i32, i32)>([1, 1])?;
    let mut right = Array2::from_elem([4, 6], 7);
    // On one rank alone, so that anything sent would put the others out of step.
    if me == 0 {
        let mut transposed = Array2::zeros([6, 4]);
        refused(plan.update(&mut transposed), &["rank 0", "[6, 4]", "[4, 6]"]);
        refused(plan.update_while(&mut transposed, |_| panic!("not reached")), &["[6, 4]"]);
        refused(plan.begin_update(&transposed), &["[6, 4]"]);
        refused(plan.reduce(&mut Array2::zeros([5, 6]), Sum), &["[5, 6]"]);
        refused(plan.update(&mut Array3::zeros([4, 6, 2])), &["[4, 6, 2]"]);
        refused(plan.update(&mut rank.array(&[0; 23])?), &["23", "24"]);
        refused(plan.begin_reduce(&rank.array(&[0; 25])?), &["25", "24"]);
        refused(pairs.update(&mut Array3::zeros([2, 4, 6])), &["[2, 4, 6]", "[4, 6, 2]"]);
        refused(bundle.update((&mut right, &mut transposed)), &["fields.1", "[6, 4]"]);
    }
    right.row_mut(0).fill(0);
    plan.begin_update(&right)?;
    refused(plan.end_update(&mut Array2::zeros([6, 4])), &["[6, 4]"]);
    plan.end_update(&mut right)?;
    pairs.update(&mut Array3::zeros([4, 6, 2]))?;
    bundle.update((&mut right, &mut [0; 24]))?;
    same_bits("after the refusals", right.as_slice().unwrap_or_default(), &[7; 24])
}

fn a_swapped_field_is_refused_untouched(rank: &Rank) -> Outcome {
    let options = HaloOptions::new().periodic([true; 2]).process_grid([0, 1]);
    let halo = Halo::new(&rank.comm, [2 * rank.comm.size(), 4], &options)?;
    let (mut plan, mut bundle) = (halo.plan::<i32>(1)?, halo.bundle::<(i32, i32)>([1, 1])?);
    let (sevens, stranger) = (|| Array2::from_elem([4, 6], 7), Array2::zeros([6, 4]));
    let (mut field, mut right) = (sevens(), Array2::zeros([4, 6]));

    refused(plan.update_while(&mut field, |field| field.clone_from(&stranger)), &["[6, 4]"]);
    assert_eq!(field, stranger);
    plan.end_update(&mut right)?;
    assert_eq!(right.sum(), 7 * (24 - 8));

    let (mut first, mut second) = (sevens(), sevens());
    let swap = |fields: &mut (_, &mut Array2<i32>)| fields.1.clone_from(&stranger);
    refused(bundle.reduce_while((&mut first, &mut second), (Sum, Sum), swap), &["fields.1"]);
    assert_eq!((&first, &second), (&sevens(), &stranger));
    bundle.end_reduce((&mut first, &mut right), (Sum, Sum))?;
    assert_eq!([first.sum(), right.sum()], [7 * (24 + 16), 7 * (16 + 16)]);
    Ok(())
}

fn bad_grids_are_refused_everywhere(rank: &Rank) -> Outcome {
    let (ranks, plain) = (rank.comm.size(), HaloOptions::new);
    let wrong: [([usize; 2], _, &[&str]); 10] = [
        ([8, 0], plain(), &["axis 1", "[8, 0]"]),
        ([8, usize::MAX], plain(), &["axis 1"]),
        ([8, 8], plain().process_grid([ranks + 1, 0]), &["process grid"]),
        ([8, 8], plain().process_grid([usize::MAX; 2]), &["process grid"]),
        ([8, 8], plain().split(0, &[3, 4]), &["has 7 cells, but the axis has 8"]),
        ([8, 8], plain().split(2, &[8]), &["axis 2"]),
        ([8, 8], plain().split(0, &[8]).process_grid([2, 0]), &["does not fit"]),
        ([1 << 30, 1 << 30], plain(), &["above the limit"]),
        ([8, 8], plain().widths([usize::MAX, 1]), &["above the limit"]),
        ([1, 1], plain().periodic([true; 2]).widths([9000; 2]), &["ghost widths of [9000, 9000]"]),
    ];
    for (shape, options, words) in wrong {
        refused(Halo::new(&rank.comm, shape, &options), words);
    }
    refused(Halo::new(&rank.comm, [8, 8], &plain())?.plan::<f32>(0), &["block 0"]);
    Ok(())
}

fn ranks_that_disagree(rank: &Rank) -> Outcome {
    needs(rank.comm.size() > 1, "two ranks")?;
    let differing = 1 + usize::from(rank.comm.rank() == 1);
    refused(Halo::new(&rank.comm, [8 * differing], &HaloOptions::new()), &["[8]", "[16]"]);
    let options = HaloOptions::new().widths([differing]);
    refused(Halo::new(&rank.comm, [8], &options), &["widths: [1]", "widths: [2]"]);
    Ok(())
}

fn owned_cells_go_to_one_rank(rank: &Rank) -> Outcome {
    let (comm, shape) = (&rank.comm, [5, 7]);
    let halo = Halo::new(comm, shape, &HaloOptions::new().widths([2, 1]))?;
    let whole = Patch::split(shape, [1, 1], comm.rank()).with_axes([1, 0]);
    let mut all = Array2::zeros(whole.array_shape());
    let mut plan = Redistribution::new(comm, shape, &[halo.patch()], &[whole])?.plan(1)?;
    let value = |at| halo.to_global(at).map_or(99, |[i, j]| 10 * i + j);
    let field = Array2::from_shape_fn(halo.array_shape().f(), |at| value(at.into()));
    if comm.rank() == 0 {
        refused(plan.forward(&field, &mut Array2::zeros(shape)), &["`to`", "[5, 7]", "[7, 5]"]);
    }
    plan.forward(&field, &mut all)?;
    assert_eq!(all.len(), if comm.rank() == 0 { 35 } else { 0 });
    assert!(all.indexed_iter().all(|((j, i), &found)| found == 10 * i + j));
    Ok(())
}
