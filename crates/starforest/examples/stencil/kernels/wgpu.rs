//! The stencil for wgpu.

use starforest::wgpu::{Wgpu, locate, wgpu};
use starforest::{Device, DeviceSlice, DeviceSliceMut, Result};

use super::GROUP;

pub struct Stencil(wgpu::ComputePipeline);

impl Stencil {
    pub fn new(gpu: &Wgpu) -> Self {
        Self(gpu.device().create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("stencil"),
            layout: None,
            module: &gpu.device().create_shader_module(wgpu::include_wgsl!("stencil.wgsl")),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        }))
    }

    pub fn submit(
        &self,
        device: &Device,
        x: DeviceSliceMut<'_, f32>,
        y: DeviceSlice<'_, f32>,
        sums: DeviceSliceMut<'_, f32>,
    ) -> Result<()> {
        let gpu = Wgpu::of(device)?;
        // Each binding ends where its slice does, so `arrayLength` is right for a short block.
        let arrays = [(0, locate(&x)?), (1, locate(&y)?), (2, locate(&sums)?)];
        let entries = &arrays.map(|(binding, at)| {
            let (buffer, offset, size) = (at.buffer, at.offset, wgpu::BufferSize::new(at.bytes));
            let resource =
                wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size });
            wgpu::BindGroupEntry { binding, resource }
        });
        let layout = &self.0.get_bind_group_layout(0);
        let bound = gpu.device().create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries,
        });

        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.0);
        pass.set_bind_group(0, &bound, &[]);
        pass.dispatch_workgroups(x.len().div_ceil(GROUP) as u32, 1, 1);
        drop(pass);
        gpu.queue().submit([encoder.finish()]);
        Ok(())
    }
}
