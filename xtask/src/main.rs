//! The automation behind `cargo xtask`.

fn main() {}
