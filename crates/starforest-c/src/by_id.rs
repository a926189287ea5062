//! Items gathered in the order of their IDs.

use std::ffi::c_int;

use starforest::ById;

use crate::comm::{rank_of, starforest_comm};
use crate::forest::starforest_forest;
use crate::pointers::{Out, destroy, get, offer, slice};
use crate::status::{guard, starforest_status};

/// Where each rank's items go in one array, which is ordered by their IDs.
pub struct starforest_by_id(ById);

/// As a receiver: every rank.
pub const STARFOREST_ALL_RANKS: c_int = -1;

/// Orders the items of all ranks on `receiver`. This rank's item `i` has the ID `ids[i]`, and no
/// two items share one. Collective.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_by_id_create(
    comm: *const starforest_comm,
    ids: *const u64,
    count: usize,
    receiver: c_int,
    out: *mut *mut starforest_by_id,
) -> starforest_status {
    guard(|| {
        // SAFETY: the crate's contract.
        let (out, comm, ids) =
            unsafe { (Out::new(out), &get("comm", comm)?.0, slice("ids", ids, count)) };
        let name = format!("starforest_by_id_create to rank {receiver}");
        let receiver = (receiver != STARFOREST_ALL_RANKS).then(|| rank_of("`receiver`", receiver));
        let arguments = ids.and_then(|ids| Ok((ids, receiver.transpose()?)));
        out.fill_together((comm, &name), arguments, |(ids, receiver)| match receiver {
            Some(receiver) => ById::new(comm, ids, receiver).map(starforest_by_id),
            None => ById::to_all(comm, ids).map(starforest_by_id),
        })
    })
}

/// The same items, with ID `i` at place `i - base`. Gathers leave the places between IDs alone.
/// Collective.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_by_id_with_base(
    by_id: *const starforest_by_id,
    base: u64,
    out: *mut *mut starforest_by_id,
) -> starforest_status {
    guard(|| {
        // SAFETY: the crate's contract.
        let (out, by_id) = unsafe { (Out::new(out), &get("by_id", by_id)?.0) };
        out.fill_together((by_id.forest().comm(), "starforest_by_id_with_base"), Ok(()), |()| {
            by_id.with_base(base).map(starforest_by_id)
        })
    })
}

/// A new handle to the forest whose roots are the items, and whose leaves are the ordered array.
/// With `STARFOREST_REPLACE`, a bcast gathers, and a reduce scatters back: from the last rank's
/// array, if all are receivers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_by_id_forest(
    by_id: *const starforest_by_id,
    out: *mut *mut starforest_forest,
) -> starforest_status {
    // SAFETY: the crate's contract.
    guard(|| unsafe {
        Out::new(out).fill(|| Ok(starforest_forest(get("by_id", by_id)?.0.forest().clone())))
    })
}

/// On a receiver, all IDs in ascending order, which live as long as the handle; elsewhere, a null
/// pointer and 0. Each may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_by_id_ids(
    by_id: *const starforest_by_id,
    ids: *mut *const u64,
    count: *mut usize,
) -> starforest_status {
    // SAFETY: the crate's contract.
    guard(|| unsafe {
        let all = get("by_id", by_id)?.0.ids();
        offer("ids", ids, &[all.first().map_or(std::ptr::null(), |_| all.as_ptr())])?;
        offer("count", count, &[all.len()])
    })
}

/// Frees the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_by_id_destroy(
    by_id: *mut starforest_by_id,
) -> starforest_status {
    // SAFETY: the crate's contract.
    unsafe { destroy(by_id) }
}

/// The forest whose roots are the items that ranks own, and whose leaves are those that they want,
/// both known by ID. No rank learns all IDs. Collective.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_forest_between_ids(
    comm: *const starforest_comm,
    owned: *const u64,
    owned_count: usize,
    wanted: *const u64,
    wanted_count: usize,
    out: *mut *mut starforest_forest,
) -> starforest_status {
    // SAFETY: the crate's contract.
    guard(|| unsafe {
        let (out, comm) = (Out::new(out), &get("comm", comm)?.0);
        let lists = slice("owned", owned, owned_count)
            .and_then(|owned| Ok((owned, slice("wanted", wanted, wanted_count)?)));
        out.fill_together((comm, "starforest_forest_between_ids"), lists, |(owned, wanted)| {
            ById::between(comm, owned, wanted).map(starforest_forest)
        })
    })
}
