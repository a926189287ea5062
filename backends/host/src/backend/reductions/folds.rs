//! Folds a tile into a plain sum or an extreme.

use comm_core::backend::reductions::{Fold, Partial};

use super::terms::Real;

/// Independent running sums: enough to hide the latency of an addition.
const LANES: usize = 16;

#[inline(always)]
fn total(mut lanes: [f64; LANES]) -> f64 {
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] += lanes[lane + half];
        }
    }
    lanes[0]
}

/// The sum of `map` of each term.
#[inline(always)]
pub(super) fn sum(terms: &[f64], map: impl Fn(f64) -> f64) -> f64 {
    let (rows, rest) = terms.as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for row in rows {
        for lane in 0..LANES {
            lanes[lane] += map(row[lane]);
        }
    }
    rest.iter().fold(total(lanes), |sum, &term| sum + map(term))
}

/// Adds the [`sum`] of each pair's products to its partial, in one loop, so that the loads of a
/// shared vector hit the line that has just arrived. Returns `N`.
#[inline(always)]
pub(super) fn products<R: Real, const N: usize>(
    pairs: [(&[R], &[R]); N],
    partials: &mut [Partial],
) -> usize {
    let count = pairs[0].0.len() / LANES;
    let rows = pairs.map(|(x, y)| (&x.as_chunks::<LANES>().0[..count], &y.as_chunks().0[..count]));
    let mut lanes = [[0.0; LANES]; N];
    for row in 0..count {
        for (lanes, (x, y)) in lanes.iter_mut().zip(rows) {
            let (x, y): (&[R; LANES], &[R; LANES]) = (&x[row], &y[row]);
            for lane in 0..LANES {
                lanes[lane] += x[lane].into() * y[lane].into();
            }
        }
    }
    for ((lanes, (x, y)), partial) in lanes.into_iter().zip(pairs).zip(partials) {
        let rest = x[count * LANES..].iter().zip(&y[count * LANES..]);
        partial.sum += rest.fold(total(lanes), |sum, (&x, &y)| sum + x.into() * y.into());
    }
    N
}

/// Offers the extreme of `terms`, of which the first has the number `first`.
#[inline(always)]
pub(super) fn extreme(terms: &[f64], fold: Fold, first: usize, partial: &mut Partial) {
    let mut best = 0;
    for &term in terms {
        best = fold.key_of_real(term).max(best);
    }
    offer(terms, best, |term| fold.key_of_real(term), first, partial);
}

/// Looks for the position of the key `best` only if it wins, as few tiles' do.
#[inline(always)]
fn offer<T: Copy>(
    terms: &[T],
    best: u64,
    key: impl Fn(T) -> u64,
    first: usize,
    partial: &mut Partial,
) {
    if (best > partial.word || partial.position == Partial::NOWHERE)
        && let Some(position) = terms.iter().position(|&term| key(term) == best)
    {
        partial.offer(best, (first + position) as u64);
    }
}

#[inline(always)]
pub(super) fn integers<T: Copy + Ord + Into<i128> + TryFrom<i8>>(
    values: &[T],
    fold: Fold,
    first: usize,
    partial: &mut Partial,
) {
    let mut best = values[0];
    match fold {
        Fold::Max => values.iter().for_each(|&value| best = best.max(value)),
        Fold::Min => values.iter().for_each(|&value| best = best.min(value)),
        Fold::Sum | Fold::ExactSum => {
            let add = |sum: u64, &value: &T| sum.wrapping_add(value.into() as u64);
            partial.word = values.iter().fold(partial.word, add);
            return;
        }
    }
    let key = |value: T| match T::try_from(-1) {
        Ok(_) => fold.key_of_signed(value.into() as i64),
        Err(_) => fold.key_of_unsigned(value.into() as u64),
    };
    offer(values, key(best), key, first, partial);
}
