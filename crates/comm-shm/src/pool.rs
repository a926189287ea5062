//! Hands out buffers, and takes back those that both ends have dropped.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use crate::buffer::OVERHEAD;
use crate::segment::RESERVED;
use crate::{Buffer, Segment, SharedChannel};

const FIRST_SEGMENT: usize = 1 << 20;
/// Segments double up to this size, so that there are few of them to map.
const LARGEST_SEGMENT: usize = 256 << 20;
/// A slot this large gives its pages back when it is reclaimed.
const KEPT_BYTES: usize = 32 << 20;

/// One rank's buffers.
pub struct Pool {
    create: fn(usize) -> io::Result<Segment>,
    /// How many more bytes may be handed out for the first time.
    budget: usize,
    /// The newest segment, and how much of it is handed out.
    current: Option<(Arc<Segment>, usize)>,
    leased: Vec<Slot>,
    free: BTreeMap<usize, Vec<Slot>>,
}

struct Slot {
    segment: Arc<Segment>,
    offset: usize,
    size: usize,
    lease: Arc<()>,
}

impl Pool {
    /// For channels between threads.
    pub fn private() -> Self {
        let (leased, free) = Default::default();
        Self { create: Segment::private, budget: usize::MAX, current: None, leased, free }
    }

    /// For channels between processes, with at most `budget` bytes in all.
    pub fn shared(budget: usize) -> Self {
        Self { create: Segment::shared, budget, ..Self::private() }
    }

    /// Takes back every buffer that its host and its guest have dropped.
    pub fn reclaim(&mut self) {
        let is_idle = |slot: &mut Slot| {
            Arc::get_mut(&mut slot.lease).is_some()
                && Buffer::has_guest_left(&slot.segment, slot.offset)
        };
        for slot in self.leased.extract_if(.., is_idle) {
            if slot.size >= KEPT_BYTES {
                // SAFETY: both ends are gone.
                unsafe { slot.segment.discard(slot.offset, slot.size) };
            }
            self.free.entry(slot.size).or_default().push(slot);
        }
    }

    /// A buffer for messages of up to `capacity` bytes.
    pub fn allocate(&mut self, capacity: usize) -> io::Result<Buffer> {
        if capacity > isize::MAX as usize / 4 {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        // Four sizes to each power of two, so that plans of nearly one size reuse their slots.
        let needed = OVERHEAD + capacity;
        let size = needed.next_multiple_of((1 << needed.ilog2() >> 2).max(128));
        let slot = match self.free.range_mut(size..=2 * size).find_map(|(_, slots)| slots.pop()) {
            Some(slot) => slot,
            None => self.carve(size)?,
        };
        // SAFETY: slots are aligned and disjoint, and this one is new or was reclaimed.
        let buffer = unsafe {
            Buffer::host(slot.segment.clone(), slot.offset, capacity, slot.lease.clone())
        };
        self.leased.push(slot);
        Ok(buffer)
    }

    /// Both ends of a channel, for two threads of this process. Its buffers come from two pools:
    /// side by side, a core that reads one would fetch ahead into the other.
    pub fn channel([a, b]: &mut [Self; 2], capacity: usize) -> io::Result<[SharedChannel; 2]> {
        let handles = |pool: &mut Self| -> io::Result<_> {
            let host = pool.allocate(capacity)?;
            let (segment, offset) = host.place();
            // SAFETY: the place of a new buffer, and its only guest.
            let guest = unsafe { Buffer::guest(segment.clone(), offset) };
            Ok((host, guest.expect("a host's buffer fits its segment")))
        };
        let ((first, firsts_guest), (second, seconds_guest)) = (handles(a)?, handles(b)?);
        // SAFETY: the same two buffers, each way round.
        Ok(unsafe {
            [SharedChannel::new(first, seconds_guest), SharedChannel::new(second, firsts_guest)]
        })
    }

    fn carve(&mut self, size: usize) -> io::Result<Slot> {
        let budget = self.budget.checked_sub(size).ok_or(io::ErrorKind::QuotaExceeded)?;
        let (segment, used) = match &mut self.current {
            Some((segment, used)) if *used + size <= segment.len() => (segment, used),
            current => {
                let next = current.as_ref().map_or(FIRST_SEGMENT, |(last, _)| 2 * last.len());
                let segment = (self.create)(next.min(LARGEST_SEGMENT).max(RESERVED + size))?;
                let (segment, used) = current.insert((Arc::new(segment), RESERVED));
                (segment, used)
            }
        };
        let slot = Slot { segment: segment.clone(), offset: *used, size, lease: Arc::default() };
        *used += size;
        self.budget = budget;
        Ok(slot)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_reused_only_after_both_ends_drop_it() {
        let mut pool = Pool::private();
        let host = pool.allocate(1000).unwrap();
        let (segment, offset) = host.place();
        // SAFETY: the host's own place, and its only guest.
        let guest = unsafe { Buffer::guest(segment.clone(), offset) }.unwrap();
        drop(host);
        pool.reclaim();
        assert_ne!(pool.allocate(1000).unwrap().place().1, offset);
        drop(guest);
        pool.reclaim();
        assert_eq!(pool.allocate(990).unwrap().place().1, offset);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn the_budget_is_kept() {
        let mut pool = Pool::shared(4096);
        assert!(pool.allocate(4096).is_err());
        assert!(pool.allocate(1024).is_ok());
    }
}
