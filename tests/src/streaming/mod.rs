//! Streaming through a device, threads of one rank, and what strains the routes.

mod blocks;
mod failures;
#[path = "../../../crates/starforest/examples/stencil/kernels/mod.rs"]
#[allow(dead_code, reason = "the example uses the rest")]
mod kernels;
mod memory;
mod routes;
mod threads;

use starforest::stream::{StreamOptions, Streamer};

use crate::harness::{Rank, Test};

pub(crate) fn all() -> Vec<Test> {
    [blocks::TESTS, failures::TESTS, memory::TESTS, routes::TESTS, threads::TESTS].concat()
}

fn streamer(rank: &Rank, threads: usize, block: usize) -> starforest::Result<Streamer> {
    Streamer::new(&rank.device, &StreamOptions::new().threads(threads).block_items(block))
}

/// Small integers, whose sums and halves are exact on every device.
fn wave(len: usize, period: usize) -> Vec<f32> {
    (0..len).map(|i| (i % period) as f32 - 3.0).collect()
}

/// What the example's kernel makes of `x`.
fn smoothed(x: &[f32], y: &[f32]) -> Vec<f32> {
    (0..x.len()).map(|i| x[i] + (y[i] + y[i + 2]) / 2.0).collect()
}
