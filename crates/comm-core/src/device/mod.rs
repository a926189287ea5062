//! Devices, and buffers on them.

pub(crate) mod backend;

use std::fmt;
use std::sync::Arc;

use backend::Backend;

/// A place where arrays live and kernels run: the host, or one stream of a GPU. Cheap to clone.
#[derive(Clone)]
pub struct Device(Arc<dyn Backend>);

impl Device {
    /// Makes a device of a backend.
    pub fn new(backend: impl Backend) -> Self {
        Self(Arc::new(backend))
    }

    /// The name that errors use, such as `cuda:0`.
    pub fn name(&self) -> &str {
        self.0.name()
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
