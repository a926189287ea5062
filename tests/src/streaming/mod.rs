//! Streaming through a device, and threads of one rank.

pub(crate) fn all() -> Vec<crate::harness::Test> {
    Vec::new()
}
