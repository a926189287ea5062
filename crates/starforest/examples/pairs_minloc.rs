//! One forest, and two exchanges of different types between the same arrays on a device.

mod common;

use starforest::prelude::*;

use common::{Options, Result, list, report};

const USAGE: &str = "\
pairs_minloc
Sums integers into their roots, then broadcasts the same arrays as (value, location) pairs.
  --device NAME  where the arrays live: host (the default), wgpu, cuda or hip";

fn main() -> std::process::ExitCode {
    common::run(USAGE, pairs_minloc)
}

fn pairs_minloc(comm: &Comm, options: &Options) -> Result {
    let device = starforest::device(options.text("--device").unwrap_or("host"), comm);
    let device = common::agree(comm, device.map_err(Into::into))?;
    report(comm, "device", device.name());

    // Twelve leaves and twelve roots, in blocks. Leaf i points at root i / 2.
    let layout = Layout::even(comm, 12)?;
    let (own, n) = (layout.owned(), layout.owned_len());
    let forest = layout.forest(&own.clone().map(|i| i / 2).collect::<Vec<_>>())?;

    let values: Vec<i32> = own.clone().chain(own).map(|i| i as i32).collect();
    let (mut x, mut y) = (device.upload(&values)?, device.upload(&values)?);

    forest.plan::<i32>(1)?.reduce(&x, &mut y, Sum)?;
    report(comm, "reduce", by_rank(comm, &y.slice(..n)?.to_vec()?)?);

    let roots = y.as_slice().cast::<Loc<i32>>()?;
    let mut leaves = x.as_slice_mut().cast::<Loc<i32>>()?;
    forest.plan::<Loc<i32>>(1)?.bcast(&roots, &mut leaves, MinLoc)?;
    report(comm, "minloc", by_rank(comm, &x.to_vec()?)?);
    Ok(())
}

/// Every rank's values, with bars between the ranks.
fn by_rank(comm: &Comm, values: &[i32]) -> Result<String> {
    let bar = if comm.rank() == 0 { "" } else { " | " };
    Ok(String::from_utf8(comm.allgather(format!("{bar}{}", list(values)).as_bytes())?)?)
}
