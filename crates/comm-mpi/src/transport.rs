//! One process's end of a duplicated communicator.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use comm_core::transport::{Channel, Peer, Stall, Transport};
use comm_core::{Comm, Error, Result, Route};

use crate::letters::Letters;
use crate::request::RawComm;
use crate::routes::Routes;
use crate::runtime::{self, Mpi, lock};

/// Waits tidy up after dropped channels once in so many polls, in case a peer still sends to one.
const POLLS_PER_SWEEP: u32 = 1024;

pub(crate) struct MpiTransport {
    pub comm: RawComm,
    pub rank: usize,
    pub size: usize,
    pub routes: Routes,
    pub letters: Mutex<Letters>,
    pub polls: AtomicU32,
    /// Set when this rank has failed: if it still waits for others at that time, it aborts the job.
    pub doom: OnceLock<(Instant, Error)>,
}

impl MpiTransport {
    /// The transport under a communicator.
    pub(crate) fn of(comm: &Comm) -> Result<&Self> {
        let threads = || Error::invalid("this communicator's ranks are not MPI processes");
        comm.setup().transport_as().ok_or_else(|| threads().on_rank(comm.rank()))
    }
}

impl Transport for MpiTransport {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn node_rank(&self) -> usize {
        self.routes.node().partition_point(|&rank| rank < self.rank)
    }

    fn status(&self) -> Result<()> {
        runtime::status_here()
    }

    fn post(&self, to: usize, letter: Vec<u8>) -> Result<()> {
        let mpi = Mpi::enter()?;
        lock(&self.letters).post(&mpi, self.comm, to, letter)
    }

    fn collect(&self) -> Result<Option<(usize, Vec<u8>)>> {
        let mpi = Mpi::enter()?;
        if self.polls.fetch_add(1, Ordering::Relaxed).is_multiple_of(POLLS_PER_SWEEP) {
            self.routes.sweep(&mpi);
        }
        lock(&self.letters).collect(&mpi, self.comm)
    }

    fn undelivered(&self) -> Result<Option<usize>> {
        let mpi = Mpi::enter()?;
        lock(&self.letters).undelivered(&mpi)
    }

    fn needs_polling(&self) -> bool {
        true
    }

    fn open(&self, comm: &Comm, peers: &[Peer], route: Route) -> Result<Vec<Box<dyn Channel>>> {
        self.routes.open(comm, peers, route)
    }

    fn stalled(&self, _: Option<&Stall<'_>>) -> Result<()> {
        if let Some((_, cause)) = self.doom.get().filter(|(time, _)| Instant::now() > *time) {
            runtime::abort(cause);
        }
        self.routes.sweep(&Mpi::enter()?);
        Ok(())
    }
}
