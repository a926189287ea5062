//! The arrays that calls accept: their lengths, and their memory orders.

use ndarray::{Array3, ArrayViewMut3, ShapeBuilder, s};
use starforest::prelude::*;

use super::{beside, ring};
use crate::harness::{Outcome, Rank, refused};

suite!(
    leaves_are_sized_by_their_highest_index,
    memory_order_does_not_matter,
    a_shared_array_is_copied_before_it_is_written,
    a_solver_can_be_generic
);

fn leaves_are_sized_by_their_highest_index(rank: &Rank) -> Outcome {
    let (me, next) = (rank.comm.rank(), beside(&rank.comm).0);
    let forest = Forest::new(&rank.comm, 2, [Edge::new(0, next, 0), Edge::new(999, next, 1)])?;
    assert_eq!((forest.leaf_count(), forest.leaf_extent()), (2, 1000));
    let mut plan = forest.plan::<usize>(1)?;
    let (mut roots, mut short, mut long) =
        (rank.array(&[me, me + 50])?, rank.array(&[7, 7])?, rank.array(&[7; 1000])?);
    let complaint = format!("rank {me}: `leaves` holds 2 values, but 1000 are needed");
    refused(plan.bcast(&roots, &mut short, Replace), &[&complaint]);
    refused(plan.bcast_while(&roots, &mut short, Replace, || unreachable!()), &[&complaint]);
    refused(plan.reduce(&short, &mut roots, Sum), &[&complaint]);
    refused(plan.fetch_and_op(&long, &mut roots, &mut short, Sum), &["`fetched` holds 2"]);
    refused(plan.gather(&long, &mut [0]), &["`slots` holds 1"]);
    refused(plan.begin_bcast(&[0]), &["`roots` holds 1"]);

    plan.begin_bcast(&roots)?;
    refused(plan.end_bcast(&mut short, Replace), &[&complaint]);
    plan.end_bcast(&mut long, Replace)?;
    assert_eq!((short.to_vec()?, roots.to_vec()?), (vec![7, 7], vec![me, me + 50]));
    assert_eq!(long.to_vec()?, [&[next][..], &[7; 998], &[next + 50]].concat());
    Ok(())
}

fn memory_order_does_not_matter(Rank { comm, .. }: &Rank) -> Outcome {
    let edges = (0..12).map(|i| Edge::new(i, (comm.rank() + i / 5) % comm.size(), i * i % 12));
    let mut plan = Forest::new(comm, 12, edges)?.plan::<f64>(2)?;
    let values = Array3::from_shape_fn((2, 3, 4), |(i, j, k)| {
        (1000 * comm.rank() + 100 * i + 10 * j + k) as f64
    });
    let mut run = |[mut roots, mut leaves, mut fetched]: [ArrayViewMut3<'_, f64>; 3]| {
        [&mut roots, &mut leaves, &mut fetched].into_iter().for_each(|array| array.assign(&values));
        plan.bcast(&roots, &mut leaves, Replace)?;
        plan.reduce_while(&leaves, &mut roots, Sum, || ())?;
        plan.fetch_and_op(&leaves, &mut roots, &mut fetched, Sum)?;
        plan.bcast_in_place(&mut roots, Max)?;
        Ok::<_, starforest::Error>([roots, leaves, fetched].map(|array| array.to_owned()))
    };
    let [mut a, mut b, mut c] = [(); 3].map(|()| Array3::zeros((2, 3, 4)));
    let expected = run([a.view_mut(), b.view_mut(), c.view_mut()])?;
    let (mut columns, mut wide) = (Array3::zeros((2, 3, 4).f()), Array3::zeros((4, 5, 8)));
    for turn in 0..3 {
        let mut views = [
            columns.view_mut(),
            a.slice_mut(s![..;-1, .., ..;-1]),
            wide.slice_mut(s![1..3, 1..4, ..;2]),
        ];
        views.rotate_left(turn);
        assert_eq!(run(views)?, expected);
    }
    wide.slice_mut(s![1..3, 1..4, ..;2]).fill(0.0);
    assert!(wide.iter().all(|&outside| outside == 0.0));
    Ok(())
}

fn a_shared_array_is_copied_before_it_is_written(Rank { comm, .. }: &Rank) -> Outcome {
    let original = ndarray::ArcArray2::<i32>::zeros((2, 2).f());
    let mut copy = original.clone();
    ring(comm, 4)?.plan(1)?.bcast(&[1, 2, 3, 4], &mut copy, Replace)?;
    assert_eq!((original.sum(), copy), (0, ndarray::array![[1, 2], [3, 4]].into_shared()));
    Ok(())
}

fn a_solver_can_be_generic(Rank { comm, .. }: &Rank) -> Outcome {
    fn there_and_back(
        exchange: &mut (impl Scatter<i32> + Gather<i32> + Reduce<i32>),
    ) -> starforest::Result<[i32; 3]> {
        let (mut root, mut leaf, mut slot, mut fetched) = ([5], [0], [0], [0]);
        exchange.bcast(&root, &mut leaf, Replace)?;
        exchange.reduce(&leaf, &mut root, Sum)?;
        exchange.gather(&root, &mut slot)?;
        exchange.scatter(&slot, &mut leaf)?;
        exchange.fetch_and_op(&leaf, &mut root, &mut fetched, Prod)?;
        Ok([root[0], leaf[0], fetched[0]])
    }
    assert_eq!(there_and_back(&mut ring(comm, 1)?.plan(1)?)?, [100, 10, 10]);
    Ok(())
}
