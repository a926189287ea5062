//! Fourier transforms.

pub(crate) fn all() -> Vec<crate::harness::Test> {
    Vec::new()
}
