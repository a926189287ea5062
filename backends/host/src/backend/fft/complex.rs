//! Complex arrays, an axis at a time.

use std::sync::Arc;

use comm_core::backend::fft::{Direction, Geometry, Job, Transformer};
use comm_core::{Complex, Result};
use rustfft::{Fft, FftPlanner};

use super::transpose::transpose;
use super::{Real, scale, values, values_mut, zeros};

/// How much is transformed at a time: it and a copy stay in the first-level cache.
const TILE_BYTES: usize = 16 << 10;
/// A tile's rows are at least this long, so that whole cache lines are used.
const ROW_BYTES: usize = 256;
/// In a block beyond the second-level cache they are longer, so that the processor fetches ahead.
const FAR_ROW_BYTES: usize = 512;
const NEAR_BLOCK_BYTES: usize = 512 << 10;

pub struct Axes<R> {
    /// The slowest first.
    axes: Vec<Axis<R>>,
    room: Room<R>,
}

struct Axis<R> {
    /// Forward, then inverse.
    ffts: [Arc<dyn Fft<R>>; 2],
    len: usize,
    inner: usize,
    /// The number of lines in a tile.
    lines: usize,
}

struct Room<R> {
    tile: Vec<Complex<R>>,
    scratch: Vec<Complex<R>>,
}

impl<R: Real> Axes<R> {
    pub fn new(geometry: &Geometry) -> Result<Self> {
        let (mut planner, unit) = (FftPlanner::new(), size_of::<Complex<R>>());
        let plan = |[_, len, inner]: [usize; 3]| {
            let ffts = [planner.plan_fft_forward(len), planner.plan_fft_inverse(len)];
            let row = if len * inner * unit > NEAR_BLOCK_BYTES { FAR_ROW_BYTES } else { ROW_BYTES };
            let lines = match (TILE_BYTES / unit / len, row / unit) {
                (fitting, _) if inner == 1 => fitting.max(1),
                (fitting, least) => ((fitting / least).max(1) * least).min(inner),
            };
            Axis { ffts, len, inner, lines }
        };
        let axes: Vec<_> = geometry.axes().map(plan).collect();
        let tiles = axes.iter().filter(|axis| axis.inner > 1).map(|axis| axis.lines * axis.len);
        let ffts = axes.iter().flat_map(|axis| &axis.ffts);
        let scratches =
            ffts.map(|fft| fft.get_inplace_scratch_len().max(fft.get_immutable_scratch_len()));
        let (tile, scratch) = (tiles.fold(0, usize::max), scratches.fold(0, usize::max));
        Ok(Self { room: Room { tile: zeros(tile)?, scratch: zeros(scratch)? }, axes })
    }
}

impl<R: Real> Transformer for Axes<R> {
    fn run(&mut self, job: Job<'_>) -> Result<()> {
        let (source, target) = (job.source.map(values).transpose()?, values_mut(job.target)?);
        self.room.axes(&self.axes, job.direction, source, target, R::nearest(job.factor));
        Ok(())
    }
}

/// `target` in pieces of `len` values, each with the like piece of `source`.
fn pieces<'a, T>(
    source: Option<&'a [T]>,
    target: &'a mut [T],
    len: usize,
) -> impl Iterator<Item = (Option<&'a [T]>, &'a mut [T])> {
    let like = move |at: usize, count: usize| source.map(|source| &source[at..at + count]);
    target.chunks_mut(len).enumerate().map(move |(i, to)| (like(i * len, to.len()), to))
}

impl<R: Real> Room<R> {
    /// Finishes each block before it starts the next, so that a plane is read from memory once.
    fn axes(
        &mut self,
        axes: &[Axis<R>],
        direction: Direction,
        source: Option<&[Complex<R>]>,
        target: &mut [Complex<R>],
        factor: R,
    ) {
        let Some((axis, faster)) = axes.split_first() else { return };
        let fft = &*axis.ffts[usize::from(direction == Direction::Inverse)];
        if axis.inner == 1 {
            return self.rows(axis, fft, source, target, factor);
        }
        for (mut source, target) in pieces(source, target, axis.len * axis.inner) {
            if !faster.is_empty() {
                self.axes(faster, direction, source.take(), target, R::one());
            }
            self.columns(axis, fft, source, target, factor);
        }
    }

    fn rows(
        &mut self,
        axis: &Axis<R>,
        fft: &dyn Fft<R>,
        source: Option<&[Complex<R>]>,
        target: &mut [Complex<R>],
        factor: R,
    ) {
        for (source, target) in pieces(source, target, axis.lines * axis.len) {
            match source {
                Some(source) => {
                    fft.process_immutable_with_scratch(source, target, &mut self.scratch);
                }
                None => fft.process_with_scratch(target, &mut self.scratch),
            }
            scale(bytemuck::cast_slice_mut(target), factor);
        }
    }

    fn columns(
        &mut self,
        &Axis { len, inner, lines, .. }: &Axis<R>,
        fft: &dyn Fft<R>,
        source: Option<&[Complex<R>]>,
        target: &mut [Complex<R>],
        factor: R,
    ) {
        for first in (0..inner).step_by(lines) {
            let width = lines.min(inner - first);
            let tile = &mut self.tile[..width * len];
            transpose(&source.unwrap_or(target)[first..], inner, tile, len, [len, width]);
            fft.process_with_scratch(tile, &mut self.scratch);
            scale(bytemuck::cast_slice_mut(tile), factor);
            transpose(tile, len, &mut target[first..], inner, [width, len]);
        }
    }
}
