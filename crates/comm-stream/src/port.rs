//! An array of a run, as bytes.

use std::any::type_name;
use std::ops::Range;

use comm_core::{Error, Result};

/// The alignment of every device buffer.
const ALIGNMENT: usize = 16;

pub(crate) type Fold<'a> = Box<dyn FnMut(&[u8]) + Send + 'a>;

/// The bytes of written arrays are those that have not been dealt yet.
pub(crate) enum Role<'a> {
    /// With the ghosts before and after.
    Input(&'a [u8], [usize; 2]),
    Update(&'a mut [u8]),
    Output(&'a mut [u8]),
    Partials(Fold<'a>),
}

/// Public only because a hidden method of [`Arrays`](crate::Arrays) names it.
pub struct Port<'a> {
    pub(crate) role: Role<'a>,
    /// Values an item; for partials, values a block.
    width: usize,
    size: usize,
    align: usize,
    element: &'static str,
}

/// One block's part of an array.
pub(crate) enum Piece<'a> {
    Input(&'a [u8]),
    Update(&'a mut [u8]),
    Output(&'a mut [u8]),
    /// So many bytes.
    Partials(usize),
}

impl Piece<'_> {
    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Input(bytes) => bytes.len(),
            Self::Update(bytes) | Self::Output(bytes) => bytes.len(),
            Self::Partials(bytes) => *bytes,
        }
    }
}

impl<'a> Port<'a> {
    pub(crate) fn new<T>(role: Role<'a>, width: usize) -> Self {
        Self {
            role,
            width,
            size: size_of::<T>(),
            align: align_of::<T>(),
            element: type_name::<T>(),
        }
    }

    /// Checks that it fits a run of `items` items, in which it is array `number`.
    pub(crate) fn check(&self, number: usize, items: usize) -> Result<()> {
        let Self { width, size, align, element, .. } = *self;
        let refuse = |reason: String| Err(Error::invalid(format_args!("array {number} {reason}")));
        if size == 0 || align > ALIGNMENT {
            return refuse(format!(
                "holds {element}, of {size} bytes aligned to {align}; a streamed type needs a \
                 size, and an alignment of at most {ALIGNMENT}"
            ));
        }
        let (bytes, [before, after]) = match &self.role {
            Role::Input(bytes, ghosts) => (bytes.len(), *ghosts),
            Role::Update(bytes) | Role::Output(bytes) => (bytes.len(), [0, 0]),
            Role::Partials(_) if width <= isize::MAX as usize / size => return Ok(()),
            Role::Partials(_) => {
                return refuse(format!("has {width} partials, which no memory holds"));
            }
        };
        let needed = (items as u128 + before as u128 + after as u128).saturating_mul(width as u128);
        if needed == (bytes / size) as u128 {
            return Ok(());
        }
        refuse(format!(
            "holds {} values, but {items} items with {before} + {after} ghosts and {width} values an \
             item need exactly {needed}",
            bytes / size
        ))
    }

    /// The size of a block of `items` items. It has been checked against at least as many.
    pub(crate) fn bytes(&self, items: usize) -> usize {
        let items = match self.role {
            Role::Input(_, [before, after]) => items.saturating_add(before).saturating_add(after),
            Role::Update(_) | Role::Output(_) => items,
            Role::Partials(_) => 1,
        };
        items * self.width * self.size
    }

    /// What each item adds to a block.
    pub(crate) fn item_bytes(&self) -> usize {
        match self.role {
            Role::Partials(_) => 0,
            _ => self.width.saturating_mul(self.size),
        }
    }

    /// Whether the kernel finds zeros in it, instead of the array's values.
    pub(crate) fn is_zeroed(&self) -> bool {
        matches!(self.role, Role::Output(_) | Role::Partials(_))
    }

    /// The piece for the next block.
    pub(crate) fn deal(&mut self, items: &Range<usize>) -> Piece<'a> {
        let (start, bytes) = (items.start * self.width * self.size, self.bytes(items.len()));
        let front = |rest: &mut &'a mut [u8]| rest.split_off_mut(..bytes).expect("it was checked");
        match &mut self.role {
            Role::Input(all, _) => Piece::Input(&all[start..][..bytes]),
            Role::Update(rest) => Piece::Update(front(rest)),
            Role::Output(rest) => Piece::Output(front(rest)),
            Role::Partials(_) => Piece::Partials(bytes),
        }
    }
}
