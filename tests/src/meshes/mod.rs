//! Meshes and particles.

pub(crate) fn all() -> Vec<crate::harness::Test> {
    Vec::new()
}
