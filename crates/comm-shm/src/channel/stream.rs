//! Long messages between two ends that both stay until the turn is over.
//!
//! Such an end first hands over a greeting. If the peer has sent a whole message instead, it may
//! not call again for long, so the greeting is replaced by a whole message too. If both have
//! greeted, each direction is either read in place, or passes in pieces that stay in the cache.

use comm_core::Error;
use comm_core::transport::{Cargo, Channel, Fault, Flow, Turn};

use super::{Phase, SharedChannel, WHOLE, loan, own, warm};
use crate::Reach;
use crate::buffer::{PIECE, read_process};

const GREETING: u8 = 1;
/// The greeter's outgoing message can be read in place.
const LENDS: u8 = 2;
/// The greeter would read its incoming message in place.
const BORROWS: u8 = 4;
const PIECES: u8 = 8;
/// The greeter has found pieces faster than a copy by the kernel.
const PREFERS_PIECES: u8 = 16;

/// From here on, one copy by a system call can beat two through the cache.
const COPY_ONCE: usize = 4 * PIECE;

/// A piece is unpacked and refilled in slices, so that reading from the peer's cache overlaps
/// packing from our own.
const SLICE: usize = PIECE.div_ceil(16);

/// The bytes dealt with in each direction.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Progress {
    sent: usize,
    received: usize,
}

/// The whole blocks that come nearest to `bytes`.
fn blocks(turn: Turn, bytes: usize) -> usize {
    let unit = turn.unit.max(1);
    (bytes / unit).max(1) * unit
}

impl SharedChannel {
    /// # Safety
    /// That of [`Channel::stream`].
    pub(super) unsafe fn advance(
        &mut self,
        turn: Turn,
        cargo: &mut dyn Cargo,
    ) -> Result<Flow, Fault> {
        match self.phase {
            // Pieces would hold the peer up until this end may unpack them.
            Phase::Idle if !cargo.is_ready() => {
                cargo.pack(0, self.outbox(turn)?);
                self.send()?;
            }
            // SAFETY: the same contract.
            Phase::Idle => unsafe { self.greet(turn, cargo)? },
            Phase::Greeted(ours) => match self.arrived()? {
                None => return Ok(Flow::Waiting),
                Some(WHOLE) => self.send_whole(cargo)?,
                // SAFETY: the same contract.
                Some(theirs) => unsafe { self.start_pieces(ours, theirs, cargo)? },
            },
            Phase::Pieces(progress) => return self.next_piece(progress, cargo),
            Phase::Sent | Phase::Unpacking => {
                if self.phase == Phase::Sent && !self.poll()? {
                    return Ok(Flow::Waiting);
                }
                if !cargo.is_ready() {
                    self.phase = Phase::Unpacking;
                    return Ok(Flow::Waiting);
                }
                self.phase = Phase::Idle;
                cargo.unpack(0, self.inbox());
                self.mark_read();
                return Ok(Flow::Done);
            }
            Phase::Filling | Phase::Closed => return Err(Fault::OutOfTurn),
        }
        Ok(Flow::Moved)
    }

    /// # Safety
    /// That of [`Channel::stream`].
    unsafe fn greet(&mut self, turn: Turn, cargo: &mut dyn Cargo) -> Result<(), Fault> {
        self.start(turn)?;
        let mut form = GREETING;
        if let Some(source) = cargo.source() {
            // SAFETY: the end of the turn revokes the loan, and so does `recall`.
            unsafe { loan::offer(self.buffer(0)?, source, turn.sent) };
            form |= LENDS;
        }
        let borrows = match self.buffer(1)?.reach() {
            Reach::SameProcess => turn.received > 0,
            Reach::Process(_) => turn.received >= COPY_ONCE && cargo.target().is_some(),
            Reach::None => false,
        };
        form |= if borrows { BORROWS } else { 0 };
        form |= if self.pace.prefers_pieces() { PREFERS_PIECES } else { 0 };
        self.phase = Phase::Greeted(form);
        self.hand_over(form)
    }

    fn send_whole(&mut self, cargo: &mut dyn Cargo) -> Result<(), Fault> {
        loan::revoke(self.buffer(0)?);
        let len = self.turn.sent;
        // SAFETY: a peer that sent a whole message leaves our buffer alone until it has one too.
        cargo.pack(0, unsafe { self.buffer(self.held)?.write(len) });
        self.phase = Phase::Sent;
        self.hand_over(WHOLE)
    }

    /// # Safety
    /// That of [`Channel::stream`].
    unsafe fn start_pieces(
        &mut self,
        ours: u8,
        theirs: u8,
        cargo: &mut dyn Cargo,
    ) -> Result<(), Fault> {
        self.take_over();
        let mut progress = Progress { sent: 0, received: 0 };
        let [can_lend, can_borrow] =
            [(ours, theirs), (theirs, ours)].map(|(a, b)| a & LENDS != 0 && b & BORROWS != 0);
        // Both ends come to the same choice, from the same two greetings.
        let in_pieces = (ours | theirs) & PREFERS_PIECES != 0;
        if (can_lend || can_borrow) && self.buffer(1)?.reach() != Reach::SameProcess {
            self.pace.start(in_pieces);
        }
        if can_lend && !in_pieces {
            progress.sent = self.turn.sent;
        }
        if can_borrow && !in_pieces {
            // SAFETY: the same contract.
            unsafe { self.read_in_place(cargo) }.map_err(|fault| self.close(fault))?;
            progress.received = self.turn.received;
        }
        // Even with nothing left, one more swap tells the lender that its array has been read.
        self.swap_piece(progress, 0, cargo)
    }

    /// # Safety
    /// That of [`Channel::stream`].
    unsafe fn read_in_place(&mut self, cargo: &mut dyn Cargo) -> Result<(), Fault> {
        let (len, peers) = (self.turn.received, &*self.buffer(1)?);
        let claim = loan::claim(peers, len).ok_or(Fault::Closed)?;
        match (peers.reach(), cargo.target()) {
            (Reach::SameProcess, _) => {
                let array = std::ptr::with_exposed_provenance(claim.address);
                // SAFETY: the lender keeps `len` bytes there unchanged while the claim lasts.
                cargo.unpack(0, unsafe { std::slice::from_raw_parts(array, len) });
                Ok(())
            }
            (Reach::Process(process), Some(target)) => {
                // SAFETY: the cargo's target has room for the whole message.
                unsafe { read_process(process, claim.address, target, len) }.map_err(|error| {
                    let reason = format!("cannot read the memory of process {process}: {error}");
                    Error::Transport { rank: None, reason }.into()
                })
            }
            _ => Err(Fault::OutOfTurn),
        }
    }

    /// Unpacks the `arrived` bytes of the buffer just taken over, fills it, and hands it back.
    fn swap_piece(
        &mut self,
        before: Progress,
        arrived: usize,
        cargo: &mut dyn Cargo,
    ) -> Result<(), Fault> {
        let (turn, slice) = (self.turn, blocks(self.turn, SLICE));
        let leaving = blocks(turn, PIECE).min(turn.sent - before.sent);
        let capacity = self.capacity;
        // SAFETY: this end holds the buffer.
        let data = unsafe { self.buffer(self.held)?.write(capacity) };
        let step = if arrived > 0 { slice } else { capacity.max(1) };
        for at in (0..arrived.max(leaving)).step_by(step) {
            if at < arrived {
                let end = arrived.min(at + step);
                cargo.unpack(before.received + at, &data[at..end]);
                warm(&data[end..arrived]);
                own(&mut data[leaving.clamp(at, end)..end]);
            }
            if at < leaving {
                cargo.pack(before.sent + at, &mut data[at..leaving.min(at + step)]);
            }
        }
        self.phase = Phase::Pieces(Progress {
            sent: before.sent + leaving,
            received: before.received + arrived,
        });
        self.hand_over(PIECES)
    }

    fn next_piece(&mut self, progress: Progress, cargo: &mut dyn Cargo) -> Result<Flow, Fault> {
        if self.arrived()?.is_none() {
            return Ok(Flow::Waiting);
        }
        self.take_over();
        let (turn, capacity) = (self.turn, self.capacity);
        let arrived = blocks(turn, PIECE).min(turn.received - progress.received);
        // SAFETY: the buffer has just been taken over.
        let data = &mut unsafe { self.buffer(self.held)?.write(capacity) }[..arrived];
        warm(data);
        if progress.sent < turn.sent || progress.received + arrived < turn.received {
            return self.swap_piece(progress, arrived, cargo).map(|()| Flow::Moved);
        }
        if arrived > 0 {
            cargo.unpack(progress.received, data);
            own(&mut data[progress.sent.min(arrived)..]);
        }
        self.pace.finish();
        loan::revoke(self.buffer(0)?);
        (self.turn.received, self.phase) = (0, Phase::Idle);
        Ok(Flow::Done)
    }
}
