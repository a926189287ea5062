//! Kernels that only move bytes.

use std::ptr::copy_nonoverlapping;

use comm_core::backend::prefetch;

use super::{Kernel, List, Rows, for_each_index};

/// Copies from an array into a buffer.
#[inline]
pub(crate) fn gather(unit: usize) -> Kernel {
    select::<true>(unit)
}

/// Copies from a buffer into an array.
#[inline]
pub(crate) fn replace(unit: usize) -> Kernel {
    select::<false>(unit)
}

/// Picks `$function::<$gather, N>` for the sizes that get a loop of their own, and N = 0 otherwise.
macro_rules! by_size {
    ($function:ident, $gather:tt, $bytes:expr) => {
        by_size!($function, $gather, $bytes, [1, 2, 4, 8, 12, 16, 24, 32, 40, 48, 64])
    };
    ($function:ident, $gather:tt, $bytes:expr, [$($size:literal),*]) => {
        match $bytes {
            $($size => $function::<$gather, $size>,)*
            _ => $function::<$gather, 0>,
        }
    };
}

/// Copies evenly spaced rows within an array, from each of `ends`' sources to its target.
///
/// # Safety
/// All rows are in bounds, and none is both read and written. They have the length for which
/// the kernel was chosen.
pub(crate) type ShiftKernel = unsafe fn(ends: [(*mut u8, *const u8); 2], rows: Rows);

/// How many short rows ahead a shift prefetches. Each lies in a cache line of its own.
const ROWS_AHEAD: usize = 48;

/// For rows of `len` bytes. Without `IS_PAIR`, the kernel copies only the first of its ends.
#[inline]
pub(crate) fn shift<const IS_PAIR: bool>(len: usize) -> ShiftKernel {
    by_size!(spaced, IS_PAIR, len)
}

unsafe fn spaced<const IS_PAIR: bool, const N: usize>(ends: [(*mut u8, *const u8); 2], rows: Rows) {
    let len = if N == 0 { rows.len } else { N };
    let ahead = rows.stride.wrapping_mul(if len <= 128 { ROWS_AHEAD } else { 2 });
    for at in (0..rows.count).map(|row| row * rows.stride) {
        let later = at.wrapping_add(ahead);
        // The narrow faces of a halo meet where one row ends and the next begins, in one line.
        prefetch(ends[0].0.wrapping_add(later));
        if len > 16 {
            ends.iter().for_each(|(_, from)| prefetch(from.wrapping_add(later)));
            prefetch(ends[1].0.wrapping_add(later));
        }
        for (to, from) in &ends[..1 + usize::from(IS_PAIR)] {
            // SAFETY: the contract of a `ShiftKernel`.
            unsafe { copy_nonoverlapping(from.add(at), to.add(at), len) }
        }
    }
}

#[inline]
fn select<const GATHER: bool>(unit: usize) -> Kernel {
    Kernel { list: by_size!(list, GATHER, unit), rows: any_rows::<GATHER> }
}

/// Copies the blocks of `from` at `reads` to those of `to` at `writes`, with no buffer between.
///
/// # Safety
/// The lists have one length, their blocks are in bounds, and the arrays do not overlap.
#[inline]
pub(crate) unsafe fn permute(to: *mut u8, from: *const u8, lists: [List<'_>; 2], unit: usize) {
    // SAFETY: the same contract.
    unsafe { by_size!(pairs, true, unit)(to, from, lists, unit) }
}

unsafe fn pairs<const GATHER: bool, const N: usize>(
    to: *mut u8,
    from: *const u8,
    [reads, writes]: [List<'_>; 2],
    unit: usize,
) {
    let unit = if N == 0 { unit } else { N };
    for_each_index(from, None, reads, unit, |k, index| {
        if let Some(&next) = writes.ahead.get(k) {
            prefetch(to.wrapping_add(next as usize * unit));
        }
        // SAFETY: the contract of `permute`.
        unsafe {
            let place = *writes.indices.get_unchecked(k) as usize;
            copy::<GATHER>(to, from, index * unit, place * unit, unit);
        }
    });
}

/// Copies `len` bytes between offset `array` of the array and offset `buffer` of the buffer.
#[inline(always)]
unsafe fn copy<const GATHER: bool>(
    to: *mut u8,
    from: *const u8,
    array: usize,
    buffer: usize,
    len: usize,
) {
    let (read, write) = if GATHER { (array, buffer) } else { (buffer, array) };
    // SAFETY: the kernel's caller vouches for both blocks.
    unsafe { copy_nonoverlapping(from.add(read), to.add(write), len) }
}

unsafe fn list<const GATHER: bool, const N: usize>(
    to: *mut u8,
    from: *const u8,
    indices: List<'_>,
    unit: usize,
) {
    let unit = if N == 0 { unit } else { N };
    let (array, arriving) = if GATHER { (from, None) } else { (to.cast_const(), Some(from)) };
    for_each_index(array, arriving, indices, unit, |k, index| {
        // SAFETY: the contract of a `ListKernel`.
        unsafe { copy::<GATHER>(to, from, index * unit, k * unit, unit) }
    });
}

unsafe fn any_rows<const GATHER: bool>(to: *mut u8, from: *const u8, all: Rows) {
    #[cfg(target_arch = "x86_64")]
    if (65..CACHED_BYTES).contains(&all.len) && is_x86_feature_detected!("avx2") {
        // SAFETY: the same contract; the rows are long enough, and the processor has AVX2.
        return unsafe { rows_avx2::<GATHER>(to, from, all) };
    }
    // SAFETY: the same contract.
    unsafe { by_size!(rows, GATHER, all.len)(to, from, all) }
}

unsafe fn rows<const GATHER: bool, const N: usize>(to: *mut u8, from: *const u8, rows: Rows) {
    let len = if N == 0 { rows.len } else { N };
    for row in 0..rows.count {
        // SAFETY: the contract of a `RowKernel`.
        unsafe { copy::<GATHER>(to, from, row * rows.stride, row * len, len) }
    }
}

/// Longer rows are left to `memcpy`, which may then write past the cache.
#[cfg(target_arch = "x86_64")]
const CACHED_BYTES: usize = 4 << 20;

/// For rows of 64 bytes or more. Between two cores' caches, plain vector moves beat the string
/// instructions that `memcpy` picks, and short rows are spared its call.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn rows_avx2<const GATHER: bool>(to: *mut u8, from: *const u8, rows: Rows) {
    for row in 0..rows.count {
        let (array, buffer) = (row * rows.stride, row * rows.len);
        let (mut at, last) = (0, rows.len - 64);
        // SAFETY: the contract of a `RowKernel`. The last line overlaps the one before it.
        unsafe {
            while at < last {
                copy::<GATHER>(to, from, array + at, buffer + at, 64);
                // Keeps the compiler from turning the loop back into `memcpy`.
                std::arch::asm!("", options(nostack, preserves_flags));
                at += 64;
            }
            copy::<GATHER>(to, from, array + last, buffer + last, 64);
        }
    }
}
