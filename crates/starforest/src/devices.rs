//! Devices.

pub use comm_core::Device;
