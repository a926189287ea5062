//! Plain dot products and squares that share vectors, in one loop that loads each value once.

use std::ops::Range;
use std::ptr;

use bytemuck::{Zeroable, cast};
use comm_core::backend::reductions::{Fold, Partial, Task, Term};

use super::folds::{LANES, total};
use super::in_place;
use super::simd::Simd;
use super::terms::Real;

/// The most products whose running sums fit the registers.
const FUSED: usize = 3;
/// In the place of a spoke's number.
const NO_SQUARE: usize = FUSED;

/// Adds one tile of as many of the first `tasks` as form a star: the products of one vector, the
/// hub, with others, and then perhaps the square of one of those. Returns how many.
#[inline(always)]
pub(super) fn add_star<R: Real>(
    simd: impl Simd,
    tasks: &[Task<'_>],
    tile: &Range<usize>,
    partials: &mut [Partial],
) -> usize {
    let Some((x, y)) = factors::<R>(tasks, 0, tile) else { return 0 };
    let (mut hub, mut spokes, mut count) = (y, [x; FUSED], 1);
    let mut squared = NO_SQUARE;
    while count < FUSED
        && let Some((a, b)) = factors::<R>(tasks, count, tile)
    {
        if ptr::eq(a, hub) || ptr::eq(b, hub) {
            spokes[count] = if ptr::eq(b, hub) { a } else { b };
            count += 1;
        } else if count == 1 && (ptr::eq(a, x) || ptr::eq(b, x)) {
            (hub, spokes[0]) = (x, y);
        } else {
            let is_its_square = |spoke: &&[R]| ptr::eq(a, *spoke) && ptr::eq(b, *spoke);
            squared = spokes[..count].iter().position(is_its_square).unwrap_or(NO_SQUARE);
            break;
        }
    }
    let [first, second, _] = spokes;
    match (count, squared) {
        (1, _) => add::<R, _, 1, NO_SQUARE>(simd, hub, [first], partials),
        (2, 0) => add::<R, _, 2, 0>(simd, hub, [first, second], partials),
        (2, 1) => add::<R, _, 2, 1>(simd, hub, [first, second], partials),
        (2, _) => add::<R, _, 2, NO_SQUARE>(simd, hub, [first, second], partials),
        _ => add::<R, _, FUSED, NO_SQUARE>(simd, hub, spokes, partials),
    }
}

/// The two tiles of a task, if it is a plain sum of products like the first, in contiguous memory.
#[inline(always)]
fn factors<'a, R: Real>(
    tasks: &[Task<'a>],
    which: usize,
    tile: &Range<usize>,
) -> Option<(&'a [R], &'a [R])> {
    let task = tasks.get(which)?;
    let y = match (task.term, task.fold) {
        _ if (task.scalar, task.x.bytes()) != (tasks[0].scalar, tasks[0].x.bytes()) => return None,
        (Term::Product, Fold::Sum) => task.y,
        (Term::Square, Fold::Sum) => task.x,
        _ => return None,
    };
    Some((in_place(task.x, tile)?, in_place(y, tile)?))
}

/// Each sum is, to the bit, what [`folds::sum`](super::folds::sum) makes of the same products.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "constant indices keep the sums in registers")]
fn add<R: Real, S: Simd, const SPOKES: usize, const SQUARED: usize>(
    simd: S,
    hub: &[R],
    spokes: [&[R]; SPOKES],
    partials: &mut [Partial],
) -> usize {
    let (hub_rows, whole) = (hub.as_chunks::<LANES>().0, hub.len() / LANES * LANES);
    let mut spoke_rows = [hub_rows; SPOKES];
    for k in 0..SPOKES {
        spoke_rows[k] = &spokes[k].as_chunks().0[..hub_rows.len()];
    }
    let mut sums = [[S::Four::zeroed(); LANES / 4]; FUSED];
    for row in 0..hub_rows.len() {
        for four in 0..LANES / 4 {
            let shared = load::<R, S>(&hub_rows[row], four);
            for k in 0..SPOKES {
                let values = load::<R, S>(&spoke_rows[k][row], four);
                sums[k][four] = simd.add_product(sums[k][four], values, shared);
                if k == SQUARED {
                    sums[FUSED - 1][four] = simd.add_product(sums[FUSED - 1][four], values, values);
                }
            }
        }
    }

    let count = SPOKES + usize::from(SQUARED != NO_SQUARE);
    for k in 0..count {
        let (x, y) = if k < SPOKES {
            (spokes[k], hub)
        } else {
            (spokes[SQUARED % SPOKES], spokes[SQUARED % SPOKES])
        };
        let rest = x[whole..].iter().zip(&y[whole..]);
        partials[k].sum +=
            rest.fold(total(cast(sums[k])), |sum, (&x, &y)| sum + x.into() * y.into());
    }
    count
}

#[inline(always)]
fn load<R: Real, S: Simd>(row: &[R; LANES], four: usize) -> S::Four {
    let [a, b, c, d] = row.as_chunks().0[four];
    cast::<[f64; 4], _>([a.into(), b.into(), c.into(), d.into()])
}
