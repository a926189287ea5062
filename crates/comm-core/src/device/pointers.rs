//! Raw device pointers, for a transport that takes them.

use crate::Device;
use crate::backend::Region;

/// The API whose pointers `device` has, such as `cuda`; `None` if it has no pointers.
pub fn pointer_api(device: &Device) -> Option<&'static str> {
    device.0.pointer_api()
}

/// Where `region` starts, if its device has pointers. The host must not follow it.
pub fn device_pointer(region: Region<'_>) -> Option<*mut u8> {
    region.device().0.pointer(region)
}
