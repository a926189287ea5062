//! An array that owns its device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::slice::{Lent, LentMut, whole_values};
use crate::backend::{Memory, Region, View, ViewMut};
use crate::{Data, DataMut, Device, DeviceSlice, DeviceSliceMut, Element, Result};

/// An array on a [`Device`], made by [`Device::zeros`] or [`Device::upload`].
///
/// Calls take it, or a slice of it, wherever they take an array.
pub struct DeviceBuffer<T> {
    memory: Box<dyn Memory>,
    device: Device,
    element: PhantomData<T>,
}

impl<T: Element> DeviceBuffer<T> {
    /// For backends: the values in `memory`, which `device` allocated or wrapped.
    ///
    /// # Errors
    /// [`Error::Invalid`](crate::Error::Invalid) if it does not hold whole values.
    pub fn from_memory(device: &Device, memory: Box<dyn Memory>) -> Result<Self> {
        whole_values::<T>(0, memory.bytes())?;
        Ok(Self { memory, device: device.clone(), element: PhantomData })
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.memory.bytes() / size_of::<T>()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.memory.bytes() == 0
    }

    /// All values, for reading.
    #[inline]
    pub fn as_slice(&self) -> DeviceSlice<'_, T> {
        DeviceSlice::new(match self.memory.host() {
            Some(bytes) => Lent::Host(&self.device, bytes),
            None => Lent::Device(Region::new(&self.device, &*self.memory)),
        })
    }

    /// All values, for writing.
    #[inline]
    pub fn as_slice_mut(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut::new(if self.memory.host().is_some() {
            LentMut::Host(&self.device, self.memory.host_mut().unwrap_or_default())
        } else {
            LentMut::Device(Region::new(&self.device, &*self.memory))
        })
    }

    /// See [`DeviceSlice::slice`].
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<DeviceSlice<'_, T>> {
        self.as_slice().slice(range)
    }

    /// See [`DeviceSliceMut::slice_mut`].
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<DeviceSliceMut<'_, T>> {
        self.as_slice_mut().slice_mut(range)
    }

    /// See [`DeviceSliceMut::split_at_mut`].
    pub fn split_at_mut(
        &mut self,
        mid: usize,
    ) -> Result<(DeviceSliceMut<'_, T>, DeviceSliceMut<'_, T>)> {
        self.as_slice_mut().split_at_mut(mid)
    }

    /// See [`DeviceSlice::to_vec`].
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.as_slice().to_vec()
    }

    /// See [`DeviceSlice::copy_to`].
    pub fn copy_to(&self, to: &mut (impl DataMut<T> + ?Sized)) -> Result<()> {
        self.as_slice().copy_to(to)
    }

    /// See [`DeviceSliceMut::copy_from`].
    pub fn copy_from(&mut self, from: &(impl Data<T> + ?Sized)) -> Result<()> {
        self.as_slice_mut().copy_from(from)
    }
}

impl<T: Element> Data<T> for DeviceBuffer<T> {
    #[inline]
    fn as_view(&self) -> View<'_> {
        self.as_slice().into()
    }
}

impl<T: Element> DataMut<T> for DeviceBuffer<T> {
    #[inline]
    fn as_view_mut(&mut self) -> ViewMut<'_> {
        self.as_slice_mut().into()
    }
}

impl<T: Element> fmt::Debug for DeviceBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}
