//! The route `shared`: buffers that two processes on a node both map.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use comm_core::wire::Wire;
use comm_core::{Comm, Result};
use comm_shm::{Address, Buffer, Pool, Segment, SharedChannel};

use crate::runtime::lock;

/// A segment's address, and a buffer's offset in it.
pub(super) type Place = (Vec<u64>, usize);

pub(super) fn place(buffer: &Buffer) -> Place {
    let (segment, offset) = buffer.place();
    (segment.address().to_vec(), offset)
}

pub(super) struct SharedMemory {
    pool: Pool,
    /// Peers' segments, each mapped once; `None` where that failed.
    mapped: HashMap<Address, Option<Arc<Segment>>>,
}

impl SharedMemory {
    pub(super) fn new(budget: usize) -> Self {
        Self { pool: Pool::shared(budget), mapped: HashMap::new() }
    }

    pub(super) fn reclaim(&mut self) {
        self.pool.reclaim();
    }

    /// `None` where shared memory is short.
    pub(super) fn allocate(&mut self, capacity: usize) -> Option<Buffer> {
        self.pool.allocate(capacity).ok()
    }

    fn visit(&mut self, (address, offset): &Place) -> Option<Buffer> {
        let address = Address::try_from(&address[..]).ok()?;
        let segment =
            self.mapped.entry(address).or_insert_with(|| Segment::open(address).ok().map(Arc::new));
        // SAFETY: the peer offered this place, and to this rank alone.
        unsafe { Buffer::guest(segment.clone()?, *offset) }
    }
}

/// Makes a channel to each peer with which both ends have a buffer, and can map the other's.
pub(super) fn join(
    memory: &Mutex<SharedMemory>,
    comm: &Comm,
    ranks: &[usize],
    buffers: Vec<Option<Buffer>>,
    places: &[Option<&Place>],
) -> Result<Vec<Option<SharedChannel>>> {
    let both: Vec<_> =
        buffers.iter().zip(places).map(|(own, place)| own.as_ref().and(*place)).collect();
    let guests: Vec<_> = both.iter().map(|place| lock(memory).visit((*place)?)).collect();
    let asked = || (0..ranks.len()).filter(|&i| both[i].is_some());
    let letters = asked().map(|i| (ranks[i], guests[i].is_some().encode())).collect();
    let from: Vec<_> = asked().map(|i| ranks[i]).collect();
    let mut answers = super::trade(comm, letters, &from)?.into_iter();

    let mut channels = Vec::new();
    for ((own, guest), both) in buffers.into_iter().zip(guests).zip(both) {
        let answer = both.and_then(|_| answers.next());
        let is_visited = answer.map_or(Ok(false), |answer| bool::decode(&answer))?;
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
