//! Safe entry to the kernels: checks the bounds once, and walks an index list's shape.
#![allow(unsafe_code)]

use std::ops::Range;

use comm_core::backend::{Combine, HostOp, Indices, Shape};

use crate::kernels::{self, DISTANT_BYTES, Kernel, LOOKAHEAD, List, Rows};

/// A part of an index list that one kernel call handles.
pub(crate) enum Part<'a> {
    List(List<'a>),
    /// Rows from this byte of the array on.
    Rows(usize, Rows),
}

/// Some `entries` of a list that is stored as `all`.
#[inline(always)]
fn window<'a>(list: &Indices, all: &'a [u32], entries: Range<usize>, unit: usize) -> List<'a> {
    // The processor follows steady strides by itself, and better.
    let jumps = || all.windows(2).take(8).map(|pair| pair[0].abs_diff(pair[1]) as usize);
    let is_distant =
        list.extent() * unit >= DISTANT_BYTES && jumps().sum::<usize>() > list.extent() / 8;
    let ahead = all.get(entries.start + LOOKAHEAD..).filter(|_| is_distant);
    List { indices: &all[entries], ahead: ahead.unwrap_or_default() }
}

/// Visits the entries of `list` from `first` on that fill `bytes` bytes of a buffer, with each
/// part's offset in that buffer. Every part lies within the first `array_bytes` of the array.
#[inline(always)]
pub(crate) fn walk(
    list: &Indices,
    first: usize,
    bytes: usize,
    unit: usize,
    array_bytes: usize,
    mut visit: impl FnMut(usize, Part<'_>),
) {
    let whole = first == 0 && list.len().checked_mul(unit) == Some(bytes);
    let count = if whole { list.len() } else { bytes / unit };
    let fits = list.extent().checked_mul(unit).is_some_and(|needed| needed <= array_bytes);
    assert!(fits && first <= list.len() && count <= list.len() - first, "the caller checks bounds");
    if let Some(range) = list.as_range().filter(|_| count > 0) {
        let row = Rows { count: 1, len: count * unit, stride: 0 };
        return visit(0, Part::Rows((range.start + first) * unit, row));
    }
    let boxes = match list.shape() {
        Shape::Listed(all) => {
            return visit(0, Part::List(window(list, all, first..first + count, unit)));
        }
        Shape::Boxes(boxes) => boxes,
    };
    let skipped = if first == 0 {
        0
    } else {
        boxes.partition_point(|part| part.position as usize <= first) - 1
    };
    let mut done = 0;
    for part in &boxes[skipped..] {
        let (run, plane) = (part.run as usize, part.counts[0] as usize);
        let mut at = first + done - part.position as usize;
        let end = part.len().min(at + count - done);
        while at < end {
            let (row, column) = if at == 0 { (0, 0) } else { (at / run, at % run) };
            let (rows, len) = match end - at {
                left if column > 0 || left <= run => (1, left.min(run - column)),
                left => ((left / run).min(plane - row % plane), run),
            };
            let shape =
                Rows { count: rows, len: len * unit, stride: part.strides[0] as usize * unit };
            visit(done * unit, Part::Rows((part.row_start(row) + column) * unit, shape));
            at += rows * len;
            done += rows * len;
        }
        if done == count {
            break;
        }
    }
}

/// Fills `out` with the blocks of `array`, `unit` bytes each, that `list` names from its entry
/// `first` on.
#[inline]
pub fn pack(array: &[u8], list: &Indices, first: usize, unit: usize, out: &mut [u8]) {
    let (kernel, from, to) = (kernels::gather(unit), array.as_ptr(), out.as_mut_ptr());
    // SAFETY: `walk` keeps each part within both slices, which cannot overlap.
    walk(list, first, out.len(), unit, array.len(), |offset, part| unsafe {
        match part {
            Part::List(indices) => (kernel.list)(to.add(offset), from, indices, unit),
            Part::Rows(start, rows) => (kernel.rows)(to.add(offset), from.add(start), rows),
        }
    });
}

/// The kernels of one op on blocks of one size.
#[derive(Clone, Copy)]
pub struct Combiner<'a> {
    method: Method<'a>,
    unit: usize,
    is_replace: bool,
}

#[derive(Clone, Copy)]
enum Method<'a> {
    Kernel(Kernel),
    Closure(&'a dyn HostOp),
}

/// The stack space through which blocks pass between two scattered lists.
pub(crate) const CHUNK_BYTES: usize = 4096;

impl<'a> Combiner<'a> {
    /// For blocks of `unit` bytes, a multiple of the op's scalar.
    #[inline]
    pub fn new(op: Combine<'a>, unit: usize) -> Self {
        let method = match op {
            Combine::Replace => Method::Kernel(kernels::replace(unit)),
            Combine::Builtin(op) => Method::Kernel(kernels::builtin(op, unit)),
            Combine::Closure(op) => Method::Closure(op),
        };
        Self { method, unit, is_replace: matches!(op, Combine::Replace) }
    }

    /// The size of a block in bytes.
    pub fn unit(&self) -> usize {
        self.unit
    }

    /// Combines the blocks of `values`, in order, into those of `array` that `list` names from its
    /// entry `first` on.
    #[inline]
    pub fn unpack(&self, values: &[u8], array: &mut [u8], list: &Indices, first: usize) {
        let unit = self.unit;
        let Method::Kernel(kernel) = self.method else {
            return for_each_row(
                list,
                first,
                values.len(),
                unit,
                array.len(),
                |offset, start, len| {
                    self.run(&values[offset..][..len], &mut array[start..][..len]);
                },
            );
        };
        let (from, to) = (values.as_ptr(), array.as_mut_ptr());
        // SAFETY: `walk` keeps each part within both slices, which cannot overlap.
        walk(list, first, values.len(), unit, array.len(), |offset, part| unsafe {
            match part {
                Part::List(indices) => (kernel.list)(to, from.add(offset), indices, unit),
                Part::Rows(start, rows) => (kernel.rows)(to.add(start), from.add(offset), rows),
            }
        });
    }

    /// Like [`unpack`](Self::unpack) of a whole list, and writes to `fetched` what each block of
    /// `values` found in the array.
    pub fn fetch(&self, values: &[u8], array: &mut [u8], list: &Indices, fetched: &mut [u8]) {
        for_each_row(list, 0, values.len(), self.unit, array.len(), |offset, start, len| {
            fetched[offset..][..len].copy_from_slice(&array[start..][..len]);
            self.run(&values[offset..][..len], &mut array[start..][..len]);
        });
    }

    /// Combines block `from[k]` of `source` into block `to[k]` of `target`, in ascending `k`.
    pub fn transfer(&self, source: &[u8], from: &Indices, target: &mut [u8], to: &Indices) {
        self.transfer_some((source, from), (target, to), 0..from.len());
    }

    /// [`transfer`](Self::transfer), for the `k` in `entries`.
    pub fn transfer_some(
        &self,
        (source, from): (&[u8], &Indices),
        (target, to): (&mut [u8], &Indices),
        entries: Range<usize>,
    ) {
        let (unit, Range { start: first, end }) = (self.unit, entries);
        if let (true, Shape::Listed(reads), Shape::Listed(writes)) =
            (self.is_replace, from.shape(), to.shape())
        {
            let fits = from.extent() <= source.len() / unit && to.extent() <= target.len() / unit;
            assert!(fits, "the caller checks bounds");
            let lists =
                [window(from, reads, first..end, unit), window(to, writes, first..end, unit)];
            // SAFETY: both windows have one length, and lie within their slices, which cannot overlap.
            return unsafe { kernels::permute(target.as_mut_ptr(), source.as_ptr(), lists, unit) };
        }
        if unit > CHUNK_BYTES / 16 || from.as_range().is_some() {
            let bytes = (end - first) * unit;
            return for_each_row(from, first, bytes, unit, source.len(), |offset, start, len| {
                self.unpack(&source[start..][..len], target, to, first + offset / unit);
            });
        }
        let (mut chunk, step) = ([0; CHUNK_BYTES], CHUNK_BYTES / unit);
        for first in (first..end).step_by(step) {
            let chunk = &mut chunk[..step.min(end - first) * unit];
            pack(source, from, first, unit, chunk);
            self.unpack(chunk, target, to, first);
        }
    }

    /// Combines two runs of equal length.
    pub(crate) fn run(&self, values: &[u8], into: &mut [u8]) {
        match self.method {
            Method::Closure(op) => op.combine(into, values),
            Method::Kernel(kernel) => {
                let rows = Rows { count: 1, len: values.len().min(into.len()), stride: 0 };
                // SAFETY: the row lies within both slices, which cannot overlap.
                unsafe { (kernel.rows)(into.as_mut_ptr(), values.as_ptr(), rows) }
            }
        }
    }
}

/// [`walk`], one contiguous run at a time: its offset in the buffer, in the array, and its length.
#[inline]
pub(crate) fn for_each_row(
    list: &Indices,
    first: usize,
    bytes: usize,
    unit: usize,
    array_bytes: usize,
    mut visit: impl FnMut(usize, usize, usize),
) {
    walk(list, first, bytes, unit, array_bytes, |offset, part| match part {
        Part::List(List { indices, .. }) => {
            for (k, &index) in indices.iter().enumerate() {
                visit(offset + k * unit, index as usize * unit, unit);
            }
        }
        Part::Rows(start, Rows { count, len, stride }) => {
            (0..count).for_each(|row| visit(offset + row * len, start + row * stride, len));
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_window_of_boxes_packs_like_its_list() {
        let mut boxes = Indices::default();
        boxes.push_box(3, &[(2, 100), (2, 40), (3, 7), (4, 1)]).unwrap();
        boxes.push_box(1, &[(5, 2)]).unwrap();
        boxes.push_box(9, &[(6, 1)]).unwrap();
        let (list, array): (_, Vec<u16>) = (boxes.to_vec(), (0..200).collect());
        for first in 0..=list.len() {
            for end in first..=list.len() {
                let mut out = vec![0_u16; end - first];
                pack(
                    bytemuck::cast_slice(&array),
                    &boxes,
                    first,
                    2,
                    bytemuck::cast_slice_mut(&mut out),
                );
                assert!(
                    out.iter().map(|&index| u32::from(index)).eq(list[first..end].iter().copied())
                );
            }
        }
    }
}
