//! The inner loops, specialised on the op, the scalar and common block sizes.
#![allow(unsafe_code)]

mod combine;
mod copy;

pub(crate) use combine::builtin;
pub(crate) use copy::{gather, replace};

/// Works on the blocks of an array at `indices`, paired with consecutive blocks of a buffer.
/// A block is `unit` bytes. It writes through `to`, and reads `from`: either may be the array.
///
/// # Safety
/// All of those blocks are in bounds, and the array and the buffer do not overlap.
pub(crate) type ListKernel = unsafe fn(to: *mut u8, from: *const u8, indices: &[u32], unit: usize);

/// Like a [`ListKernel`], on evenly spaced rows of the array.
pub(crate) type RowKernel = unsafe fn(to: *mut u8, from: *const u8, rows: Rows);

/// `count` rows of `len` bytes, `stride` bytes apart.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub count: usize,
    pub len: usize,
    pub stride: usize,
}

/// The two loops of one operation.
#[derive(Clone, Copy)]
pub(crate) struct Kernel {
    pub list: ListKernel,
    pub rows: RowKernel,
}

/// How many indices ahead a long scattered list is prefetched.
const LOOKAHEAD: usize = 32;

/// Calls `visit` with each position and index. Long lists mostly miss the cache, and prefetching
/// keeps more misses in flight than the processor's own window does.
#[inline(always)]
fn for_each_index(
    array: *const u8,
    indices: &[u32],
    unit: usize,
    mut visit: impl FnMut(usize, usize),
) {
    let ahead = if is_far_flung(indices, unit) { &indices[LOOKAHEAD..] } else { &[] };
    for (k, (&index, &next)) in indices.iter().zip(ahead).enumerate() {
        prefetch(array.wrapping_add(next as usize * unit));
        visit(k, index as usize);
    }
    let rest = &indices[ahead.len()..];
    let (groups, tail) = rest.as_chunks::<4>();
    for (g, group) in groups.iter().enumerate() {
        let (k, [a, b, c, d]) = (ahead.len() + 4 * g, *group);
        visit(k, a as usize);
        visit(k + 1, b as usize);
        visit(k + 2, c as usize);
        visit(k + 3, d as usize);
    }
    for (t, &index) in tail.iter().enumerate() {
        visit(indices.len() - tail.len() + t, index as usize);
    }
}

/// Judges by a sample whether neighbouring entries lie further apart than a core's cache reaches.
#[inline(always)]
fn is_far_flung(indices: &[u32], unit: usize) -> bool {
    let jump = |pair: &[u32]| pair[0].abs_diff(pair[1]) as usize * unit;
    indices.len() >= 1024 && indices[..9].windows(2).map(jump).sum::<usize>() > 8 << 20
}

#[inline(always)]
fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}
