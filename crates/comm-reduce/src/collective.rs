//! The one non-blocking collective: recursive doubling, in rank order.
//!
//! Both ranks of a trade merge the same two messages in the same order, so all end with the same
//! bits. The tree is that of [`Comm::allreduce`], and depends only on the number of ranks.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use comm_core::backend::reductions::Partial;
use comm_core::transport::{Background, Fault, Flow, Kind, Peer, Waiter};
use comm_core::{Comm, Error, Result};

use crate::link::{CAPACITY, Link};
use crate::message;

const NAME: &str = "a batch of reductions";

/// What a rank does in one trade.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Sends its message, for nothing in return.
    Give,
    /// Takes the peer's message for its own.
    Adopt,
    /// Merges the peer's message with its own, which it may send too. The two ranges of ranks
    /// start at `ranks`.
    Merge { sends: bool, ranks: [usize; 2] },
}

/// The trades of `rank`, each with its peer.
fn schedule(rank: usize, size: usize) -> Vec<(usize, Role)> {
    // The first ranks pair up, so that a power of two is left; the odd one stands for both.
    let levels = size.ilog2();
    let pairs = size - (1 << levels);
    let paired = rank < 2 * pairs;
    if paired && rank.is_multiple_of(2) {
        return vec![(rank + 1, Role::Give), (rank + 1, Role::Adopt)];
    }
    let first_rank = |place: usize| place + place.min(pairs);
    let place = if paired { rank / 2 } else { rank - pairs };
    let doubling = (0..levels).map(|level| {
        let (other, lower) = (place ^ (1 << level), place >> (level + 1) << (level + 1));
        let ranks = [lower, lower + (1 << level)].map(first_rank);
        (first_rank(other + 1) - 1, Role::Merge { sends: true, ranks })
    });
    let fold = paired.then(|| (rank - 1, Role::Merge { sends: false, ranks: [rank - 1, rank] }));
    fold.into_iter().chain(doubling).chain(paired.then(|| (rank - 1, Role::Give))).collect()
}

pub(crate) struct Collective(Arc<Shared>);

/// What any wait on this rank can advance.
struct Shared {
    /// Spares other waits the lock.
    in_flight: AtomicBool,
    state: Mutex<State>,
}

struct State {
    rank: usize,
    /// Once a channel has failed, all are dropped, which tells the other ranks.
    links: Result<Vec<Link>>,
    /// Each with its place in `links`.
    trades: Vec<(usize, Role)>,
    next: usize,
    /// How often it has moved, in any wait.
    moves: u64,
    ours: Vec<u64>,
    theirs: Vec<u64>,
    merged: Vec<u64>,
    scratch: Partial,
}

impl Collective {
    /// Collective.
    pub fn new(comm: &Comm) -> Result<Self> {
        let (rank, setup) = (comm.rank(), comm.setup());
        let mut trades = schedule(rank, comm.size());
        let mut peers: Vec<Peer> = Vec::new();
        for (peer, _) in &mut trades {
            *peer = peers.iter().position(|known| known.rank == *peer).unwrap_or_else(|| {
                peers.push(Peer::new(*peer, 8 * CAPACITY));
                peers.len() - 1
            });
        }
        let channels =
            setup.open("Batch::new", Ok(peers.clone()), setup.settings().route.pairwise())?;
        let links = peers.iter().zip(channels).map(|(peer, channel)| Link::new(peer.rank, channel));
        let state = State {
            rank,
            links: Ok(links.collect()),
            next: trades.len(),
            moves: 0,
            trades,
            ours: Vec::new(),
            theirs: Vec::new(),
            merged: Vec::new(),
            scratch: Partial::default(),
        };
        let shared = Arc::new(Shared { in_flight: false.into(), state: state.into() });
        setup.keep_advancing(Arc::<Shared>::downgrade(&shared));
        Ok(Self(shared))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends this rank's records, which merged with others' can grow to `max_words`.
    pub fn start(&self, tags: &[u16], records: &[u64], max_words: usize) {
        let state = &mut *self.state();
        // An opening turn can be longer than the message in it.
        let room = CAPACITY.max(message::head_words(tags.len()) + max_words);
        for buffer in [&mut state.ours, &mut state.theirs, &mut state.merged] {
            buffer.clear();
            buffer.reserve(room);
        }
        message::write(tags, records, &mut state.ours);
        state.next = 0;
        self.0.step(state);
    }

    /// Advances it without waiting, and says whether it has ended.
    pub fn poll(&self) -> bool {
        self.0.step(&mut self.state()) == Flow::Done
    }

    /// Waits until it has ended, well or not.
    ///
    /// # Errors
    /// If the wait is given up. It is then still in flight.
    pub fn wait(&self, comm: &Comm) -> Result<()> {
        let (mut waiter, mut seen) = (Waiter::new(comm, &NAME), 0);
        loop {
            let mut state = self.state();
            if waiter.is_long() {
                state.diagnose();
            }
            match (self.0.step(&mut state), state.awaited()) {
                (Flow::Done, _) | (_, None) => return Ok(()),
                // A pause moves it too, as background work.
                _ if std::mem::replace(&mut seen, state.moves) != state.moves => waiter.reset(),
                (_, Some(peer)) => {
                    drop(state);
                    waiter.pause(peer)?;
                }
            }
        }
    }

    /// Lends the merged records of all ranks to `read`, once it has ended.
    pub fn outcome(&self, read: impl FnOnce(&[u64]) -> Result<()>) -> Result<()> {
        let state = self.state();
        state.links.as_ref().map_err(Error::clone)?;
        read(message::read(&state.ours)?.1)
    }
}

impl Shared {
    fn step(&self, state: &mut State) -> Flow {
        let flow = state.advance();
        state.moves += u64::from(flow == Flow::Moved);
        self.in_flight.store(flow != Flow::Done, Ordering::Relaxed);
        flow
    }
}

impl Background for Shared {
    fn advance(&self) -> bool {
        self.in_flight.load(Ordering::Relaxed)
            && self.state.try_lock().is_ok_and(|mut state| self.step(&mut state) != Flow::Waiting)
    }
}

impl State {
    /// The peer of the trade in progress.
    fn awaited(&self) -> Option<usize> {
        Some(self.links.as_ref().ok()?[self.trades.get(self.next)?.0].peer)
    }

    fn advance(&mut self) -> Flow {
        let mut flow = Flow::Waiting;
        while let (Ok(links), Some(&(link, role))) = (&mut self.links, self.trades.get(self.next)) {
            let link = &mut links[link];
            let sends = matches!(role, Role::Give | Role::Merge { sends: true, .. });
            match link.trade(if sends { &self.ours } else { message::EMPTY }, &mut self.theirs) {
                Ok(Flow::Waiting) => return flow,
                Ok(Flow::Moved) => return Flow::Moved,
                Ok(Flow::Done) => {
                    let peer = link.peer;
                    self.absorb(role, peer);
                    (self.next, flow) = (self.next + 1, Flow::Moved);
                }
                Err(fault) => self.fail(fault),
            }
        }
        Flow::Done
    }

    fn absorb(&mut self, role: Role, peer: usize) {
        match role {
            Role::Give => {}
            Role::Adopt => std::mem::swap(&mut self.ours, &mut self.theirs),
            Role::Merge { ranks, .. } => {
                let (ours, theirs) = (&self.ours[..], &self.theirs[..]);
                let messages = if self.rank < peer { [ours, theirs] } else { [theirs, ours] };
                message::merge(messages, ranks, &mut self.scratch, &mut self.merged);
                std::mem::swap(&mut self.ours, &mut self.merged);
            }
        }
    }

    #[cold]
    fn diagnose(&mut self) {
        if let (Ok(links), Some(&(link, _))) = (&mut self.links, self.trades.get(self.next))
            && let Err(fault) = links[link].diagnose()
        {
            self.fail(fault);
        }
    }

    #[cold]
    fn fail(&mut self, fault: Fault) {
        let peer = self.awaited().unwrap_or(self.rank);
        self.links = Err(fault.into_error(self.rank, peer, Kind::default(), |_| NAME.into()));
    }
}
