//! Borrowed ranges of device memory.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use super::checked::copy;
use crate::backend::{Region, View, ViewMut};
use crate::{Data, DataMut, Device, Element, Error, Result};

#[derive(Clone, Copy)]
pub(super) enum Lent<'a> {
    Host(&'a Device, &'a [u8]),
    Device(Region<'a>),
}

pub(super) enum LentMut<'a> {
    Host(&'a Device, &'a mut [u8]),
    Device(Region<'a>),
}

/// Checks that `bytes` bytes at `address` are whole, aligned values of `T`.
pub(super) fn whole_values<T>(address: usize, bytes: usize) -> Result<()> {
    let (name, size, align) = (type_name::<T>(), size_of::<T>(), align_of::<T>());
    if size == 0 || !bytes.is_multiple_of(size) {
        return Err(Error::invalid(format_args!(
            "{bytes} bytes are not whole values of {name}, which has {size}"
        )));
    }
    if !address.is_multiple_of(align) {
        return Err(Error::invalid(format_args!(
            "the slice starts {} bytes past a multiple of {align}, the alignment of {name}",
            address % align
        )));
    }
    Ok(())
}

/// The bytes of `range`, in an array of `len` values.
fn bytes_of<T>(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    if start > end || end > len {
        return Err(Error::invalid(format_args!(
            "the range {start}..{end} is not within a device array of {len} values"
        )));
    }
    Ok(start * size_of::<T>()..end * size_of::<T>())
}

fn part(region: Region<'_>, bytes: Range<usize>) -> Region<'_> {
    region.part(bytes.start, bytes.len()).expect("`bytes_of` has checked the range")
}

/// A range of a device's array, for reading.
#[derive(Clone, Copy)]
pub struct DeviceSlice<'a, T> {
    lent: Lent<'a>,
    element: PhantomData<&'a [T]>,
}

impl<'a, T: Element> DeviceSlice<'a, T> {
    pub(super) fn new(lent: Lent<'a>) -> Self {
        Self { lent, element: PhantomData }
    }

    /// For backends: the values in `region`.
    ///
    /// # Errors
    /// As [`cast`](Self::cast).
    pub fn from_region(region: Region<'a>) -> Result<Self> {
        DeviceSlice::<u8>::new(Lent::Device(region)).cast()
    }

    /// The device that holds it.
    pub fn device(&self) -> &'a Device {
        match self.lent {
            Lent::Host(device, _) => device,
            Lent::Device(region) => region.device(),
        }
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.as_view().bytes() / size_of::<T>()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The values themselves, if the device is the host.
    pub fn as_host(&self) -> Option<&'a [T]> {
        match self.lent {
            Lent::Host(_, bytes) => bytemuck::try_cast_slice(bytes).ok(),
            Lent::Device(_) => None,
        }
    }

    /// The values in `range`.
    ///
    /// # Errors
    /// [`Error::Invalid`] if it is out of bounds.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = bytes_of::<T>(range, self.len())?;
        Ok(Self::new(match self.lent {
            Lent::Host(device, bytes) => Lent::Host(device, &bytes[range]),
            Lent::Device(region) => Lent::Device(part(region, range)),
        }))
    }

    /// The same bytes as values of another type.
    ///
    /// # Errors
    /// [`Error::Invalid`] unless they are whole, aligned values of `U`.
    pub fn cast<U: Element>(self) -> Result<DeviceSlice<'a, U>> {
        match self.lent {
            Lent::Host(_, bytes) => whole_values::<U>(bytes.as_ptr().addr(), bytes.len())?,
            Lent::Device(region) => whole_values::<U>(region.offset(), region.bytes())?,
        }
        Ok(DeviceSlice::new(self.lent))
    }

    /// Downloads the values, after all work submitted so far.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let bytes = self.as_view().bytes() as u64;
        let short = |()| Error::OutOfMemory { rank: None, what: "a download".into(), bytes };
        let mut values = bytemuck::try_zeroed_vec(self.len()).map_err(short)?;
        self.copy_to(&mut values)?;
        Ok(values)
    }

    /// Copies the values to an array in any memory. It waits only if they leave the device.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the lengths differ, or the two overlap.
    pub fn copy_to(&self, to: &mut (impl DataMut<T> + ?Sized)) -> Result<()> {
        copy(self.as_view(), to.as_view_mut())
    }
}

/// A range of a device's array, for writing.
pub struct DeviceSliceMut<'a, T> {
    lent: LentMut<'a>,
    element: PhantomData<&'a mut [T]>,
}

impl<'a, T: Element> DeviceSliceMut<'a, T> {
    pub(super) fn new(lent: LentMut<'a>) -> Self {
        Self { lent, element: PhantomData }
    }

    /// For backends: the values in `region`, which the caller may write.
    ///
    /// # Errors
    /// As [`DeviceSlice::cast`].
    pub fn from_region(region: Region<'a>) -> Result<Self> {
        DeviceSliceMut::<u8>::new(LentMut::Device(region)).cast()
    }

    /// The same values, for reading.
    #[inline]
    pub fn as_slice(&self) -> DeviceSlice<'_, T> {
        DeviceSlice::new(match &self.lent {
            LentMut::Host(device, bytes) => Lent::Host(device, bytes),
            LentMut::Device(region) => Lent::Device(*region),
        })
    }

    /// The same values for a shorter time, so that this slice outlives a method that consumes it.
    #[inline]
    pub fn reborrow(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut::new(match &mut self.lent {
            LentMut::Host(device, bytes) => LentMut::Host(device, bytes),
            LentMut::Device(region) => LentMut::Device(*region),
        })
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.as_slice().len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The values themselves, if the device is the host.
    pub fn into_host(self) -> Option<&'a mut [T]> {
        match self.lent {
            LentMut::Host(_, bytes) => bytemuck::try_cast_slice_mut(bytes).ok(),
            LentMut::Device(_) => None,
        }
    }

    /// The values in `range`.
    ///
    /// # Errors
    /// [`Error::Invalid`] if it is out of bounds.
    pub fn slice_mut(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = bytes_of::<T>(range, self.len())?;
        Ok(Self::new(match self.lent {
            LentMut::Host(device, bytes) => LentMut::Host(device, &mut bytes[range]),
            LentMut::Device(region) => LentMut::Device(part(region, range)),
        }))
    }

    /// The first `mid` values, and the rest: owned values and ghosts, say.
    ///
    /// # Errors
    /// [`Error::Invalid`] if there are fewer.
    pub fn split_at_mut(self, mid: usize) -> Result<(Self, Self)> {
        let mid = bytes_of::<T>(..mid, self.len())?.end;
        let (first, rest) = match self.lent {
            LentMut::Host(device, bytes) => {
                let (first, rest) = bytes.split_at_mut(mid);
                (LentMut::Host(device, first), LentMut::Host(device, rest))
            }
            LentMut::Device(all) => {
                (LentMut::Device(part(all, 0..mid)), LentMut::Device(part(all, mid..all.bytes())))
            }
        };
        Ok((Self::new(first), Self::new(rest)))
    }

    /// See [`DeviceSlice::cast`].
    pub fn cast<U: Element>(self) -> Result<DeviceSliceMut<'a, U>> {
        self.as_slice().cast::<U>()?;
        Ok(DeviceSliceMut::new(self.lent))
    }

    /// Overwrites the values with those of an array in any memory, which is free again on return.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the lengths differ, or the two overlap.
    pub fn copy_from(&mut self, from: &(impl Data<T> + ?Sized)) -> Result<()> {
        copy(from.as_view(), self.as_view_mut())
    }
}

impl<'a, T> From<DeviceSlice<'a, T>> for View<'a> {
    #[inline]
    fn from(slice: DeviceSlice<'a, T>) -> Self {
        match slice.lent {
            Lent::Host(_, bytes) => Self::Host(bytes),
            Lent::Device(region) => Self::Device(region),
        }
    }
}

impl<'a, T> From<DeviceSliceMut<'a, T>> for ViewMut<'a> {
    #[inline]
    fn from(slice: DeviceSliceMut<'a, T>) -> Self {
        match slice.lent {
            LentMut::Host(_, bytes) => Self::Host(bytes),
            LentMut::Device(region) => Self::Device(region),
        }
    }
}

impl<T: Element> Data<T> for DeviceSlice<'_, T> {
    #[inline]
    fn as_view(&self) -> View<'_> {
        (*self).into()
    }
}

impl<T: Element> Data<T> for DeviceSliceMut<'_, T> {
    #[inline]
    fn as_view(&self) -> View<'_> {
        self.as_slice().into()
    }
}

impl<T: Element> DataMut<T> for DeviceSliceMut<'_, T> {
    #[inline]
    fn as_view_mut(&mut self) -> ViewMut<'_> {
        self.reborrow().into()
    }
}

impl<T: Element> fmt::Debug for DeviceSlice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}; {}] on {}", type_name::<T>(), self.len(), self.device().name())
    }
}

impl<T: Element> fmt::Debug for DeviceSliceMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}
