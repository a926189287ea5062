//! The right to block in MPI.
//!
//! Making and freeing communicators and windows are blocking collectives, which hold the gate. If
//! one rank entered such a call while its peer still needed another thread's help, or if two
//! threads of each entered two in opposite orders, neither would return. So the caller first
//! gathers a token from every process in it, while other threads can still pass the gate.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering};

use comm_core::{Comm, Min, Result};
use mpi::ffi;

use crate::request::Request;
use crate::runtime::{Mpi, output};

/// Whether a thread of this process holds the token.
static TAKEN: AtomicBool = AtomicBool::new(false);

pub(crate) struct Token(());

type Pair = [i32; 2];

impl Token {
    fn take() -> Option<Self> {
        if TAKEN.swap(true, Ordering::Acquire) { None } else { Some(Self(())) }
    }

    /// Returns once every rank of `comm` has its own. Collective.
    pub(crate) fn of_comm(comm: &Comm) -> Result<Self> {
        Self::gather(|mut pair| comm.allreduce_slice(&mut pair, Min).map(|()| pair))
    }

    /// The same, for a communicator that the library has not adopted.
    ///
    /// # Safety
    /// It is a live intra-communicator.
    pub(crate) unsafe fn of_host(host: ffi::MPI_Comm) -> Result<Self> {
        // SAFETY: the same contract.
        Self::gather(|pair| unsafe { least_on_host(host, pair) })
    }

    fn gather(least: impl Fn(Pair) -> Result<Pair>) -> Result<Self> {
        // By the world's ranks, on which communicators of any order agree. This first round also
        // keeps the leader from holding its token for a rank that is still elsewhere.
        let world_rank = world_rank()?;
        let is_leader = least([world_rank; 2])?[0] == world_rank;
        // The lowest process keeps its token between tries, and the others try only once it has
        // it. So rivals queue at their leader, and no circle of them can form.
        let (mut token, mut leader_has_it) = (None, true);
        loop {
            if is_leader || leader_has_it {
                token = token.or_else(Self::take);
            }
            let flags = least([token.is_some(), token.is_some() || !is_leader].map(i32::from))?;
            match token {
                Some(token) if flags[0] == 1 => return Ok(token),
                _ if !is_leader => token = None,
                _ => {}
            }
            leader_has_it = flags[1] == 1;
            std::thread::yield_now();
        }
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        TAKEN.store(false, Ordering::Release);
    }
}

fn world_rank() -> Result<i32> {
    let _mpi = Mpi::enter()?;
    // SAFETY: the gate is held.
    unsafe { output("MPI_Comm_rank", |out| ffi::MPI_Comm_rank(ffi::RSMPI_COMM_WORLD, out)) }
}

/// Holds the gate only for each look, and advances the adopted communicators in between.
///
/// # Safety
/// `host` is a live intra-communicator.
unsafe fn least_on_host(host: ffi::MPI_Comm, ours: Pair) -> Result<Pair> {
    // An error leaks it, since MPI may still use it.
    let pairs = Box::into_raw(Box::new([ours; 2]));
    // SAFETY: the gate is held for each call, and the pairs are left alone until the last.
    unsafe {
        let raw = Mpi::enter().and_then(|_mpi| {
            let (from, to) = (pairs.cast::<Pair>(), pairs.cast::<Pair>().add(1));
            let (kind, op) = (ffi::RSMPI_INT32_T, ffi::RSMPI_MIN);
            output("MPI_Iallreduce", |out| {
                ffi::MPI_Iallreduce(from.cast(), to.cast(), 2, kind, op, host, out)
            })
        })?;
        let mut request = Request::from_raw(raw);
        while !Mpi::enter().and_then(|mpi| request.test(&mpi))? {
            crate::siblings::advance();
            std::thread::yield_now();
        }
        Ok(Box::from_raw(pairs)[1])
    }
}
