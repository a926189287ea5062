//! The tags, requests and buffers of one channel of messages, and their afterlife.
//!
//! A dropped end says farewell with the number of messages that it sent. Its tags are reused only
//! when the peer's farewell and all of the peer's messages have been received.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::ffi::c_int;
use std::sync::Arc;

use comm_core::transport::Kind;
use comm_core::{Error, Result};

use crate::request::{Envelope, RawComm, Request};
use crate::runtime::{Mpi, failure};

/// A tag for each kind and the farewell, twice: turns alternate, so that a message of another kind
/// is known to be a mismatch, and not the peer's next.
pub(super) const TAGS: usize = 2 * (Kind::COUNT as usize + 1);
const FAREWELL: usize = Kind::COUNT as usize;

/// Which of a link's tags the message of this number and kind has.
pub(super) fn slot(number: u64, kind: Kind) -> usize {
    (number % 2) as usize * (TAGS / 2) + usize::from(kind.number())
}

/// It must not be dropped while MPI may still use its buffers: [`Links::retire`] takes it.
pub(super) struct Link {
    comm: RawComm,
    peer: usize,
    /// The first of the tags that this end receives under, and the same for the peer.
    first_tags: [c_int; 2],
    pub outbox: Vec<u8>,
    pub inbox: Vec<u8>,
    /// The owner of the device memory that a direct turn in flight uses.
    pub device_boxes: Option<Arc<dyn Send + Sync>>,
    /// Persistent requests by slot; a send with its length.
    pub sends: [Option<(Request, usize)>; TAGS],
    pub receives: [Option<Request>; TAGS],
    pub sending: Option<Request>,
    pub receiving: Option<Request>,
    /// Messages started, and messages received in full.
    pub sent: u64,
    pub received: u64,
    is_draining: bool,
    ours: Farewell,
    theirs: Farewell,
}

#[derive(Default)]
enum Farewell {
    #[default]
    None,
    /// Its one count is in a `Vec`, which unlike a `Box` may move while MPI points into it.
    InFlight(Request, Vec<u64>),
    Done(u64),
}

impl Farewell {
    fn test(&mut self, mpi: &Mpi) -> Result<Option<u64>> {
        if let Self::InFlight(request, count) = self
            && request.test(mpi)?
        {
            *self = Self::Done(count[0]);
        }
        Ok(if let Self::Done(count) = self { Some(*count) } else { None })
    }
}

impl Link {
    pub(super) fn new(comm: RawComm, peer: usize, first_tags: [c_int; 2]) -> Box<Self> {
        let (outbox, inbox, sends, receives, sending, receiving, ours, theirs) = Default::default();
        Box::new(Self {
            comm,
            peer,
            first_tags,
            outbox,
            inbox,
            device_boxes: None,
            sends,
            receives,
            sending,
            receiving,
            sent: 0,
            received: 0,
            is_draining: false,
            ours,
            theirs,
        })
    }

    pub(super) fn incoming(&self, slot: usize) -> Envelope {
        Envelope {
            comm: self.comm,
            peer: self.peer as c_int,
            tag: self.first_tags[0] + slot as c_int,
        }
    }

    pub(super) fn outgoing(&self, slot: usize) -> Envelope {
        Envelope { tag: self.first_tags[1] + slot as c_int, ..self.incoming(slot) }
    }

    /// Once the peer has dropped its end: how many messages it sent.
    pub(super) fn peers_total(&mut self, mpi: &Mpi) -> Result<Option<u64>> {
        let from = self.incoming(FAREWELL);
        if matches!(self.theirs, Farewell::None) && from.has_arrived(mpi)? {
            let mut count = vec![0_u64];
            // SAFETY: the count is kept beside the request until it is complete.
            let request =
                unsafe { Request::receive(mpi, count.as_mut_ptr().cast(), 8, from, false)? };
            self.theirs = Farewell::InFlight(request, count);
        }
        self.theirs.test(mpi)
    }

    /// Whether a receive that the channel started may still write.
    pub(super) fn is_receiving_a_turn(&self) -> bool {
        self.receiving.is_some() && !self.is_draining
    }

    /// Takes the steps towards retirement that need no waiting, and says whether it is complete.
    pub(super) fn wind_down(&mut self, mpi: &Mpi) -> Result<bool> {
        if matches!(self.ours, Farewell::None) {
            let count = vec![self.sent];
            // SAFETY: the count is kept beside the request until it is complete.
            let request = unsafe {
                Request::send(mpi, count.as_ptr().cast(), 8, self.outgoing(FAREWELL), false)?
            };
            self.ours = Farewell::InFlight(request, count);
            self.receiving.as_mut().map_or(Ok(()), |request| request.cancel(mpi))?;
        }
        if let Some(request) = &mut self.receiving
            && let Some(cancelled) = request.test_cancelled(mpi)?
        {
            self.receiving = None;
            self.received += u64::from(!cancelled);
        }
        if let Some(request) = &mut self.sending
            && request.test(mpi)?
        {
            self.sending = None;
        }
        let is_drained = self.peers_total(mpi)? == Some(self.received);
        if self.receiving.is_none() && !is_drained {
            self.drain(mpi)?;
        }
        let is_quiet = self.sending.is_none() && self.receiving.is_none();
        Ok(self.ours.test(mpi)?.is_some() && is_quiet && is_drained)
    }

    /// Receives a message that nobody wants any more, so that its sender is not kept waiting.
    fn drain(&mut self, mpi: &Mpi) -> Result<()> {
        for kind in (0..Kind::COUNT).map(Kind::new) {
            if let Some(arrival) = self.incoming(slot(self.received, kind)).claim(mpi)? {
                let room = self.inbox.try_reserve(arrival.len.saturating_sub(self.inbox.len()));
                room.map_err(failure)?;
                // SAFETY: the inbox has room, and is kept until the request is complete.
                self.receiving = Some(unsafe { arrival.receive(mpi, self.inbox.as_mut_ptr())? });
                self.is_draining = true;
                break;
            }
        }
        Ok(())
    }
}

/// A transport's tags, and its links that wind down.
pub(super) struct Links {
    largest_tag: c_int,
    /// For each peer: how many blocks of tags have been used, and those that are free again.
    tags: HashMap<usize, (c_int, Vec<c_int>)>,
    #[expect(clippy::vec_box, reason = "links are large, and arrive boxed")]
    retired: Vec<Box<Link>>,
}

impl Links {
    pub(super) fn new(largest_tag: c_int) -> Self {
        Self { largest_tag, tags: HashMap::new(), retired: Vec::new() }
    }

    /// The first of a block of tags for messages from `peer`. The lowest block is not a link's.
    pub(super) fn reserve(&mut self, peer: usize) -> Result<c_int> {
        let limit = self.largest_tag / TAGS as c_int - 1;
        let (used, free) = self.tags.entry(peer).or_default();
        if let Some(first) = free.pop() {
            return Ok(first);
        }
        if *used >= limit {
            let what = format!("the number of live plans with rank {peer}");
            return Err(Error::TooLarge {
                rank: None,
                what,
                value: limit as u64 + 1,
                limit: limit as u64,
            });
        }
        *used += 1;
        Ok(*used * TAGS as c_int)
    }

    pub(super) fn give_back(&mut self, peer: usize, first: c_int) {
        self.tags.entry(peer).or_default().1.push(first);
    }

    pub(super) fn retire(&mut self, link: Box<Link>) {
        self.retired.push(link);
    }

    /// A link on which MPI fails just stays.
    pub(super) fn sweep(&mut self, mpi: &Mpi) {
        for link in self.retired.extract_if(.., |link| link.wind_down(mpi).unwrap_or(false)) {
            link.sends.into_iter().flatten().for_each(|(request, _)| request.free(mpi));
            link.receives.into_iter().flatten().for_each(|request| request.free(mpi));
            self.tags.entry(link.peer).or_default().1.push(link.first_tags[0]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_run_out_only_while_all_are_in_use() {
        let mut links = Links::new(4 * TAGS as c_int);
        let taken = [(); 3].map(|()| links.reserve(1).unwrap());
        assert!(matches!(links.reserve(1), Err(Error::TooLarge { limit: 3, .. })));
        links.give_back(1, taken[1]);
        assert_eq!(links.reserve(1), Ok(taken[1]));
    }
}
