//! The inner loops, specialised on the op, the scalar and common block sizes.
#![allow(unsafe_code)]

mod combine;
mod copy;

use comm_core::backend::prefetch;

pub(crate) use combine::builtin;
pub(crate) use copy::{gather, permute, replace, shift};

/// Works on the blocks of an array at `indices`, paired with consecutive blocks of a buffer.
/// A block is `unit` bytes. It writes through `to`, and reads `from`: either may be the array.
///
/// # Safety
/// All of those blocks are in bounds, and the array and the buffer do not overlap. `unit`
/// is the size for which the kernel was chosen.
pub(crate) type ListKernel = unsafe fn(to: *mut u8, from: *const u8, list: List<'_>, unit: usize);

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

/// Some entries of an index list.
#[derive(Clone, Copy)]
pub(crate) struct List<'a> {
    pub indices: &'a [u32],
    /// The entries to prefetch, one at each of `indices` for as long as they last.
    pub ahead: &'a [u32],
}

/// How many indices ahead an array is prefetched. That keeps more misses in flight than
/// the processor's own window does.
pub(crate) const LOOKAHEAD: usize = 32;
/// An array shorter than this is taken to be in the cache, where prefetching only costs.
pub(crate) const DISTANT_BYTES: usize = 2 << 20;
/// How many bytes ahead the buffer is prefetched. It was last written by another core.
const BUFFER_LOOKAHEAD: usize = 1024;

/// Calls `visit` with each position and index.
#[inline(always)]
fn for_each_index(
    array: *const u8,
    arriving: Option<*const u8>,
    List { indices, ahead }: List<'_>,
    unit: usize,
    mut visit: impl FnMut(usize, usize),
) {
    let ahead = &ahead[..ahead.len().min(indices.len())];
    for (k, (&index, &next)) in indices.iter().zip(ahead).enumerate() {
        prefetch(array.wrapping_add(next as usize * unit));
        visit(k, index as usize);
    }
    let (groups, tail) = indices[ahead.len()..].as_chunks::<4>();
    let bytes = indices.len() * unit;
    for (g, group) in groups.iter().enumerate() {
        let (k, [a, b, c, d]) = (ahead.len() + 4 * g, *group);
        if let Some(buffer) = arriving {
            for line in 0..(4 * unit).div_ceil(64).min(4) {
                prefetch(
                    buffer.wrapping_add((k * unit + BUFFER_LOOKAHEAD + 64 * line).min(bytes - 1)),
                );
            }
        }
        visit(k, a as usize);
        visit(k + 1, b as usize);
        visit(k + 2, c as usize);
        visit(k + 3, d as usize);
    }
    for (t, &index) in tail.iter().enumerate() {
        visit(indices.len() - tail.len() + t, index as usize);
    }
}
