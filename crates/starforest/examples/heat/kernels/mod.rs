//! The 27-point stencil on each kind of device. Its weights are the products of (¼, ½, ¼) along
//! each axis.

#[cfg(feature = "gpu")]
mod gpu;
#[cfg(feature = "wgpu")]
mod wgpu;

use std::ops::Range;

use starforest::ndarray::{ArrayView3, ArrayViewMut3, indices, s};
use starforest::{Device, DeviceBuffer, Error, Result};

/// The stencil, for arrays of one shape.
pub struct Smoother {
    shape: [usize; 3],
    kernel: Kernel,
}

enum Kernel {
    Host,
    #[cfg(feature = "gpu")]
    Gpu(gpu::Smoother),
    #[cfg(feature = "wgpu")]
    Wgpu(wgpu::Smoother),
}

impl Smoother {
    /// Compiles the kernel for `device`.
    pub fn new(device: &Device, shape: [usize; 3]) -> Result<Self> {
        #[cfg(feature = "gpu")]
        if let Ok(gpu) = starforest::gpu::Gpu::of(device) {
            return Ok(Self { shape, kernel: Kernel::Gpu(gpu::Smoother::new(gpu)?) });
        }
        #[cfg(feature = "wgpu")]
        if starforest::wgpu::Wgpu::of(device).is_ok() {
            return Ok(Self { shape, kernel: Kernel::Wgpu(wgpu::Smoother::new(device, shape)?) });
        }
        match device.is_host() {
            true => Ok(Self { shape, kernel: Kernel::Host }),
            false => Err(Error::invalid(format_args!("heat has no kernel for {}", device.name()))),
        }
    }

    /// Computes a box of `next` from `u`, on the stream that exchanges use. It does not wait.
    pub fn submit(
        &self,
        u: &DeviceBuffer<f64>,
        next: &mut DeviceBuffer<f64>,
        part: [Range<usize>; 3],
    ) -> Result<()> {
        if part.iter().any(Range::is_empty) {
            return Ok(());
        }
        // The kernels check no bounds.
        assert!([u.len(), next.len()] == [self.shape.iter().product::<usize>(); 2]);
        assert!(part.iter().zip(self.shape).all(|(range, n)| range.start > 0 && range.end < n));
        match &self.kernel {
            Kernel::Host => on_host(u, next, self.shape, part)
                .ok_or_else(|| Error::invalid("the arrays are not on the host")),
            #[cfg(feature = "gpu")]
            Kernel::Gpu(kernel) => kernel.submit(u, next, words(self.shape, part)),
            #[cfg(feature = "wgpu")]
            Kernel::Wgpu(kernel) => kernel.submit(u, next, words(self.shape, part)),
        }
    }
}

/// The `Part` of the kernels' sources: the array's shape, the box's first cell, and its extents.
#[cfg(any(feature = "gpu", feature = "wgpu"))]
fn words(shape: [usize; 3], part: [Range<usize>; 3]) -> [[u32; 3]; 3] {
    let (first, extents) = (part.clone().map(|range| range.start), part.map(|range| range.len()));
    [shape, first, extents].map(|triple| triple.map(|word| word as u32))
}

fn on_host(
    u: &DeviceBuffer<f64>,
    next: &mut DeviceBuffer<f64>,
    shape: [usize; 3],
    [i, j, k]: [Range<usize>; 3],
) -> Option<()> {
    const WEIGHTS: [f64; 3] = [0.25, 0.5, 0.25];
    let u = ArrayView3::from_shape(shape, u.as_slice().as_host()?).ok()?;
    let next = ArrayViewMut3::from_shape(shape, next.as_slice_mut().into_host()?).ok()?;
    let mut next = next.slice_move(s![i.clone(), j.clone(), k.clone()]);
    next.fill(0.0);
    for (a, b, c) in indices([3; 3]) {
        let shifted = |range: &Range<usize>, by: usize| range.start + by - 1..range.end + by - 1;
        let neighbours = u.slice(s![shifted(&i, a), shifted(&j, b), shifted(&k, c)]);
        next.scaled_add(WEIGHTS[a] * WEIGHTS[b] * WEIGHTS[c], &neighbours);
    }
    Some(())
}
