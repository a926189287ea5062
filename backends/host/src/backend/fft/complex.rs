//! Complex arrays, an axis at a time.

use std::sync::Arc;

use comm_core::backend::fft::{Direction, Geometry, Job, Transformer};
use comm_core::{Complex, Result};
use rustfft::{Fft, FftPlanner};

use super::columns::{Block, Columns};
use super::transpose::transpose;
use super::{Real, out_of_memory, scale, values, values_mut, zeros};
use crate::backend::lined::Lined;

/// How much is transformed at a time: it and a copy stay in the first-level cache.
const TILE_BYTES: usize = 16 << 10;
/// A tile's rows are at least this long, so that whole cache lines are used.
const ROW_BYTES: usize = 256;
/// In a block beyond the second-level cache they are longer, so that the processor fetches ahead.
const FAR_ROW_BYTES: usize = 1024;
const NEAR_BLOCK_BYTES: usize = 512 << 10;

pub struct Axes<R> {
    /// The slowest first.
    axes: Vec<Axis<R>>,
    room: Room<R>,
}

struct Axis<R> {
    method: Method<R>,
    len: usize,
    inner: usize,
    /// The number of lines in a tile.
    lines: usize,
}

enum Method<R> {
    /// On contiguous lines, into which a slower axis is transposed. Forward, then inverse.
    Lines([Arc<dyn Fft<R>>; 2]),
    /// The faster way for a slower axis, where there is one.
    Columns(Columns<R>),
}

impl<R: Real> Axis<R> {
    fn tile_values(&self) -> usize {
        match &self.method {
            Method::Lines(_) if self.inner == 1 => 0,
            Method::Lines(_) => self.lines * self.len,
            Method::Columns(columns) => columns.tile_values(self.lines),
        }
    }

    fn scratch_values(&self) -> usize {
        let Method::Lines(ffts) = &self.method else { return 0 };
        let needs = ffts
            .iter()
            .map(|fft| fft.get_inplace_scratch_len().max(fft.get_immutable_scratch_len()));
        needs.fold(0, usize::max)
    }
}

struct Room<R> {
    tile: Lined,
    scratch: Vec<Complex<R>>,
}

impl<R: Real> Axes<R> {
    pub fn new(geometry: &Geometry) -> Result<Self> {
        Self::with(geometry, Columns::new)
    }

    fn with(geometry: &Geometry, columns: fn(usize) -> Option<Columns<R>>) -> Result<Self> {
        let (mut planner, unit) = (FftPlanner::new(), size_of::<Complex<R>>());
        let plan = |[_, len, inner]: [usize; 3]| {
            let method = match (inner > 1).then(|| columns(len)).flatten() {
                Some(columns) => Method::Columns(columns),
                None => {
                    Method::Lines([planner.plan_fft_forward(len), planner.plan_fft_inverse(len)])
                }
            };
            let row = if len * inner * unit > NEAR_BLOCK_BYTES { FAR_ROW_BYTES } else { ROW_BYTES };
            let lines = match (TILE_BYTES / unit / len, row / unit) {
                (fitting, _) if inner == 1 => fitting.max(1),
                (fitting, least) => ((fitting / least).max(1) * least).min(inner),
            };
            Axis { method, len, inner, lines }
        };
        let axes: Vec<_> = geometry.axes().map(plan).collect();
        let most = |values: fn(&Axis<R>) -> usize| axes.iter().map(values).fold(0, usize::max);
        let (tile, scratch) = (most(Axis::tile_values), most(Axis::scratch_values));
        let tile = Lined::zeros(tile * unit).ok_or_else(|| out_of_memory(tile * unit))?;
        Ok(Self { room: Room { tile, scratch: zeros(scratch)? }, axes })
    }
}

impl<R: Real> Transformer for Axes<R> {
    fn run(&mut self, job: Job<'_>) -> Result<()> {
        let (source, target) = (job.source.map(values).transpose()?, values_mut(job.target)?);
        self.room.axes(&self.axes, job.direction, source, target, R::nearest(job.factor));
        Ok(())
    }
}

fn towards<R>(direction: Direction, ffts: &[Arc<dyn Fft<R>>; 2]) -> &dyn Fft<R> {
    &*ffts[usize::from(direction == Direction::Inverse)]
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
        if let (Method::Lines(ffts), 1) = (&axis.method, axis.inner) {
            return self.rows(axis, towards(direction, ffts), source, target, factor);
        }
        for (mut source, target) in pieces(source, target, axis.len * axis.inner) {
            if !faster.is_empty() {
                self.axes(faster, direction, source.take(), target, R::one());
            }
            self.columns(axis, direction, source, target, factor);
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
        &Axis { ref method, len, inner, lines, .. }: &Axis<R>,
        direction: Direction,
        source: Option<&[Complex<R>]>,
        target: &mut [Complex<R>],
        factor: R,
    ) {
        let room: &mut [Complex<R>] = bytemuck::cast_slice_mut(&mut self.tile);
        let fft = match method {
            Method::Lines(ffts) => towards(direction, ffts),
            Method::Columns(columns) => {
                let block = Block { direction, source, target, stride: inner, factor };
                return columns.run(block, lines, room);
            }
        };
        for first in (0..inner).step_by(lines) {
            let width = lines.min(inner - first);
            let tile = &mut room[..width * len];
            transpose(&source.unwrap_or(target)[first..], inner, tile, len, [len, width]);
            fft.process_with_scratch(tile, &mut self.scratch);
            scale(bytemuck::cast_slice_mut(tile), factor);
            transpose(tile, len, &mut target[first..], inner, [width, len]);
        }
    }
}

#[cfg(test)]
mod tests {
    use comm_core::backend::fft::Precision;

    use super::*;

    /// Returns whether the length has passes of its own.
    fn agrees_with_rustfft<R: Real + Into<f64>>(len: usize, inner: usize, tolerance: f64) -> bool {
        let geometry = Geometry::complex(Precision::F64, 1, &[len], inner).unwrap();
        let mut ours = Axes::<R>::new(&geometry).unwrap();
        if !matches!(ours.axes[0].method, Method::Columns(_)) {
            return false;
        }
        let mut theirs = Axes::with(&geometry, |_| None).unwrap();
        let real = |i: usize| R::nearest((i * i % 1009) as f64 / 500.0 - 1.0);
        let input = Vec::from_iter((0..len * inner).map(|i| Complex::new(real(i), real(i + 7))));
        for (direction, source, offset) in
            [(Direction::Forward, Some(&input[..]), len % 4), (Direction::Inverse, None, len % 3)]
        {
            let [found, expected] = [&mut ours, &mut theirs].map(|Axes { axes, room }| {
                let mut padded = [&input[..offset], &input[..]].concat();
                room.axes(axes, direction, source, &mut padded[offset..], R::nearest(0.5));
                padded
            });
            let parts = |values| bytemuck::cast_slice::<Complex<R>, R>(values).iter();
            let errors = parts(&found).zip(parts(&expected)).map(|(&a, &b)| (a - b).into().abs());
            let limit =
                tolerance * expected.iter().fold(0.0, |most, x| x.re.into().abs().max(most));
            assert!(errors.into_iter().all(|error| error <= limit), "{len} by {inner}");
        }
        true
    }

    #[test]
    fn columns_side_by_side_are_transformed_as_each_alone() {
        let shapes = (2..=1024).map(|len| (len, 7)).chain([(8, 1030), (60, 131), (128, 300)]);
        let checked = shapes.filter(|&(len, inner)| {
            agrees_with_rustfft::<f32>(len, inner, 1e-6)
                && agrees_with_rustfft::<f64>(len, inner, 2e-15)
        });
        match checked.count() {
            0 => eprintln!("skipped: this processor has no AVX and FMA"),
            count => assert_eq!(count, 86 + 3),
        }
    }

    fn bits_at<R: Real>(offset: usize, shape: [usize; 2]) -> Vec<u8> {
        let geometry = Geometry::complex(Precision::F64, 1, &shape, 1).unwrap();
        let Axes { axes, mut room } = Axes::<R>::new(&geometry).unwrap();
        let value = |i: usize| Complex::new(R::nearest((i as f64).sin()), R::one());
        let input = Vec::from_iter((0..geometry.values()).map(value));
        let mut padded = [&input[..offset], &input[..]].concat();
        room.axes(&axes, Direction::Forward, None, &mut padded[offset..], R::one());
        bytemuck::cast_slice(&padded[offset..]).to_vec()
    }

    #[test]
    fn the_bits_do_not_depend_on_the_address() {
        for shape in [[64, 256], [60, 259], [14, 256]] {
            let bits = |offset| (bits_at::<f32>(offset, shape), bits_at::<f64>(offset, shape));
            assert!((1..8).all(|offset| bits(offset) == bits(0)), "{shape:?}");
        }
    }
}
