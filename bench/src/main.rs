//! starforest beside its peers.

fn main() {}
