//! Copies boxes from one place in an array to another, as a periodic halo does.
#![allow(unsafe_code)]

use comm_core::backend::{IndexBox, Indices, Shape};

use crate::kernels::{self, Rows};

/// Boxes of one shape take turns after this many rows. Opposite faces share their cache lines,
/// which are then fetched once.
const ROWS_A_TURN: usize = 64;

/// Moves that shift whole boxes within an array, and whose order does not matter.
pub struct Shifts {
    /// Each source box, and the first index of its target.
    boxes: Vec<(IndexBox, usize)>,
    extent: usize,
}

fn is_alike(a: &IndexBox, b: &IndexBox) -> bool {
    (a.run, a.counts, a.strides) == (b.run, b.counts, b.strides)
}

impl Shifts {
    /// The copies of index `from[k]` to index `to[k]`, if that is what they are. `to` must not
    /// repeat an index.
    pub fn find(from: &Indices, to: &Indices) -> Option<Self> {
        let (Shape::Boxes(sources), Shape::Boxes(targets)) = (from.shape(), to.shape()) else {
            return None;
        };
        let pairs = || sources.iter().zip(targets);
        let are_shifts = sources.len() == targets.len() && pairs().all(|(a, b)| is_alike(a, b));
        (are_shifts && from.is_clear_of(to)).then(|| Self {
            boxes: pairs().map(|(source, target)| (*source, target.start as usize)).collect(),
            extent: from.extent().max(to.extent()),
        })
    }

    /// Copies the blocks of `array`, `unit` bytes each.
    pub fn run(&self, array: &mut [u8], unit: usize) {
        let needed = self.extent.checked_mul(unit);
        assert!(needed.is_some_and(|needed| needed <= array.len()), "the caller checks bounds");
        let array = array.as_mut_ptr();
        for group in self.boxes.chunk_by(|a, b| is_alike(&a.0, &b.0)) {
            let shape = &group[0].0;
            let [rows, planes, volumes] = shape.counts.map(|count| count as usize);
            let (len, stride) = (shape.run as usize * unit, shape.strides[0] as usize * unit);
            let copy = kernels::shift(len);
            for plane in 0..planes * volumes {
                for row in (0..rows).step_by(ROWS_A_TURN) {
                    let offset = shape.row_start(plane * rows + row) - shape.start as usize;
                    let rows = Rows { count: ROWS_A_TURN.min(rows - row), len, stride };
                    for (source, target) in group {
                        let [from, to] =
                            [source.start as usize, *target].map(|i| (i + offset) * unit);
                        // SAFETY: both boxes end within `extent`, and they share no index.
                        unsafe { copy(array.add(to), array.add(from), rows) };
                    }
                }
            }
        }
    }
}
