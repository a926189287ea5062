//! The user's own streams and buffers.
#![allow(unsafe_code)]

use comm_core::{Device, Element, Error, Result};
use comm_gpu::{Address, Gpu, Wrapped, WrappedMut};
use hip_sys::hiprt::hipStream_t;

use crate::driver::HipDriver;

/// The handle that means another stream on each thread.
const PER_THREAD: usize = 2;

/// A HIP stream as a device, which takes your own buffers without a copy. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Hip {
    gpu: Gpu,
}

impl Hip {
    /// Opens a new stream on a GPU.
    ///
    /// # Errors
    /// [`Error::NoDevice`] if the driver or that GPU is missing.
    pub fn open(ordinal: usize) -> Result<Self> {
        Ok(Self { gpu: Gpu::new(HipDriver::on_new_stream(ordinal)?) })
    }

    /// Works on your own stream. Each call makes a new device, so keep the result.
    ///
    /// # Safety
    /// The stream is null, or one of that GPU which outlives the device, its buffers and events,
    /// and every plan, batch or transform that has used them. If a plan that uses GPU-aware MPI is
    /// dropped in flight, it outlives MPI.
    ///
    /// # Errors
    /// As [`open`](Self::open); [`Error::Invalid`] for `hipStreamPerThread`, as a plan may change
    /// threads.
    pub unsafe fn from_stream(ordinal: usize, stream: hipStream_t) -> Result<Self> {
        if stream.addr() == PER_THREAD {
            return Err(Error::invalid("a device needs one stream, not HIP's per-thread one"));
        }
        // SAFETY: the caller's promise.
        Ok(Self { gpu: Gpu::new(unsafe { HipDriver::on_stream(ordinal, stream) }?) })
    }

    /// The stream behind `device`.
    ///
    /// # Errors
    /// [`Error::Invalid`] unless it is a HIP device.
    pub fn of(device: &Device) -> Result<Self> {
        let other = || Error::invalid(format_args!("{} is not a HIP device", device.name()));
        let gpu = Gpu::of(device).ok().filter(|gpu| gpu.driver::<HipDriver>().is_some());
        gpu.map(|gpu| Self { gpu }).ok_or_else(other)
    }

    /// The stream as a device, which allocates buffers.
    pub fn device(&self) -> &Device {
        self.gpu.device()
    }

    /// The stream as a GPU, which launches kernels.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The stream itself.
    pub fn stream(&self) -> hipStream_t {
        self.gpu.driver::<HipDriver>().expect("every constructor has seen to that").raw()
    }

    /// Lends `len` values to calls that read them.
    ///
    /// # Safety
    /// As for [`Gpu::view_raw`], whose errors it has too.
    pub unsafe fn view<T: Element>(&self, values: *const T, len: usize) -> Result<Wrapped<'_, T>> {
        // SAFETY: the caller's promise.
        unsafe { self.gpu.view_raw(values.addr() as Address, len) }
    }

    /// Lends `len` values to calls that write them.
    ///
    /// # Safety
    /// As for [`Gpu::view_raw_mut`], whose errors it has too.
    pub unsafe fn view_mut<T: Element>(
        &self,
        values: *mut T,
        len: usize,
    ) -> Result<WrappedMut<'_, T>> {
        // SAFETY: the caller's promise.
        unsafe { self.gpu.view_raw_mut(values.addr() as Address, len) }
    }
}
