//! The life of a batch: queue, start, wait, take the results, and again.

use std::fmt;
use std::time::Instant;

use comm_core::transport::Cost;
use comm_core::{Comm, Element, Error, Result};

use crate::Ticket;
use crate::collective::Collective;
use crate::local::Local;
use crate::round::Round;
use crate::ticket::Stub;

/// Global reductions that travel together, as one non-blocking collective.
///
/// In each *round*, all ranks queue the same reductions in the same order, and get the same bits.
///
/// ```
/// # use comm_core::{Comm, Max, Result};
/// # use comm_reduce::Batch;
/// # fn solve(comm: &Comm, x: &[f64], y: &[f64], seconds: f64) -> Result<()> {
/// let mut batch = Batch::new(comm)?;
/// let dot = batch.dot(x, y)?;
/// let slowest = batch.value(seconds, Max)?;
/// batch.start()?; // Optional. Other work can go here.
/// println!("{} in {} s", batch.get(dot)?, batch.get(slowest)?);
/// # Ok(()) }
/// ```
///
/// Once every result has been taken, the next call that queues or starts begins a new round, even
/// if it then fails; [`clear`](Self::clear) ends a round sooner. A round like an earlier one
/// allocates nothing on the host. Several batches can be in flight, beside exchanges, and every
/// wait for another rank advances them all. Dropping one in flight does not wait, and can fail the
/// round on other ranks.
///
/// A batch keeps alive the last four devices that it has prepared for.
pub struct Batch {
    pub(crate) comm: Comm,
    pub(crate) round: Round,
    pub(crate) local: Local,
    pub(crate) exact: bool,
    synchronous: bool,
    /// `None` on a single rank.
    collective: Option<Collective>,
    stage: Stage,
}

#[derive(Debug)]
enum Stage {
    Queueing,
    InFlight,
    Finished,
    Failed(Box<Error>),
}

impl Batch {
    /// An empty batch. Collective; make it once, and use it for every round.
    pub fn new(comm: &Comm) -> Result<Self> {
        Ok(Self {
            collective: (comm.size() > 1).then(|| Collective::new(comm)).transpose()?,
            comm: comm.clone(),
            round: Round::new(),
            local: Local::default(),
            exact: false,
            synchronous: false,
            stage: Stage::Queueing,
        })
    }

    /// Chooses whether the sums, dot products and norms that are queued from now on are exact.
    /// At first they are not.
    ///
    /// An exact result has the same bits for any number of ranks, any split or order of the
    /// values, and any device.
    ///
    /// - A sum is the true sum, rounded once to the nearest value of its type. A true zero is +0.
    /// - A dot product is such a sum of the products of reals, each rounded to `f64` first. For
    ///   `f32` that rounding changes nothing.
    /// - A 1-norm is such a sum of absolute values, or of moduli computed in `f64`.
    /// - A 2-norm is the square root of such a sum of squares. Each square, and the sum, is rounded
    ///   to 53 bits with no limit on the exponent.
    ///
    /// An infinite term makes the result infinite. A NaN, or infinities of both signs, make it NaN.
    pub fn set_exact(&mut self, exact: bool) {
        self.exact = exact;
    }

    /// Chooses whether [`start`](Self::start) also waits, so that nothing travels during other
    /// work. At first it does not.
    pub fn set_synchronous(&mut self, synchronous: bool) {
        self.synchronous = synchronous;
    }

    /// Sends what has been queued, even if that is nothing, and returns without waiting. Collective.
    ///
    /// Beyond two ranks, a round takes several messages in turn. Those advance inside any call of
    /// starforest that waits for a rank, and in [`poll`](Self::poll) and [`Comm::progress`].
    ///
    /// # Errors
    /// [`Error::OutOfOrder`] if the round has started already, and is not spent. If synchronous,
    /// as [`wait`](Self::wait).
    pub fn start(&mut self) -> Result<()> {
        self.open()?;
        self.send()?;
        if self.synchronous { self.wait() } else { Ok(()) }
    }

    /// Whether the results are here, without waiting. Collective if the round has not started,
    /// since that starts it.
    ///
    /// # Errors
    /// As [`wait`](Self::wait).
    pub fn poll(&mut self) -> Result<bool> {
        self.send()?;
        self.comm.progress()?;
        let ended = !matches!(self.stage, Stage::InFlight)
            || self.collective.as_ref().is_none_or(Collective::poll);
        if ended { self.wait().map(|()| true) } else { Ok(false) }
    }

    /// Starts the round if it has not started, and waits for its results. Collective.
    ///
    /// # Errors
    /// [`Error::Mismatch`], the same on every rank, if ranks queued different things. That ends the
    /// round, and the batch can be used again. [`Error::PeerGone`] if a rank dropped its batch.
    pub fn wait(&mut self) -> Result<()> {
        self.send()?;
        if let Stage::InFlight = self.stage {
            let _span = tracing::debug_span!("batch_wait", rank = self.comm.rank()).entered();
            let start = self.comm.setup().settings().report.then(Instant::now);
            let finished = match &self.collective {
                None => self.round.finish(None),
                Some(collective) => {
                    collective.wait(&self.comm)?;
                    collective.outcome(|records| self.round.finish(Some(records)))
                }
            };
            if let Some(time) = start.map(|start| start.elapsed()) {
                let sent =
                    self.collective.as_ref().map_or(0, |_| size_of_val(&*self.round.records));
                let cost = Cost::new(1, sent as u64, time, time);
                self.comm.setup().charge("(batches)", "wait", cost);
            }
            self.stage = match finished {
                Ok(()) => Stage::Finished,
                Err(error) => Stage::Failed(Box::new(error.on_rank(self.comm.rank()))),
            };
        }
        match &self.stage {
            Stage::Failed(error) => Err(Error::clone(error)),
            _ => Ok(()),
        }
    }

    /// The result for `ticket`, after a [`wait`](Self::wait), and so collective. Results can be
    /// taken in any order, and again, until the next round begins.
    ///
    /// # Errors
    /// [`Error::Invalid`] for a ticket from another batch or round, before anything is sent.
    /// Otherwise as [`wait`](Self::wait).
    #[inline]
    pub fn get<T: Element>(&mut self, ticket: Ticket<T>) -> Result<T> {
        self.result(ticket.stub).map(bytemuck::pod_read_unaligned)
    }

    /// [`get`](Self::get), for a ticket that claims several results. Collective, as that is.
    pub fn get_slice<T: Element>(&mut self, ticket: Ticket<[T]>) -> Result<&[T]> {
        self.result(ticket.stub).map(bytemuck::cast_slice)
    }

    /// Ends the round, whether or not its results have been taken. A round in flight is waited
    /// for, and one that has not started is forgotten.
    ///
    /// # Errors
    /// As [`wait`](Self::wait), for a round in flight.
    pub fn clear(&mut self) -> Result<()> {
        let outcome = if let Stage::InFlight = self.stage { self.wait() } else { Ok(()) };
        // A wait that was given up leaves the round in flight.
        if !matches!(self.stage, Stage::InFlight) {
            self.round.clear();
            self.stage = Stage::Queueing;
        }
        outcome
    }

    /// Readies the batch for one more reduction, in a new round if the last is spent.
    pub(crate) fn open(&mut self) -> Result<()> {
        match (&self.stage, self.round.untaken()) {
            (Stage::Queueing, _) => self.round.withdraw(),
            (Stage::Finished, 0) | (Stage::Failed(_), _) => self.clear()?,
            (_, untaken) => {
                let reason = match untaken {
                    0 => "the batch has started an empty round; call `wait` or `clear`".into(),
                    _ => format!(
                        "the batch has started, and the results of {untaken} of its tickets have \
                         not been taken; take them, or call `clear`"
                    ),
                };
                return Err(Error::OutOfOrder { rank: Some(self.comm.rank()), reason });
            }
        }
        Ok(())
    }

    fn send(&mut self) -> Result<()> {
        if matches!(self.stage, Stage::Queueing | Stage::InFlight) {
            let status = self.comm.setup().status();
            status.map_err(|error| error.on_rank(self.comm.rank()))?;
        }
        let (Stage::Queueing, round) = (&self.stage, &self.round) else { return Ok(()) };
        let (rank, reductions) = (self.comm.rank(), round.tags.len());
        let _span = tracing::debug_span!("batch_start", rank, reductions).entered();
        if let Some(collective) = &self.collective {
            collective.start(&round.tags, &round.records, round.max_words);
        }
        self.stage = Stage::InFlight;
        Ok(())
    }

    fn result(&mut self, stub: Stub) -> Result<&[u8]> {
        self.round.check(stub).map_err(|error| error.on_rank(self.comm.rank()))?;
        if !matches!(self.stage, Stage::Finished) {
            self.wait()?;
        }
        Ok(self.round.take(stub))
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut batch = f.debug_struct("Batch");
        batch.field("reductions", &self.round.tags.len()).field("stage", &self.stage);
        batch.field("exact", &self.exact).finish_non_exhaustive()
    }
}
