//! One of a channel's two buffers, as it lies in a segment.
#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering;
pub(crate) use std::sync::atomic::{AtomicU32, AtomicU64};
pub(crate) use std::thread::yield_now;

pub(crate) use crate::segment::read_process;
use crate::{Reach, Segment};

/// The size of a piece: both ends' pieces, and the data around them, fit a core's own cache.
pub(crate) const PIECE: usize = 64 << 10;

/// What precedes a buffer's data.
#[repr(C, align(128))]
pub(crate) struct Header {
    /// Set by the guest as its last access.
    pub guest_left: AtomicU32,
    /// The state of what the host lends, and where that lies in the host's process.
    pub loan: AtomicU32,
    pub loan_address: AtomicU64,
    pub loan_len: AtomicU64,
    capacity: AtomicU64,
}

/// The stamp has a cache line of its own, which a short message shares.
const STAMP: usize = size_of::<Header>();
const SHORT_DATA: usize = STAMP + 16;
pub(crate) const OVERHEAD: usize = STAMP + 64;

/// One end's handle on a buffer. The *host* allocated it, and the *guest* is the other end.
pub struct Buffer {
    segment: Arc<Segment>,
    start: NonNull<u8>,
    capacity: usize,
    /// The host's pool counts the handles on this; `None` for the guest.
    lease: Option<Arc<()>>,
}

// SAFETY: the header is atomic, and the channel's protocol guards the data.
unsafe impl Send for Buffer {}

impl Buffer {
    /// Resets a buffer for a new channel.
    ///
    /// # Safety
    /// `offset` is a multiple of 128, and nobody else uses the `OVERHEAD + capacity` bytes there
    /// while the lease or a guest lives.
    pub(crate) unsafe fn host(
        segment: Arc<Segment>,
        offset: usize,
        capacity: usize,
        lease: Arc<()>,
    ) -> Self {
        let start = segment.at(offset, OVERHEAD + capacity).expect("the pool stays in bounds");
        let buffer = Self { segment, start, capacity, lease: Some(lease) };
        buffer.header().guest_left.store(0, Ordering::Relaxed);
        buffer.header().loan.store(0, Ordering::Relaxed);
        buffer.header().capacity.store(capacity as u64, Ordering::Relaxed);
        buffer.stamp().store(0, Ordering::Relaxed);
        buffer
    }

    /// The guest's handle on the buffer at `offset`; `None` if none fits there.
    ///
    /// # Safety
    /// The segment and the offset are those of a host's buffer, which has no other guest.
    pub unsafe fn guest(segment: Arc<Segment>, offset: usize) -> Option<Self> {
        let start = segment.at(offset, OVERHEAD).filter(|_| offset.is_multiple_of(128))?;
        let mut buffer = Self { segment, start, capacity: 0, lease: None };
        buffer.capacity = buffer.header().capacity.load(Ordering::Relaxed) as usize;
        buffer.segment.at(offset + OVERHEAD, buffer.capacity)?;
        Some(buffer)
    }

    /// Where the guest finds it.
    pub fn place(&self) -> (&Arc<Segment>, usize) {
        (&self.segment, self.segment.offset_of(self.start))
    }

    /// Gives a buffer back to its pool without waiting for a guest.
    ///
    /// # Safety
    /// It has no guest, and will get none.
    pub unsafe fn withdraw(self) {
        self.header().guest_left.store(1, Ordering::Relaxed);
    }

    pub(crate) fn has_guest_left(segment: &Segment, offset: usize) -> bool {
        let header = segment.at(offset, OVERHEAD).expect("the pool stays in bounds");
        // SAFETY: in bounds, aligned and atomic.
        unsafe { header.cast::<Header>().as_ref() }.guest_left.load(Ordering::Acquire) != 0
    }

    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    pub(crate) fn reach(&self) -> Reach {
        self.segment.reach()
    }

    #[inline]
    pub(crate) fn header(&self) -> &Header {
        // SAFETY: in bounds, aligned and atomic.
        unsafe { self.start.cast().as_ref() }
    }

    #[inline]
    pub(crate) fn stamp(&self) -> &AtomicU64 {
        // SAFETY: in bounds and aligned.
        unsafe { self.start.add(STAMP).cast().as_ref() }
    }

    #[inline]
    fn data(&self, len: usize) -> *mut [u8] {
        assert!(len <= self.capacity, "the channel checks its turns");
        let offset = if len <= OVERHEAD - SHORT_DATA { SHORT_DATA } else { OVERHEAD };
        std::ptr::slice_from_raw_parts_mut(self.start.as_ptr().wrapping_add(offset), len)
    }

    /// A message of `len` bytes.
    ///
    /// # Safety
    /// This end holds the buffer.
    #[inline]
    pub(crate) unsafe fn read(&self, len: usize) -> &[u8] {
        // SAFETY: in bounds and initialised, and the other end keeps off.
        unsafe { &*self.data(len) }
    }

    /// Room for a message of `len` bytes.
    ///
    /// # Safety
    /// This end holds the buffer.
    #[inline]
    pub(crate) unsafe fn write(&mut self, len: usize) -> &mut [u8] {
        // SAFETY: in bounds and initialised, and the other end keeps off.
        unsafe { &mut *self.data(len) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.lease.is_none() {
            self.header().guest_left.store(1, Ordering::Release);
        }
    }
}
