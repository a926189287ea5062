//! Small blocking collectives, for a caller whose whole group is known to make them too.
#![allow(unsafe_code)]

use std::fs::{File, TryLockError};
use std::time::Duration;

use comm_core::Result;
use mpi::ffi;

use crate::request::RawComm;
use crate::runtime::{Mpi, check, output};

/// Nothing uses `comm` afterwards.
pub(super) fn free_comm(_: &Mpi, mut comm: RawComm) -> Result<()> {
    // SAFETY: the gate is held, and the communicator is live.
    check("MPI_Comm_free", unsafe { ffi::MPI_Comm_free(&mut comm.0) })
}

/// Whether it holds on any rank of `group`.
pub(super) fn anywhere(_: &Mpi, group: RawComm, holds: bool) -> Result<bool> {
    let ours = i32::from(holds);
    // SAFETY: the gate is held, and both ends are one `i32`.
    let any = unsafe {
        let (from, kind) = ((&raw const ours).cast(), ffi::RSMPI_INT32_T);
        output("MPI_Allreduce", |out: *mut i32| {
            ffi::MPI_Allreduce(from, out.cast(), 1, kind, ffi::RSMPI_MAX, group.0)
        })?
    };
    Ok(any != 0)
}

/// Keeps the job's other groups from getting past this call on `group`'s machines, until the
/// result is dropped.
///
/// While it allocates a window, Open MPI 4.1 keeps a file named by the communicator's number,
/// which disjoint groups can have in common. The lock is on its launcher's folder for the job.
pub(super) fn reserve_machines(mpi: &Mpi, group: RawComm) -> Result<Option<File>> {
    // SAFETY: the gate is held, and the communicators are live.
    let is_first_here = unsafe {
        let size = |comm| output("MPI_Comm_size", |out| ffi::MPI_Comm_size(comm, out));
        if size(group.0)? == size(ffi::RSMPI_COMM_WORLD)? {
            return Ok(None);
        }
        let (shared, no_hints) = (ffi::RSMPI_COMM_TYPE_SHARED, ffi::RSMPI_INFO_NULL);
        let machine = output("MPI_Comm_split_type", |out| {
            ffi::MPI_Comm_split_type(group.0, shared, 0, no_hints, out)
        })?;
        let rank = output("MPI_Comm_rank", |out| ffi::MPI_Comm_rank(machine, out));
        free_comm(mpi, RawComm(machine)).and(rank)? == 0
    };
    let folder = std::env::var_os("OMPI_MCA_orte_jobfam_session_dir").filter(|_| is_first_here);
    loop {
        let lock = folder.as_ref().and_then(|folder| File::open(folder).ok());
        let outcome = lock.as_ref().map(File::try_lock);
        if !anywhere(mpi, group, matches!(outcome, Some(Err(TryLockError::WouldBlock))))? {
            return Ok(lock);
        }
        // Rivals on several machines let go of all of them, and come back at different times.
        drop(lock);
        std::thread::sleep(Duration::from_micros(100 + u64::from(std::process::id() % 16) * 50));
    }
}
