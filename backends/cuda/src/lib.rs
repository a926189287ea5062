//! The CUDA backend: NVIDIA GPUs, through [`cudarc`].
//!
//! Nothing of CUDA is needed to build it. At run time it loads the driver, and NVRTC unless
//! `STARFOREST_KERNELS` names prebuilt kernels.

mod cuda;
mod driver;

use comm_core::{Device, Error, Result};
use cudarc::driver::{CudaContext, DriverError};

pub use cuda::Cuda;
pub use cudarc;

/// The number of GPUs that this process can see, which is at least 1.
///
/// # Errors
/// [`Error::NoDevice`] if there is no driver, or no GPU.
pub fn count() -> Result<usize> {
    let missing = |missing| Error::NoDevice { rank: None, device: "cuda".into(), missing };
    // cudarc would panic.
    if !driver::is_installed() {
        return Err(missing("the NVIDIA driver's library, libcuda, was not found".into()));
    }
    match CudaContext::device_count() {
        Ok(count @ 1..) => Ok(count as usize),
        Ok(_) => Err(missing("the driver finds no GPU".into())),
        Err(cause) => Err(missing(format!("the driver finds no GPU: {}", describe(cause)))),
    }
}

/// Opens a new stream on a GPU's primary context; short for [`Cuda::open`].
pub fn open(ordinal: usize) -> Result<Device> {
    Ok(Cuda::open(ordinal)?.device().clone())
}

fn describe(error: DriverError) -> String {
    match error.error_string() {
        Ok(text) => format!("{} ({:?})", text.to_string_lossy(), error.0),
        Err(_) => format!("{:?}", error.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_gpu_is_an_error() {
        let absent = count().unwrap_or(0);
        let error = open(absent).unwrap_err();
        assert!(matches!(error, Error::NoDevice { .. }), "{error}");
        assert!(error.to_string().starts_with("no device for cuda"), "{error}");
    }
}
