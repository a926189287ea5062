//! Exact mode, against big integers. Every rank makes the same values, and takes a share of them.

use fastrand::Rng;
use starforest::prelude::*;
use starforest::{Element, Result};

use super::oracle::{self, Real, hard_values};
use crate::harness::{Outcome, Rank, same_bits};

suite!(
    reals_match_big_integers,
    complex_numbers_match_big_integers,
    each_term_is_rounded_as_defined,
    cancellation_leaves_one_on_any_split,
    sums_round_once,
    infinities_and_nan_behave_as_in_ieee,
);

fn exact_batch(rank: &Rank) -> Result<Batch> {
    let mut batch = Batch::new(&rank.comm)?;
    batch.set_exact(true);
    Ok(batch)
}

/// This rank's values of a split that is uneven, out of order, and the same for the same seed.
fn share<T: Element>(rank: &Rank, seed: u64, values: &[T]) -> Result<DeviceBuffer<T>> {
    let ((me, ranks), mut rng) = (rank.place(), Rng::with_seed(seed));
    let mut ours = values.to_vec();
    ours.retain(|_| rng.usize(..ranks).min(rng.usize(..ranks)) == me);
    rng.shuffle(&mut ours);
    rank.array(&ours)
}

fn widen<R: Real>(values: &[R]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

fn length(rng: &mut Rng) -> usize {
    let most = [4, 40, 40, 400, 3000][rng.usize(..5)];
    rng.usize(..most)
}

fn reals_match_big_integers(rank: &Rank) -> Outcome {
    fn check<R: Real>(rank: &Rank, batch: &mut Batch, seed: u64) -> Outcome {
        let rng = &mut Rng::with_seed(seed);
        let len = length(rng);
        let (x, y) = (hard_values::<R>(rng, len), hard_values::<R>(rng, len));
        let (our_x, our_y) = (share(rank, seed, &x)?, share(rank, seed, &y)?);
        let tickets = batch.together(|g| {
            Ok([g.sum(&our_x)?, g.dot(&our_x, &our_y)?, g.norm1(&our_x)?, g.norm2(&our_x)?])
        })?;
        let found = tickets.into_iter().map(|t| batch.get(t)).collect::<Result<Vec<R>>>()?;
        let (x, y) = (widen(&x), widen(&y));
        let expected = [
            oracle::sum(x.clone()),
            oracle::sum(x.iter().zip(y).map(|(x, y)| x * y)),
            oracle::sum(x.iter().map(|x| x.abs())),
            R::narrow(oracle::norm2(x)),
        ];
        same_bits(format_args!("seed {seed}"), &found, &expected)
    }
    let batch = &mut exact_batch(rank)?;
    (0..60).try_for_each(|seed| check::<f64>(rank, batch, seed))?;
    (60..90).try_for_each(|seed| check::<f32>(rank, batch, seed))
}

fn complex_numbers_match_big_integers(rank: &Rank) -> Outcome {
    macro_rules! check {
        ($real:ty, $batch:ident, $seed:ident) => {{
            let rng = &mut Rng::with_seed($seed);
            let len = length(rng).min(1100);
            let [x, y] = [(); 2].map(|()| hard_values::<$real>(rng, 2 * len));
            let ours = |parts| share::<Complex<$real>>(rank, $seed, bytemuck::cast_slice(parts));
            let (our_x, our_y) = (ours(&x)?, ours(&y)?);
            let (sum, norm) = ($batch.sum(&our_x)?, $batch.norm2(&our_x)?);
            let (dot, transposed) =
                ($batch.dot(&our_x, &our_y)?, $batch.dot_transposed(&our_x, &our_y)?);
            let found = [
                $batch.get(sum)?,
                $batch.get(dot)?,
                $batch.get(transposed)?,
                $batch.get(norm)?.into(),
            ];

            let (x, y) = (widen(&x), widen(&y));
            let sum = |terms: fn(&[f64], &[f64]) -> [f64; 2]| {
                oracle::sum::<$real>(x.chunks(2).zip(y.chunks(2)).flat_map(|(x, y)| terms(x, y)))
            };
            let expected = [
                Complex::new(sum(|x, _| [x[0], 0.0]), sum(|x, _| [x[1], 0.0])),
                Complex::new(
                    sum(|x, y| [x[0] * y[0], x[1] * y[1]]),
                    sum(|x, y| [x[0] * y[1], -x[1] * y[0]]),
                ),
                Complex::new(
                    sum(|x, y| [x[0] * y[0], -x[1] * y[1]]),
                    sum(|x, y| [x[0] * y[1], x[1] * y[0]]),
                ),
                <$real>::narrow(oracle::norm2(x.clone())).into(),
            ];
            same_bits(format_args!("seed {}", $seed), &found, &expected)?;
        }};
    }
    let mut batch = exact_batch(rank)?;
    for seed in 100..110 {
        check!(f64, batch, seed);
        check!(f32, batch, seed);
    }
    Ok(())
}

/// In a long sum, the errors of small terms would hide below the last bit.
fn each_term_is_rounded_as_defined(rank: &Rank) -> Outcome {
    let (mut batch, rng) = (exact_batch(rank)?, &mut Rng::with_seed(7));
    let values: Vec<f64> = (0..40).flat_map(|_| hard_values(rng, 8)).collect();
    let (all, pairs) = (rank.array(&values)?, values.as_chunks::<2>().0);
    let ours = |range: std::ops::Range<usize>| {
        all.slice(if range.start / 2 % rank.comm.size() == rank.comm.rank() { range } else { 0..0 })
    };
    let mut parts = Vec::new();
    for i in (0..values.len()).step_by(2) {
        parts.push((ours(i..i + 1)?, ours(i + 1..i + 2)?, ours(i..i + 2)?.cast::<Complex<f64>>()?));
    }
    let tickets = batch.together(|g| {
        let mut tickets = Vec::new();
        for (x, y, z) in &parts {
            tickets.push([g.dot(x, y)?, g.norm2(z)?, g.norm1(z)?, g.norm_max(z)?]);
        }
        Ok(tickets)
    })?;
    for (&[a, b], tickets) in pairs.iter().zip(tickets) {
        let found = tickets.into_iter().map(|t| batch.get(t)).collect::<Result<Vec<_>>>()?;
        let modulus = oracle::norm2([a, b]);
        // A modulus is defined as the 2-norm of the two parts is.
        same_bits(
            format_args!("{a:e} and {b:e}"),
            &found,
            &[a * b + 0.0, modulus, modulus, modulus],
        )?;
    }
    Ok(())
}

fn cancellation_leaves_one_on_any_split(rank: &Rank) -> Outcome {
    let ((me, ranks), mut batch) = (rank.place(), exact_batch(rank)?);
    let (values, holders) = ([1e100, 1.0, -1e100], ranks.min(4));
    for split in 0..holders.pow(3) {
        let ours = (0..3).filter(|&i| split / holders.pow(i) % holders == me);
        let sum = batch.sum(&rank.array(&Vec::from_iter(ours.map(|i| values[i as usize])))?)?;
        assert_eq!(batch.get(sum)?, 1.0, "split {split}");
    }
    if ranks >= 3 {
        let value = values.get(me).copied().unwrap_or(0.0);
        let sum = batch.value(Complex::new(value, -value), Sum)?;
        assert_eq!(batch.get(sum)?, Complex::new(1.0, -1.0));
    }
    Ok(())
}

fn check_sums<R: Real>(rank: &Rank, cases: &[(&[R], R)]) -> Outcome {
    let mut batch = exact_batch(rank)?;
    for (seed, &(values, expected)) in (0..).zip(cases) {
        let sum = batch.sum(&share(rank, seed, values)?)?;
        same_bits(format_args!("{values:?}"), &[batch.get(sum)?], &[expected])?;
    }
    Ok(())
}

fn sums_round_once(rank: &Rank) -> Outcome {
    let (half, least, most) = (f64::EPSILON / 2.0, f64::from_bits(1), f64::MAX);
    let half_of_last = (most - most.next_down()) / 2.0;
    check_sums(
        rank,
        &[
            (&[1.0, half], 1.0),
            (&[1.0, half, least], 1.0_f64.next_up()),
            (&[1.0_f64.next_up(), half], 1.0_f64.next_up().next_up()),
            (&[1.0_f64.next_up(), half, -least], 1.0_f64.next_up()),
            (&[-1.0, half / 2.0, least], -1.0_f64.next_down()),
            (&[most, most, -most], most),
            (&[most, half_of_last], f64::INFINITY),
            (&[most, half_of_last, -least], most),
            (&[f64::MIN_POSITIVE, -least], f64::MIN_POSITIVE.next_down()),
            (&[-0.0, -0.0], 0.0),
            (&[], 0.0),
        ],
    )?;
    // By way of `f64`, this would be a tie.
    check_sums(rank, &[(&[1.0, f32::EPSILON / 2.0, 1e-40], 1.0_f32.next_up())])
}

fn infinities_and_nan_behave_as_in_ieee(rank: &Rank) -> Outcome {
    let (infinity, nan) = (f64::INFINITY, f64::NAN);
    check_sums(
        rank,
        &[
            (&[1.0, infinity, -f64::MAX, infinity], infinity),
            (&[1.0, -infinity], -infinity),
            (&[infinity, 1.0, -infinity], nan),
            (&[0.0, -nan, 0.0], nan),
            (&[infinity, nan], nan),
        ],
    )?;
    check_sums(rank, &[(&[1.0, f32::NEG_INFINITY], f32::NEG_INFINITY), (&[f32::NAN], f32::NAN)])?;

    let mut batch = exact_batch(rank)?;
    let ours = |values: [f64; 2]| share(rank, 1, &values);
    let (x, huge) = (ours([-infinity, 1.0])?, ours([1e200, 1.0])?);
    let tickets = [
        batch.dot(&x, &ours([0.0, 1.0])?)?,
        batch.dot(&x, &ours([1e-320, 1.0])?)?,
        batch.dot(&huge, &huge)?,
        batch.norm2(&x)?,
        batch.norm2(&ours([infinity, nan])?)?,
        batch.norm1(&share(rank, 1, &[Complex::new(1.0, -infinity)])?)?,
        batch.norm1(&share(rank, 1, &[Complex::new(nan, 0.0)])?)?,
    ];
    let found = tickets.into_iter().map(|t| batch.get(t)).collect::<Result<Vec<_>>>()?;
    same_bits(
        "products and norms",
        &found,
        &[nan, -infinity, infinity, infinity, nan, infinity, nan],
    )
}
