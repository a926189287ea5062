//! All that the CUDA and HIP backends share: one implementation and one kernel source.
//!
//! A [`Gpu`] is a [`Device`](comm_core::Device) of either kind. It also compiles and launches your
//! own kernels, on the stream that exchanges use. `comm-cuda` and `comm-hip` open one by
//! implementing [`driver::Driver`].

mod backend;
mod event;
#[cfg(feature = "fft")]
mod fft;
mod gpu;
mod launch;
mod memory;
mod modules;
mod moves;
mod program;
mod raw;
mod reductions;
mod rtc;
mod staging;
mod stream;
mod wrapped;

pub use event::Event;
pub use gpu::Gpu;
pub use launch::{Argument, Grid, Kernel};
pub use raw::Address;
pub use wrapped::{Wrapped, WrappedMut};

pub mod driver {
    //! What a binding of a vendor's driver implements, and the programs that it is given.

    #[cfg(feature = "fft")]
    pub use crate::fft::{FftBatch, FftKind, FftLibrary, FftPlan};
    pub use crate::program::Program;
    pub use crate::raw::{Arguments, Driver, Handle, Transfer};
    pub use crate::rtc::compile;
}
