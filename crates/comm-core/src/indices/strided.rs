//! One strided box of indices.

use std::ops::Range;

/// The indices `start + r + i·strides[0] + j·strides[1] + k·strides[2]`, with `r < run` varying
/// fastest, then `i < counts[0]`, and so on. No count is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IndexBox {
    /// How many entries of the list come before this box.
    pub position: u32,
    /// The first index.
    pub start: u32,
    /// The number of consecutive indices in a row.
    pub run: u32,
    /// The number of rows, of planes, and of volumes.
    pub counts: [u32; 3],
    /// The distance between rows, between planes, and between volumes.
    pub strides: [u32; 3],
}

impl IndexBox {
    pub(super) fn of_run(start: u32, run: u32) -> Self {
        Self { position: 0, start, run, counts: [1; 3], strides: [0; 3] }
    }

    /// The number of indices.
    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "a box is never empty")]
    pub fn len(&self) -> usize {
        self.counts.iter().fold(self.run as usize, |len, &count| len * count as usize)
    }

    /// The first index of a row, counting rows through all planes and volumes.
    #[inline]
    pub fn row_start(&self, row: usize) -> usize {
        let [rows, planes, _] = self.counts.map(|count| count as usize);
        let [a, b, c] = self.strides.map(|stride| stride as usize);
        if row < rows {
            return self.start as usize + row * a;
        }
        let plane = row / rows;
        self.start as usize + row % rows * a + plane % planes * b + plane / planes * c
    }

    #[inline]
    pub(super) fn for_each_run(&self, mut visit: impl FnMut(Range<usize>)) {
        let [rows, planes, volumes] = self.counts.map(|count| count as usize);
        for plane in 0..planes * volumes {
            let first = self.row_start(plane * rows);
            for start in (0..rows).map(|row| first + row * self.strides[0] as usize) {
                visit(start..start + self.run as usize);
            }
        }
    }

    /// (count, stride) pairs, the slowest first.
    pub(super) fn axes(&self) -> [(usize, usize); 4] {
        let axis = |i: usize| (self.counts[i] as usize, self.strides[i] as usize);
        [axis(2), axis(1), axis(0), (self.run as usize, 1)]
    }

    /// Emits the boxes that any number of axes come to: one, unless more than three stay strided
    /// after merging. The caller has checked that the box is not empty, and fits 32 bits.
    pub(super) fn split(start: usize, axes: &[(usize, usize)], emit: &mut dyn FnMut(Self)) {
        let mut part = Self::of_run(start as u32, 1);
        let mut used = 0;
        for &(count, stride) in axes.iter().rev().filter(|(count, _)| *count > 1) {
            let (count, step) = (count as u32, stride as u32);
            if used == 0 && step == part.run {
                part.run *= count;
            } else if used > 0
                && part.strides[used - 1].checked_mul(part.counts[used - 1]) == Some(step)
            {
                part.counts[used - 1] *= count;
            } else if used < 3 {
                (part.counts[used], part.strides[used]) = (count, step);
                used += 1;
            } else {
                let (count, stride) = axes[0];
                return (0..count).for_each(|i| Self::split(start + i * stride, &axes[1..], emit));
            }
        }
        emit(part);
    }

    pub(super) fn words(&self) -> [u32; 8] {
        let ([i, j, k], [a, b, c]) = (self.counts, self.strides);
        [self.start, self.run, i, j, k, a, b, c]
    }

    pub(super) fn from_words([start, run, i, j, k, a, b, c]: [u32; 8]) -> Self {
        Self { position: 0, start, run, counts: [i, j, k], strides: [a, b, c] }
    }
}
