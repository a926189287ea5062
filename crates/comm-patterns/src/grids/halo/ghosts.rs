//! The edges from a rank's ghosts to their owners, as boxes.

use std::array::from_fn;
use std::collections::BTreeMap;
use std::ops::Range;

use comm_core::{Error, Result};
use comm_forest::build::EdgeList;

use super::decomposition::{Axis, Decomposition};
use crate::grids::cells;

/// Only ghosts that go round a short periodic axis again and again come near this many boxes.
const MOST_BOXES: usize = 1 << 20;

/// A stretch of an axis of this rank's array that has one owner.
struct Stretch {
    local: Range<usize>,
    is_ghost: bool,
    part: usize,
    /// The same cells in the owner's array.
    remote: Range<usize>,
}

/// The stretches of a part's array in ascending order, but for those past the grid's ends.
fn stretches(axis: &Axis, part: usize) -> impl Iterator<Item = Stretch> {
    let (width, owned) = (axis.width, axis.range(part));
    let inner = width..width + owned.len();
    let mut at = if axis.is_periodic { 0 } else { width.saturating_sub(owned.start) };
    std::iter::from_fn(move || {
        let zone_end =
            [inner.start, inner.end, axis.padded(part)].into_iter().find(|&end| at < end)?;
        let cell = axis.global(part, at)?;
        let owner = axis.part_of(cell);
        let len = (zone_end - at).min(axis.range(owner).end - cell);
        let (start, remote) = (at, width + cell - axis.range(owner).start);
        at += len;
        let is_ghost = !inner.contains(&start);
        Some(Stretch { local: start..at, is_ghost, part: owner, remote: remote..remote + len })
    })
}

/// A list for each owner of a ghost of the rank at `at`.
pub(super) fn edges<const N: usize>(
    grid: &Decomposition<N>,
    at: [usize; N],
    corners: bool,
) -> Result<Vec<EdgeList>> {
    let along: [Vec<_>; N] =
        from_fn(|axis| stretches(&grid.axes[axis], at[axis]).take(MOST_BOXES + 1).collect());
    let counts = along.each_ref().map(Vec::len);
    if cells::volume(&counts) > MOST_BOXES {
        let widths = grid.axes.each_ref().map(|axis| axis.width);
        let what = format!("the number of boxes that ghost widths of {widths:?} reach");
        let (value, limit) = (cells::volume(&counts) as u64, MOST_BOXES as u64);
        return Err(Error::TooLarge { rank: None, what, value, limit });
    }
    let (ours, order, mut lists) = (grid.array(at), from_fn(|axis| axis), BTreeMap::new());
    // In row-major order, so that the ghosts of any one cell ascend, as the combining order needs.
    for picks in cells::each(&counts.map(|count| 0..count)) {
        let sides: [&Stretch; N] = from_fn(|axis| &along[axis][picks[axis]]);
        let ghost_axes = sides.iter().filter(|side| side.is_ghost).count();
        if ghost_axes == 1 || (ghost_axes > 1 && corners) {
            let owner = sides.map(|side| side.part);
            let rank = cells::ravel(owner, grid.parts());
            let list =
                lists.entry(rank).or_insert_with(|| EdgeList { rank, ..EdgeList::default() });
            ours.push(&sides.map(|side| side.local.clone()), order, &mut list.leaves)?;
            grid.array(owner).push(
                &sides.map(|side| side.remote.clone()),
                order,
                &mut list.roots,
            )?;
        }
    }
    Ok(lists.into_values().collect())
}
