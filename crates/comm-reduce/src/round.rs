//! What has been queued since the last round, and later its results.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};
use comm_core::backend::Scalar;
use comm_core::backend::reductions::Partial;
use comm_core::{Error, Result};

use crate::entry::Entry;
use crate::message::malformed;
use crate::ticket::Stub;

/// The reductions behind one ticket, and the place of their results.
struct Claim {
    serial: u64,
    entries: usize,
    /// Starts on a word, so that it is aligned for any result.
    bytes: Range<usize>,
    taken: bool,
}

pub(crate) struct Round {
    batch: u64,
    serials: u64,
    claims: Vec<Claim>,
    /// Claims past this many belong to a call that has not succeeded, or never did.
    accepted: usize,
    untaken: usize,
    pub tags: Vec<u16>,
    /// This rank's own.
    pub records: Vec<u64>,
    /// What the records can grow to.
    pub max_words: usize,
    results: Vec<u64>,
    scratch: Partial,
}

impl Round {
    pub fn new() -> Self {
        static BATCHES: AtomicU64 = AtomicU64::new(0);
        Self {
            batch: BATCHES.fetch_add(1, Ordering::Relaxed),
            serials: 0,
            claims: Vec::new(),
            accepted: 0,
            untaken: 0,
            tags: Vec::new(),
            records: Vec::new(),
            max_words: 0,
            results: Vec::new(),
            scratch: Partial::default(),
        }
    }

    pub fn clear(&mut self) {
        (self.accepted, self.untaken, self.max_words) = (0, 0, 0);
        self.claims.clear();
        self.tags.clear();
        self.records.clear();
    }

    /// Forgets the tickets that were issued but not accepted.
    pub fn withdraw(&mut self) {
        self.claims.truncate(self.accepted);
    }

    /// Issues the ticket for the next `entries` reductions, whose results have `bytes` bytes.
    #[inline]
    pub fn issue(&mut self, entries: usize, bytes: usize) -> Stub {
        let start = self.claims.last().map_or(0, |last| last.bytes.end.next_multiple_of(8));
        self.serials += 1;
        let (serial, place) = (self.serials, self.claims.len());
        self.claims.push(Claim { serial, entries, bytes: start..start + bytes, taken: false });
        Stub { batch: self.batch, serial, place }
    }

    /// Makes the issued tickets valid. Each of their reductions must have been pushed.
    pub fn accept(&mut self) {
        self.untaken += self.claims.len() - self.accepted;
        self.accepted = self.claims.len();
    }

    /// Queues `entry`, and lends the list to which its records are appended.
    #[inline]
    pub fn push(&mut self, entry: Entry) -> &mut Vec<u64> {
        self.tags.push(entry.tag());
        self.max_words += entry.terms().len() * entry.record().map_or(0, |r| r.max_words());
        // An exact record's length depends on the values, which must not cause an allocation.
        self.records.reserve(self.max_words - self.records.len());
        &mut self.records
    }

    /// Queues `entry`, of one value that has these bytes.
    pub fn push_value(&mut self, entry: Entry, value: &[u8]) {
        let records = self.push(entry);
        if !entry.exact {
            let start = records.len();
            records.resize(start + value.len().div_ceil(8), 0);
            return cast_slice_mut(&mut records[start..])[..value.len()].copy_from_slice(value);
        }
        for part in value.chunks_exact(entry.part().size()) {
            self.scratch.clear();
            self.scratch.exact.add(match entry.part() {
                Scalar::F32 => pod_read_unaligned::<f32>(part).into(),
                _ => pod_read_unaligned(part),
            });
            self.scratch.exact.write(&mut self.records);
        }
    }

    /// Makes the results from the records of all ranks, or from this rank's if it is alone.
    pub fn finish(&mut self, merged: Option<&[u64]>) -> Result<()> {
        let claims = &self.claims[..self.accepted];
        self.results.resize(claims.last().map_or(0, |last| last.bytes.end.div_ceil(8)), 0);
        let (mut records, mut tags) = (merged.unwrap_or(&self.records), self.tags.iter());
        for claim in claims {
            let out = &mut &mut cast_slice_mut(&mut self.results)[claim.bytes.clone()];
            let finish_entry = |&tag: &u16| {
                let entry = Entry::from_tag(tag)?;
                let record = entry.record()?;
                let mut parts = entry.terms().iter();
                parts.try_for_each(|_| record.finish(entry, &mut records, &mut self.scratch, out))
            };
            tags.by_ref().take(claim.entries).try_for_each(finish_entry).ok_or_else(malformed)?;
        }
        Ok(())
    }

    /// Checks that `stub` is one of this round's tickets.
    #[inline]
    pub fn check(&self, stub: Stub) -> Result<()> {
        let ours = self.claims[..self.accepted].get(stub.place);
        if stub.batch != self.batch {
            Err(Error::invalid("the ticket is from another batch"))
        } else if ours.is_none_or(|claim| claim.serial != stub.serial) {
            Err(Error::invalid(
                "the ticket is from an earlier round of this batch, or a failed call",
            ))
        } else {
            Ok(())
        }
    }

    /// The result for a checked ticket of a finished round.
    #[inline]
    pub fn take(&mut self, stub: Stub) -> &[u8] {
        let claim = &mut self.claims[stub.place];
        self.untaken -= usize::from(!std::mem::replace(&mut claim.taken, true));
        &cast_slice(&self.results)[claim.bytes.clone()]
    }

    /// The number of tickets whose results have not been taken.
    pub fn untaken(&self) -> usize {
        self.untaken
    }
}
