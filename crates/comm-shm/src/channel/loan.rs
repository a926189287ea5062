//! Lets the peer read an array in place, and takes that back without the peer's help.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::buffer::{Buffer, yield_now};

const NONE: u32 = 0;
const OFFERED: u32 = 1;
const READING: u32 = 2;

/// # Safety
/// The `len` bytes of `array` stay valid and unchanged until [`revoke`] returns.
pub(super) unsafe fn offer(own: &Buffer, array: *const u8, len: usize) {
    own.header().loan_address.store(array.expose_provenance() as u64, Relaxed);
    own.header().loan_len.store(len as u64, Relaxed);
    own.header().loan.store(OFFERED, Release);
}

/// After this, the peer does not read the array. It outwaits at most one unpacking.
pub(super) fn revoke(own: &Buffer) {
    while own.header().loan.compare_exchange(OFFERED, NONE, Acquire, Acquire) == Err(READING) {
        yield_now();
    }
}

/// The right to read the peer's array, which ends when this is dropped.
pub(super) struct Claim<'a> {
    peers: &'a Buffer,
    pub address: usize,
}

/// `None` if the loan was revoked, or is not of `len` bytes.
pub(super) fn claim(peers: &Buffer, len: usize) -> Option<Claim<'_>> {
    let header = peers.header();
    header.loan.compare_exchange(OFFERED, READING, Acquire, Relaxed).ok()?;
    let claim = Claim { peers, address: header.loan_address.load(Relaxed) as usize };
    (header.loan_len.load(Relaxed) == len as u64).then_some(claim)
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.peers.header().loan.swap(NONE, Release);
    }
}
