//! The channel's protocol: whole messages here, and pieces and loans in [`stream`].
#![allow(unsafe_code)]

mod loan;
mod pace;
mod stream;
#[cfg(all(test, not(loom), target_os = "linux"))]
mod tests;

use std::fmt::Display;
use std::sync::atomic::Ordering::{Acquire, Release};

use comm_core::Route;
use comm_core::backend::prefetch;
use comm_core::transport::{Cargo, Channel, Fault, Flow, Kind, Turn};

use crate::Buffer;

/// One end of a channel in shared memory.
pub struct SharedChannel {
    /// This end's own buffer, then the peer's. Dropped at a fault, which tells the peer.
    buffers: Option<[Buffer; 2]>,
    capacity: usize,
    /// The buffer that this end holds, or has last handed over.
    held: usize,
    /// The number of the next, or unfinished, swap of the buffers.
    swap: u64,
    turn: Turn,
    phase: Phase,
    pace: pace::Pace,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Between turns: the held buffer has the peer's message.
    Idle,
    Filling,
    /// A whole message has been handed over.
    Sent,
    /// A greeting of this form has been handed over.
    Greeted(u8),
    Pieces(stream::Progress),
    /// A streamed turn has its whole message, and waits for leave to unpack it.
    Unpacking,
    Closed,
}

/// The form of a buffer that holds a whole message. [`stream`] has the others.
const WHOLE: u8 = 0;

/// Asks for the start of what the peer wrote all at once, instead of a line at a time.
#[inline]
fn warm(bytes: &[u8]) {
    bytes[..bytes.len().min(2048)].chunks(64).for_each(|line| prefetch(line.as_ptr()));
}

/// Writes to each line of what has been read, and will not be overwritten, without changing it.
/// The peer wins a written line back twice as fast as one that both caches hold.
#[inline]
fn own(bytes: &mut [u8]) {
    for byte in bytes.iter_mut().step_by(64) {
        // SAFETY: it is a reference.
        unsafe { std::ptr::write_volatile(byte, *byte) };
    }
}

impl SharedChannel {
    /// Joins a buffer of this rank's pool to the guest's handle on one of the peer's.
    ///
    /// # Safety
    /// The peer joins the same two buffers, the other way round.
    pub unsafe fn new(own: Buffer, peers: Buffer) -> Self {
        let capacity = own.capacity().min(peers.capacity());
        Self {
            buffers: Some([own, peers]),
            capacity,
            held: 0,
            swap: 1,
            turn: Turn::default(),
            phase: Phase::Idle,
            pace: pace::Pace::default(),
        }
    }

    #[inline]
    fn buffer(&mut self, index: usize) -> Result<&mut Buffer, Fault> {
        self.buffers.as_mut().map(|buffers| &mut buffers[index & 1]).ok_or(Fault::OutOfTurn)
    }

    #[inline]
    fn start(&mut self, turn: Turn) -> Result<(), Fault> {
        if !matches!(self.phase, Phase::Idle | Phase::Filling)
            || turn.sent.max(turn.received) > self.capacity
        {
            return Err(Fault::OutOfTurn);
        }
        (self.turn, self.phase) = (turn, Phase::Filling);
        Ok(())
    }

    /// Gives the held buffer to the peer.
    #[inline]
    fn hand_over(&mut self, form: u8) -> Result<(), Fault> {
        let stamp = self.swap << 16 | u64::from(self.turn.kind.number()) << 8 | u64::from(form);
        self.buffer(self.held)?.stamp().store(stamp, Release);
        Ok(())
    }

    /// The form of the buffer that the peer hands over in this swap, once it has.
    #[inline]
    fn arrived(&mut self) -> Result<Option<u8>, Fault> {
        let stamp = self.buffer(self.held ^ 1)?.stamp().load(Acquire);
        if stamp >> 16 != self.swap << 16 >> 16 {
            return Ok(None);
        }
        match Kind::new((stamp >> 8) as u8) {
            kind if kind == self.turn.kind => Ok(Some(stamp as u8)),
            kind => Err(self.close(Fault::Mismatch(kind))),
        }
    }

    /// Takes the buffer that has arrived.
    #[inline]
    fn take_over(&mut self) {
        self.held ^= 1;
        self.swap += 1;
    }

    #[cold]
    fn close(&mut self, fault: Fault) -> Fault {
        if let Some([own, _]) = self.buffers.take() {
            loan::revoke(&own);
        }
        self.phase = Phase::Closed;
        fault
    }
}

impl Channel for SharedChannel {
    fn route(&self) -> Route {
        Route::Shared
    }

    fn outbox(&mut self, turn: Turn) -> Result<&mut [u8], Fault> {
        self.start(turn)?;
        // SAFETY: between turns, this end holds the buffer.
        Ok(unsafe { self.buffer(self.held)?.write(turn.sent) })
    }

    fn send(&mut self) -> Result<(), Fault> {
        if self.phase != Phase::Filling {
            return Err(Fault::OutOfTurn);
        }
        self.phase = Phase::Sent;
        self.hand_over(WHOLE)
    }

    fn poll(&mut self) -> Result<bool, Fault> {
        match self.phase {
            Phase::Idle => Ok(true),
            Phase::Sent => {
                // Any other form is a greeting, which the peer replaces on seeing a whole message.
                let is_whole = self.arrived()? == Some(WHOLE);
                if is_whole {
                    self.take_over();
                    self.phase = Phase::Idle;
                    warm(self.inbox());
                }
                Ok(is_whole)
            }
            _ => Err(Fault::OutOfTurn),
        }
    }

    fn inbox(&self) -> &[u8] {
        match (&self.buffers, self.phase) {
            // SAFETY: between turns, this end holds the buffer.
            (Some(buffers), Phase::Idle) => unsafe {
                buffers[self.held & 1].read(self.turn.received)
            },
            _ => &[],
        }
    }

    fn mark_read(&mut self) {
        let Turn { sent, received, .. } = self.turn;
        if let (Some(buffers), Phase::Idle, true) = (&mut self.buffers, self.phase, received > sent)
        {
            // SAFETY: between turns, this end holds the buffer.
            own(&mut unsafe { buffers[self.held & 1].write(received) }[sent..]);
        }
    }

    fn diagnose(&mut self) -> Result<(), Fault> {
        // Once a turn's message is here, the other buffer may hold the peer's next one.
        let awaits = matches!(self.phase, Phase::Sent | Phase::Greeted(_) | Phase::Pieces(_));
        if !awaits || self.buffer(0)?.header().guest_left.load(Acquire) == 0 {
            return Ok(());
        }
        // What the peer sent before it left still counts.
        match self.arrived()? {
            Some(form) if form == WHOLE || self.phase != Phase::Sent => Ok(()),
            _ => Err(self.close(Fault::Closed)),
        }
    }

    fn streams(&self, turn: Turn) -> bool {
        // Whole messages win while both buffers fit a core's cache.
        turn.sent.max(turn.received) > 4 * crate::buffer::PIECE
    }

    unsafe fn stream(&mut self, turn: Turn, cargo: &mut dyn Cargo) -> Result<Flow, Fault> {
        // SAFETY: the same contract.
        unsafe { self.advance(turn, cargo) }
    }

    fn recall(&mut self, _cause: &dyn Display) {
        if matches!(self.phase, Phase::Greeted(_) | Phase::Pieces(_)) {
            self.close(Fault::Closed);
        }
    }
}
