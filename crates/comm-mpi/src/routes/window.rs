//! Memory that a group's other ranks can put into at any time.
#![allow(unsafe_code)]

use std::ffi::c_int;

use comm_core::Result;
use mpi::ffi;

use super::blocking::reserve_machines;
use super::pool::Pooled;
use crate::request::RawComm;
use crate::runtime::{Mpi, check, failure, output};

/// Sizes are rounded up, to a power of two below [`CHEAP`], so that the next plan fits too.
const LEAST: usize = 4096;
const CHEAP: usize = 1 << 20;
/// The most bytes in one put, whose count has 32 bits.
const CHUNK: usize = 1 << 30;

/// A window with a passive-target epoch open to every rank, for all of its life.
///
/// Its memory is never lent, only copied out behind the gate: whoever finalises MPI frees it.
pub(super) struct Window {
    handle: ffi::MPI_Win,
    base: *const u8,
    bytes: usize,
}

// SAFETY: the handle and the memory are used only behind the gate.
unsafe impl Send for Window {}
// SAFETY: as above.
unsafe impl Sync for Window {}

impl Window {
    /// Puts `bytes` at `offset` in the part of rank `to`, and returns when they are there.
    ///
    /// # Safety
    /// That rank has set the place aside for this one, and does not read it now.
    pub(super) unsafe fn put(&self, _: &Mpi, bytes: &[u8], to: c_int, offset: usize) -> Result<()> {
        // SAFETY: the caller's promise, and the flush ends MPI's use of `bytes`.
        unsafe {
            let byte = ffi::RSMPI_UINT8_T;
            let put =
                bytes.chunks(CHUNK).zip((offset..).step_by(CHUNK)).try_for_each(|(part, at)| {
                    let (from, len, at) =
                        (part.as_ptr().cast(), part.len() as c_int, at as ffi::MPI_Aint);
                    check("MPI_Put", ffi::MPI_Put(from, len, byte, to, at, len, byte, self.handle))
                });
            put.and(check("MPI_Win_flush", ffi::MPI_Win_flush(to, self.handle)))
        }
    }

    /// Copies out what was put at `offset` in this rank's part.
    ///
    /// # Safety
    /// A put of these bytes has been flushed, and no other is under way.
    pub(super) unsafe fn read(&self, _: &Mpi, offset: usize, out: &mut [u8]) -> Result<()> {
        assert!(offset + out.len() <= self.bytes);
        // SAFETY: the caller's promise, the check above, and the gate, without which it is not freed.
        unsafe {
            check("MPI_Win_sync", ffi::MPI_Win_sync(self.handle))?;
            out.as_mut_ptr().copy_from_nonoverlapping(self.base.add(offset), out.len());
        }
        Ok(())
    }

    /// Makes its errors come back as codes, instead of ending the job.
    fn return_errors(&self, _: &Mpi) -> Result<()> {
        extern "C" fn ignore(_: *mut ffi::MPI_Win, _: *mut c_int) {}
        type Handler = unsafe extern "C" fn(*mut ffi::MPI_Win, *mut c_int, ...);
        // SAFETY: as in `Mpi::return_errors`.
        unsafe {
            let ignore = std::mem::transmute::<extern "C" fn(_, _), Handler>(ignore);
            let mut handler = output("MPI_Win_create_errhandler", |out| {
                ffi::MPI_Win_create_errhandler(Some(ignore), out)
            })?;
            check("MPI_Win_set_errhandler", ffi::MPI_Win_set_errhandler(self.handle, handler))?;
            check("MPI_Errhandler_free", ffi::MPI_Errhandler_free(&mut handler))
        }
    }
}

impl Pooled for Window {
    /// Bytes.
    type Need = usize;

    fn create(mpi: &Mpi, group: RawComm, &need: &usize) -> Result<Self> {
        let bytes = match need {
            ..CHEAP => need.next_power_of_two().max(LEAST),
            _ => need.next_multiple_of(CHEAP),
        };
        let _machines = reserve_machines(mpi, group)?;
        let mut base: *const u8 = std::ptr::null();
        // SAFETY: the gate is held, and MPI writes a pointer to `base`. No rank takes another lock
        // on the window, as `MPI_MODE_NOCHECK` asks.
        unsafe {
            let (size, place) = (bytes as ffi::MPI_Aint, (&raw mut base).cast());
            let handle = output("MPI_Win_allocate", |out| {
                ffi::MPI_Win_allocate(size, 1, ffi::RSMPI_INFO_NULL, group.0, place, out)
            });
            let hint = |error| failure(format_args!("no window of {bytes} bytes: {error}"));
            let window = Self { handle: handle.map_err(hint)?, base, bytes };
            window.return_errors(mpi)?;
            let unchecked = ffi::MPI_MODE_NOCHECK as c_int;
            check("MPI_Win_lock_all", ffi::MPI_Win_lock_all(unchecked, window.handle))?;
            Ok(window)
        }
    }

    fn fits(&self, &need: &usize) -> bool {
        need <= self.bytes && (self.is_cheap() || need >= self.bytes / 4)
    }

    fn is_cheap(&self) -> bool {
        self.bytes <= CHEAP
    }

    fn free(&self, _: &Mpi) -> Result<()> {
        // SAFETY: the gate is held, and this is the handle's last use.
        unsafe {
            let unlocked = check("MPI_Win_unlock_all", ffi::MPI_Win_unlock_all(self.handle));
            unlocked.and(check("MPI_Win_free", ffi::MPI_Win_free(&mut { self.handle })))
        }
    }
}
