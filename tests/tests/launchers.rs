//! Jobs under an MPI launcher.

fn main() {}
