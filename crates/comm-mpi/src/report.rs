//! Prints `STARFOREST_REPORT`'s table when MPI is finalised, by the library or by a host program.
#![allow(unsafe_code)]

use std::ffi::c_int;

use comm_core::transport::Report;
use comm_core::{Comm, Result};
use mpi::ffi;

use crate::request::RawComm;
use crate::runtime::{Mpi, check, output};
use crate::transport::MpiTransport;

/// Whether any rank wants the report. Collective.
///
/// A launcher may pass a variable to only some ranks, and those would wait for the rest for ever.
pub(crate) fn is_wanted(_: &Mpi, comm: RawComm, here: bool) -> Result<bool> {
    let here = i32::from(here);
    // SAFETY: the gate is held, and both buffers hold one `i32`.
    let anywhere = unsafe {
        output("MPI_Allreduce", |out: *mut c_int| {
            let (kind, op) = (ffi::RSMPI_INT32_T, ffi::RSMPI_MAX);
            ffi::MPI_Allreduce((&raw const here).cast(), out.cast(), 1, kind, op, comm.0)
        })?
    };
    Ok(anywhere != 0)
}

/// Has the first rank of `all` print its table, if that is wanted. Collective.
pub(crate) fn print(all: &Comm) -> Result<()> {
    if !all.setup().settings().report {
        return Ok(());
    }
    let (mpi, comm) = (Mpi::enter()?, MpiTransport::of(all)?.comm);
    // Ranks may finalise far apart, which the library's own waits would take for a fault.
    // SAFETY: the gate is held, and the communicator is live.
    check("MPI_Barrier", unsafe { ffi::MPI_Barrier(comm.0) })?;
    drop(mpi);
    let report = Report::of_all(all)?;
    if all.rank() == 0 {
        report.print();
    }
    Ok(())
}
