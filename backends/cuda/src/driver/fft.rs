//! cuFFT's calls.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_longlong};
use std::ptr::without_provenance_mut;
use std::sync::LazyLock;

use comm_core::backend::fft::{Direction, Precision};
use comm_core::{Error, Result};
use comm_gpu::Address;
use comm_gpu::driver::{Driver, FftBatch, FftKind, FftLibrary, FftPlan};
use cudarc::cufft::sys::{self, cufftHandle, cufftResult, cufftType};

use super::{CudaDriver, failed};

const CUFFT_FORWARD: c_int = -1;
const CUFFT_INVERSE: c_int = 1;

/// cudarc would panic without the library, and our own kernels serve then.
pub fn is_installed() -> bool {
    // SAFETY: cuFFT can be loaded at any time.
    static IS_INSTALLED: LazyLock<bool> = LazyLock::new(|| unsafe { sys::is_culib_present() });
    *IS_INSTALLED
}

struct Plan {
    handle: cufftHandle,
    kind: cufftType,
    driver: CudaDriver,
}

/// Makes a call in the stream's context, which is the one that cuFFT works in.
fn call(driver: &CudaDriver, name: &str, call: impl FnOnce() -> cufftResult) -> Result<()> {
    driver.bind().map_err(|cause| failed(driver.name(), name, cause))?;
    match call() {
        cufftResult::CUFFT_SUCCESS => Ok(()),
        code => {
            let reason = format!("{name} failed: {code:?}");
            Err(Error::Device { rank: None, device: driver.name().into(), reason })
        }
    }
}

impl FftLibrary for CudaDriver {
    fn plan(&self, batch: &FftBatch) -> Result<Box<dyn FftPlan>> {
        let kind = match (batch.kind, batch.precision) {
            (FftKind::Complex, Precision::F32) => cufftType::CUFFT_C2C,
            (FftKind::Complex, Precision::F64) => cufftType::CUFFT_Z2Z,
            (FftKind::RealToComplex, Precision::F32) => cufftType::CUFFT_R2C,
            (FftKind::RealToComplex, Precision::F64) => cufftType::CUFFT_D2Z,
            (FftKind::ComplexToReal, Precision::F32) => cufftType::CUFFT_C2R,
            (FftKind::ComplexToReal, Precision::F64) => cufftType::CUFFT_Z2D,
        };
        let (driver, mut handle) = (Self::new(self.stream.clone())?, 0);
        // SAFETY: it only writes `handle`.
        call(self, "cufftCreate", || unsafe { sys::cufftCreate(&mut handle) })?;
        let plan = Plan { handle, kind, driver };

        let long = |value: usize| value as c_longlong;
        let mut lengths: Vec<_> = batch.lengths.iter().copied().map(long).collect();
        // The shapes as stored. Without them, cuFFT would ignore the stride and the distances.
        let [mut source, mut target] =
            [FftKind::ComplexToReal, FftKind::RealToComplex].map(|halved| {
                let mut shape = lengths.clone();
                if let Some(last) = shape.last_mut().filter(|_| batch.kind == halved) {
                    *last = *last / 2 + 1;
                }
                shape
            });
        let (stride, distances, mut work_bytes) =
            (long(batch.stride), batch.distances.map(long), 0);
        // SAFETY: the handle is new, and each of the three lists has as many entries as is said.
        call(self, "cufftMakePlanMany64", || unsafe {
            sys::cufftMakePlanMany64(
                handle,
                lengths.len() as c_int,
                lengths.as_mut_ptr(),
                source.as_mut_ptr(),
                stride,
                distances[0],
                target.as_mut_ptr(),
                stride,
                distances[1],
                kind,
                long(batch.count),
                &mut work_bytes,
            )
        })?;
        let stream = self.stream.cu_stream().cast();
        // SAFETY: the plan keeps the stream alive.
        call(self, "cufftSetStream", || unsafe { sys::cufftSetStream(handle, stream) })?;
        Ok(Box::new(plan))
    }
}

impl FftPlan for Plan {
    unsafe fn run(&mut self, direction: Direction, from: Address, to: Address) -> Result<()> {
        let sign = if direction == Direction::Forward { CUFFT_FORWARD } else { CUFFT_INVERSE };
        let [from, to] = [from, to].map(|at| without_provenance_mut::<u8>(at as usize));
        let plan = self.handle;
        // SAFETY: the caller's promise, and the call is that of the plan's type.
        call(&self.driver, "cufftExec", || unsafe {
            match self.kind {
                cufftType::CUFFT_C2C => sys::cufftExecC2C(plan, from.cast(), to.cast(), sign),
                cufftType::CUFFT_Z2Z => sys::cufftExecZ2Z(plan, from.cast(), to.cast(), sign),
                cufftType::CUFFT_R2C => sys::cufftExecR2C(plan, from.cast(), to.cast()),
                cufftType::CUFFT_D2Z => sys::cufftExecD2Z(plan, from.cast(), to.cast()),
                cufftType::CUFFT_C2R => sys::cufftExecC2R(plan, from.cast(), to.cast()),
                cufftType::CUFFT_Z2D => sys::cufftExecZ2D(plan, from.cast(), to.cast()),
            }
        })
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and its stream is idle.
        let _ = call(&self.driver, "cufftDestroy", || unsafe { sys::cufftDestroy(self.handle) });
    }
}
