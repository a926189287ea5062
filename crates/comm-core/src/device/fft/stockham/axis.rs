//! The launches that transform one axis.

use super::flags::*;
use super::{Kernel, Kernels, Launch, Sink, tables};
use crate::backend::fft::{Direction, Precision};
use crate::backend::{Region, View};
use crate::{Complex, Data, Device, DeviceBuffer, Error, Result};

/// The size of a work buffer, unless one line needs more: enough threads to fill any GPU.
const TILE_BYTES: usize = 32 << 20;

/// The two work buffers. The first holds the values.
pub type Work<'a> = [Region<'a>; 2];

pub fn region(array: View<'_>) -> Result<Region<'_>> {
    match array {
        View::Device(region) => Ok(region),
        _ => Err(Error::invalid("a kernel takes device memory, but the array is on the host")),
    }
}

pub fn part(array: Region<'_>, offset: usize, bytes: usize) -> Result<Region<'_>> {
    array.part(offset, bytes).ok_or_else(|| Error::invalid("an FFT's launch leaves its array"))
}

/// The middle axis of an array of shape `[outer, len, inner]`.
pub struct Axis {
    shape: [usize; 3],
    /// The length of a line in the work buffers.
    padded: usize,
    radices: Vec<u32>,
    /// The blocks and columns of a full tile.
    tile: [usize; 2],
    precision: Precision,
    /// The complex values in the device's window.
    window: usize,
    roots: DeviceBuffer<u8>,
    /// For Bluestein's method: the chirp, and the spectrum of its conjugate.
    chirp: Option<[DeviceBuffer<u8>; 2]>,
}

/// One of the caller's arrays, as an axis sees it.
#[derive(Clone, Copy)]
pub struct Lines<'a> {
    pub array: Region<'a>,
    /// The length of a line as it is stored.
    pub rows: usize,
    pub is_real: bool,
}

/// The lines of `blocks` outer and `width` inner indices, from `block` and `column` on.
#[derive(Clone, Copy)]
struct Tile {
    block: usize,
    blocks: usize,
    column: usize,
    width: usize,
}

impl Axis {
    pub fn new(
        device: &Device,
        precision: Precision,
        shape: [usize; 3],
        kernels: &mut dyn Kernels,
    ) -> Result<Self> {
        let ([outer, len, inner], unit) = (shape, precision.complex_bytes());
        let (padded, window) = (tables::padded(len), (kernels.window() / unit).min(1 << 31));
        if padded > window {
            let what = format!("the padded length of an FFT of {len} values on {}", device.name());
            let (value, limit) = (padded as u64, window as u64);
            return Err(Error::TooLarge { rank: None, what, value, limit });
        }
        let lines = (window.min(TILE_BYTES / unit) / padded).max(1);
        let tile = [(lines / inner).clamp(1, outer), lines.min(inner)];
        let radices = tables::radices(padded).unwrap_or_default();
        radices.iter().try_for_each(|&radix| kernels.prepare(Kernel::Butterfly(radix)))?;

        let upload =
            |len, value: &dyn Fn(usize) -> _| tables::upload(device, precision, len, value);
        let roots = upload(padded, &|k| tables::root(k as u64, padded as u64))?;
        let mut axis = Self { shape, padded, radices, tile, precision, window, roots, chirp: None };
        if padded != len {
            // Divided here, so that the convolution's values never outgrow the result's.
            let wrapped = |j: usize| match j.min(padded - j) {
                j if j < len => tables::chirp(j, len).conj() / padded as f64,
                _ => Complex::ZERO,
            };
            let pair = [upload(padded, &wrapped)?, device.zeros(padded * unit)?];
            let work = [region(pair[0].as_view())?, region(pair[1].as_view())?];
            kernels.submit(&|sink| axis.butterflies(work, 1, 1, sink).map(drop))?;
            let [even, odd] = pair;
            let filter = if axis.radices.len().is_multiple_of(2) { even } else { odd };
            axis.chirp = Some([upload(len, &|j| tables::chirp(j, len))?, filter]);
        }
        Ok(axis)
    }

    pub fn len(&self) -> usize {
        self.shape[1]
    }

    pub fn work_bytes(&self) -> usize {
        self.tile[0] * self.padded * self.tile[1] * self.precision.complex_bytes()
    }

    /// Transforms every line. The inverse is the conjugate of the conjugate's forward transform.
    pub fn record(
        &self,
        direction: Direction,
        [source, target]: [Lines<'_>; 2],
        factor: f64,
        work: Work<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let ([outer, len, inner], is_inverse) = (self.shape, direction == Direction::Inverse);
        let flag = |flag, is_set| if is_set { flag } else { 0 };
        let load = flag(FROM_REAL, source.is_real)
            | flag(FROM_HALF, target.is_real)
            | flag(CONJUGATE_FIRST, is_inverse)
            | flag(WEIGH, self.chirp.is_some());
        let store = flag(CONJUGATE_FIRST | WEIGH, self.chirp.is_some())
            | flag(CONJUGATE_LAST, is_inverse)
            | flag(TO_REAL, target.is_real);
        for block in (0..outer).step_by(self.tile[0]) {
            for column in (0..inner).step_by(self.tile[1]) {
                let (blocks, width) =
                    (self.tile[0].min(outer - block), self.tile[1].min(inner - column));
                let (tile, size) = (Tile { block, blocks, column, width }, self.padded * width);
                self.pieces(source, tile, work[0], len, |piece| {
                    let Piece { lines, weights, work, first, rows, strides: [lead, row] } = piece;
                    // The last piece also writes the padding.
                    let all = if first + rows == len { self.padded - first } else { rows };
                    let threads = blocks * all * width;
                    let words =
                        [threads, load as usize, width, all, rows, len, lead, row, size, width];
                    sink(Launch::new(Kernel::Weave, &words, 1.0, &[lines, weights, work]))
                })?;
                let result = self.transform(work, tile, sink)?;
                self.pieces(target, tile, result, target.rows, |piece| {
                    let Piece { lines, weights, work, rows, strides: [lead, row], .. } = piece;
                    let threads = blocks * rows * width;
                    let words =
                        [threads, store as usize, width, rows, rows, len, size, width, lead, row];
                    sink(Launch::new(Kernel::Weave, &words, factor, &[work, weights, lines]))
                })?;
            }
        }
        Ok(())
    }

    /// Transforms a tile in the work buffers, and returns the one that has the result.
    fn transform<'a>(&self, work: Work<'a>, tile: Tile, sink: &mut Sink<'_>) -> Result<Region<'a>> {
        let Tile { blocks, width, .. } = tile;
        let [values, spare] = self.butterflies(work, blocks, width, sink)?;
        let Some([_, filter]) = &self.chirp else { return Ok(values) };
        let (rows, size, flags) = (self.padded, self.padded * width, WEIGH | CONJUGATE_LAST);
        let words = [blocks * size, flags as usize, width, rows, rows, 0, size, width, size, width];
        sink(Launch::new(Kernel::Weave, &words, 1.0, &[values, region(filter.as_view())?, spare]))?;
        Ok(self.butterflies([spare, values], blocks, width, sink)?[0])
    }

    fn butterflies<'a>(
        &self,
        [mut values, mut spare]: Work<'a>,
        blocks: usize,
        width: usize,
        sink: &mut Sink<'_>,
    ) -> Result<Work<'a>> {
        let (roots, mut done) = (region(self.roots.as_view())?, 1);
        for &radix in &self.radices {
            let turn = self.padded / radix as usize;
            let words = [blocks * turn * width, turn * width, done * width, done, turn];
            sink(Launch::new(Kernel::Butterfly(radix), &words, 1.0, &[values, roots, spare]))?;
            (values, spare, done) = (spare, values, done * radix as usize);
        }
        Ok([values, spare])
    }

    /// Cuts the first `count` rows of a tile into pieces that fit the window in `lines`. Only a
    /// tile of some columns of one block can need more than one.
    fn pieces(
        &self,
        lines: Lines<'_>,
        tile: Tile,
        work: Region<'_>,
        count: usize,
        mut visit: impl FnMut(Piece<'_>) -> Result<()>,
    ) -> Result<()> {
        let (inner, complex) = (self.shape[2], self.precision.complex_bytes());
        let (unit, lead) = (complex >> u8::from(lines.is_real), lines.rows * inner);
        // A kernel is given some table even if it reads none.
        let weights = region(self.chirp.as_ref().map_or(&self.roots, |pair| &pair[0]).as_view())?;
        let most = (self.window - tile.width) / inner + 1;
        for first in (0..count).step_by(most) {
            let rows = most.min(count - first);
            let start = tile.block * lead + first * inner + tile.column;
            let span = (tile.blocks - 1) * lead + (rows.min(lines.rows) - 1) * inner + tile.width;
            let from = |array: _, offset| part(array, offset, Region::bytes(array) - offset);
            visit(Piece {
                lines: part(lines.array, start * unit, span * unit)?,
                weights: from(weights, first * complex)?,
                work: from(work, first * tile.width * complex)?,
                first,
                rows,
                strides: [lead, inner],
            })?;
        }
        Ok(())
    }
}

/// Some rows of a tile. Its arrays start at the first of them.
struct Piece<'a> {
    lines: Region<'a>,
    weights: Region<'a>,
    work: Region<'a>,
    first: usize,
    rows: usize,
    /// Between the blocks of `lines`, and between its rows.
    strides: [usize; 2],
}
