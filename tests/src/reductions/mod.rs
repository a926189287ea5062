//! Global reductions.

pub(crate) fn all() -> Vec<crate::harness::Test> {
    Vec::new()
}
