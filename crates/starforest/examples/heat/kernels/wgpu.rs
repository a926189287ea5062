//! The stencil for wgpu.

use starforest::wgpu::{Wgpu, locate, wgpu};
use starforest::{Device, DeviceBuffer, Error, Result};

/// The invocations of a workgroup along x and along y, as in the shader.
const TILE: u32 = 8;

pub struct Smoother {
    pipeline: wgpu::ComputePipeline,
    /// The shader's `Part`.
    part: DeviceBuffer<u32>,
}

impl Smoother {
    pub fn new(device: &Device, shape: [usize; 3]) -> Result<Self> {
        let gpu = Wgpu::of(device)?.device();
        let bytes = shape.iter().product::<usize>() * size_of::<f64>();
        let lacks =
            |what| Err(Error::Unsupported { rank: None, device: device.name().into(), what });
        if !gpu.features().contains(wgpu::Features::SHADER_F64) {
            return lacks("f64 in shaders".into());
        } else if bytes as u64 > gpu.limits().max_storage_buffer_binding_size {
            return lacks(format!("a binding of {bytes} bytes; use more ranks, or a smaller --n"));
        }
        let pipeline = gpu.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("heat"),
            layout: None,
            module: &gpu.create_shader_module(wgpu::include_wgsl!("heat.wgsl")),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        Ok(Self { pipeline, part: device.zeros(9)? })
    }

    pub(super) fn submit(
        &self,
        u: &DeviceBuffer<f64>,
        next: &mut DeviceBuffer<f64>,
        part: [[u32; 3]; 3],
    ) -> Result<()> {
        let gpu = Wgpu::of(self.part.device())?;
        let arrays = [(0, locate(u)?), (1, locate(next)?), (2, locate(&self.part)?)];
        gpu.queue().write_buffer(arrays[2].1.buffer, 0, starforest::bytemuck::bytes_of(&part));
        let entries = &arrays.map(|(binding, at)| wgpu::BindGroupEntry {
            binding,
            resource: at.buffer.as_entire_binding(),
        });
        let layout = &self.pipeline.get_bind_group_layout(0);
        let bound = gpu.device().create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries,
        });

        let [planes, rows, columns] = part[2];
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &bound, &[]);
        pass.dispatch_workgroups(columns.div_ceil(TILE), rows.div_ceil(TILE), planes);
        drop(pass);
        gpu.queue().submit([encoder.finish()]);
        Ok(())
    }
}
