//! A graph communicator, and the one collective in flight on it.
//!
//! A collective can be neither cancelled nor freed. So a rank that stops tells its neighbours how
//! many it has started, and before the communicator is reused, those that are behind catch up.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::{Arc, Mutex};

use comm_core::Result;
use mpi::ffi;

use super::blocking::{anywhere, free_comm};
use super::link::Link;
use super::neighbors::Boxes;
use super::pool::Pooled;
use crate::request::{RawComm, Request};
use crate::runtime::{Mpi, lock, output};

pub(super) struct Graph {
    group: RawComm,
    comm: RawComm,
    /// The group's ranks, in the order of their messages in a buffer.
    neighbours: Vec<c_int>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The words in each neighbour's message, once there has been a plan.
    counts: Vec<c_int>,
    started: u64,
    in_flight: Option<Flight>,
    /// A link to each neighbour, which carries only a farewell. Made on first use.
    #[expect(clippy::vec_box, reason = "links are large, and arrive boxed")]
    links: Vec<Box<Link>>,
}

/// A request, and the memory that it uses.
struct Flight(Request, #[expect(dead_code, reason = "held for MPI")] Arc<Boxes>);

impl Drop for State {
    fn drop(&mut self) {
        // Only after MPI has failed is anything left here, and it may still use that memory.
        std::mem::forget((self.in_flight.take(), std::mem::take(&mut self.links)));
    }
}

fn spin(mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    while !is_done()? {
        std::thread::yield_now();
    }
    Ok(())
}

impl Graph {
    /// Says how long the messages of its new user are, which even a rank that sends none must know.
    pub(super) fn assign(&self, boxes: &Boxes) {
        lock(&self.state).counts.clone_from(&boxes.counts);
    }

    /// Starts a collective.
    ///
    /// # Safety
    /// The last one is complete, and until this one is, nothing else touches `boxes`' memory.
    pub(super) unsafe fn start(&self, _: &Mpi, boxes: &Arc<Boxes>) -> Result<()> {
        let (counts, offsets) = (boxes.counts.as_ptr(), boxes.offsets.as_ptr());
        let (from, to) = (boxes.outgoing().cast(), boxes.incoming().cast());
        // SAFETY: the caller's promise, and all four arrays are kept beside the request.
        let request = unsafe {
            let (word, comm) = (ffi::RSMPI_UINT64_T, self.comm.0);
            Request::from_raw(output("MPI_Ineighbor_alltoallv", |out| {
                ffi::MPI_Ineighbor_alltoallv(
                    from, counts, offsets, word, to, counts, offsets, word, comm, out,
                )
            })?)
        };
        let mut state = lock(&self.state);
        state.in_flight = Some(Flight(request, boxes.clone()));
        state.started += 1;
        Ok(())
    }

    /// How many collectives are complete.
    pub(super) fn test(&self, mpi: &Mpi) -> Result<u64> {
        let mut state = lock(&self.state);
        if let Some(Flight(request, _)) = &mut state.in_flight
            && request.test(mpi)?
        {
            state.in_flight = None;
        }
        Ok(state.started - u64::from(state.in_flight.is_some()))
    }

    /// Once a neighbour has stopped: whether it started the collective that this rank last did.
    pub(super) fn has_joined(&self, mpi: &Mpi, neighbour: usize) -> Result<Option<bool>> {
        let mut state = lock(&self.state);
        let theirs = self.links(&mut state)[neighbour].peers_total(mpi)?;
        Ok(theirs.map(|theirs| theirs >= state.started))
    }

    /// Tells the neighbours that this rank starts no more collectives. It never waits.
    pub(super) fn stop(&self, mpi: &Mpi) -> Result<()> {
        let mut state = lock(&self.state);
        let started = state.started;
        self.links(&mut state).iter_mut().try_for_each(|link| {
            link.sent = started;
            link.wind_down(mpi).map(drop)
        })
    }

    fn links<'a>(&self, state: &'a mut State) -> &'a mut [Box<Link>] {
        if state.links.is_empty() {
            let link = |&peer: &c_int| Link::new(self.comm, peer as usize, [0, 0]);
            state.links.extend(self.neighbours.iter().map(link));
        }
        &mut state.links
    }

    /// Trades a number with each neighbour, and returns the highest. A farewell that was said
    /// earlier stands for the first.
    fn highest_around(&self, mpi: &Mpi, ours: u64) -> Result<u64> {
        let (mut state, mut highest) = (lock(&self.state), ours);
        self.links(&mut state).iter_mut().for_each(|link| link.sent = ours);
        spin(|| {
            state.links.iter_mut().try_fold(true, |all, link| {
                // No message went over the link, so none is left to drain.
                link.received = link.peers_total(mpi)?.unwrap_or(u64::MAX);
                Ok(link.wind_down(mpi)? && all)
            })
        })?;
        for link in state.links.drain(..) {
            highest = highest.max(link.received);
        }
        Ok(highest)
    }
}

impl Pooled for Graph {
    /// The neighbours.
    type Need = [c_int];

    fn create(mpi: &Mpi, group: RawComm, neighbours: &[c_int]) -> Result<Self> {
        // `MPI_UNWEIGHTED` is not bound. One more, so that it is an array even without neighbours.
        let ones = vec![1; neighbours.len() + 1];
        let (degree, ranks, weights) =
            (neighbours.len() as c_int, neighbours.as_ptr(), ones.as_ptr());
        // SAFETY: the gate is held, and the arrays have `degree` entries.
        let comm = unsafe {
            let (no_hints, reorder) = (ffi::RSMPI_INFO_NULL, 0);
            output("MPI_Dist_graph_create_adjacent", |out| {
                ffi::MPI_Dist_graph_create_adjacent(
                    group.0, degree, ranks, weights, degree, ranks, weights, no_hints, reorder, out,
                )
            })?
        };
        mpi.return_errors(comm)?;
        let (comm, neighbours) = (RawComm(comm), neighbours.to_vec());
        Ok(Self { group, comm, neighbours, state: Mutex::default() })
    }

    fn fits(&self, neighbours: &[c_int]) -> bool {
        self.neighbours == neighbours
    }

    fn settle(&self, mpi: &Mpi) -> Result<()> {
        // Catching up with one neighbour puts a rank ahead of its others, so the goal spreads. It
        // stays within a connected part of the graph, as parts need not take equally many turns.
        let started = lock(&self.state).started;
        let mut goal = started;
        loop {
            let before = goal;
            goal = self.highest_around(mpi, goal)?;
            if !anywhere(mpi, self.group, goal > before)? {
                break;
            }
        }
        for number in started..=goal {
            spin(|| Ok(self.test(mpi)? == number))?;
            if number < goal {
                // Not the plan's own memory, which another thread may hold as MPI is finalised.
                let filler = Boxes::new(lock(&self.state).counts.clone())?;
                // SAFETY: the last one is complete, and the memory is new.
                unsafe { self.start(mpi, &Arc::new(filler))? };
            }
        }
        lock(&self.state).started = 0;
        Ok(())
    }

    fn free(&self, mpi: &Mpi) -> Result<()> {
        free_comm(mpi, self.comm)
    }
}
