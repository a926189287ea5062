//! Merges the runs of boxes into ascending order, with memory for a box and none for an index.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;

use super::{IndexBox, Indices};

/// The runs of all lists by ascending start, each with its list's number. `None` if a list is
/// stored by index, or has a box whose rows interleave.
pub(super) fn ascending_runs<'a>(
    lists: impl Iterator<Item = &'a Indices>,
) -> Option<impl Iterator<Item = (usize, Range<usize>)>> {
    let mut boxes = Vec::new();
    for (number, list) in lists.enumerate() {
        if !list.listed.is_empty() {
            return None;
        }
        for part in &list.boxes {
            let axes = by_stride(part)?;
            IndexBox::split(part.start as usize, &axes, &mut |part| boxes.push((number, part)));
        }
    }
    let first_rows = boxes.iter().enumerate().map(|(i, (_, part))| (part.row_start(0), i, 0));
    let mut heads: BinaryHeap<_> = first_rows.map(Reverse).collect();
    Some(std::iter::from_fn(move || {
        let mut head = heads.peek_mut()?;
        let Reverse((start, i, row)) = *head;
        let (number, part) = &boxes[i];
        if (row + 1) * (part.run as usize) < part.len() {
            *head = Reverse((part.row_start(row + 1), i, row + 1));
        } else {
            PeekMut::pop(head);
        }
        Some((*number, start..start + part.run as usize))
    }))
}

/// The box's axes in the order that makes its indices ascend, if one does.
fn by_stride(part: &IndexBox) -> Option<[(usize, usize); 4]> {
    let mut axes = part.axes();
    axes.sort_unstable_by_key(|&(_, stride)| Reverse(stride));
    let mut span = 1;
    for &(count, stride) in axes.iter().rev().filter(|(count, _)| *count > 1) {
        if stride < span {
            return None;
        }
        span += (count - 1) * stride;
    }
    Some(axes)
}
