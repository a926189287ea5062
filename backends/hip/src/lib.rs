//! The HIP backend: AMD GPUs, through `hip-sys`.
//!
//! It is empty without the feature `runtime`, which links to ROCm: under `/opt/rocm`, or wherever
//! `HIP_PATH` says. At run time it loads hiprtc, unless `STARFOREST_KERNELS` names prebuilt kernels.
#![cfg(feature = "runtime")]

mod calls;
mod driver;
mod hip;

use comm_core::{Device, Error, Result};

pub use hip::Hip;
pub use hip_sys;

/// The number of GPUs that this process can see, which is at least 1.
///
/// # Errors
/// [`Error::NoDevice`] if there is no driver, or no GPU.
pub fn count() -> Result<usize> {
    let missing = match calls::device_count() {
        Ok(count @ 1..) => return Ok(count as usize),
        Ok(_) => "the runtime finds no GPU".into(),
        Err(cause) => format!("the runtime finds no GPU, or no amdgpu driver: {cause}"),
    };
    Err(Error::NoDevice { rank: None, device: "hip".into(), missing })
}

/// Opens a new stream on a GPU; short for [`Hip::open`].
pub fn open(ordinal: usize) -> Result<Device> {
    Ok(Hip::open(ordinal)?.device().clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_gpu_is_an_error() {
        let absent = count().unwrap_or(0);
        let error = open(absent).unwrap_err();
        assert!(matches!(error, Error::NoDevice { .. }), "{error}");
        assert!(error.to_string().starts_with("no device for hip"), "{error}");
    }
}
