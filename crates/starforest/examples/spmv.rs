//! A sparse matrix times a vector, with the ghost update hidden behind the local part.

mod common;

use starforest::Complex;
use starforest::prelude::*;

use common::matrix::{self, multiply_add};
use common::{Options, Result, list, real, report};

const USAGE: &str = "\
spmv [FILE.mtx]
Multiplies a Matrix Market matrix, or a 3-D Laplacian, by x[j] = 1 + j mod 7.";

fn main() -> std::process::ExitCode {
    common::run(USAGE, spmv)
}

fn spmv(comm: &Comm, options: &Options) -> Result {
    // Each rank has a block of rows, and owns the same block of x. Its other columns are ghosts.
    let rows = matrix::load::<Complex<f64>>(comm, options.file())?;
    let (owned, ghost_ids) = (rows.len(), rows.ghost_columns());
    let map = IndexMap::new(comm, owned, &ghost_ids)?;
    let mut plan = map.forest().plan::<Complex<f64>>(1)?;

    let entries = rows.with_local_columns(&map).into_iter();
    let (inner, outer): (Vec<_>, Vec<_>) = entries.partition(|entry| entry.column < owned);

    // x is [owned | ghosts].
    let mut x: Vec<_> = rows.range.map(|j| Complex::from((1 + j % 7) as f64)).collect();
    x.resize(owned + ghost_ids.len(), Complex::ZERO);
    let mut y = vec![Complex::ZERO; owned];

    let (own, ghosts) = x.split_at_mut(owned);
    plan.bcast_while(own, ghosts, Replace, || multiply_add(&inner, own, &mut y))?;
    multiply_add(&outer, &x, &mut y);

    let norm = comm.allreduce(y.iter().fold(0.0, |norm, y| y.norm().hypot(norm)), f64::hypot)?;
    report(comm, "ghosts", list(comm.allgather(&[ghost_ids.len()])?));
    report(comm, "norm", real(norm));
    Ok(())
}
