//! Converts between `wgpu`'s buffers and the library's arrays.

use std::any::Any;

use comm_core::backend::{Memory, Region, View};
use comm_core::{Data, Device, DeviceBuffer, Element, Error, Result};
use wgpu::{Buffer, BufferUsages};

use crate::Wgpu;

/// The first `bytes` bytes of a buffer, whose own size is whole words.
pub(crate) struct Allocation {
    pub(crate) buffer: Buffer,
    pub(crate) bytes: usize,
}

impl Memory for Allocation {
    fn bytes(&self) -> usize {
        self.bytes
    }

    fn is_same(&self, other: &dyn Memory) -> bool {
        (other as &dyn Any).downcast_ref::<Self>().is_some_and(|other| other.buffer == self.buffer)
    }
}

/// Where an array lies on a `wgpu` device.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Location<'a> {
    /// Usable as storage, and for copies unless it was [wrapped](wrap) without those usages.
    pub buffer: &'a Buffer,
    /// The array's first byte in the buffer. A slice's need not be aligned for a binding.
    pub offset: u64,
    /// The array's size.
    pub bytes: u64,
}

impl<'a> Location<'a> {
    pub(crate) fn of(region: Region<'a>) -> Result<Self> {
        let buffer = &region.memory::<Allocation>()?.buffer;
        Ok(Self::start_of(buffer, 0).part(region.offset(), region.bytes()))
    }

    pub(crate) fn of_view(view: View<'a>) -> Result<Self> {
        match view {
            View::Device(region) => Self::of(region),
            _ => Err(Error::invalid("the array is in host memory, not on a wgpu device")),
        }
    }

    pub(crate) fn start_of(buffer: &'a Buffer, bytes: usize) -> Self {
        Self { buffer, offset: 0, bytes: bytes as u64 }
    }

    pub(crate) fn part(self, offset: usize, bytes: usize) -> Self {
        Self { offset: self.offset + offset as u64, bytes: bytes as u64, ..self }
    }

    /// Whether `wgpu` can copy it by itself: in whole words, and with this `usage`.
    pub(crate) fn is_copyable(self, usage: BufferUsages) -> bool {
        (self.offset | self.bytes).is_multiple_of(4) && self.buffer.usage().contains(usage)
    }
}

/// The buffer behind an array, for a kernel of your own.
///
/// # Errors
/// [`Error::Invalid`] if the array is not on a `wgpu` device.
pub fn locate<T: Element>(array: &(impl Data<T> + ?Sized)) -> Result<Location<'_>> {
    Location::of_view(array.as_view())
}

/// A buffer of your own as an array, without a copy. Slice the result for a part of it.
///
/// The buffer may be wrapped more than once; a call that would write bytes that it also reads
/// through another wrapper is refused.
///
/// # Errors
/// Unless the buffer is `device`'s, has [`BufferUsages::STORAGE`], and holds whole values and
/// whole 4-byte words.
pub fn wrap<T: Element>(device: &Device, buffer: &Buffer) -> Result<DeviceBuffer<T>> {
    let (gpu, size, usage) = (&Wgpu::of(device)?.gpu, buffer.size(), buffer.usage());
    if !usage.contains(BufferUsages::STORAGE) {
        return Err(Error::invalid(format_args!(
            "a wrapped buffer needs STORAGE, but has {usage:?}"
        )));
    }
    let Some(bytes) = usize::try_from(size).ok().filter(|bytes| bytes.is_multiple_of(4)) else {
        return Err(Error::invalid(format_args!(
            "a wrapped buffer has {size} bytes, which is not a multiple of 4"
        )));
    };
    if bytes > 0 {
        gpu.guarded(|| try_binding(&gpu.device, buffer))?;
    }
    DeviceBuffer::from_memory(device, Box::new(Allocation { buffer: buffer.clone(), bytes }))
}

/// Only using a buffer shows whether it is this device's, and still exists.
fn try_binding(device: &wgpu::Device, buffer: &Buffer) {
    let ty = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Storage { read_only: true },
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    let visibility = wgpu::ShaderStages::COMPUTE;
    let entries = &[wgpu::BindGroupLayoutEntry { binding: 0, visibility, ty, count: None }];
    let label = Some("a wrapped buffer");
    let layout =
        &device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries });
    let first_word = wgpu::BufferBinding { buffer, offset: 0, size: wgpu::BufferSize::new(4) };
    let resource = wgpu::BindingResource::Buffer(first_word);
    let entries = &[wgpu::BindGroupEntry { binding: 0, resource }];
    drop(device.create_bind_group(&wgpu::BindGroupDescriptor { label, layout, entries }));
}
