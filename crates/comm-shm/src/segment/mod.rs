//! Memory that two ranks can both map.
#![allow(unsafe_code)]

#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
#[cfg_attr(target_os = "linux", path = "linux.rs")]
mod system;

use std::io;
use std::ptr::NonNull;

pub(crate) use system::read_process;

use crate::Reach;

/// What another process needs to open a segment: the creator's ID, its file descriptor, the
/// length, a random name, and the address at which the creator sees it.
pub type Address = [u64; 5];

/// Zeroed memory whose pages cost nothing until they are touched.
pub struct Segment {
    base: NonNull<u8>,
    len: usize,
    reach: Reach,
    backing: Backing,
}

enum Backing {
    Heap { _memory: Vec<u128> },
    Mapped(system::Mapping),
}

// SAFETY: a segment only hands out pointers; `Buffer` guards what they point at.
unsafe impl Send for Segment {}
// SAFETY: as above.
unsafe impl Sync for Segment {}

/// The first bytes hold the name, by which a process sees whether it can read the creator's memory.
pub(crate) const RESERVED: usize = 128;

impl Segment {
    /// For threads of this process.
    pub(crate) fn private(len: usize) -> io::Result<Self> {
        let mut memory: Vec<u128> = bytemuck::try_zeroed_vec(len / 16 + 16)
            .map_err(|()| io::Error::from(io::ErrorKind::OutOfMemory))?;
        let start = memory.as_mut_ptr().cast::<u8>();
        let base = NonNull::new(start.wrapping_add(start.align_offset(128))).expect("allocated");
        Ok(Self {
            base,
            len,
            reach: Reach::SameProcess,
            backing: Backing::Heap { _memory: memory },
        })
    }

    /// For processes on this machine. It is in no file system, so nothing is left behind.
    pub(crate) fn shared(len: usize) -> io::Result<Self> {
        Ok(Self::mapped(system::Mapping::create(len)?, Reach::None))
    }

    /// Maps another process's segment.
    pub fn open(address: Address) -> io::Result<Self> {
        let (mapping, reach) = system::Mapping::open(address)?;
        Ok(Self::mapped(mapping, reach))
    }

    fn mapped(mapping: system::Mapping, reach: Reach) -> Self {
        Self { base: mapping.base, len: mapping.len, reach, backing: Backing::Mapped(mapping) }
    }

    /// What another process passes to [`open`](Self::open); zeros if it is private.
    pub fn address(&self) -> Address {
        match &self.backing {
            Backing::Heap { .. } => Address::default(),
            Backing::Mapped(mapping) => mapping.address,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn reach(&self) -> Reach {
        self.reach
    }

    /// The `len` bytes at `offset`, if they are in bounds.
    pub(crate) fn at(&self, offset: usize, len: usize) -> Option<NonNull<u8>> {
        // SAFETY: just checked to be in bounds.
        (offset.checked_add(len)? <= self.len).then(|| unsafe { self.base.add(offset) })
    }

    pub(crate) fn offset_of(&self, pointer: NonNull<u8>) -> usize {
        pointer.addr().get() - self.base.addr().get()
    }

    /// Returns the pages within a range to the system.
    ///
    /// # Safety
    /// Nobody uses the range.
    pub(crate) unsafe fn discard(&self, offset: usize, len: usize) {
        if let Some(start) = self.at(offset, len) {
            // SAFETY: in bounds, and unused.
            unsafe { system::discard(start, len, matches!(self.backing, Backing::Mapped(_))) }
        }
    }
}
