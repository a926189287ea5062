//! Things that a group's ranks make and free together, but stop using one by one.
//!
//! `Drop` only lets go of a handle. The next constructor asks all ranks which things nobody holds
//! any more, and reuses or frees those.

use std::sync::{Arc, Mutex};

use comm_core::{BitAnd, Result};

use super::OPENING;
use super::groups::Visit;
use crate::request::RawComm;
use crate::runtime::{Mpi, lock};

/// How many retired things are kept for plans to come.
const SPARES: usize = 8;

/// What a rank says of each thing. It counts if all ranks say so.
const RETIRED: u8 = 1;
const FITS: u8 = 2;
const CHEAP: u8 = 4;

/// Methods that are given the gate are collective over the group, and may block.
pub(super) trait Pooled: Sized {
    /// What one rank asks of it.
    type Need: ?Sized;

    fn create(mpi: &Mpi, group: RawComm, need: &Self::Need) -> Result<Self>;

    fn fits(&self, need: &Self::Need) -> bool;

    /// Whether it may be kept while nobody needs it.
    fn is_cheap(&self) -> bool {
        true
    }

    /// Finishes whatever its last users left, so that it is as new.
    fn settle(&self, _: &Mpi) -> Result<()> {
        Ok(())
    }

    /// It is settled, and no handle to it passes the gate again.
    fn free(&self, mpi: &Mpi) -> Result<()>;
}

/// The same list on all ranks of a group, from the oldest to the newest.
pub(super) struct Pool<T>(Mutex<Vec<Arc<T>>>);

impl<T: Pooled> Pool<T> {
    pub(super) fn new() -> Self {
        Self(Mutex::default())
    }

    /// One that meets every rank's need. It is retired when its last clone is dropped. Collective.
    pub(super) fn acquire(&self, visit: &Visit<'_>, need: &T::Need) -> Result<Arc<T>> {
        let vote = |item: &Arc<T>| {
            (RETIRED * u8::from(Arc::strong_count(item) == 1))
                | (FITS * u8::from(item.fits(need)))
                | (CHEAP * u8::from(item.is_cheap()))
        };
        let mut votes: Vec<_> = lock(&self.0).iter().map(vote).collect();
        visit.comm.allreduce_slice(&mut votes, BitAnd)?;

        let (reused, unwanted) = self.sort_out(&votes);
        let made = Mpi::enter().and_then(|mpi| {
            // No error skips a call that the other ranks make.
            let discard = |item: &Arc<T>| item.settle(&mpi).and(item.free(&mpi));
            let freed = unwanted.iter().map(discard).reduce(Result::and).unwrap_or(Ok(()));
            freed.and(match reused {
                Some(item) => item.settle(&mpi).map(|()| item),
                None => T::create(&mpi, visit.group.comm, need).map(Arc::new),
            })
        });
        let item = visit.comm.setup().agree(OPENING, made)?;
        lock(&self.0).push(item.clone());
        Ok(item)
    }

    /// Takes out the one to reuse, and those to free.
    fn sort_out(&self, votes: &[u8]) -> (Option<Arc<T>>, Vec<Arc<T>>) {
        let mut items = lock(&self.0);
        let (mut reused, mut unwanted, mut spares) = (None, Vec::new(), 0);
        for (at, vote) in votes.iter().enumerate().rev().filter(|(_, vote)| *vote & RETIRED != 0) {
            if vote & FITS != 0 && reused.is_none() {
                reused = Some(items.remove(at));
            } else if vote & CHEAP != 0 && spares < SPARES {
                spares += 1;
            } else {
                unwanted.push(items.remove(at));
            }
        }
        (reused, unwanted)
    }

    /// Frees them all, as MPI is finalised. Collective.
    pub(super) fn release(&self, mpi: &Mpi) {
        for item in lock(&self.0).drain(..) {
            let _ = item.settle(mpi).and(item.free(mpi));
        }
    }
}
