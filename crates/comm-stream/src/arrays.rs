//! The arrays of a run, and how the kernel sees them.

use bytemuck::{cast_slice, cast_slice_mut};
use comm_core::{DeviceSlice, DeviceSliceMut, Element, Result};

use crate::lane::Front;
use crate::port::{Port, Role};

/// An array that the kernel reads. It gets a [`DeviceSlice`] of the block and its ghosts.
pub struct Input<'a, T> {
    values: &'a [T],
    width: usize,
    ghosts: [usize; 2],
}

impl<'a, T: Element> Input<'a, T> {
    /// One value an item, and no ghosts.
    pub fn new(values: &'a [T]) -> Self {
        Self { values, width: 1, ghosts: [0, 0] }
    }

    /// Gives each block the `before` items that precede it, and the `after` that follow. The array
    /// itself starts and ends with as many, for the first block and the last.
    #[must_use]
    pub fn ghosts(self, before: usize, after: usize) -> Self {
        Self { ghosts: [before, after], ..self }
    }

    /// The number of values an item, such as the length of a grid's row.
    #[must_use]
    pub fn values_per_item(self, values: usize) -> Self {
        Self { width: values, ..self }
    }
}

/// An array that the kernel reads and writes. It gets a [`DeviceSliceMut`] of the block.
///
/// It has no ghosts, because their values would depend on which block came first.
pub struct Update<'a, T> {
    values: &'a mut [T],
    width: usize,
}

impl<'a, T: Element> Update<'a, T> {
    /// One value an item.
    pub fn new(values: &'a mut [T]) -> Self {
        Self { values, width: 1 }
    }

    /// See [`Input::values_per_item`].
    #[must_use]
    pub fn values_per_item(self, values: usize) -> Self {
        Self { width: values, ..self }
    }
}

/// An array that the kernel only writes, which saves its upload. It gets a [`DeviceSliceMut`] of
/// the block, full of zeros.
pub struct Output<'a, T>(Update<'a, T>);

impl<'a, T: Element> Output<'a, T> {
    /// One value an item.
    pub fn new(values: &'a mut [T]) -> Self {
        Self(Update::new(values))
    }

    /// See [`Input::values_per_item`].
    #[must_use]
    pub fn values_per_item(self, values: usize) -> Self {
        Self(self.0.values_per_item(values))
    }
}

/// A reduction over the blocks. The kernel gets a [`DeviceSliceMut`] of zeros, in which it leaves
/// its block's partial results.
pub struct Partials<'a, T> {
    len: usize,
    #[expect(clippy::type_complexity, reason = "it is the closure of `new`")]
    fold: Box<dyn FnMut(&[T]) + Send + 'a>,
}

impl<'a, T: Element> Partials<'a, T> {
    /// `len` values a block, short or not. `fold` is given each block's on the host, in ascending
    /// order of the blocks, so its result does not depend on the threads.
    pub fn new(len: usize, fold: impl FnMut(&[T]) + Send + 'a) -> Self {
        Self { len, fold: Box::new(fold) }
    }
}

/// An [`Input`], [`Update`], [`Output`] or [`Partials`], or a tuple of up to eight `Arrays`. Sealed.
pub trait Arrays<'a>: Sealed {
    /// What the kernel gets: a slice for each array, in a tuple of the same shape.
    type OnDevice<'block>;

    #[doc(hidden)]
    fn list(self, ports: &mut Vec<Port<'a>>);

    /// Takes one slice for each of its ports.
    #[doc(hidden)]
    fn cast<'block>(next: &mut NextSlice<'_, 'block>) -> Result<Self::OnDevice<'block>>;
}

pub(crate) type NextSlice<'f, 'block> = dyn FnMut() -> Front<'block> + 'f;

pub trait Sealed {}

impl<T> Sealed for Input<'_, T> {}

impl<'a, T: Element> Arrays<'a> for Input<'a, T> {
    type OnDevice<'block> = DeviceSlice<'block, T>;

    fn list(self, ports: &mut Vec<Port<'a>>) {
        let role = Role::Input(cast_slice(self.values), self.ghosts);
        ports.push(Port::new::<T>(role, self.width));
    }

    fn cast<'block>(next: &mut NextSlice<'_, 'block>) -> Result<Self::OnDevice<'block>> {
        next().for_reading()?.cast()
    }
}

/// The rest of an array that the kernel writes.
macro_rules! written {
    ($name:ident, |$array:ident| $port:expr) => {
        impl<T> Sealed for $name<'_, T> {}

        impl<'a, T: Element> Arrays<'a> for $name<'a, T> {
            type OnDevice<'block> = DeviceSliceMut<'block, T>;

            fn list(self, ports: &mut Vec<Port<'a>>) {
                let $array = self;
                ports.push($port);
            }

            fn cast<'block>(next: &mut NextSlice<'_, 'block>) -> Result<Self::OnDevice<'block>> {
                next().for_writing()?.cast()
            }
        }
    };
}

written!(Update, |array| Port::new::<T>(Role::Update(cast_slice_mut(array.values)), array.width));
written!(Output, |array| {
    Port::new::<T>(Role::Output(cast_slice_mut(array.0.values)), array.0.width)
});
written!(Partials, |array| {
    // A device's staging need not be aligned for `T`.
    let (Partials { len, mut fold }, mut aligned) = (array, Vec::new());
    let fold = move |bytes: &[u8]| {
        aligned.resize(len, T::zeroed());
        cast_slice_mut(&mut aligned).copy_from_slice(bytes);
        fold(&aligned);
    };
    Port::new::<T>(Role::Partials(Box::new(fold)), len)
});

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
    (@one $($part:ident)*) => {
        impl<$($part),*> Sealed for ($($part,)*) {}

        impl<'a, $($part: Arrays<'a>),*> Arrays<'a> for ($($part,)*) {
            type OnDevice<'block> = ($($part::OnDevice<'block>,)*);

            #[expect(non_snake_case, reason = "each part is named as its type")]
            fn list(self, ports: &mut Vec<Port<'a>>) {
                let ($($part,)*) = self;
                $($part.list(ports);)*
            }

            fn cast<'block>(next: &mut NextSlice<'_, 'block>) -> Result<Self::OnDevice<'block>> {
                Ok(($($part::cast(next)?,)*))
            }
        }
    };
}

tuples!(A B C D E F G H);
