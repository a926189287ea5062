//! A three-point stencil: ghosts by one-sided exchange, then threads that stream through a device.

#[path = "../common/mod.rs"]
mod common;
mod kernels;

use starforest::prelude::*;
use starforest::stream::{Input, Partials, StreamOptions, Streamer, Update};

use common::{Options, Result, real, report};
use kernels::{GROUP, LONGEST_BLOCK, Stencil};

const USAGE: &str = "\
stencil
Adds the mean of y's two neighbours to each x, and sums y², a block at a time on a device.
  --n N  the arrays have the points 0 to N (1000003)
  --threads N  the threads of each rank (8)
  --block N  the points in a block (8190); at most 2^23 are used
  --device NAME  where the kernel runs: host (the default), wgpu, cuda or hip";

fn main() -> std::process::ExitCode {
    common::run(USAGE, stencil)
}

fn stencil(comm: &Comm, options: &Options) -> Result {
    let n = options.number("--n", 1_000_003, 1..=u64::from(u32::MAX))?;
    let threads = options.number("--threads", 8, 1..=1024)?;
    let block = options.number("--block", 8190, 1..=usize::MAX)?.min(LONGEST_BLOCK);
    let device = starforest::device(options.text("--device").unwrap_or("host"), comm);
    let device = common::agree(comm, device.map_err(Into::into))?;
    let stencil = common::agree(comm, Stencil::new(&device).map_err(Into::into))?;
    report(comm, "device", device.name());

    // The interior, 1 to n − 1, in blocks. `y` has one more point at each end.
    let layout = Layout::even(comm, n - 1)?;
    let (first, len) = (layout.owned().start + 1, layout.owned_len());
    let mut x: Vec<f32> = (first..).take(len).map(|i| (i % 5) as f32).collect();
    let mut y: Vec<f32> = (first - 1..).take(len + 2).map(|i| (i % 7) as f32 - 3.0).collect();

    // An end that is not the grid's own is a ghost of another rank's first or last point.
    let mut edges = Vec::new();
    for (leaf, point) in [(0, first - 1), (len + 1, first + len as u64)] {
        if let Some(owner) = point.checked_sub(1).and_then(|index| layout.owner(index)) {
            let start = layout.range(owner).map_or(0, |range| range.start);
            edges.push(Edge::new(leaf, owner, (point - start) as usize));
            y[leaf] = f32::NAN;
        }
    }
    let one_sided = PlanOptions::new().route(Route::OneSided);
    Forest::new(comm, y.len(), edges)?.plan_with(1, &one_sided)?.bcast_in_place(&mut y, Replace)?;

    let mut energy = 0.0;
    let add = |sums: &[f32]| energy += sums.iter().copied().map(f64::from).sum::<f64>();
    let sums = Partials::new(block.min(len).div_ceil(GROUP), add);
    let arrays = (Update::new(&mut x), Input::new(&y).ghosts(1, 1), sums);
    let mut streamer =
        Streamer::new(&device, &StreamOptions::new().threads(threads).block_items(block))?;
    streamer.run(len, arrays, |block, (x, y, sums)| {
        Ok(stencil.submit(block.device(), x, y, sums)?)
    })?;

    let checksum = (first..).zip(x).map(|(i, x)| (i % 11 + 1) as f64 * f64::from(x)).sum();
    report(comm, "energy", real(comm.allreduce(energy, Sum)?));
    report(comm, "checksum", real(comm.allreduce(checksum, Sum)?));
    Ok(())
}
