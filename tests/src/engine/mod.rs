//! Communicators, forests, plans and layouts.

mod properties;

pub(crate) fn all() -> Vec<crate::harness::Test> {
    [properties::TESTS].concat()
}
