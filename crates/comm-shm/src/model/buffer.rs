//! Stands in for a buffer under `loom`, which then checks every access that the channel makes.
#![allow(unsafe_code, missing_docs)]

use std::sync::atomic::Ordering::Release;

use loom::cell::UnsafeCell;
pub(crate) use loom::sync::atomic::{AtomicU32, AtomicU64};
pub(crate) use loom::thread::yield_now;
use std::sync::Arc;

use crate::Reach;

pub(crate) const PIECE: usize = 2;

#[derive(Default)]
pub(crate) struct Header {
    pub guest_left: AtomicU32,
    pub loan: AtomicU32,
    pub loan_address: AtomicU64,
    pub loan_len: AtomicU64,
}

#[derive(Default)]
struct Shared {
    header: Header,
    stamp: AtomicU64,
    data: UnsafeCell<[u8; 8]>,
}

// SAFETY: that the protocol guards the data is what the model checks.
unsafe impl Sync for Shared {}

pub struct Buffer {
    shared: Arc<Shared>,
    reach: Reach,
    is_guest: bool,
}

impl Buffer {
    /// The host's handle and the guest's.
    pub(crate) fn pair(reach: Reach) -> (Self, Self) {
        let shared = Arc::<Shared>::default();
        (
            Self { shared: shared.clone(), reach, is_guest: false },
            Self { shared, reach, is_guest: true },
        )
    }

    pub(crate) fn capacity(&self) -> usize {
        8
    }

    pub(crate) fn reach(&self) -> Reach {
        self.reach
    }

    pub(crate) fn header(&self) -> &Header {
        &self.shared.header
    }

    pub(crate) fn stamp(&self) -> &AtomicU64 {
        &self.shared.stamp
    }

    pub(crate) unsafe fn read(&self, len: usize) -> &[u8] {
        // SAFETY: loom panics at a race.
        &self.shared.data.with(|data| unsafe { &*data })[..len]
    }

    pub(crate) unsafe fn write(&mut self, len: usize) -> &mut [u8] {
        // SAFETY: loom panics at a race.
        &mut self.shared.data.with_mut(|data| unsafe { &mut *data })[..len]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.is_guest {
            self.header().guest_left.store(1, Release);
        }
    }
}

pub(crate) unsafe fn read_process(_: u32, _: usize, _: *mut u8, _: usize) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}
