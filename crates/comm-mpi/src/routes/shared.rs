//! The route `shared`: buffers that two processes on a node both map.
#![allow(unsafe_code)]

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use comm_core::wire::Wire;
use comm_core::{Comm, Result};
use comm_shm::{Address, Buffer, Pool, Segment, SharedChannel};

use crate::runtime::lock;

/// A segment's address and a buffer's offset in it, and whether the peer is known to map it.
pub(super) type Place = ((Vec<u64>, usize), bool);

pub(super) struct SharedMemory {
    pool: Pool,
    /// Peers' segments, each mapped once; `None` where that failed.
    mapped: HashMap<Address, Option<Arc<Segment>>>,
    /// This rank's segments, with each of the transport's ranks that has said that it maps one.
    visitors: HashSet<(Address, usize)>,
}

impl SharedMemory {
    pub(super) fn new(budget: usize) -> Self {
        Self { pool: Pool::shared(budget), mapped: HashMap::new(), visitors: HashSet::new() }
    }

    /// What the transport's rank `peer` is told of `buffer`.
    pub(super) fn place(&self, buffer: &Buffer, peer: usize) -> Place {
        let (segment, offset) = buffer.place();
        let address = segment.address();
        ((address.to_vec(), offset), self.visitors.contains(&(address, peer)))
    }

    pub(super) fn reclaim(&mut self) {
        self.pool.reclaim();
    }

    /// `None` where shared memory is short.
    pub(super) fn allocate(&mut self, capacity: usize) -> Option<Buffer> {
        self.pool.allocate(capacity).ok()
    }

    fn visit(&mut self, ((address, offset), _): &Place) -> Option<Buffer> {
        let address = Address::try_from(&address[..]).ok()?;
        let segment =
            self.mapped.entry(address).or_insert_with(|| Segment::open(address).ok().map(Arc::new));
        // SAFETY: the peer offered this place, and to this rank alone.
        unsafe { Buffer::guest(segment.clone()?, *offset) }
    }
}

/// Makes a channel to each peer with which both ends have a buffer, and can map the other's.
/// `places` has this end's and the peer's, where there are both.
pub(super) fn join(
    memory: &Mutex<SharedMemory>,
    comm: &Comm,
    ranks: &[usize],
    buffers: Vec<Option<Buffer>>,
    places: &[Option<[&Place; 2]>],
) -> Result<Vec<Option<SharedChannel>>> {
    let guests: Vec<_> = places.iter().map(|&both| lock(memory).visit(both?[1])).collect();
    // Both ends judge by the same two places, and need no answer where they have met before.
    let is_asked = |i: usize| places[i].is_some_and(|[ours, theirs]| !(ours.1 && theirs.1));
    let asked = || (0..ranks.len()).filter(|&i| is_asked(i));
    let letters = asked().map(|i| (ranks[i], guests[i].is_some().encode())).collect();
    let from: Vec<_> = asked().map(|i| ranks[i]).collect();
    let mut answers = super::trade(comm, letters, &from)?.into_iter();

    let mut channels = Vec::new();
    for (i, (own, guest)) in buffers.into_iter().zip(guests).enumerate() {
        let answer = is_asked(i).then(|| answers.next()).flatten();
        let is_visited = answer.map_or(Ok(places[i].is_some()), |answer| bool::decode(&answer))?;
        if let Some(own) = own.as_ref().filter(|_| is_visited) {
            let visitor = (own.place().0.address(), comm.setup().transport_rank(ranks[i]));
            lock(memory).visitors.insert(visitor);
        }
        channels.push(match (own, guest) {
            (Some(own), Some(guest)) if is_visited => {
                // SAFETY: the peer has come to the same two buffers.
                Some(unsafe { SharedChannel::new(own, guest) })
            }
            (Some(own), _) if !is_visited => {
                // SAFETY: the peer has said that it is no guest there.
                unsafe { own.withdraw() };
                None
            }
            _ => None,
        });
    }
    Ok(channels)
}
