//! Where a channel is in its turn.

use comm_core::transport::{Fault, Turn};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// With the length of the last message received.
    Idle(usize),
    Filling(Turn),
    InFlight(Turn),
    Closed,
}

impl Phase {
    pub(super) fn fill(&mut self, turn: Turn, capacity: usize) -> Result<(), Fault> {
        match self {
            Self::Idle(_) | Self::Filling(_) if turn.sent.max(turn.received) <= capacity => {
                *self = Self::Filling(turn);
                Ok(())
            }
            _ => Err(Fault::OutOfTurn),
        }
    }

    /// Lets `send` start the turn. A fault closes the channel.
    pub(super) fn send(
        &mut self,
        send: impl FnOnce(Turn) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let Self::Filling(turn) = *self else { return Err(Fault::OutOfTurn) };
        *self = Self::Closed;
        send(turn).map(|()| *self = Self::InFlight(turn))
    }

    /// Whether the turn is over, which `test` is asked while it is in flight. A fault closes the
    /// channel.
    pub(super) fn poll(
        &mut self,
        test: impl FnOnce(Turn) -> Result<bool, Fault>,
    ) -> Result<bool, Fault> {
        match *self {
            Self::Idle(_) => Ok(true),
            Self::InFlight(turn) => {
                *self = Self::Closed;
                let is_over = test(turn)?;
                *self = if is_over { Self::Idle(turn.received) } else { Self::InFlight(turn) };
                Ok(is_over)
            }
            Self::Filling(_) | Self::Closed => Err(Fault::OutOfTurn),
        }
    }

    /// The length of the inbox.
    pub(super) fn received(self) -> usize {
        if let Self::Idle(len) = self { len } else { 0 }
    }
}
