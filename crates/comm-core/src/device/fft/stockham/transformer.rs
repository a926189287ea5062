//! A backend's [`Kernels`] as the traits that callers use.

use super::axis::{Axis, Lines, part, region};
use super::{Kernel, Kernels, Launch};
use crate::backend::fft::{Direction, Geometry, Job, Multiplier, Precision, Transformer};
use crate::backend::{View, ViewMut};
use crate::{Data, Device, DeviceBuffer, Result};

/// Plans the transforms of `geometry` on `kernels`, which are of `device` and of its precision.
///
/// # Errors
/// [`Error::TooLarge`](crate::Error::TooLarge) if one padded line exceeds the window, or
/// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
pub fn transformer(
    device: &Device,
    geometry: &Geometry,
    kernels: impl Kernels,
) -> Result<Box<dyn Transformer>> {
    let mut kernels: Box<dyn Kernels> = Box::new(kernels);
    geometry.check()?;
    kernels.prepare(Kernel::Weave)?;
    let plan = |shape| Axis::new(device, geometry.precision, shape, &mut *kernels);
    let axes = geometry.axes().rev().map(plan).collect::<Result<Vec<_>>>()?;
    let bytes = axes.iter().map(Axis::work_bytes).fold(0, usize::max);
    let work = [device.zeros(bytes)?, device.zeros(bytes)?];
    Ok(Box::new(Passes { kernels, axes, work, is_real: geometry.is_real }))
}

/// Prepares the pointwise ones of `kernels`.
pub fn multiplier(precision: Precision, mut kernels: impl Kernels) -> Result<Box<dyn Multiplier>> {
    kernels.prepare(Kernel::Scale)?;
    kernels.prepare(Kernel::Multiply)?;
    Ok(Box::new(Products { kernels: Box::new(kernels), precision }))
}

struct Passes {
    kernels: Box<dyn Kernels>,
    axes: Vec<Axis>,
    work: [DeviceBuffer<u8>; 2],
    is_real: bool,
}

impl Transformer for Passes {
    fn run(&mut self, job: Job<'_>) -> Result<()> {
        let Self { kernels, axes, work, is_real } = self;
        let target = region(job.target.as_view())?;
        let source = job.source.map_or(Ok(target), region)?;
        let work = [region(work[0].as_view())?, region(work[1].as_view())?];
        kernels.submit(&|sink| {
            axes.iter().enumerate().try_for_each(|(done, axis)| {
                let (from, len) = (if done == 0 { source } else { target }, axis.len());
                let field = |array| Lines { array, rows: len, is_real: *is_real };
                let rows = if *is_real { len / 2 + 1 } else { len };
                let spectrum = |array| Lines { array, rows, is_real: false };
                let ends = match job.direction {
                    Direction::Forward => [field(from), spectrum(target)],
                    Direction::Inverse => [spectrum(from), field(target)],
                };
                let factor = if done + 1 == axes.len() { job.factor } else { 1.0 };
                axis.record(job.direction, ends, factor, work, sink)
            })
        })
    }
}

struct Products {
    kernels: Box<dyn Kernels>,
    precision: Precision,
}

impl Products {
    /// Gives a thread to each `unit` bytes of `x` and `y`, a window at a time.
    fn launch(
        &mut self,
        kernel: Kernel,
        unit: usize,
        (x, y): (View<'_>, Option<View<'_>>),
        (word, factor): (usize, f64),
    ) -> Result<()> {
        let count = 1 + usize::from(y.is_some());
        let (x, y) = (region(x)?, region(y.unwrap_or(x))?);
        let most = (self.kernels.window() / unit).min(1 << 31) * unit;
        self.kernels.submit(&|sink| {
            (0..x.bytes()).step_by(most).try_for_each(|offset| {
                let bytes = most.min(x.bytes() - offset);
                let arrays = [part(x, offset, bytes)?, part(y, offset, bytes)?];
                sink(Launch::new(kernel, &[bytes / unit, word], factor, &arrays[..count]))
            })
        })
    }
}

impl Multiplier for Products {
    fn scale(&mut self, x: ViewMut<'_>, factor: f64) -> Result<()> {
        self.launch(Kernel::Scale, self.precision.real_bytes(), (x.as_view(), None), (0, factor))
    }

    fn multiply(&mut self, x: ViewMut<'_>, y: View<'_>, conjugate: bool) -> Result<()> {
        let unit = self.precision.complex_bytes();
        self.launch(Kernel::Multiply, unit, (x.as_view(), Some(y)), (conjugate.into(), 1.0))
    }
}
