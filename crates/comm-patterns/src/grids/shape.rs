//! The check that an array has the shape that a grid gave it.

use comm_core::{Data, Element, Error, Result};

use super::cells::volume;

/// The shape that a call requires of an array.
#[derive(Clone, Debug)]
pub(super) struct Shape {
    pub rank: usize,
    /// The cells along each axis.
    pub cells: Vec<usize>,
    /// The values in a cell.
    pub block: usize,
}

impl Shape {
    /// A longer array is refused too: its rows would be read at the wrong places.
    #[inline]
    pub(super) fn check<T: Element>(
        &self,
        name: &str,
        data: &(impl Data<T> + ?Sized),
    ) -> Result<()> {
        let len = data.as_view().bytes() / size_of::<T>();
        if len == volume(&self.cells) * self.block { Ok(()) } else { Err(self.refusal(name, len)) }
    }

    #[cold]
    fn refusal(&self, name: &str, len: usize) -> Error {
        let Self { rank, cells, block } = self;
        let needed = volume(cells) * block;
        if len < needed {
            return Error::BufferTooShort { rank: Some(*rank), buffer: name.into(), len, needed };
        }
        Error::invalid(format_args!(
            "`{name}` holds {len} values, but {cells:?} cells with block {block} are {needed}"
        ))
        .on_rank(*rank)
    }
}
