//! Conjugate gradients with a Jacobi preconditioner, on a matrix whose rows are spread over ranks.

mod common;

use starforest::prelude::*;

use common::matrix::{self, Entry, multiply_add};
use common::{Options, Result, fnv1a, real, refuse, report};

const USAGE: &str = "\
cg [FILE.mtx]
Solves A·x = A·1 for a positive definite Matrix Market matrix, or a 3-D Poisson problem.";

const TOLERANCE: f64 = 1e-8;
const INDEFINITE: &str = "the matrix is not positive definite";

fn main() -> std::process::ExitCode {
    common::run(USAGE, cg)
}

fn cg(comm: &Comm, options: &Options) -> Result {
    let rows = matrix::load::<f64>(comm, options.file())?;
    let ghost_ids = rows.ghost_columns();
    let map = IndexMap::new(comm, rows.len(), &ghost_ids)?;
    let mut a = Matrix {
        entries: rows.with_local_columns(&map),
        plan: map.forest().plan(1)?,
        ghosted: vec![0.0; rows.len() + ghost_ids.len()],
    };

    let (ones, mut b) = (vec![1.0; rows.len()], vec![0.0; rows.len()]);
    a.multiply(&ones, &mut b)?;
    let diagonal = rows.diagonal();
    let smallest = comm.allreduce(diagonal.iter().copied().fold(f64::INFINITY, f64::min), Min)?;
    if smallest <= 0.0 || dot(comm, &ones, &b)? <= 0.0 {
        return refuse(INDEFINITE);
    }

    let (x, iterations) = solve(comm, &mut a, &diagonal, &b, 10 * rows.size)?;
    let error = x.iter().map(|x| (x - 1.0).abs()).fold(0.0, f64::max);
    report(comm, "iterations", iterations);
    report(comm, "max_error", real(comm.allreduce(error, Max)?));
    report(comm, "bits", format!("{:016x}", fnv1a(&comm.allgather(&x)?)));
    Ok(())
}

/// This rank's rows, and the plan that fetches the values that they need from other ranks.
struct Matrix {
    entries: Vec<Entry<f64>>,
    plan: Plan<f64>,
    /// The operand, as [owned | ghosts].
    ghosted: Vec<f64>,
}

impl Matrix {
    /// y = A·x. Collective among neighbours.
    fn multiply(&mut self, x: &[f64], y: &mut [f64]) -> Result {
        let (own, ghosts) = self.ghosted.split_at_mut(x.len());
        self.plan.bcast_while(x, ghosts, Replace, || own.copy_from_slice(x))?;
        y.fill(0.0);
        multiply_add(&self.entries, &self.ghosted, y);
        Ok(())
    }
}

fn dot(comm: &Comm, x: &[f64], y: &[f64]) -> Result<f64> {
    Ok(comm.allreduce(x.iter().zip(y).map(|(x, y)| x * y).sum(), Sum)?)
}

/// This rank's part of the solution, and the number of iterations.
fn solve(
    comm: &Comm,
    a: &mut Matrix,
    diagonal: &[f64],
    b: &[f64],
    limit: u64,
) -> Result<(Vec<f64>, u64)> {
    let n = b.len();
    let (mut x, mut r, mut q) = (vec![0.0; n], b.to_vec(), vec![0.0; n]);
    let mut z: Vec<f64> = (0..n).map(|i| r[i] / diagonal[i]).collect();
    let mut p = z.clone();
    let (mut rz, goal) = (dot(comm, &r, &z)?, TOLERANCE * dot(comm, b, b)?.sqrt());
    if !goal.is_normal() {
        return refuse("the norm of A·1 is out of the range of f64; scale the matrix");
    }

    for iteration in 1..=limit {
        a.multiply(&p, &mut q)?;
        let curvature = dot(comm, &p, &q)?;
        if curvature <= 0.0 || curvature.is_nan() {
            return refuse(INDEFINITE);
        }
        let alpha = rz / curvature;
        for i in 0..n {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
            z[i] = r[i] / diagonal[i];
        }
        if dot(comm, &r, &r)?.sqrt() <= goal {
            return Ok((x, iteration));
        }
        let previous = std::mem::replace(&mut rz, dot(comm, &r, &z)?);
        for i in 0..n {
            p[i] = z[i] + rz / previous * p[i];
        }
    }
    refuse(format!("no convergence in {limit} iterations; is the matrix symmetric?"))
}
