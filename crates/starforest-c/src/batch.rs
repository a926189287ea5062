//! The life of a batch of global reductions.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use starforest::bytemuck::{bytes_of, cast_slice};
use starforest::{Batch, Element, Error, Result, Ticket};

use crate::comm::starforest_comm;
use crate::pointers::{Out, destroy, get, get_mut, store};
use crate::status::{guard, starforest_status};

/// Global reductions that travel together, as one non-blocking collective.
///
/// In each round, all ranks queue the same reductions in the same order, and get the same bits.
/// Queueing communicates nothing, and reads its inputs at once. It keeps the pointer `result`, to
/// host memory, which `starforest_batch_wait` writes. A call that fails to queue leaves the earlier
/// ones queued: if their results are about to go out of scope, call `starforest_batch_clear`.
pub struct starforest_batch {
    batch: Batch,
    rank: usize,
    claims: Vec<Claim>,
}

/// A ticket of any type. A box would allocate in every round.
type AnyTicket = MaybeUninit<[u64; 4]>;

/// A queued result, and where it goes.
struct Claim {
    ticket: AnyTicket,
    result: *mut u8,
    /// Knows the ticket's type.
    redeem: unsafe fn(&mut Batch, &Claim) -> Result<()>,
}

/// A ticket for one result, or for several.
pub(crate) trait Redeem: Copy {
    unsafe fn redeem(self, batch: &mut Batch, result: *mut u8) -> Result<()>;
}

impl<T: Element> Redeem for Ticket<T> {
    unsafe fn redeem(self, batch: &mut Batch, result: *mut u8) -> Result<()> {
        // SAFETY: the crate's contract.
        unsafe { store("result", result, bytes_of(&batch.get(self)?)) }
    }
}

impl<T: Element> Redeem for Ticket<[T]> {
    unsafe fn redeem(self, batch: &mut Batch, result: *mut u8) -> Result<()> {
        // SAFETY: the crate's contract.
        unsafe { store("result", result, cast_slice(batch.get_slice(self)?)) }
    }
}

impl starforest_batch {
    pub(crate) unsafe fn with(
        batch: *mut Self,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> starforest_status {
        guard(|| {
            // SAFETY: the crate's contract.
            let batch = unsafe { get_mut("batch", batch) }?;
            body(batch).map_err(|error| error.on_rank(batch.rank))
        })
    }

    /// Queues a reduction, whose result will go to `result`.
    pub(crate) fn queue<K: Redeem>(
        &mut self,
        result: *mut c_void,
        queue: impl FnOnce(&mut Batch) -> Result<K>,
    ) -> Result<()> {
        const { assert!(size_of::<K>() <= size_of::<AnyTicket>()) };
        unsafe fn redeem<K: Redeem>(batch: &mut Batch, claim: &Claim) -> Result<()> {
            // SAFETY: a `K` was written there, and `result` is the caller's promise.
            unsafe {
                claim.ticket.as_ptr().cast::<K>().read_unaligned().redeem(batch, claim.result)
            }
        }
        let (queued, mut ticket) = (queue(&mut self.batch)?, AnyTicket::uninit());
        // SAFETY: it fits.
        unsafe { ticket.as_mut_ptr().cast::<K>().write_unaligned(queued) };
        self.claims.push(Claim { ticket, result: result.cast(), redeem: redeem::<K> });
        Ok(())
    }

    /// Ends a round that has come to `outcome`.
    unsafe fn finish(&mut self, outcome: Result<()>) -> Result<()> {
        // A wait that was given up leaves the round in flight, to be waited for again.
        if matches!(outcome, Err(Error::Timeout { .. })) {
            return outcome;
        }
        let mut claims = self.claims.drain(..);
        // SAFETY: `queue` has paired each function with its ticket.
        let redeem = |claim: Claim| unsafe { (claim.redeem)(&mut self.batch, &claim) };
        let outcome = outcome.and_then(|()| claims.try_for_each(redeem));
        outcome.and(self.batch.clear())
    }
}

/// An empty batch. Collective; make it once, and use it for every round.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_batch_create(
    comm: *const starforest_comm,
    out: *mut *mut starforest_batch,
) -> starforest_status {
    guard(|| {
        // SAFETY: the crate's contract.
        let (out, comm) = unsafe { (Out::new(out), &get("comm", comm)?.0) };
        out.fill_together((comm, "starforest_batch_create"), Ok(()), |()| {
            Ok(starforest_batch { batch: Batch::new(comm)?, rank: comm.rank(), claims: Vec::new() })
        })
    })
}

/// Chooses whether the sums, dot products and norms that are queued from now on are exact: the
/// same bits for any number of ranks, order of values and device. At first they are not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_batch_set_exact(
    batch: *mut starforest_batch,
    exact: bool,
) -> starforest_status {
    // SAFETY: the crate's contract.
    guard(|| unsafe { get_mut("batch", batch) }.map(|batch| batch.batch.set_exact(exact)))
}

/// Sends what has been queued, and returns without waiting. Collective.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_batch_start(batch: *mut starforest_batch) -> starforest_status {
    // SAFETY: the crate's contract.
    unsafe { starforest_batch::with(batch, |batch| batch.batch.start()) }
}

/// Starts the round if it has not started, waits, stores the results, and ends it. Collective.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_batch_wait(batch: *mut starforest_batch) -> starforest_status {
    // SAFETY: the crate's contract.
    unsafe {
        starforest_batch::with(batch, |batch| {
            let outcome = batch.batch.wait();
            batch.finish(outcome)
        })
    }
}

/// Starts the round if it has not started, and says whether `starforest_batch_wait` would return at
/// once. Collective if it starts it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_batch_poll(
    batch: *mut starforest_batch,
    done: *mut bool,
) -> starforest_status {
    // SAFETY: the crate's contract.
    unsafe {
        starforest_batch::with(batch, |batch| {
            store("done", done, &[false])?;
            match batch.batch.poll() {
                Ok(is_done) => store("done", done, &[is_done]),
                Err(error) => batch.finish(Err(error)),
            }
        })
    }
}

/// Ends the round, stores nothing, and forgets its pointers. A round that has not started is
/// dropped on this rank alone, and one in flight is waited for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_batch_clear(batch: *mut starforest_batch) -> starforest_status {
    let clear = |ours: &mut starforest_batch| {
        ours.claims.clear();
        ours.batch.clear()
    };
    // SAFETY: the crate's contract.
    unsafe { starforest_batch::with(batch, clear) }
}

/// Frees the batch. A round in flight stores nothing, and can fail on other ranks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_batch_destroy(
    batch: *mut starforest_batch,
) -> starforest_status {
    // SAFETY: the crate's contract.
    unsafe { destroy(batch) }
}
