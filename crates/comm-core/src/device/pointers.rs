//! Raw device pointers, for a transport that takes them.
#![allow(unsafe_code)]

use crate::Device;
use crate::backend::Region;

/// The addresses of a backend's memory, which a transport reads and writes.
///
/// # Safety
/// The backend's allocations are as large as was asked, and its `wait` does wait. A pointer is
/// valid in the named API for all of its region's bytes, for as long as their memory lives.
pub unsafe trait Pointers {
    /// The API, such as `cuda`.
    fn api(&self) -> &'static str;

    /// Where `region` starts.
    fn start(&self, region: Region<'_>) -> Option<*mut u8>;
}

/// The API whose pointers `device` has, such as `cuda`; `None` if it has no pointers.
pub fn pointer_api(device: &Device) -> Option<&'static str> {
    device.0.pointers().map(Pointers::api)
}

/// Where `region` starts, if its device has pointers. The host must not follow it.
pub fn device_pointer(region: Region<'_>) -> Option<*mut u8> {
    region.device().0.pointers()?.start(region)
}
