//! `ndarray` arrays as data, in logical row-major order whatever their memory order.
#![allow(unsafe_code)]

use ndarray::{ArrayBase, ArrayRef, Dimension};

use super::{Data, DataMut, Scattered, View, ViewMut};
use crate::Element;

/// An array in any memory order. A wrapper, because `ArrayRef` is unsized and so no trait object.
#[repr(transparent)]
struct Strided<S: ndarray::RawData, D>(ArrayBase<S, D>);

/// Calls `visit` with the distance from the first element, in elements, of each of the `count`
/// elements from the logical position `first` on.
#[inline]
fn walk(
    shape: &[usize],
    strides: &[isize],
    first: usize,
    count: usize,
    mut visit: impl FnMut(isize),
) {
    let end = first.checked_add(count).filter(|&end| end <= shape.iter().product());
    let end = end.expect("the engine checks bounds");
    let (row, step) = (*shape.last().unwrap_or(&1), *strides.last().unwrap_or(&0));
    let mut position = first;
    while position < end {
        let (mut rest, mut at) = (position, 0);
        for (&extent, &stride) in shape.iter().zip(strides).rev() {
            at += (rest % extent) as isize * stride;
            rest /= extent;
        }
        let len = (row - position % row).min(end - position);
        (0..len).for_each(|i| visit(at + i as isize * step));
        position += len;
    }
}

impl<T: Element, S: ndarray::Data<Elem = T>, D: Dimension> Scattered for Strided<S, D> {
    fn bytes(&self) -> usize {
        // A broadcast view can be longer than any memory.
        self.0.len().saturating_mul(size_of::<T>())
    }

    fn read(&self, offset: usize, out: &mut [u8]) {
        let (size, base) = (size_of::<T>().max(1), self.0.as_ptr());
        let mut values = out.chunks_exact_mut(size);
        walk(self.0.shape(), self.0.strides(), offset / size, values.len(), |at| {
            // SAFETY: `walk` yields only elements of the array.
            let value = unsafe { &*base.offset(at) };
            values.next().expect("one for each visit").copy_from_slice(bytemuck::bytes_of(value));
        });
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        let (size, base) = (size_of::<T>().max(1), self.0.as_ptr().cast_mut());
        let mut values = bytes.chunks_exact(size).map(bytemuck::pod_read_unaligned::<T>);
        walk(self.0.shape(), self.0.strides(), offset / size, values.len(), |at| {
            let value = values.next().expect("one for each visit");
            // SAFETY: `walk` yields only elements of the array, and only `as_view_mut` makes a
            // `&mut Strided`, from an array that is writable and unshared.
            unsafe { base.offset(at).write(value) };
        });
    }
}

impl<T: Element, S: ndarray::Data<Elem = T>, D: Dimension> Data<T> for ArrayBase<S, D> {
    fn as_view(&self) -> View<'_> {
        match ArrayRef::as_slice(self) {
            Some(values) => View::Host(bytemuck::cast_slice(values)),
            // SAFETY: `Strided` is a transparent wrapper.
            None => View::Scattered(unsafe { &*std::ptr::from_ref(self).cast::<Strided<S, D>>() }),
        }
    }
}

impl<T: Element, S: ndarray::DataMut<Elem = T>, D: Dimension> DataMut<T> for ArrayBase<S, D> {
    fn as_view_mut(&mut self) -> ViewMut<'_> {
        // Borrowing it mutably unshares a copy-on-write array, which can change its layout.
        if ArrayRef::as_slice_mut(self).is_some() {
            return ViewMut::Host(bytemuck::cast_slice_mut(
                self.as_slice_mut().unwrap_or_default(),
            ));
        }
        // SAFETY: `Strided` is a transparent wrapper.
        ViewMut::Scattered(unsafe { &mut *std::ptr::from_mut(self).cast::<Strided<S, D>>() })
    }
}
