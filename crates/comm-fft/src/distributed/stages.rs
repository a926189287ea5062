//! The boxes on which a distributed transform works.

use std::array::from_fn;
use std::ops::Range;

use comm_core::{Error, Result};
use comm_patterns::Patch;

use crate::options::Cut;
use crate::problem::Problem;

/// A way to cut the grid, and the axes that are transformed while it is cut so.
pub struct Stage<const N: usize> {
    pub parts: [usize; N],
    pub axes: Range<usize>,
}

impl<const N: usize> Stage<N> {
    /// The box of `rank` in a grid of `shape`.
    pub fn patch(&self, shape: &[usize], rank: usize) -> Patch<N> {
        Patch::split(from_fn(|axis| shape[axis]), self.parts, rank)
    }
}

/// The stages in forward order, from the last axis to the first. There is at least one.
pub fn plan<const N: usize>(
    problem: &Problem,
    cut: Option<Cut>,
    ranks: usize,
) -> Result<Vec<Stage<N>>> {
    let (first, lengths) = (problem.axes.start, &problem.spectrum[problem.axes.clone()]);
    let cuts = match (lengths, cut) {
        (&[_, _], None | Some(Cut::Slabs)) => vec![[ranks, 1, 1], [1, ranks, 1]],
        (&[a, b, c], cut) => {
            let [p, q] = match cut {
                None => widest([a.min(b), b.min(c)], ranks),
                Some(Cut::Slabs) => [ranks, 1],
                Some(Cut::Pencils(parts)) => checked(parts, ranks)?,
            };
            vec![[p, q, 1], [p, 1, q], [1, p, q]]
        }
        _ => {
            let needs = if lengths.len() == 2 { "on pencils has 3" } else { "has 2 or 3" };
            let lengths = &problem.field[first..];
            return Err(Error::invalid(format_args!(
                "a distributed FFT {needs} axes, but the shape is {lengths:?}"
            )));
        }
    };
    let mut stages: Vec<Stage<N>> = Vec::new();
    for (cut, axis) in cuts.into_iter().zip(problem.axes.clone().rev()) {
        let parts = from_fn(|axis| axis.checked_sub(first).map_or(1, |axis| cut[axis]));
        match stages.last_mut() {
            Some(last) if last.parts == parts => last.axes.start = axis,
            _ => stages.push(Stage { parts, axes: axis..axis + 1 }),
        }
    }
    Ok(stages)
}

fn checked(parts: [usize; 2], ranks: usize) -> Result<[usize; 2]> {
    if (1..=ranks).contains(&parts[0].saturating_mul(parts[1])) {
        return Ok(parts);
    }
    Err(Error::invalid(format_args!(
        "the pencils {parts:?} must be from 1 to {ranks} in all, the number of ranks"
    )))
}

/// Slabs if each rank gets one, since they save an exchange. Otherwise the pencils, at most `most`
/// each way, that leave the fewest ranks idle, and of those the squarest.
fn widest(most: [usize; 2], ranks: usize) -> [usize; 2] {
    if ranks <= most[0] {
        return [ranks, 1];
    }
    let choices = (1..=most[0]).map(|p| [p, (ranks / p).min(most[1])]);
    choices.max_by_key(|&[p, q]| (p * q, q == 1, p.min(q))).unwrap_or([1, 1])
}

#[cfg(test)]
mod tests {
    use super::widest;

    #[test]
    fn pencils_are_chosen_only_to_keep_ranks_busy() {
        assert_eq!(widest([64, 64], 64), [64, 1]);
        assert_eq!(widest([64, 64], 256), [16, 16]);
        assert_eq!(widest([4, 3], 100), [4, 3]);
        assert_eq!(widest([8, 1], 12), [8, 1]);
    }
}
