//! Arrays that start at a cache line, so that no vector's load or store straddles two.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

const LINE: usize = 64;

pub(super) struct Lined {
    padded: Vec<u8>,
    start: usize,
    len: usize,
}

impl Lined {
    /// `None` if memory is short. Its pages cost nothing until they are written.
    pub(super) fn zeros(len: usize) -> Option<Self> {
        let padded: Vec<u8> = bytemuck::try_zeroed_vec(len.checked_add(LINE)?).ok()?;
        Some(Self { start: before_line(&padded), padded, len })
    }
}

/// How many whole values lie before the first start of a line.
pub(super) fn before_line<T: Pod>(values: &[T]) -> usize {
    values.as_ptr().addr().wrapping_neg() % LINE / size_of::<T>()
}

impl Deref for Lined {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.padded[self.start..][..self.len]
    }
}

impl DerefMut for Lined {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.padded[self.start..][..self.len]
    }
}
