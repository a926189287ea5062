//! A program's own slow kernel, on the stream or queue that exchanges use.
#![allow(unsafe_code)]

use starforest::DeviceBuffer;

use crate::harness::{Outcome, Skip};

/// The rounds of [`step`] that the kernel takes.
pub const ROUNDS: u32 = 2000;

pub fn step(value: u32) -> u32 {
    value.wrapping_mul(1_664_525) ^ 1_013_904_223
}

/// Submits a kernel that sets each value of `to` to that of `from`, after [`ROUNDS`] steps. It does
/// not wait.
pub fn scramble(from: &DeviceBuffer<u32>, to: &mut DeviceBuffer<u32>) -> Outcome {
    assert_eq!(from.len(), to.len());
    #[cfg(feature = "wgpu")]
    if let Ok(gpu) = starforest::wgpu::Wgpu::of(to.device()) {
        return on_wgpu(gpu, from, to);
    }
    #[cfg(feature = "gpu")]
    if let Ok(gpu) = comm_gpu::Gpu::of(to.device()) {
        return on_gpu(&gpu, from, to);
    }
    Err(Skip("needs a device".into()).into())
}

#[cfg(feature = "wgpu")]
fn on_wgpu(
    gpu: &starforest::wgpu::Wgpu,
    from: &DeviceBuffer<u32>,
    to: &DeviceBuffer<u32>,
) -> Outcome {
    use starforest::wgpu::{locate, wgpu};

    let source = format!(
        "@group(0) @binding(0) var<storage, read> input: array<u32>;
        @group(0) @binding(1) var<storage, read_write> output: array<u32>;
        @compute @workgroup_size(64) fn scramble(@builtin(global_invocation_id) id: vec3u) {{
            if id.x >= arrayLength(&output) {{ return; }}
            var value = input[id.x];
            for (var round = 0; round < {ROUNDS}; round++) {{ value = (value * 1664525u) ^ 1013904223u; }}
            output[id.x] = value;
        }}"
    );
    let (device, source) = (gpu.device(), wgpu::ShaderSource::Wgsl(source.into()));
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let entries = &[(0, locate(from)?), (1, locate(to)?)].map(|(binding, at)| {
        wgpu::BindGroupEntry { binding, resource: at.buffer.as_entire_binding() }
    });
    let layout = &pipeline.get_bind_group_layout(0);
    let arrays =
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &arrays, &[]);
    pass.dispatch_workgroups(to.len().div_ceil(64) as u32, 1, 1);
    drop(pass);
    gpu.queue().submit([encoder.finish()]);
    Ok(())
}

#[cfg(feature = "gpu")]
fn on_gpu(gpu: &comm_gpu::Gpu, from: &DeviceBuffer<u32>, to: &DeviceBuffer<u32>) -> Outcome {
    const SOURCE: &str = r#"
        extern "C" __global__ void scramble(const unsigned* from, unsigned* to, unsigned len, unsigned rounds) {
            const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i >= len) return;
            unsigned value = from[i];
            while (rounds--) value = (value * 1664525u) ^ 1013904223u;
            to[i] = value;
        }"#;
    let (kernel, grid) = (gpu.kernel(SOURCE, "scramble")?, comm_gpu::Grid::covering(to.len(), 64));
    let (from, len, to) = (gpu.address(from)?, to.len() as u32, gpu.address(to)?);
    // SAFETY: these are the kernel's arguments, and it stays within `len` values of both arrays.
    Ok(unsafe { gpu.launch(&kernel, grid, &[&from, &to, &len, &ROUNDS]) }?)
}
