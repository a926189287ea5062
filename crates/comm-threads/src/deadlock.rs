//! Notices when every rank waits or has returned, and says who waits for whom.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use comm_core::transport::Stall;
use comm_core::{Error, Result};

use crate::transport::lock;

/// How long nothing must move, besides each rank having looked again.
const STANDSTILL: Duration = Duration::from_millis(1500);
const RANKS_REPORTED: usize = 16;

pub(crate) struct Watch {
    /// Off once a rank has used a second thread, which may be at work while the first waits.
    enabled: AtomicBool,
    threads: Box<[AtomicUsize]>,
    board: Mutex<Board>,
}

struct Board {
    ranks: Vec<State>,
    /// When a rank last started or stopped waiting.
    changed: Instant,
}

#[derive(Clone)]
enum State {
    Running,
    /// `looks` counts the rank's polls since `since`, a value of `Board::changed`.
    Waiting {
        peer: usize,
        call: String,
        since: Instant,
        looks: u32,
    },
    Returned,
}

/// Tells live threads apart, without the cost of `thread::current`.
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

impl Watch {
    pub(crate) fn new(ranks: usize, enabled: bool) -> Self {
        let board =
            Mutex::new(Board { ranks: vec![State::Running; ranks], changed: Instant::now() });
        let threads = (0..ranks).map(|_| AtomicUsize::new(0)).collect();
        Self { enabled: enabled.into(), threads, board }
    }

    pub(crate) fn start(&self, rank: usize) {
        self.threads[rank].store(this_thread(), Relaxed);
    }

    pub(crate) fn note_thread(&self, rank: usize) {
        if self.enabled.load(Relaxed) && self.threads[rank].load(Relaxed) != this_thread() {
            self.enabled.store(false, Relaxed);
        }
    }

    pub(crate) fn finish(&self, rank: usize) {
        lock(&self.board).set(rank, State::Returned);
    }

    /// Whether `rank` has returned, and no report of a deadlock will say so.
    pub(crate) fn has_returned_unwatched(&self, rank: usize) -> bool {
        !self.enabled.load(Relaxed) && matches!(lock(&self.board).ranks[rank], State::Returned)
    }

    pub(crate) fn report(&self, rank: usize, stall: Option<&Stall<'_>>) -> Result<()> {
        if !self.enabled.load(Relaxed) {
            return Ok(());
        }
        let mut board = lock(&self.board);
        let changed = board.changed;
        match (stall, &mut board.ranks[rank]) {
            (None, _) => board.set(rank, State::Running),
            (Some(stall), State::Waiting { peer, since, looks, .. }) if *peer == stall.peer => {
                *looks = if *since == changed { looks.saturating_add(1) } else { 1 };
                *since = changed;
                return board.verdict();
            }
            (Some(stall), _) => {
                let call = stall.waiting_in.to_string();
                board
                    .set(rank, State::Waiting { peer: stall.peer, call, since: changed, looks: 0 });
            }
        }
        Ok(())
    }
}

impl Board {
    fn set(&mut self, rank: usize, state: State) {
        self.ranks[rank] = state;
        self.changed = Instant::now();
    }

    fn verdict(&self) -> Result<()> {
        let is_stuck = |state: &State| match *state {
            State::Running => false,
            State::Waiting { since, looks, .. } => since == self.changed && looks > 2,
            State::Returned => true,
        };
        if self.changed.elapsed() < STANDSTILL || !self.ranks.iter().all(is_stuck) {
            return Ok(());
        }
        let describe = |(rank, state): (usize, &State)| {
            let State::Waiting { peer, call, .. } = state else { return None };
            let gone = if matches!(self.ranks[*peer], State::Returned) {
                ", which has returned"
            } else {
                ""
            };
            Some(format!("rank {rank} waits in {call} for rank {peer}{gone}"))
        };
        let mut waits: Vec<_> = self.ranks.iter().enumerate().filter_map(describe).collect();
        if waits.len() > RANKS_REPORTED {
            let more = waits.split_off(RANKS_REPORTED).len();
            waits.push(format!("and {more} more"));
        }
        Err(Error::Deadlock { rank: None, report: waits.join("; ") })
    }
}
