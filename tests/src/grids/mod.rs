//! Structured grids.

pub(crate) fn all() -> Vec<crate::harness::Test> {
    Vec::new()
}
