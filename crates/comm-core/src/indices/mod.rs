//! Index lists, classified once so that kernels can be specialised on their shape.

mod classify;
mod overlap;
mod rounds;
mod strided;
mod sweep;
mod wide;

use std::ops::Range;

pub use strided::IndexBox;

use crate::wire::{Wire, malformed, put_slice};
use crate::{Error, Result};

/// Local indices are stored as 32 bits: an array has at most this many, and so has a list.
pub const MAX_INDICES: usize = u32::MAX as usize;

/// An immutable list of local indices, which may repeat.
///
/// Every index is below [`extent`](Self::extent), so one comparison checks a whole job's bounds.
#[derive(Clone, Debug, Default)]
pub struct Indices {
    /// Empty if `listed` is in use, and the reverse.
    boxes: Vec<IndexBox>,
    listed: Vec<u32>,
    len: usize,
    extent: usize,
}

/// How a list is stored.
#[derive(Clone, Copy, Debug)]
pub enum Shape<'a> {
    /// Strided boxes, one after another. A contiguous list is one box, and runs are many.
    Boxes(&'a [IndexBox]),
    /// One entry an index.
    Listed(&'a [u32]),
}

fn too_large(what: &str, value: u64) -> Error {
    Error::TooLarge { rank: None, what: what.into(), value, limit: MAX_INDICES as u64 }
}

impl Indices {
    /// Takes a list, and keeps it as boxes if it has that much structure.
    ///
    /// # Errors
    /// [`Error::TooLarge`] past [`MAX_INDICES`].
    pub fn new(list: Vec<u32>) -> Result<Self> {
        match classify::find_boxes(&list) {
            Some(boxes) => Self::of_boxes(boxes),
            None => Self::of_list(list),
        }
    }

    /// The indices of a range.
    pub fn contiguous(range: Range<usize>) -> Result<Self> {
        let mut indices = Self::default();
        indices.push_box(range.start, &[(range.len(), 1)])?;
        Ok(indices)
    }

    /// The lists one after another.
    pub fn concat<'a>(lists: impl Iterator<Item = &'a Self> + Clone) -> Result<Self> {
        if lists.clone().all(|list| list.listed.is_empty()) {
            Self::of_boxes(lists.flat_map(|list| list.boxes.iter().copied()).collect())
        } else {
            let mut all = Vec::with_capacity(lists.clone().map(Self::len).sum());
            lists.for_each(|list| list.append_to(&mut all));
            Self::of_list(all)
        }
    }

    /// Appends the box whose first index is `start`, and whose `axes` are (count, stride) pairs,
    /// the slowest first. It costs no memory an index, unless this list is stored by index already.
    ///
    /// # Errors
    /// [`Error::TooLarge`] past [`MAX_INDICES`], which leaves the list as it was.
    pub fn push_box(&mut self, start: usize, axes: &[(usize, usize)]) -> Result<()> {
        let (mut len, mut extent) = (1_u64, (start as u64).saturating_add(1));
        for &(count, stride) in axes {
            len = len.saturating_mul(count as u64);
            let reach = (count.saturating_sub(1) as u64).saturating_mul(stride as u64);
            extent = extent.saturating_add(reach);
        }
        if len == 0 {
            return Ok(());
        }
        let mut position = self.len as u32;
        self.grow(len, extent)?;
        IndexBox::split(start, axes, &mut |mut part| {
            part.position = position;
            position += part.len() as u32;
            if self.listed.is_empty() {
                self.boxes.push(part);
            } else {
                part.for_each_run(|run| self.listed.extend(run.start as u32..run.end as u32));
            }
        });
        Ok(())
    }

    fn grow(&mut self, added: u64, extent: u64) -> Result<()> {
        let len = added.saturating_add(self.len as u64);
        if len > MAX_INDICES as u64 {
            return Err(too_large("the number of edges between two ranks", len));
        }
        if extent > MAX_INDICES as u64 {
            return Err(too_large("the number of local indices", extent));
        }
        (self.len, self.extent) = (len as usize, self.extent.max(extent as usize));
        Ok(())
    }

    fn of_list(listed: Vec<u32>) -> Result<Self> {
        let mut indices = Self::default();
        let last = wide::largest(&listed);
        let extent = u64::from(last) + u64::from(!listed.is_empty());
        indices.grow(listed.len() as u64, extent)?;
        Ok(Self { listed, ..indices })
    }

    fn of_boxes(boxes: Vec<IndexBox>) -> Result<Self> {
        let mut indices = Self::default();
        boxes.iter().try_for_each(|part| indices.push_box(part.start as usize, &part.axes()))?;
        Ok(indices)
    }

    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// One more than the largest index; 0 for an empty list.
    #[inline]
    pub fn extent(&self) -> usize {
        self.extent
    }

    /// How the list is stored.
    #[inline]
    pub fn shape(&self) -> Shape<'_> {
        if self.listed.is_empty() { Shape::Boxes(&self.boxes) } else { Shape::Listed(&self.listed) }
    }

    /// The indices as a range, if they are one.
    #[inline]
    pub fn as_range(&self) -> Option<Range<usize>> {
        match self.boxes[..] {
            [only] if only.run as usize == self.len => Some(only.start as usize..self.extent),
            _ => self.is_empty().then_some(0..0),
        }
    }

    /// Visits the list in order, as ranges of consecutive indices, not necessarily the longest.
    #[inline]
    pub fn for_each_run(&self, mut visit: impl FnMut(Range<usize>)) {
        self.boxes.iter().for_each(|part| part.for_each_run(&mut visit));
        self.listed.iter().for_each(|&index| visit(index as usize..index as usize + 1));
    }

    /// Every index, in order.
    pub fn to_vec(&self) -> Vec<u32> {
        let mut all = Vec::with_capacity(self.len);
        self.append_to(&mut all);
        all
    }

    fn append_to(&self, all: &mut Vec<u32>) {
        all.extend_from_slice(&self.listed);
        for part in &self.boxes {
            part.for_each_run(|run| all.extend(run.start as u32..run.end as u32));
        }
    }
}

impl Wire for Indices {
    fn put(&self, out: &mut Vec<u8>) {
        put_slice(&self.boxes.iter().map(IndexBox::words).collect::<Vec<_>>(), out);
        put_slice(&self.listed, out);
    }

    fn take(bytes: &mut &[u8]) -> Result<Self> {
        let (boxes, listed): (Vec<[u32; 8]>, Vec<u32>) = Wire::take(bytes)?;
        match (boxes.is_empty(), listed.is_empty()) {
            (true, _) => Self::of_list(listed),
            (_, true) => Self::of_boxes(boxes.into_iter().map(IndexBox::from_words).collect()),
            _ => Err(malformed()),
        }
    }
}
