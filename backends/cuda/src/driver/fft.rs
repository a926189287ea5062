//! cuFFT's calls, as `cufft.h` declares them.
//!
//! The library is loaded here: cudarc's own binding would have to be linked whenever the user's
//! cudarc links, and turns a status that its version lacks into an invalid enum.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_longlong, c_void};
use std::ptr::without_provenance_mut;
use std::sync::LazyLock;

use comm_core::backend::fft::{Direction, Precision};
use comm_core::{Error, Result};
use comm_gpu::Address;
use comm_gpu::driver::{Driver, FftBatch, FftKind, FftLibrary, FftPlan};
use libloading::Library;

use super::{CudaDriver, failed};

const CUFFT_FORWARD: c_int = -1;
const CUFFT_INVERSE: c_int = 1;
const CUFFT_SUCCESS: c_int = 0;
const CUFFT_ALLOC_FAILED: c_int = 2;

type Handle = c_int;
type Long = c_longlong;
type MakePlanMany64 = unsafe extern "C" fn(
    Handle,
    c_int,
    *mut Long,
    *mut Long,
    Long,
    Long,
    *mut Long,
    Long,
    Long,
    c_int,
    Long,
    *mut usize,
) -> c_int;

static CUFFT: LazyLock<Option<Library>> = LazyLock::new(|| {
    let names: &[&str] = match cfg!(windows) {
        true => &["cufft64_12.dll", "cufft64_11.dll", "cufft64_10.dll"],
        false => &["libcufft.so", "libcufft.so.12", "libcufft.so.11", "libcufft.so.10"],
    };
    // SAFETY: cuFFT can be loaded at any time, and is never unloaded.
    names.iter().find_map(|&name| unsafe { Library::new(name) }.ok())
});

/// Without the library, our own kernels serve.
pub fn is_installed() -> bool {
    CUFFT.is_some()
}

/// # Safety
/// `F` is the type of the function `name`.
unsafe fn function<F: Copy>(driver: &CudaDriver, name: &str) -> Result<F> {
    // SAFETY: the caller's promise, and the library stays loaded.
    let found = CUFFT.as_ref().and_then(|library| unsafe { library.get::<F>(name) }.ok());
    found.map(|symbol| *symbol).ok_or_else(|| Error::NoDevice {
        rank: None,
        device: driver.name().into(),
        missing: format!("cuFFT has no {name}"),
    })
}

/// Makes a call in the stream's context, which is the one that cuFFT works in. If memory runs out,
/// the error names `bytes`, since cuFFT does not say what it asked for.
fn call(driver: &CudaDriver, name: &str, bytes: usize, call: impl FnOnce() -> c_int) -> Result<()> {
    driver.bind().map_err(|cause| failed(driver.name(), name, cause))?;
    match call() {
        CUFFT_SUCCESS => Ok(()),
        CUFFT_ALLOC_FAILED => {
            let what = format!("cuFFT's work area on {}", driver.name());
            Err(Error::OutOfMemory { rank: None, what, bytes: bytes as u64 })
        }
        code => {
            let reason = format!("{name} failed with cufftResult {code}");
            Err(Error::Device { rank: None, device: driver.name().into(), reason })
        }
    }
}

#[derive(Clone, Copy)]
enum Exec {
    Complex(unsafe extern "C" fn(Handle, *mut c_void, *mut c_void, c_int) -> c_int),
    Real(unsafe extern "C" fn(Handle, *mut c_void, *mut c_void) -> c_int),
}

struct Plan {
    handle: Handle,
    name: &'static str,
    exec: Exec,
    destroy: unsafe extern "C" fn(Handle) -> c_int,
    /// The size of the batch.
    bytes: usize,
    driver: CudaDriver,
}

impl FftLibrary for CudaDriver {
    fn plan(&self, batch: &FftBatch) -> Result<Box<dyn FftPlan>> {
        // The values of `cufftType`.
        let (kind, name) = match (batch.kind, batch.precision) {
            (FftKind::Complex, Precision::F32) => (0x29, "cufftExecC2C"),
            (FftKind::Complex, Precision::F64) => (0x69, "cufftExecZ2Z"),
            (FftKind::RealToComplex, Precision::F32) => (0x2a, "cufftExecR2C"),
            (FftKind::RealToComplex, Precision::F64) => (0x6a, "cufftExecD2Z"),
            (FftKind::ComplexToReal, Precision::F32) => (0x2c, "cufftExecC2R"),
            (FftKind::ComplexToReal, Precision::F64) => (0x6c, "cufftExecZ2D"),
            (_, precision) => return Err(precision.unsupported_on(self.name())),
        };
        // SAFETY: these are the header's signatures.
        let (create, make, set_stream, destroy, exec) = unsafe {
            (
                function::<unsafe extern "C" fn(*mut Handle) -> c_int>(self, "cufftCreate")?,
                function::<MakePlanMany64>(self, "cufftMakePlanMany64")?,
                function::<unsafe extern "C" fn(Handle, *mut c_void) -> c_int>(
                    self,
                    "cufftSetStream",
                )?,
                function(self, "cufftDestroy")?,
                match batch.kind {
                    FftKind::Complex => Exec::Complex(function(self, name)?),
                    _ => Exec::Real(function(self, name)?),
                },
            )
        };
        let values = batch.count * batch.lengths.iter().product::<usize>();
        let bytes = values * batch.precision.complex_bytes();
        let (driver, mut handle) = (Self::new(self.stream.clone())?, 0);
        // SAFETY: it only writes `handle`.
        call(self, "cufftCreate", bytes, || unsafe { create(&mut handle) })?;
        let plan = Plan { handle, name, exec, destroy, bytes, driver };

        let long = |value: usize| value as Long;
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
        call(self, "cufftMakePlanMany64", bytes, || unsafe {
            make(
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
        call(self, "cufftSetStream", bytes, || unsafe { set_stream(handle, stream) })?;
        Ok(Box::new(plan))
    }
}

impl FftPlan for Plan {
    unsafe fn run(&mut self, direction: Direction, from: Address, to: Address) -> Result<()> {
        let sign = if direction == Direction::Forward { CUFFT_FORWARD } else { CUFFT_INVERSE };
        let [from, to] = [from, to].map(|at| without_provenance_mut(at as usize));
        // SAFETY: the caller's promise, and the call is that of the plan's type.
        call(&self.driver, self.name, self.bytes, || unsafe {
            match self.exec {
                Exec::Complex(exec) => exec(self.handle, from, to, sign),
                Exec::Real(exec) => exec(self.handle, from, to),
            }
        })
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and its stream is idle.
        let _ = call(&self.driver, "cufftDestroy", 0, || unsafe { (self.destroy)(self.handle) });
    }
}
