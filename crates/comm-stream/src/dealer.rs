//! Hands the blocks of a run to its threads, and puts their partial results back in order.

use std::any::Any;
use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use comm_core::{Error, Result};

use crate::port::{Fold, Piece, Port, Role};

/// A block that one thread works on.
#[derive(Default)]
pub(crate) struct Hand<'a> {
    pub index: usize,
    pub items: Range<usize>,
    pub pieces: Vec<Piece<'a>>,
}

pub(crate) enum Failure {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

pub(crate) struct Dealer<'a> {
    items: usize,
    block: usize,
    state: Mutex<State<'a>>,
    /// Tells of each fold, and of each failure.
    changed: Condvar,
    /// For each port of partials. They have locks of their own, so that a slow one stops no deal.
    folds: Vec<Option<Mutex<Fold<'a>>>>,
}

struct State<'a> {
    ports: Vec<Port<'a>>,
    dealt: usize,
    /// For each port, how many blocks have been folded.
    folded: Vec<usize>,
    /// With their blocks. All below the lowest have been dealt, and are finished.
    failures: Vec<(usize, Failure)>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Dealer<'a> {
    pub(crate) fn new(mut ports: Vec<Port<'a>>, items: usize, block: usize) -> Self {
        let take_fold = |port: &mut Port<'a>| match &mut port.role {
            Role::Partials(fold) => Some(Mutex::new(std::mem::replace(fold, Box::new(|_| ())))),
            _ => None,
        };
        let folds: Vec<_> = ports.iter_mut().map(take_fold).collect();
        let state = Mutex::new(State {
            ports,
            dealt: 0,
            folded: vec![0; folds.len()],
            failures: Vec::new(),
        });
        Self { items, block, state, changed: Condvar::new(), folds }
    }

    /// Puts the next block in `hand`, unless there is none, or one has failed.
    pub(crate) fn deal(&self, hand: &mut Hand<'a>) -> bool {
        let mut state = lock(&self.state);
        if !state.failures.is_empty() || state.dealt == self.items.div_ceil(self.block) {
            return false;
        }
        let start = state.dealt * self.block;
        (hand.index, hand.items) = (state.dealt, start..start + self.block.min(self.items - start));
        state.dealt += 1;
        hand.pieces.clear();
        hand.pieces.extend(state.ports.iter_mut().map(|port| port.deal(&hand.items)));
        true
    }

    /// Folds a block's partials once those of all earlier blocks are in, or never if one failed.
    ///
    /// Each thread finishes its blocks in ascending order, so the lowest never waits here.
    pub(crate) fn fold(&self, port: usize, index: usize, bytes: &[u8]) {
        let is_doomed = |state: &State<'_>| state.failures.iter().any(|(at, _)| *at < index);
        let is_early = |state: &mut State<'_>| state.folded[port] < index && !is_doomed(state);
        let state = self.changed.wait_while(lock(&self.state), is_early);
        if is_doomed(&state.unwrap_or_else(PoisonError::into_inner)) {
            return;
        }
        self.folds[port].iter().for_each(|fold| lock(fold)(bytes));
        lock(&self.state).folded[port] += 1;
        self.changed.notify_all();
    }

    pub(crate) fn fail(&self, index: usize, failure: Failure) {
        lock(&self.state).failures.push((index, failure));
        self.changed.notify_all();
    }

    /// Resumes the lowest block's panic or, if there is none, returns the lowest block's error.
    pub(crate) fn finish(self) -> Result<()> {
        let failures = self.state.into_inner().unwrap_or_else(PoisonError::into_inner).failures;
        let is_error = |failure: &Failure| matches!(failure, Failure::Error(_));
        match failures.into_iter().min_by_key(|(at, failure)| (is_error(failure), *at)) {
            None => Ok(()),
            Some((_, Failure::Error(error))) => Err(error),
            Some((_, Failure::Panic(panic))) => std::panic::resume_unwind(panic),
        }
    }
}
