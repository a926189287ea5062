//! The parts of a launch.

use std::sync::Arc;

use comm_core::Element;

use crate::driver::Handle;
use crate::modules::Modules;

/// A compiled kernel, from [`Gpu::kernel`](crate::Gpu::kernel). Cheap to clone.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) function: Handle,
    pub(crate) modules: Arc<Modules>,
}

/// The threads of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grid {
    /// The kernel's `gridDim`.
    pub blocks: [u32; 3],
    /// The kernel's `blockDim`.
    pub threads: [u32; 3],
}

impl Grid {
    /// So many blocks of so many threads, along x, y and z.
    pub fn new(blocks: [u32; 3], threads: [u32; 3]) -> Self {
        Self { blocks, threads }
    }

    /// The fewest blocks of `threads` threads along x that give each of `items` a thread.
    pub fn covering(items: usize, threads: u32) -> Self {
        // Too many blocks saturate, which every driver refuses.
        let blocks = items.div_ceil(threads.max(1) as usize).try_into().unwrap_or(u32::MAX);
        Self::new([blocks, 1, 1], [threads, 1, 1])
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.blocks.contains(&0)
    }
}

/// A value that a kernel can take: any plain data. Pass an [`Address`](crate::Address) for a
/// pointer. Sealed.
pub trait Argument: sealed::Bytes {}

impl<T: Element> Argument for T {}

mod sealed {
    pub trait Bytes {
        fn bytes(&self) -> &[u8];
    }

    impl<T: super::Element> Bytes for T {
        fn bytes(&self) -> &[u8] {
            bytemuck::bytes_of(self)
        }
    }
}
