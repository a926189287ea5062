//! The reductions of a pipelined solver against PETSc's, and the exact dot product against the
//! plain one.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};

use starforest::prelude::*;

use crate::pattern::mix;
use crate::{Bench, Result};

/// Uniform in [-1, 1), with all 53 bits in use, and different for each `vector` and rank.
fn random(bench: &Bench, vector: u64, n: usize) -> Vec<f64> {
    let first = (2 * vector + bench.comm.rank() as u64) << 32;
    (0..n as u64).map(|i| mix(first + i) as i64 as f64 / 2_f64.powi(63)).collect()
}

/// By a plain loop, and so independent of the contestants.
fn dot(bench: &Bench, x: &[f64], y: &[f64]) -> Result<f64> {
    Ok(bench.comm.allreduce(x.iter().zip(y).map(|(x, y)| x * y).sum(), Sum)?)
}

/// Whether they differ by no more than the order of `n` additions can explain.
fn agree(found: f64, wanted: f64, n: usize) -> bool {
    (found - wanted).abs() <= 1e-14 * n as f64
}

pub fn batched(bench: &Bench) -> Result {
    let mut batch = Batch::new(bench.comm)?;
    for (name, n) in [("n-100", 100), ("n-10k", 10_000), ("n-4m", 4_000_000)] {
        if !bench.wants(name, "batch") {
            continue;
        }
        let [r, u, w] = [0, 1, 2].map(|vector| random(bench, vector, n));
        let wanted = [dot(bench, &r, &u)?, dot(bench, &w, &u)?, dot(bench, &r, &r)?.sqrt()];
        let petsc = Petsc::new(bench, [&r, &u, &w])?;
        bench
            .race(name, "batch", &mut [0.0; 3])
            .ours(|results| {
                let (ru, wu, norm) =
                    batch.together(|g| Ok((g.dot(&r, &u)?, g.dot(&w, &u)?, g.norm2(&r)?)))?;
                batch.start()?;
                *results = [batch.get(ru)?, batch.get(wu)?, batch.get(norm)?];
                Ok(())
            })
            .peer("petsc", |results| petsc.reduce(results))
            .run(
                |results| *results = [f64::NAN; 3],
                |results| {
                    results.iter().zip(wanted).all(|(&found, wanted)| agree(found, wanted, n))
                },
            )?;
    }
    Ok(())
}

pub fn exact(bench: &Bench) -> Result {
    let (mut plain, mut exact) = (Batch::new(bench.comm)?, Batch::new(bench.comm)?);
    exact.set_exact(true);
    for (name, n) in [("n-10k", 10_000), ("n-4m", 4_000_000)] {
        if !bench.wants(name, "dot") {
            continue;
        }
        let [x, y] = [0, 1].map(|vector| random(bench, vector, n));
        let wanted = dot(bench, &x, &y)?;
        let step = |batch: &mut Batch| batch.dot(&x, &y).and_then(|ticket| batch.get(ticket));
        bench
            .race(name, "dot", &mut 0.0)
            .ours(|result| step(&mut exact).map(|found| *result = found))
            .peer("plain", |result| *result = step(&mut plain).unwrap_or(f64::NAN))
            .run(|result| *result = f64::NAN, |&result| agree(result, wanted, n))?;
    }
    Ok(())
}

/// The `Vectors` of peers/petsc_reduction.c.
struct Petsc {
    vectors: *mut c_void,
    reduce: unsafe extern "C" fn(*mut c_void, &mut [f64; 3]),
    destroy: unsafe extern "C" fn(*mut c_void),
}

impl Petsc {
    fn new(bench: &Bench, [r, u, w]: [&[f64]; 3]) -> Result<Self> {
        type Create =
            unsafe extern "C" fn(c_int, *const f64, *const f64, *const f64) -> *mut c_void;
        let (peer, n) = (bench.peer("petsc_reduction")?, r.len().min(u.len()).min(w.len()));
        // SAFETY: the signatures are those of the C file, which reads `n` values of each array.
        unsafe {
            let create: Create = peer.function("peer_create")?;
            Ok(Self {
                reduce: peer.function("peer_reduce")?,
                destroy: peer.function("peer_destroy")?,
                vectors: create(n.try_into()?, r.as_ptr(), u.as_ptr(), w.as_ptr()),
            })
        }
    }

    fn reduce(&self, results: &mut [f64; 3]) {
        // SAFETY: the vectors live until `drop`.
        unsafe { (self.reduce)(self.vectors, results) }
    }
}

impl Drop for Petsc {
    fn drop(&mut self) {
        // SAFETY: they are ours, and not used again.
        unsafe { (self.destroy)(self.vectors) }
    }
}
