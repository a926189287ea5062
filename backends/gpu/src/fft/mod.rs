//! Fourier transforms: by the vendor's library where the driver has one, else by our own kernels.

mod kernels;
mod library;
mod vendor;

use comm_core::backend::fft::{Fft, Geometry, Multiplier, Precision, Transformer, stockham};
use comm_core::{Device, Result};

use crate::backend::GpuBackend;
use kernels::GpuKernels;
pub(crate) use kernels::programs;
pub use library::{FftBatch, FftKind, FftLibrary, FftPlan};

impl Fft for GpuBackend {
    fn transformer(&self, device: &Device, geometry: &Geometry) -> Result<Box<dyn Transformer>> {
        match self.0.driver.fft_library() {
            Some(library) if geometry.lengths.iter().any(|&len| len > 1) => {
                Ok(Box::new(vendor::Vendor::new(device, &self.0, library, geometry)?))
            }
            _ => stockham::transformer(
                device,
                geometry,
                GpuKernels::new(&self.0, geometry.precision),
            ),
        }
    }

    fn multiplier(&self, precision: Precision) -> Result<Box<dyn Multiplier>> {
        stockham::multiplier(precision, GpuKernels::new(&self.0, precision))
    }
}
