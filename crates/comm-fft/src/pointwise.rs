//! What a convolution does between its transforms.

use std::fmt;
use std::marker::PhantomData;

use comm_core::backend::fft::Multiplying;
use comm_core::backend::{View, ViewMut};
use comm_core::{Data, DataMut, Device, Result};

use crate::Sample;
use crate::problem::check_len;

/// Scales and multiplies arrays of `T` on a device, in order with its stream.
///
/// # Errors
/// A call refuses arrays that are not contiguous on that device, differ in length, or overlap,
/// before it touches anything.
pub struct Pointwise<T> {
    kernels: Multiplying,
    sample: PhantomData<fn(T) -> T>,
}

impl<T: Sample> Pointwise<T> {
    /// Prepares the kernels.
    ///
    /// # Errors
    /// [`Unsupported`](comm_core::Error::Unsupported) if the device has no FFTs in this precision.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { kernels: Multiplying::new(device, T::PRECISION)?, sample: PhantomData })
    }

    /// Multiplies each value by `factor`, rounded to their precision.
    pub fn scale(&mut self, x: &mut (impl DataMut<T> + ?Sized), factor: f64) -> Result<()> {
        self.kernels.scale(x.as_view_mut(), factor)
    }
}

impl<T: Sample<Spectral = T>> Pointwise<T> {
    /// Multiplies each value of `x` by that of `y`: the spectrum of a convolution.
    pub fn multiply(
        &mut self,
        x: &mut (impl DataMut<T> + ?Sized),
        y: &(impl Data<T> + ?Sized),
    ) -> Result<()> {
        self.product(x.as_view_mut(), y.as_view(), false)
    }

    /// Multiplies each value of `x` by the conjugate of `y`'s: the spectrum of a correlation.
    pub fn multiply_conjugate(
        &mut self,
        x: &mut (impl DataMut<T> + ?Sized),
        y: &(impl Data<T> + ?Sized),
    ) -> Result<()> {
        self.product(x.as_view_mut(), y.as_view(), true)
    }

    fn product(&mut self, x: ViewMut<'_>, y: View<'_>, conjugate: bool) -> Result<()> {
        check_len::<T>("y", y, x.as_view().bytes() / size_of::<T>())?;
        self.kernels.multiply(x, y, conjugate)
    }
}

impl<T> fmt::Debug for Pointwise<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pointwise").finish_non_exhaustive()
    }
}
