//! Kernels that only move bytes.

use std::ptr::copy_nonoverlapping;

use super::{Kernel, Rows, for_each_index};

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
    ($function:ident, $gather:ident, $bytes:expr) => {
        by_size!($function, $gather, $bytes, [1, 2, 4, 8, 12, 16, 24, 32, 40, 48, 64])
    };
    ($function:ident, $gather:ident, $bytes:expr, [$($size:literal),*]) => {
        match $bytes {
            $($size => $function::<$gather, $size>,)*
            _ => $function::<$gather, 0>,
        }
    };
}

#[inline]
fn select<const GATHER: bool>(unit: usize) -> Kernel {
    Kernel { list: by_size!(list, GATHER, unit), rows: any_rows::<GATHER> }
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
    indices: &[u32],
    unit: usize,
) {
    let unit = if N == 0 { unit } else { N };
    for_each_index(if GATHER { from } else { to }, indices, unit, |k, index| {
        // SAFETY: the contract of a `ListKernel`.
        unsafe { copy::<GATHER>(to, from, index * unit, k * unit, unit) }
    });
}

unsafe fn any_rows<const GATHER: bool>(to: *mut u8, from: *const u8, all: Rows) {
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
