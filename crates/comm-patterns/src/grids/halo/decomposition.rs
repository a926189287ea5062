//! Which rank owns which cells.

use std::array::from_fn;
use std::cmp::Reverse;
use std::ops::Range;

use comm_core::backend::MAX_INDICES;
use comm_core::{Error, Result};

use super::HaloOptions;
use crate::grids::cells::{self, Cells, EvenSplit, Stored};

/// One axis of a grid, cut into a part for each rank along it.
#[derive(Clone, Debug)]
pub(super) struct Axis {
    /// Each part's first cell, and then the extent.
    starts: Vec<usize>,
    pub width: usize,
    pub is_periodic: bool,
}

impl Axis {
    pub(super) fn parts(&self) -> usize {
        self.starts.len() - 1
    }

    pub(super) fn extent(&self) -> usize {
        self.starts[self.parts()]
    }

    pub(super) fn range(&self, part: usize) -> Range<usize> {
        self.starts[part]..self.starts[part + 1]
    }

    pub(super) fn part_of(&self, cell: usize) -> usize {
        self.starts.partition_point(|&start| start <= cell) - 1
    }

    /// The cells of a part's array, with its ghosts.
    pub(super) fn padded(&self, part: usize) -> usize {
        self.range(part).len().saturating_add(self.width.saturating_mul(2))
    }

    /// The global cell that an index of a part's array stands for, unless it lies past an end.
    pub(super) fn global(&self, part: usize, local: usize) -> Option<usize> {
        let cell = self.starts[part] as i128 + local as i128 - self.width as i128;
        let extent = self.extent() as i128;
        (self.is_periodic || (0..extent).contains(&cell)).then(|| cell.rem_euclid(extent) as usize)
    }
}

/// A grid over a process grid, in which ranks go in row-major order.
#[derive(Clone, Debug)]
pub(super) struct Decomposition<const N: usize> {
    pub axes: [Axis; N],
}

impl<const N: usize> Decomposition<N> {
    pub(super) fn new(shape: [usize; N], options: &HaloOptions<N>, ranks: usize) -> Result<Self> {
        cells::check_grid(shape)?;
        let parts = process_grid(shape, options.widths, fixed_parts(shape, options)?, ranks)?;
        let axes: [Axis; N] = from_fn(|axis| {
            let even = EvenSplit { extent: shape[axis], parts: parts[axis] };
            let given = options.splits.iter().find(|split| split.0 == axis);
            let mut starts = vec![0];
            for part in 0..parts[axis] {
                starts.push(starts[part] + given.map_or(even.range(part).len(), |s| s.1[part]));
            }
            Axis { starts, width: options.widths[axis], is_periodic: options.periodic[axis] }
        });
        let longest =
            |axis: &Axis| (0..axis.parts()).map(|part| axis.padded(part)).fold(1, usize::max);
        let largest = axes.each_ref().map(longest);
        if cells::volume(&largest) > MAX_INDICES {
            let what = format!("the number of cells in a rank's array of shape {largest:?}");
            let (value, limit) = (cells::volume(&largest) as u64, MAX_INDICES as u64);
            return Err(Error::TooLarge { rank: None, what, value, limit });
        }
        Ok(Self { axes })
    }

    pub(super) fn parts(&self) -> [usize; N] {
        self.axes.each_ref().map(Axis::parts)
    }

    pub(super) fn owned(&self, at: [usize; N]) -> Cells<N> {
        from_fn(|axis| self.axes[axis].range(at[axis]))
    }

    pub(super) fn shape(&self, at: [usize; N]) -> [usize; N] {
        from_fn(|axis| self.axes[axis].padded(at[axis]))
    }

    /// The whole array of the rank at `at`, by local indices.
    pub(super) fn array(&self, at: [usize; N]) -> Stored<N> {
        let shape = self.shape(at);
        let strides = from_fn(|axis| cells::volume(&shape[axis + 1..]));
        Stored { cells: shape.map(|extent| 0..extent), start: 0, strides }
    }
}

/// The ranks along each axis as far as the options fix them, and 0 elsewhere.
fn fixed_parts<const N: usize>(shape: [usize; N], options: &HaloOptions<N>) -> Result<[usize; N]> {
    let mut parts = options.process_grid;
    for &(axis, ref split) in &options.splits {
        let refuse =
            |why: String| Err(Error::invalid(format!("the split {split:?} of axis {axis} {why}")));
        let total = split.iter().fold(0_usize, |total, &cells| total.saturating_add(cells));
        if axis >= N {
            return refuse(format!("is for a grid of more than {N} axes"));
        } else if total != shape[axis] {
            return refuse(format!("has {total} cells, but the axis has {}", shape[axis]));
        } else if ![0, split.len()].contains(&parts[axis]) {
            return refuse(format!("does not fit the process grid {:?}", options.process_grid));
        }
        parts[axis] = split.len();
    }
    Ok(parts)
}

fn process_grid<const N: usize>(
    shape: [usize; N],
    widths: [usize; N],
    fixed: [usize; N],
    ranks: usize,
) -> Result<[usize; N]> {
    let small = (1..=ranks.isqrt()).filter(|&divisor| ranks.is_multiple_of(divisor));
    let divisors: Vec<_> = small.flat_map(|divisor| [divisor, ranks / divisor]).collect();
    let choices: [Vec<usize>; N] = from_fn(|axis| match fixed[axis] {
        0 => divisors.clone(),
        parts => vec![parts],
    });
    // The last axis takes the ranks that the others leave.
    let leading: Cells<N> = from_fn(|axis| 0..if axis + 1 < N { choices[axis].len() } else { 1 });
    let grids = cells::each(&leading).filter_map(|picks| {
        let mut parts: [usize; N] = from_fn(|axis| choices[axis][picks[axis]]);
        if fixed[N - 1] == 0 {
            parts[N - 1] = ranks / cells::volume(&parts[..N - 1]);
        }
        (cells::volume(&parts) == ranks).then_some(parts)
    });
    let cost = |parts: &[usize; N]| {
        let busy: [usize; N] = from_fn(|axis| parts[axis].min(shape[axis]));
        let owned: [usize; N] = from_fn(|axis| shape[axis].div_ceil(parts[axis]));
        let ghosts = |axis: usize| if parts[axis] > 1 { widths[axis].saturating_mul(2) } else { 0 };
        let load: [usize; N] = from_fn(|axis| owned[axis].saturating_add(ghosts(axis)));
        (Reverse(cells::volume(&busy)), cells::volume(&load), Reverse(*parts))
    };
    grids.min_by_key(cost).ok_or_else(|| {
        Error::invalid(format_args!(
            "the process grid {fixed:?} cannot have exactly {ranks} ranks (an axis of 0 is chosen)"
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::process_grid;

    #[test]
    fn the_chosen_grid_is_compact() {
        let chosen = |shape, fixed, ranks| process_grid(shape, [1; 3], fixed, ranks).ok();
        assert_eq!(chosen([64; 3], [0; 3], 2), Some([2, 1, 1]));
        assert_eq!(chosen([640; 3], [0; 3], 512), Some([8, 8, 8]));
        assert_eq!(chosen([10, 10, 1000], [0; 3], 6), Some([1, 1, 6]));
        assert_eq!(chosen([1, 64, 64], [0; 3], 16), Some([1, 4, 4]));
        assert_eq!(chosen([3, 2, 2], [0; 3], 12), Some([3, 2, 2]));
        assert_eq!(chosen([64; 3], [0, 0, 1], 16), Some([4, 4, 1]));
        assert_eq!(chosen([64; 3], [0, 3, 0], 16), None);
        assert_eq!(chosen([7200; 3], [0; 3], 216_000), Some([60; 3]));
    }
}
