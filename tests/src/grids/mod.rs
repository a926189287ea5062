//! Structured grids.

mod redistribution;

pub(crate) fn all() -> Vec<crate::harness::Test> {
    [redistribution::TESTS].concat()
}
