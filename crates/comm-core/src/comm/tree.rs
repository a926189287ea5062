//! The one pattern of messages under every collective call: recursive doubling, in rank order.
//!
//! Since all calls share it, ranks that made different ones still meet, and all learn of it.

use super::mail::{Call, Topic};
use crate::transport::Waiter;
use crate::wire::{Wire, put_slice};
use crate::{Comm, Error, Result};

/// Combines the bytes of a range of ranks with those of the range just above.
pub(super) type Merge<'a> = &'a dyn Fn(&mut Vec<u8>, &[u8]);

/// What a range of ranks has contributed.
struct Part {
    first_rank: usize,
    /// The call, with the arguments that all ranks must share.
    signature: String,
    outcome: Result<Vec<u8>>,
}

impl Part {
    fn merge(mut self, upper: Self, merge: Merge<'_>) -> Self {
        match (&mut self.outcome, upper.outcome) {
            (Err(_), _) => {}
            (Ok(_), Err(error)) => self.outcome = Err(error),
            (Ok(_), Ok(_)) if self.signature != upper.signature => {
                self.outcome = Err(Error::Mismatch {
                    rank: self.first_rank,
                    ours: self.signature.clone(),
                    peer: upper.first_rank,
                    theirs: upper.signature,
                });
            }
            (Ok(lower), Ok(bytes)) => merge(lower, &bytes),
        }
        self
    }
}

impl Wire for Part {
    fn put(&self, out: &mut Vec<u8>) {
        self.signature.put(out);
        self.first_rank.put(out);
        self.outcome.is_ok().put(out);
        match &self.outcome {
            Ok(bytes) => put_slice(bytes, out),
            Err(error) => error.put(out),
        }
    }

    fn take(bytes: &mut &[u8]) -> Result<Self> {
        let (signature, first_rank) = Wire::take(bytes)?;
        let outcome =
            if bool::take(bytes)? { Ok(Wire::take(bytes)?) } else { Err(Wire::take(bytes)?) };
        Ok(Self { first_rank, signature, outcome })
    }
}

/// Which ranks' contributions a call returns.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Span {
    All,
    /// Those below the caller; no bytes on rank 0.
    Below,
}

const FOLD: Topic = Topic(0);
const UNFOLD: Topic = Topic(1);

impl Comm {
    /// Merges the contributions of the ranks. All get, as the inner error, that of the lowest rank
    /// that has one.
    pub(super) fn combine(
        &self,
        call: Call,
        signature: &str,
        outcome: Result<Vec<u8>>,
        merge: Merge<'_>,
        span: Span,
    ) -> Result<Result<Vec<u8>>> {
        let rank = self.rank();
        let outcome = outcome.map_err(|error| error.on_rank(rank));
        let mut ours = Part { first_rank: rank, signature: signature.into(), outcome };
        // The first ranks pair up, so that a power of two is left; the odd one stands for both.
        let levels = self.size().ilog2();
        let pairs = self.size() - (1 << levels);
        let paired = rank < 2 * pairs;
        let receive = |from, topic| self.receive(call, topic, from, signature);

        if paired && rank.is_multiple_of(2) {
            self.send(call, FOLD, rank + 1, ours.encode())?;
            let result = Part::decode(&receive(rank + 1, UNFOLD)?)?;
            return self.flush(signature).map(|()| result.outcome);
        }
        let mut partners_bytes = None;
        if paired {
            let partner = Part::decode(&receive(rank - 1, FOLD)?)?;
            partners_bytes = partner.outcome.as_ref().ok().filter(|_| span == Span::Below).cloned();
            ours = partner.merge(ours, merge);
        }

        let place = if paired { rank / 2 } else { rank - pairs };
        let mut ranges_below = Vec::new();
        for level in 0..levels {
            let other = place ^ (1 << level);
            let peer = if other < pairs { 2 * other + 1 } else { other + pairs };
            self.send(call, Topic(2 + level), peer, ours.encode())?;
            let theirs = Part::decode(&receive(peer, Topic(2 + level))?)?;
            if peer > rank {
                ours = ours.merge(theirs, merge);
            } else {
                ranges_below
                    .extend(theirs.outcome.as_ref().ok().filter(|_| span == Span::Below).cloned());
                ours = theirs.merge(ours, merge);
            }
        }

        let join = |mut lower: Vec<u8>, upper: Vec<u8>| {
            merge(&mut lower, &upper);
            lower
        };
        let mut below = None;
        if span == Span::Below && ours.outcome.is_ok() {
            below = ranges_below.into_iter().rev().reduce(join);
            ours.outcome = Ok(below.clone().unwrap_or_default());
        }
        if paired {
            self.send(call, UNFOLD, rank - 1, ours.encode())?;
        }
        if let (Some(partners), Ok(bytes)) = (partners_bytes, &mut ours.outcome) {
            *bytes = below.into_iter().chain([partners]).reduce(join).unwrap_or_default();
        }
        self.flush(signature).map(|()| ours.outcome)
    }

    pub(super) fn send(&self, call: Call, topic: Topic, to: usize, letter: Vec<u8>) -> Result<()> {
        let sent =
            self.mail().post(self.setup().transport_rank(to), call, topic, self.rank(), letter);
        sent.map_err(|error| error.on_rank(self.rank()))
    }

    pub(super) fn receive(
        &self,
        call: Call,
        topic: Topic,
        from: usize,
        name: &str,
    ) -> Result<Vec<u8>> {
        self.receive_labelled(call, topic, from, from, name)
    }

    pub(super) fn receive_labelled(
        &self,
        call: Call,
        topic: Topic,
        from: usize,
        label: usize,
        name: &str,
    ) -> Result<Vec<u8>> {
        let mut waiter = Waiter::new(self, &name);
        loop {
            self.mail().sort().map_err(|error| error.on_rank(self.rank()))?;
            if let Some(letter) = self.mail().take(call, topic, label) {
                return Ok(letter);
            }
            waiter.pause(from)?;
        }
    }

    /// Stays until this rank's letters need it no longer, since it may now compute for long.
    pub(super) fn flush(&self, name: &str) -> Result<()> {
        let (mut waiter, mut awaited) = (Waiter::new(self, &name), None);
        while let Some(far_peer) = self.mail().transport().undelivered()? {
            let member = match &self.0.members {
                None => Some(far_peer),
                Some(members) => members.iter().position(|&member| member == far_peer),
            };
            let Some(peer) = member else { break };
            if awaited.replace(peer) != Some(peer) {
                waiter.reset();
            }
            waiter.pause(peer)?;
        }
        Ok(())
    }
}
