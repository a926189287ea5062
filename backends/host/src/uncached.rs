//! Packs into a buffer that another core has in its cache.
//!
//! An ordinary store must first win its line from that core, and few can wait at once. A
//! non-temporal one need not. Between distant cores that is much faster; between near ones, a
//! little slower.
#![allow(unsafe_code)]

use comm_core::backend::Indices;

use crate::moves::{CHUNK_BYTES, pack};

const LINE: usize = 64;

/// [`pack`] of a whole list, writing `out` past the cache.
pub fn pack_uncached(array: &[u8], list: &Indices, unit: usize, out: &mut [u8]) {
    if !cfg!(target_arch = "x86_64") || cfg!(miri) || unit > CHUNK_BYTES / 4 {
        return pack(array, list, 0, unit, out);
    }
    let (mut chunk, step) = ([0; CHUNK_BYTES + LINE], CHUNK_BYTES / 2 / unit);
    let (mut carried, mut written) = (0, 0);
    for first in (0..list.len()).step_by(step) {
        let filled = carried + step.min(list.len() - first) * unit;
        pack(array, list, first, unit, &mut chunk[carried..filled]);
        // The start of a line waits for its end, so that the line is written whole.
        let is_last = first + step >= list.len();
        carried = if is_last { 0 } else { (out.as_ptr().addr() + written + filled) % LINE };
        let len = filled - carried;
        copy_uncached(&chunk[..len], &mut out[written..][..len]);
        chunk.copy_within(len..filled, 0);
        written += len;
    }
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: every x86-64 processor has SSE2. The fence orders the stores before any later access.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

#[cfg(all(target_arch = "x86_64", not(miri)))]
fn copy_uncached(from: &[u8], to: &mut [u8]) {
    use std::arch::x86_64::{__m128i, _mm_stream_si128};

    let head = to.as_ptr().align_offset(LINE).min(to.len());
    let tail = to.len() - (to.len() - head) % LINE;
    to[..head].copy_from_slice(&from[..head]);
    to[tail..].copy_from_slice(&from[tail..]);
    let (sources, targets) = (from[head..tail].as_chunks().0, to[head..tail].as_chunks_mut().0);
    for (source, target) in std::iter::zip::<&[[u8; 16]], &mut [[u8; 16]]>(sources, targets) {
        let value = bytemuck::cast::<_, __m128i>(*source);
        // SAFETY: the target is 16 aligned bytes, and the caller fences before they are read.
        unsafe { _mm_stream_si128(target.as_mut_ptr().cast(), value) };
    }
}

#[cfg(not(all(target_arch = "x86_64", not(miri))))]
fn copy_uncached(from: &[u8], to: &mut [u8]) {
    to.copy_from_slice(from);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packs_the_same_at_any_alignment() {
        let array: Vec<u8> = (0..250_000).map(|i| (i % 251) as u8).collect();
        for (unit, len) in [(1, 5000), (24, 0), (24, 1), (24, 170), (24, 999), (1000, 7), (2000, 3)]
        {
            let list = Indices::new((0..len).map(|i| i * i % 97).collect()).unwrap();
            let mut expected = vec![0; list.len() * unit];
            pack(&array, &list, 0, unit, &mut expected);
            for offset in [0, 1, 8, 40, 63] {
                let mut out = vec![0; offset + expected.len()];
                pack_uncached(&array, &list, unit, &mut out[offset..]);
                assert_eq!(out[offset..], expected);
            }
        }
    }
}
