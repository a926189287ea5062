//! The kinds of fault that other libraries' reductions have had.

use starforest::prelude::*;

use crate::harness::{Outcome, Rank};

suite!(
    a_complex_dot_product_is_conjugated,
    mixed_ops_stay_apart_in_a_long_batch,
    a_nan_on_any_rank_reaches_all,
    long_vectors_are_not_cut_short,
    device_data_is_staged_afresh,
);

fn a_complex_dot_product_is_conjugated(rank: &Rank) -> Outcome {
    let mut batch = Batch::new(&rank.comm)?;
    let ours = usize::from(rank.comm.rank() == 0);
    let (i, one) =
        (rank.array(&[Complex::<f64>::I][..ours])?, rank.array(&[Complex::ONE][..ours])?);
    for exact in [false, true] {
        batch.set_exact(exact);
        let tickets = [batch.dot(&i, &i)?, batch.dot_transposed(&i, &i)?, batch.dot(&i, &one)?];
        assert_eq!(
            tickets.map(|t| batch.get(t)),
            [Complex::ONE, -Complex::ONE, -Complex::I].map(Ok)
        );
    }
    Ok(())
}

fn mixed_ops_stay_apart_in_a_long_batch(rank: &Rank) -> Outcome {
    let ((me, ranks), mut batch) = (rank.place(), Batch::new(&rank.comm)?);
    let value = |i: usize, rank: usize| ((i * 7 + rank * 5) % 11 + i) as f64;
    let all = rank.array(&Vec::from_iter((0..10_000).map(|i| value(i, me))))?;
    for exact in [false, true] {
        batch.set_exact(exact);
        let mut tickets = Vec::new();
        for i in 0..10_000 {
            // Some come from the device, each of which costs a wait there.
            let (x, is_vector) = (all.slice(i..=i)?, i % 200 == 0);
            tickets.push(match (i % 3, is_vector) {
                (0, false) => batch.value(value(i, me), Sum)?,
                (1, false) => batch.value(value(i, me), Max)?,
                (_, false) => batch.value(value(i, me), Min)?,
                (0, true) => batch.sum(&x)?,
                (1, true) => batch.max(&x)?,
                (_, true) => batch.min(&x)?,
            });
        }
        for (i, ticket) in tickets.into_iter().enumerate().rev() {
            let op = [|a, b| a + b, f64::max, f64::min][i % 3];
            let expected = (0..ranks).map(|rank| value(i, rank)).reduce(op);
            assert_eq!(Some(batch.get(ticket)?), expected, "reduction {i}");
        }
    }
    Ok(())
}

fn a_nan_on_any_rank_reaches_all(rank: &Rank) -> Outcome {
    let ((me, ranks), mut batch) = (rank.place(), Batch::new(&rank.comm)?);
    for (culprit, place) in (0..ranks).zip([0, 2999, 1500].into_iter().cycle()) {
        let mut values = Vec::from_iter((0..3000).map(|i| f64::from(i % 97) - 40.0));
        values[place] = if me == culprit { -f64::NAN } else { f64::INFINITY };
        let (x, value, first) = (rank.array(&values)?, values[place], 3000 * me as u64);
        let z = x.as_slice().cast::<Complex<f64>>()?;
        let of_vectors = batch.together(|g| {
            Ok([g.max(&x)?, g.min(&x)?, g.norm_max(&x)?, g.norm_max(&z)?, g.norm2(&x)?, g.sum(&x)?])
        })?;
        let of_values = [batch.value(value, Max)?, batch.value(value, Min)?];
        let place = (3000 * culprit + place) as i64;
        let pair = Loc::new(value, if me == culprit { place } else { 0 });
        let located =
            [batch.max_loc(&x, first)?, batch.min_loc(&x, first)?, batch.value(pair, MaxLoc)?];
        for ticket in of_vectors.into_iter().chain(of_values) {
            assert!(batch.get(ticket)?.is_nan(), "{ticket:?} lost the NaN of rank {culprit}");
        }
        for ticket in located {
            let found = batch.get(ticket)?;
            assert!(found.value.is_nan() && found.location == place, "{found:?}");
        }
    }
    Ok(())
}

/// Longer than a driver lets one invocation loop, and than one piece on `wgpu`.
fn long_vectors_are_not_cut_short(rank: &Rank) -> Outcome {
    const LEN: usize = 1_100_000;
    let mut values = vec![1.0_f32; if rank.comm.rank() == 0 { LEN } else { 0 }];
    values.iter_mut().rev().take(1).for_each(|last| *last = 2.0);
    let (x, mut batch) = (rank.array(&values)?, Batch::new(&rank.comm)?);
    let (sum, place) = batch.together(|g| Ok((g.sum(&x)?, g.max_loc(&x, 0)?)))?;
    batch.set_exact(true);
    let exact = batch.sum(&x.as_slice().cast::<Complex<f32>>()?)?;
    assert_eq!(batch.get(sum)?, LEN as f32 + 1.0);
    assert_eq!(batch.get(place)?, Loc::new(2.0, LEN as i64 - 1));
    assert_eq!(
        batch.get(exact)?,
        Complex::new(0.0, 1.0) + Complex::new(1.0, 1.0) * (LEN / 2) as f32
    );
    Ok(())
}

/// No device address reaches the transport, a reduction sees the work submitted before it, and a
/// vector is free again once it is queued.
fn device_data_is_staged_afresh(rank: &Rank) -> Outcome {
    let (mut batch, mut x) = (Batch::new(&rank.comm)?, rank.array(&[0_i64; 100])?);
    for step in 1..=4 {
        x.copy_from(&rank.array(&[step; 100])?)?;
        let sum = if step == 2 { batch.sum(&[step; 100])? } else { batch.sum(&x)? };
        x.copy_from(&[-1; 100])?;
        assert_eq!(batch.get(sum)?, 100 * step * rank.comm.size() as i64);
    }
    Ok(())
}
