//! The device that the suite runs on.

use starforest::{BoxError, Comm, Device};

/// Opens a rank's device.
pub fn open(name: &str, _comm: &Comm) -> Result<Device, BoxError> {
    match name {
        "host" => Ok(comm_host::device()),
        _ => Err(format!("the suite was built without the device {name:?}").into()),
    }
}

pub(crate) fn all() -> Vec<crate::harness::Test> {
    Vec::new()
}
