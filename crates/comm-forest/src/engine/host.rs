//! The tuned path: one field in contiguous host memory, packed straight into the channels.
#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use comm_core::Result;
use comm_core::backend::{Combine, Indices};
use comm_core::transport::{Cargo, Channel, Fault, Flow, Turn};
use comm_host::{Combiner, pack};

use super::wires::turn;
use super::{Leg, Wires};

#[inline(always)]
fn send_whole(
    channel: &mut dyn Channel,
    turn: Turn,
    source: &[u8],
    list: &Indices,
) -> Result<(), Fault> {
    pack(source, list, 0, turn.unit, channel.outbox(turn)?);
    channel.send()
}

#[inline(always)]
fn take_whole(
    channel: &mut dyn Channel,
    is_ready: bool,
    combiner: &Combiner<'_>,
    target: &mut [u8],
    list: &Indices,
) -> Result<Flow, Fault> {
    if !channel.poll()? || !(is_ready || list.is_empty()) {
        return Ok(Flow::Waiting);
    }
    combiner.unpack(channel.inbox(), target, list, 0);
    channel.mark_read();
    Ok(Flow::Done)
}

pub(super) fn send(wires: &mut Wires, leg: Leg<'_>, source: &[u8]) -> Result<()> {
    wires.start_each(leg, |channel, turn, i| send_whole(channel, turn, source, &leg.from.remote[i]))
}

/// Takes each message in as soon as the combining order allows.
pub(super) fn receive(
    wires: &mut Wires,
    leg: Leg<'_>,
    target: &mut [u8],
    op: Combine<'_>,
) -> Result<()> {
    let combiner = Combiner::new(op, wires.unit);
    wires.finish_each(leg, |channel, i, is_ready| {
        take_whole(channel, is_ready, &combiner, target, &leg.to.remote[i])
    })
}

/// A blocking exchange, whose channels may work in pieces, or on the arrays themselves.
pub(super) fn exchange(
    wires: &mut Wires,
    leg: Leg<'_>,
    source: &[u8],
    target: &mut [u8],
    op: Combine<'_>,
) -> Result<()> {
    let unit = wires.unit;
    if wires.channels.iter().enumerate().any(|(i, channel)| channel.streams(turn(leg, i, unit))) {
        let (combiner, is_replace) = (Combiner::new(op, unit), matches!(op, Combine::Replace));
        return stream(
            wires,
            Arrays { leg, source, target, combiner, is_replace, streamed: 0, local: 0 },
        );
    }
    send(wires, leg, source)?;
    // What is done from here until the answer arrives costs nothing.
    let combiner = Combiner::new(op, unit);
    if !leg.from.local.is_empty() {
        combiner.transfer(source, &leg.from.local, target, &leg.to.local);
    }
    wires.finish_each(leg, |channel, i, is_ready| {
        take_whole(channel, is_ready, &combiner, target, &leg.to.remote[i])
    })
}

struct Arrays<'a> {
    leg: Leg<'a>,
    source: &'a [u8],
    target: &'a mut [u8],
    combiner: Combiner<'a>,
    is_replace: bool,
    /// The bytes of messages packed and unpacked so far.
    streamed: usize,
    /// The edges within this rank that have been moved so far.
    local: usize,
}

/// The bytes within a rank that are moved between two looks at a channel that waits.
const IDLE_BYTES: usize = 8 << 10;

impl Arrays<'_> {
    /// Moves the edges within this rank, up to the `due`th. Says whether there were any.
    fn move_local(&mut self, due: usize) -> bool {
        let (from, to) = (&self.leg.from.local, &self.leg.to.local);
        let entries = self.local..due.min(from.len());
        if entries.is_empty() {
            return false;
        }
        self.local = entries.end;
        self.combiner.transfer_some((self.source, from), (self.target, to), entries);
        true
    }

    /// Moves as large a share of the edges within this rank as has been streamed of `total` bytes.
    /// Peers then work meanwhile, and an array that both walk passes through the cache once.
    #[inline]
    fn keep_pace(&mut self, flow: Flow, total: usize) -> Flow {
        let edges = self.leg.from.local.len();
        if self.local == edges {
            return flow;
        }
        let due = match flow {
            Flow::Waiting => self.local + IDLE_BYTES.div_ceil(self.combiner.unit()),
            _ => (self.streamed as f64 / total as f64 * edges as f64) as usize,
        };
        if self.move_local(due) && flow == Flow::Waiting { Flow::Moved } else { flow }
    }
}

/// Takes back what was lent to the channels, however the exchange ends.
struct Loans<'a> {
    wires: &'a mut Wires,
    outcome: Option<Result<()>>,
}

impl Drop for Loans<'_> {
    fn drop(&mut self) {
        let cause: &dyn std::fmt::Display = match &self.outcome {
            Some(Ok(())) => return,
            Some(Err(error)) => error,
            None => &"a panic interrupted an exchange",
        };
        // A third party's channel that panics must not leave the others' loans open.
        let recall = |channel: &mut Box<dyn Channel>| {
            catch_unwind(AssertUnwindSafe(|| channel.recall(cause))).err()
        };
        let mut panics: Vec<_> = self.wires.channels.iter_mut().filter_map(recall).collect();
        if let Some(panic) = panics.pop().filter(|_| !std::thread::panicking()) {
            resume_unwind(panic);
        }
    }
}

#[inline(never)]
fn stream(wires: &mut Wires, mut arrays: Arrays<'_>) -> Result<()> {
    let (leg, unit) = (arrays.leg, wires.unit);
    let mut loans = Loans { wires, outcome: None };
    let mut run = || {
        let mut is_ready = true;
        loans.wires.start_each(leg, |channel, turn, neighbour| {
            if channel.streams(turn) {
                // SAFETY: `arrays` outlives `loans`, which recalls what is still lent.
                unsafe {
                    channel.stream(turn, &mut Load { arrays: &mut arrays, neighbour, is_ready })?
                };
            } else {
                send_whole(channel, turn, arrays.source, &leg.from.remote[neighbour])?;
            }
            is_ready &= !leg.to.is_contested || turn.received == 0;
            Ok(())
        })?;
        if leg.to.may_meet_local {
            arrays.move_local(usize::MAX);
        }
        let total =
            leg.from.remote.iter().chain(&leg.to.remote).map(Indices::len).sum::<usize>() * unit;
        loans.wires.finish_each(leg, |channel, neighbour, is_ready| {
            let flow = match turn(leg, neighbour, unit) {
                // SAFETY: as above.
                turn if channel.streams(turn) => unsafe {
                    channel.stream(turn, &mut Load { arrays: &mut arrays, neighbour, is_ready })
                },
                _ => take_whole(
                    channel,
                    is_ready,
                    &arrays.combiner,
                    arrays.target,
                    &leg.to.remote[neighbour],
                ),
            };
            flow.map(|flow| arrays.keep_pace(flow, total))
        })?;
        arrays.move_local(usize::MAX);
        Ok(())
    };
    loans.outcome.insert(run()).clone()
}

/// The two messages of one neighbour.
struct Load<'a, 'b> {
    arrays: &'a mut Arrays<'b>,
    neighbour: usize,
    is_ready: bool,
}

impl Cargo for Load<'_, '_> {
    fn source(&self) -> Option<*const u8> {
        let Arrays { leg, source, combiner, .. } = &self.arrays;
        let range = leg.from.remote[self.neighbour].as_range()?;
        Some(source[range.start * combiner.unit()..range.end * combiner.unit()].as_ptr())
    }

    fn target(&mut self) -> Option<*mut u8> {
        let Arrays { leg, target, combiner, is_replace, .. } = &mut self.arrays;
        let is_exclusive = !leg.to.is_contested && !leg.to.may_meet_local;
        let range =
            leg.to.remote[self.neighbour].as_range().filter(|_| *is_replace && is_exclusive)?;
        Some(target[range.start * combiner.unit()..range.end * combiner.unit()].as_mut_ptr())
    }

    fn pack(&mut self, offset: usize, out: &mut [u8]) {
        self.arrays.streamed += out.len();
        let Arrays { leg, source, combiner, .. } = &self.arrays;
        pack(
            source,
            &leg.from.remote[self.neighbour],
            offset / combiner.unit(),
            combiner.unit(),
            out,
        );
    }

    fn is_ready(&self) -> bool {
        self.is_ready || self.arrays.leg.to.remote[self.neighbour].is_empty()
    }

    fn unpack(&mut self, offset: usize, bytes: &[u8]) {
        self.arrays.streamed += bytes.len();
        let Arrays { leg, target, combiner, .. } = &mut self.arrays;
        combiner.unpack(bytes, target, &leg.to.remote[self.neighbour], offset / combiner.unit());
    }
}
