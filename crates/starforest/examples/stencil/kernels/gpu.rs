//! The stencil for CUDA and HIP, from one source.
#![allow(unsafe_code)]

use starforest::gpu::{Gpu, Grid, Kernel};
use starforest::{Device, DeviceSlice, DeviceSliceMut, Result};

use super::GROUP;

pub struct Stencil(Kernel);

impl Stencil {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        gpu.kernel(include_str!("stencil.cu"), "stencil").map(Self)
    }

    pub fn submit(
        &self,
        device: &Device,
        x: DeviceSliceMut<'_, f32>,
        y: DeviceSlice<'_, f32>,
        sums: DeviceSliceMut<'_, f32>,
    ) -> Result<()> {
        let (gpu, n) = (Gpu::of(device)?, x.len());
        assert!(y.len() == n + 2 && sums.len() >= n.div_ceil(GROUP));
        let [x, y, sums] = [gpu.address(&x)?, gpu.address(&y)?, gpu.address(&sums)?];
        // SAFETY: these are the kernel's arguments, with the lengths that it relies on.
        unsafe { gpu.launch(&self.0, Grid::covering(n, GROUP as u32), &[&x, &y, &sums, &n]) }
    }
}
