//! The transport whose ranks are MPI processes.
//!
//! Every MPI call is made under one lock, and none of those in an exchange blocks. So
//! `MPI_THREAD_SERIALIZED` is enough for a rank's threads to drive different plans at once.
#![cfg(feature = "mpi")]

mod communicators;
mod gpu_aware;
mod launch;
mod letters;
mod report;
mod request;
mod routes;
mod runtime;
mod siblings;
mod token;
mod transport;

pub use communicators::{adopt, adopt_raw, lend};
pub use gpu_aware::takes_device_pointers;
pub use launch::run;
pub use mpi;
