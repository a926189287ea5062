//! The route `neighbors`: the last of a plan's channels to send starts one collective for all.
//!
//! MPI does not say what a collective does when its ends disagree on a length. So every message
//! has its channel's full capacity, and a header that names its kind: mismatched calls are then
//! valid MPI, and are found on arrival.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::slice;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use comm_core::transport::{Channel, Fault, Kind, Peer, Turn};
use comm_core::{Comm, Error, Result, Route};

use super::graph::Graph;
use super::groups::Groups;
use super::phase::Phase;
use super::{OPENING, zeroed};
use crate::runtime::{Mpi, lock};

const WORD: usize = size_of::<u64>();
/// Words before a message: its kind, and padding that keeps it aligned as its buffer is.
const HEADER: usize = 2;

/// The messages to all neighbours, one after another, and likewise those from them.
pub(super) struct Boxes {
    /// In words, for both directions.
    pub counts: Vec<c_int>,
    pub offsets: Vec<c_int>,
    words: [Vec<UnsafeCell<u64>>; 2],
}

// SAFETY: a message belongs either to MPI or to its one channel; see `NeighborChannel`.
unsafe impl Sync for Boxes {}

impl Boxes {
    fn for_peers(peers: &[Peer]) -> Result<Self> {
        let words = |peer: &Peer| HEADER + peer.capacity.div_ceil(WORD).next_multiple_of(HEADER);
        let total = peers.iter().map(words).fold(0, usize::saturating_add) as u64;
        if total > c_int::MAX as u64 {
            let what =
                "the size in bytes of all of a plan's messages on the route neighbors".into();
            let [value, limit] = [total, c_int::MAX as u64].map(|n| n.saturating_mul(WORD as u64));
            return Err(Error::TooLarge { rank: None, what, value, limit });
        }
        Self::new(peers.iter().map(|peer| words(peer) as c_int).collect())
    }

    pub(super) fn new(counts: Vec<c_int>) -> Result<Self> {
        let mut total = 0;
        let next = |count: &c_int| {
            total += count;
            total - count
        };
        let offsets = counts.iter().map(next).collect();
        Ok(Self { counts, offsets, words: [zeroed(total as usize)?, zeroed(total as usize)?] })
    }

    pub(super) fn outgoing(&self) -> *mut u64 {
        UnsafeCell::raw_get(self.words[0].as_ptr())
    }

    pub(super) fn incoming(&self) -> *mut u64 {
        UnsafeCell::raw_get(self.words[1].as_ptr())
    }
}

/// What a plan's channels share. Its counters are used behind the gate.
struct Hub {
    graph: Arc<Graph>,
    boxes: Arc<Boxes>,
    /// The sends of all channels so far.
    sends: AtomicU64,
    /// Set once any channel is dropped or `launch` returns, after which no collective can start.
    is_closed: AtomicBool,
}

impl Hub {
    fn close(&self) {
        // If this fails, the farewell is said when the graph is settled.
        if let Ok(mpi) = Mpi::enter()
            && !self.is_closed.swap(true, Relaxed)
        {
            let _ = self.graph.stop(&mpi);
        }
    }
}

/// While `launch` runs, the plans made in it. Only their farewell tells a neighbour that still
/// waits whether a rank that has left took its turn, so they end with it even if they are kept.
#[derive(Default)]
pub(super) struct Launched(Mutex<Option<Vec<Weak<Hub>>>>);

impl Launched {
    pub(super) fn during<R>(&self, program: impl FnOnce() -> R) -> R {
        *lock(&self.0) = Some(Vec::new());
        let outcome = program();
        let hubs = lock(&self.0).take();
        hubs.iter().flatten().filter_map(Weak::upgrade).for_each(|hub| hub.close());
        outcome
    }

    fn add(&self, hub: &Arc<Hub>) {
        if let Some(hubs) = &mut *lock(&self.0) {
            hubs.retain(|hub| hub.strong_count() > 0);
            hubs.push(Arc::downgrade(hub));
        }
    }
}

/// Collective.
pub(super) fn open(
    groups: &Groups,
    launched: &Launched,
    comm: &Comm,
    peers: &[Peer],
) -> Result<Vec<Box<dyn Channel>>> {
    let boxes = Arc::new(comm.setup().agree(OPENING, Boxes::for_peers(peers))?);
    let visit = groups.visit(comm)?;
    let neighbours: Vec<_> = peers.iter().map(|peer| visit.place(peer.rank)).collect();
    let graph = visit.group.graphs.acquire(&visit, &neighbours)?;
    graph.assign(&boxes);
    let hub = Arc::new(Hub { graph, boxes, sends: 0.into(), is_closed: false.into() });
    launched.add(&hub);
    let channel = |(neighbour, peer): (usize, &Peer)| -> Box<dyn Channel> {
        let end = End { hub: hub.clone(), neighbour, turns: 0 };
        Box::new(NeighborChannel {
            end,
            capacity: peer.capacity,
            phase: Phase::Idle(0),
            peers_turns: 0,
        })
    };
    Ok(peers.iter().enumerate().map(channel).collect())
}

struct End {
    hub: Arc<Hub>,
    neighbour: usize,
    /// Its sends so far.
    turns: u64,
}

impl End {
    /// The header of this neighbour's message in `words`.
    fn header(&self, words: *mut u64) -> *mut u64 {
        words.wrapping_add(self.hub.boxes.offsets[self.neighbour] as usize)
    }

    /// The number of sends at which this turn's collective starts.
    fn quorum(&self) -> u64 {
        self.turns * self.hub.boxes.counts.len() as u64
    }

    fn join(&mut self) -> Result<(), Fault> {
        let (mpi, hub) = (Mpi::enter()?, &self.hub);
        if hub.is_closed.load(Relaxed) {
            let reason = "a plan on the route neighbors ends with the `launch` that made it".into();
            return Err(Error::Transport { rank: None, reason }.into());
        }
        self.turns += 1;
        if hub.sends.fetch_add(1, Relaxed) + 1 == self.quorum() {
            // SAFETY: every channel has seen the last one complete, and is now in flight.
            unsafe { hub.graph.start(&mpi, &hub.boxes)? };
        }
        Ok(())
    }

    /// Whether the neighbour's message has come.
    fn test(&self, ours: Kind) -> Result<bool, Fault> {
        let (mpi, hub) = (Mpi::enter()?, &self.hub);
        if hub.sends.load(Relaxed) < self.quorum() {
            return Err(Fault::OutOfTurn);
        }
        if hub.graph.test(&mpi)? < self.turns {
            return Ok(false);
        }
        // SAFETY: the collective is complete, and the next needs this channel's send.
        let theirs = unsafe { self.header(hub.boxes.incoming()).read() };
        match theirs.checked_sub(1).map(|number| Kind::new(number as u8)) {
            Some(kind) if kind == ours => Ok(true),
            Some(kind) => Err(Fault::Mismatch(kind)),
            None => Err(Fault::Closed),
        }
    }
}

impl Drop for End {
    fn drop(&mut self) {
        self.hub.close();
    }
}

struct NeighborChannel {
    end: End,
    capacity: usize,
    /// While it is idle or filling, the last collective is complete and the next lacks this
    /// channel's send, so MPI does not touch its two messages.
    phase: Phase,
    /// How many turns the peer is known to have joined.
    peers_turns: u64,
}

impl Channel for NeighborChannel {
    fn route(&self) -> Route {
        Route::Neighbors
    }

    fn outbox(&mut self, turn: Turn) -> Result<&mut [u8], Fault> {
        self.phase.fill(turn, self.capacity)?;
        let header = self.end.header(self.end.hub.boxes.outgoing());
        // SAFETY: the message has room for the capacity, and in this phase is this channel's.
        unsafe {
            // Zero is left for a rank that only catches up.
            header.write(u64::from(turn.kind.number()) + 1);
            Ok(slice::from_raw_parts_mut(header.add(HEADER).cast(), turn.sent))
        }
    }

    fn send(&mut self) -> Result<(), Fault> {
        self.phase.send(|_| self.end.join())
    }

    fn poll(&mut self) -> Result<bool, Fault> {
        self.phase.poll(|turn| self.end.test(turn.kind))
    }

    fn inbox(&self) -> &[u8] {
        let header = self.end.header(self.end.hub.boxes.incoming());
        // SAFETY: as in `outbox`; in any other phase it is empty.
        unsafe { slice::from_raw_parts(header.add(HEADER).cast(), self.phase.received()) }
    }

    fn diagnose(&mut self) -> Result<(), Fault> {
        let End { hub, neighbour, .. } = &self.end;
        if matches!(self.phase, Phase::InFlight(_)) {
            match hub.graph.has_joined(&Mpi::enter()?, *neighbour)? {
                None => {}
                Some(true) => self.peers_turns = self.end.turns,
                Some(false) => {
                    self.phase = Phase::Closed;
                    return Err(Fault::Closed);
                }
            }
        }
        Ok(())
    }

    fn is_peer_done(&self) -> bool {
        self.peers_turns == self.end.turns
    }
}
