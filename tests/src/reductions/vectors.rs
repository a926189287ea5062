//! Plain reductions of vectors, on the device under test.

use fastrand::Rng;
use ndarray::{Array2, s};
use starforest::prelude::*;
use starforest::{Ordered, Primitive, Result};

use super::oracle::Real;
use crate::allocations::measure;
use crate::device::{another, backend, copied};
use crate::harness::{Outcome, Rank, needs, refused, same_bits};

suite!(
    integers_of_every_width,
    reals_and_complex_numbers,
    extremes_know_their_place,
    the_2_norm_survives_any_scale,
    grouping_changes_no_bit,
    any_memory_order_is_the_same,
    vectors_must_match,
    only_results_leave_the_device,
    a_batch_lets_go_of_old_devices,
);

/// Every rank's values, of unequal lengths around a tile's; rank 1 has none.
fn parts<T>(rank: &Rank, seed: u64, mut value: impl FnMut(&mut Rng) -> T) -> Vec<Vec<T>> {
    let mut rng = Rng::with_seed(seed);
    let len = |rank: usize| if rank == 1 { 0 } else { 5003 / (1 + rank) };
    (0..rank.comm.size()).map(|r| (0..len(r)).map(|_| value(&mut rng)).collect()).collect()
}

fn integers_of_every_width(rank: &Rank) -> Outcome {
    fn check<T>(rank: &Rank, batch: &mut Batch, ends: [T; 2]) -> Outcome
    where
        T: Primitive + Ordered + Ord + std::fmt::Debug,
    {
        let random = |rng: &mut Rng| bytemuck::cast_slice::<u64, T>(&[rng.u64(..)])[0];
        let parts = parts(rank, 1, random);
        // From the second value on, so that the vector starts within a word.
        let (padded, all) = ([&ends[..1], &parts[rank.comm.rank()]].concat(), parts.concat());
        let padded = rank.array(&padded)?;
        let (x, none) = (padded.slice(1..)?, padded.slice(..0)?);
        let tickets = batch.together(|g| {
            Ok([g.sum(&x)?, g.min(&x)?, g.max(&x)?, g.sum(&none)?, g.max(&none)?, g.min(&none)?])
        })?;
        let found = tickets.into_iter().map(|t| batch.get(t)).collect::<Result<Vec<_>>>()?;
        let sum =
            all.iter().fold(T::zeroed(), |sum, &value| starforest::Op::apply(&Sum, sum, value));
        let (min, max) = (*all.iter().min().unwrap(), *all.iter().max().unwrap());
        same_bits(
            std::any::type_name::<T>(),
            &found,
            &[sum, min, max, T::zeroed(), ends[0], ends[1]],
        )
    }
    let batch = &mut Batch::new(&rank.comm)?;
    macro_rules! each {
        ($($type:ty),*) => {$(check(rank, batch, [<$type>::MIN, <$type>::MAX])?;)*};
    }
    each!(i8, i16, i32, i64, u8, u16, u32, u64, usize);
    Ok(())
}

/// Small whole numbers, so that sums are right in any order.
fn reals_and_complex_numbers(rank: &Rank) -> Outcome {
    macro_rules! check {
        ($real:ty, $batch:ident) => {
            // Their moduli are whole too.
            let value = |rng: &mut Rng| {
                let (re, im) = [(3.0, -4.0), (-4.0, 3.0), (0.0, 2.0), (5.0, 12.0)][rng.usize(..4)];
                Complex::<$real>::new(re, im)
            };
            let (x, y, me) = (parts(rank, 2, value), parts(rank, 3, value), rank.comm.rank());
            let (ours, theirs) = (rank.array(&x[me])?, rank.array(&y[me])?);
            let (x, y) = (x.concat(), y.concat());
            let (pairs, norm) =
                (|| x.iter().zip(&y), x.iter().map(Complex::norm_sqr).sum::<$real>().sqrt());

            let (sum, dots) = ($batch.sum(&ours)?, $batch.dots([&ours, &theirs], &theirs)?);
            let transposed = $batch.dots_transposed([&ours], &theirs)?;
            let norms = [$batch.norm1(&ours)?, $batch.norm2(&ours)?, $batch.norm_max(&ours)?];
            let (a, b) = (ours.as_slice().cast::<$real>()?, theirs.as_slice().cast::<$real>()?);
            let reals = $batch.together(|g| {
                Ok([g.sum(&a)?, g.dot(&a, &b)?, g.norm1(&a)?, g.norm2(&a)?, g.min(&a)?, g.max(&a)?])
            })?;

            let (total, dot): (Complex<$real>, Complex<$real>) =
                (x.iter().sum(), pairs().map(|(x, y)| x.conj() * y).sum());
            assert_eq!($batch.get(sum)?, total);
            assert_eq!($batch.get_slice(dots)?, [dot, y.iter().map(|y| y.conj() * y).sum()]);
            assert_eq!($batch.get_slice(transposed)?, [pairs().map(|(x, y)| x * y).sum()]);
            let moduli = x.iter().map(|x| x.norm()).sum();
            assert_eq!(norms.map(|t| $batch.get(t)), [moduli, norm, 13.0].map(Ok));
            let sizes = x.iter().map(Complex::l1_norm).sum();
            let expected = [total.re + total.im, dot.re, sizes, norm, -4.0, 12.0];
            assert_eq!(reals.map(|t| $batch.get(t)), expected.map(Ok));
        };
    }
    let mut batch = Batch::new(&rank.comm)?;
    check!(f32, batch);
    check!(f64, batch);
    Ok(())
}

fn extremes_know_their_place(rank: &Rank) -> Outcome {
    fn check<R: Real + Ordered>(rank: &Rank, batch: &mut Batch) -> Outcome {
        // Each value comes a few times, and the first must win.
        let (parts, me) =
            (parts(rank, 4, |rng| R::narrow(rng.i32(-900..600).into())), rank.comm.rank());
        let (first, x) = ((1 << 40) + parts[..me].concat().len() as u64, rank.array(&parts[me])?);
        let all = (1 << 40..).zip(parts.concat()).map(|(place, x)| Loc::new(x.into(), place));
        let expected = [
            all.clone().reduce(|a, b| starforest::Op::apply(&MinLoc, a, b)).unwrap(),
            all.reduce(|a, b| starforest::Op::apply(&MaxLoc, a, b)).unwrap(),
            Loc::new(f64::INFINITY, -1),
            Loc::new(f64::NEG_INFINITY, -1),
            Loc::new(0.0, 0),
            Loc::new(f64::NEG_INFINITY, 7),
        ];
        let (none, zeros) = (x.slice(..0)?, rank.array(&[-0.0, 0.0].map(R::narrow))?);
        let tickets = [
            batch.min_loc(&x, first)?,
            batch.max_loc(&x, first)?,
            batch.min_loc(&none, first)?,
            batch.max_loc(&none, first)?,
            batch.max_loc(&zeros, 2 * me as u64)?,
            batch.max_loc(&rank.array(&[R::narrow(f64::NEG_INFINITY)])?, 7 + me as u64)?,
        ];
        refused(batch.max_loc(&zeros, u64::MAX), &["first global index", &u64::MAX.to_string()]);
        let norm = batch.norm_max(&none)?;
        assert_eq!(batch.get(norm)?.into(), 0.0);
        let found = tickets.into_iter().map(|t| batch.get(t)).collect::<Result<Vec<_>>>()?;
        same_bits("extremes", &found, &expected)
    }
    let batch = &mut Batch::new(&rank.comm)?;
    check::<f32>(rank, batch).and(check::<f64>(rank, batch))
}

fn the_2_norm_survives_any_scale(rank: &Rank) -> Outcome {
    fn check<R: Real>(rank: &Rank, batch: &mut Batch, scale: f64, tolerance: f64) -> Outcome {
        let ((me, ranks), all) =
            (rank.place(), [3.0 * scale, 0.0, -4.0 * scale, 1e-30 * scale, 12.0 * scale]);
        let ours = Vec::from_iter(all.into_iter().skip(me).step_by(ranks).map(R::narrow));
        let norm = batch.norm2(&rank.array(&ours)?)?;
        let norm: f64 = batch.get(norm)?.into();
        assert!((norm - 13.0 * scale).abs() <= tolerance * scale, "{norm:e} at scale {scale:e}");
        Ok(())
    }
    let batch = &mut Batch::new(&rank.comm)?;
    for exact in [false, true] {
        batch.set_exact(exact);
        // Near 1e135 and 1e-136, some ranks' sums are rescaled, and others' are not.
        for scale in [1e200, 1e-200, 1e307, 1e-160, 5e-324, 1e154, 7e134, 7e-137, 1.0, 0.0] {
            check::<f64>(rank, batch, scale, 1e-14)?;
        }
        for scale in [1e37, 1e20, 1e-22, 1e-37, 2e-10] {
            check::<f32>(rank, batch, scale, 1e-5)?;
        }
    }
    Ok(())
}

fn grouping_changes_no_bit(rank: &Rank) -> Outcome {
    let (mut batch, mut rng) = (Batch::new(&rank.comm)?, Rng::with_seed(5));
    let vector = |seed| rank.array(&parts(rank, seed, |rng| rng.f64() - 0.5)[rank.comm.rank()]);
    let vectors = [vector(1)?, vector(2)?, vector(3)?, vector(4)?];
    let pairs = Vec::from_iter((0..16).map(|pair| (&vectors[pair / 4], &vectors[pair % 4])));
    let alone = pairs.iter().map(|&(x, y)| batch.dot(x, y).and_then(|dot| batch.get(dot)));
    let alone = alone.collect::<Result<Vec<_>>>()?;

    let chosen =
        Vec::from_iter((0..if rank.device.is_host() { 400 } else { 40 }).map(|_| rng.usize(..16)));
    let tickets = batch.together(|g| {
        chosen.iter().map(|&pair| g.dot(pairs[pair].0, pairs[pair].1)).collect::<Result<Vec<_>>>()
    })?;
    let found = tickets.into_iter().map(|t| batch.get(t)).collect::<Result<Vec<_>>>()?;
    same_bits("dots", &found, &Vec::from_iter(chosen.iter().map(|&pair| alone[pair])))
}

fn any_memory_order_is_the_same(rank: &Rank) -> Outcome {
    let (mut batch, mut rng) = (Batch::new(&rank.comm)?, Rng::with_seed(rank.comm.rank() as u64));
    let array = Array2::from_shape_simple_fn((90, 60), || rng.f64() - 0.5);
    for view in [array.t(), array.slice(s![..;-1, ..]), array.slice(s![3..;2, 1..])] {
        let (standard, y) =
            (Vec::from_iter(view.iter().copied()), &array.as_slice().unwrap()[..view.len()]);
        let tickets = [
            batch.dot(&view, y)?,
            batch.dot(&standard, y)?,
            batch.norm2(&view)?,
            batch.norm2(&standard)?,
        ];
        let places = [batch.max_loc(&view, 0)?, batch.max_loc(&standard, 0)?];
        let [dot, standard_dot, norm, standard_norm] = tickets.map(|t| batch.get(t));
        assert_eq!((dot?, norm?), (standard_dot?, standard_norm?));
        assert_eq!(batch.get(places[0])?, batch.get(places[1])?);
    }
    Ok(())
}

fn vectors_must_match(rank: &Rank) -> Outcome {
    let ((me, ranks), mut batch) = (rank.place(), Batch::new(&rank.comm)?);
    let (two, three) = (rank.array(&[1.0; 2])?, rank.array(&[1.0; 3])?);
    let before = batch.sum(&two)?;
    refused(batch.dot(&two, &three), &[&format!("rank {me}"), "`x` holds 2 values and `y` 3"]);
    refused(batch.dots([&three, &two], &three), &["`x` holds 2"]);
    if !rank.device.is_host() {
        refused(batch.dot(&two, &[1.0; 2]), &[rank.device.name(), "`y` on host"]);
        refused(batch.dot(&two, &another(rank)?.upload(&[1.0; 2])?), &["opened separately"]);
    }
    let mut escaped = None;
    let failed = batch.together(|g| {
        escaped = Some(g.sum(&three)?);
        g.dot(&two, &three)
    });
    refused(failed, &["equally long"]);

    // Nothing of those was queued. Each product may choose its own device.
    let after = batch.together(|g| Ok([g.dot(&three, &three)?, g.sum(&[4.0])?, g.sum(&two)?]))?;
    refused(batch.get(escaped.unwrap()), &["a failed call"]);
    assert_eq!(after.map(|t| batch.get(t)), [3, 4, 2].map(|each| Ok((each * ranks) as f64)));
    assert_eq!(batch.get(before)?, 2.0 * ranks as f64);
    Ok(())
}

fn only_results_leave_the_device(rank: &Rank) -> Outcome {
    needs(copied(&rank.device).is_some(), "a device that counts its copies")?;
    let (device, mut batch) = (another(rank)?, Batch::new(&rank.comm)?);
    let x = device.upload(&vec![0.5_f64; 40_000])?;
    for exact in [false, true] {
        batch.set_exact(exact);
        let before = copied(&device).unwrap_or_default();
        let tickets = batch.together(|g| Ok([g.dot(&x, &x)?, g.max(&x)?]))?;
        let after = copied(&device).unwrap_or_default();
        assert_eq!(tickets.map(|t| batch.get(t)), [1e4 * rank.comm.size() as f64, 0.5].map(Ok));
        assert!(after[0] == before[0] && after[1] - before[1] < 2400, "{before:?}, then {after:?}");
    }
    Ok(())
}

fn a_batch_lets_go_of_old_devices(rank: &Rank) -> Outcome {
    needs(backend(rank) == "emulated", "a device that is cheap to open")?;
    let mut batch = Batch::new(&rank.comm)?;
    let mut use_devices = |count| -> Outcome {
        for _ in 0..count {
            let sum = batch.sum(&another(rank)?.upload(&[1_usize])?)?;
            assert_eq!(batch.get(sum)?, rank.comm.size());
        }
        Ok(())
    };
    let (first, few) = measure(|| use_devices(4));
    let (then, many) = measure(|| use_devices(40));
    assert!(many.kept < few.kept, "4 devices left {few:?}, and 40 more {many:?}");
    first.and(then)
}
