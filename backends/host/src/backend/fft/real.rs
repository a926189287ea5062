//! Real rows.

use std::sync::Arc;

use comm_core::backend::fft::{Direction, Job, Transformer};
use comm_core::{Complex, Error, Result};
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use super::{Real, not_a_slice, scale, values, values_mut, zeros};

pub struct Rows<R> {
    forward: Arc<dyn RealToComplex<R>>,
    inverse: Arc<dyn ComplexToReal<R>>,
    /// A copy of the source's row, which realfft overwrites.
    row: Vec<Complex<R>>,
    scratch: Vec<Complex<R>>,
}

impl<R: Real> Rows<R> {
    pub fn new(len: usize) -> Result<Self> {
        let mut planner = RealFftPlanner::new();
        let (forward, inverse) = (planner.plan_fft_forward(len), planner.plan_fft_inverse(len));
        let scratch = zeros(forward.get_scratch_len().max(inverse.get_scratch_len()))?;
        Ok(Self { forward, inverse, row: zeros(len / 2 + 1)?, scratch })
    }
}

impl<R: Real> Transformer for Rows<R> {
    fn run(&mut self, job: Job<'_>) -> Result<()> {
        let Self { forward, inverse, row, scratch } = self;
        let (len, half, factor) = (forward.len(), row.len(), R::nearest(job.factor));
        let source = job.source.ok_or_else(not_a_slice)?;
        if job.direction == Direction::Forward {
            let row = &mut bytemuck::cast_slice_mut::<_, R>(row)[..len];
            let targets = values_mut(job.target)?.chunks_exact_mut(half);
            for (from, to) in values(source)?.chunks_exact(len).zip(targets) {
                row.copy_from_slice(from);
                forward.process_with_scratch(row, to, scratch).map_err(Error::invalid)?;
                scale(bytemuck::cast_slice_mut(to), factor);
            }
        } else {
            let targets = values_mut(job.target)?.chunks_exact_mut(len);
            for (from, to) in values(source)?.chunks_exact(half).zip(targets) {
                row.copy_from_slice(from);
                row[0].im = R::zero();
                if len.is_multiple_of(2) {
                    row[half - 1].im = R::zero();
                }
                inverse.process_with_scratch(row, to, scratch).map_err(Error::invalid)?;
                scale(to, factor);
            }
        }
        Ok(())
    }
}
