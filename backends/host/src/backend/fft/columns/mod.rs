//! Transforms neighbouring columns at once, one in each lane of a vector.
//!
//! rustfft takes only contiguous lines, and transposing to them costs as much as its arithmetic.

#[cfg(target_arch = "x86_64")]
mod avx;
#[cfg(target_arch = "x86_64")]
mod butterflies;

use comm_core::Complex;
use comm_core::backend::fft::Direction;
use comm_core::backend::fft::stockham::root;

use super::Real;
use crate::backend::lined::before_line;

/// Longer columns would leave the cache between passes.
const LONGEST: usize = 1024;
/// The columns in a vector take this many bytes of a row.
const VECTOR_BYTES: usize = 32;

/// Stockham's passes for one length.
pub struct Columns<R> {
    radices: Vec<usize>,
    /// e^(−2πi·k/len).
    roots: Vec<Complex<R>>,
}

/// Rows of `stride` values, as many as a transform is long.
pub struct Block<'a, R> {
    pub direction: Direction,
    /// Without one, the target is transformed in place.
    pub source: Option<&'a [Complex<R>]>,
    pub target: &'a mut [Complex<R>],
    pub stride: usize,
    pub factor: R,
}

impl<R: Real> Block<'_, R> {
    fn after(&mut self, columns: usize) -> Block<'_, R> {
        let (source, target) =
            (self.source.map(|all| &all[columns..]), &mut self.target[columns..]);
        Block {
            direction: self.direction,
            source,
            target,
            stride: self.stride,
            factor: self.factor,
        }
    }
}

/// One pass over `width` columns. A row of the source has `strides[0]` values, and one of the
/// target `strides[1]`.
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
struct Pass<'a, R> {
    radix: usize,
    /// The product of the radices before it.
    done: usize,
    roots: &'a [Complex<R>],
    direction: Direction,
    /// Applied by the last pass.
    factor: R,
    width: usize,
    strides: [usize; 2],
}

/// As few as can be, and no 2 where two 4s will do.
fn radices(len: usize) -> Option<Vec<usize>> {
    let twos = len.trailing_zeros() as usize;
    let (eights, others): (_, &[usize]) = match twos % 3 {
        0 => (twos / 3, &[]),
        1 if twos == 1 => (0, &[2]),
        1 => (twos / 3 - 1, &[4, 4]),
        _ => (twos / 3, &[4]),
    };
    let (mut radices, mut rest) = ([&vec![8; eights], others].concat(), len >> twos);
    for radix in [5, 3] {
        while rest.is_multiple_of(radix) {
            radices.push(radix);
            rest /= radix;
        }
    }
    (rest == 1).then_some(radices)
}

impl<R: Real> Columns<R> {
    /// The number of columns in a vector.
    const LANES: usize = VECTOR_BYTES / size_of::<Complex<R>>();
    const LINE: usize = 2 * Self::LANES;

    /// `None` for a length with a prime factor above 5, or a processor without the instructions.
    pub fn new(len: usize) -> Option<Self> {
        if !avx::is_available() || !(2..=LONGEST).contains(&len) {
            return None;
        }
        let rounded = |root: Complex<f64>| Complex::new(R::nearest(root.re), R::nearest(root.im));
        let roots = (0..len as u64).map(|k| rounded(root(k, len as u64)));
        Some(Self { radices: radices(len)?, roots: roots.collect() })
    }

    /// The row of a tile has a cache line to spare, or a butterfly's rows would evict each other.
    fn padded(width: usize) -> usize {
        width + Self::LINE
    }

    /// The room that transforms of `lines` columns at a time need.
    pub fn tile_values(&self, lines: usize) -> usize {
        (2 * Self::padded(lines.max(Self::LINE)) + Self::LINE) * self.roots.len()
    }

    /// Transforms all columns, about `lines` at a time. Each gets the same arithmetic, so the bits
    /// do not depend on where the block lies.
    pub fn run(&self, mut block: Block<'_, R>, lines: usize, room: &mut [Complex<R>]) {
        let (all, lines) = (block.stride, (lines - lines % Self::LANES).max(Self::LANES));
        // Where rows are long, the first few columns go apart, so that the rest are aligned.
        let start = if all >= 8 * lines { before_line(block.target) } else { 0 };
        let end = all - (all - start) % Self::LANES;
        for first in (start..end).step_by(lines) {
            self.run_vectors(block.after(first), lines.min(end - first), room);
        }
        for few in [0..start, end..all].into_iter().filter(|few| !few.is_empty()) {
            self.run_few(block.after(few.start), few.len(), room);
        }
    }

    /// For the first `width` columns, which fit a cache line: in a copy whose rows are whole vectors.
    fn run_few(&self, block: Block<'_, R>, width: usize, room: &mut [Complex<R>]) {
        let Block { direction, source, target, stride, factor } = block;
        let whole = width.next_multiple_of(Self::LANES);
        let (copy, tiles) = room.split_at_mut(whole * self.roots.len());
        bytemuck::fill_zeroes(copy);
        for (to, from) in copy.chunks_mut(whole).zip(source.unwrap_or(target).chunks(stride)) {
            to[..width].copy_from_slice(&from[..width]);
        }
        let block = Block { direction, source: None, target: &mut *copy, stride: whole, factor };
        self.run_vectors(block, whole, tiles);
        for (from, to) in copy.chunks(whole).zip(target.chunks_mut(stride)) {
            to[..width].copy_from_slice(&from[..width]);
        }
    }

    /// For the first `width` columns, which are whole vectors.
    fn run_vectors(&self, block: Block<'_, R>, width: usize, tiles: &mut [Complex<R>]) {
        let Block { direction, source, target, stride, factor } = block;
        let padded = Self::padded(width);
        let (mut full, mut free) = tiles.split_at_mut(padded * self.roots.len());
        let mut done = 1;
        for &radix in &self.radices {
            let (is_first, is_last) = (done == 1, done * radix == self.roots.len());
            let strides =
                [is_first, is_last].map(|is_array| if is_array { stride } else { padded });
            let pass = Pass { radix, done, roots: &self.roots, direction, factor, width, strides };
            match (is_first, is_last) {
                (true, true) => avx::run(&pass, source, target),
                (true, false) => avx::run(&pass, source.or(Some(target)), free),
                (false, false) => avx::run(&pass, Some(full), free),
                (false, true) => avx::run(&pass, Some(full), target),
            }
            (full, free, done) = (free, full, done * radix);
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod avx {
    pub(super) fn is_available() -> bool {
        false
    }

    pub(super) fn run<R, T>(_: &super::Pass<'_, R>, _: Option<&[T]>, _: &mut [T]) {
        unreachable!("no `Columns` is made without the instructions")
    }
}
