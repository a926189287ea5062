//! Two forms of preconditioned conjugate gradients. All their global communication is a batch's.

use starforest::Result;
use starforest::prelude::*;

/// Writes A·x to its second argument.
type Multiply<'a> = &'a mut dyn FnMut(&[f64], &mut [f64]) -> Result<()>;

/// This rank's part of A·x = b.
pub struct System<'a> {
    pub multiply: Multiply<'a>,
    pub diagonal: &'a [f64],
    pub b: &'a [f64],
    /// The norm of the residual that is small enough.
    pub goal: f64,
    /// The most iterations.
    pub limit: u64,
}

/// How a solve ended; in the same way on every rank.
pub enum Outcome {
    Converged { x: Vec<f64>, iterations: u64 },
    NotPositiveDefinite,
    OutOfIterations,
}

fn precondition(diagonal: &[f64], from: &[f64], to: &mut [f64]) {
    to.iter_mut().zip(from).zip(diagonal).for_each(|((to, from), diagonal)| *to = from / diagonal);
}

/// The classic form, which waits twice an iteration.
pub fn classic(batch: &mut Batch, system: System<'_>) -> Result<Outcome> {
    let System { multiply, diagonal, b, goal, limit } = system;
    let (n, mut r) = (b.len(), b.to_vec());
    let [mut x, mut z, mut p, mut q] = std::array::from_fn(|_| vec![0.0; n]);
    let mut previous_rz = f64::INFINITY;

    for iterations in 0..=limit {
        precondition(diagonal, &r, &mut z);
        let (rz, norm) = batch.together(|g| Ok((g.dot(&r, &z)?, g.norm2(&r)?)))?;
        let (rz, norm) = (batch.get(rz)?, batch.get(norm)?);
        if norm <= goal {
            return Ok(Outcome::Converged { x, iterations });
        }
        let beta = rz / std::mem::replace(&mut previous_rz, rz);
        p.iter_mut().zip(&z).for_each(|(p, z)| *p = z + beta * *p);

        multiply(&p, &mut q)?;
        let curvature = batch.dot(&p, &q)?;
        let curvature = batch.get(curvature)?;
        if curvature <= 0.0 || curvature.is_nan() {
            return Ok(Outcome::NotPositiveDefinite);
        }
        let alpha = rz / curvature;
        for i in 0..n {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
        }
    }
    Ok(Outcome::OutOfIterations)
}

/// Ghysels and Vanroose's pipelined form: one reduction an iteration, which travels during the
/// product. Recurrences keep u = M⁻¹r, w = A·u, s = A·p, q = M⁻¹s and z = A·q.
pub fn pipelined(batch: &mut Batch, system: System<'_>) -> Result<Outcome> {
    let System { multiply, diagonal, b, goal, limit } = system;
    let (n, mut r) = (b.len(), b.to_vec());
    let [mut x, mut u, mut w, mut m, mut am, mut p, mut s, mut q, mut z] =
        std::array::from_fn(|_| vec![0.0; n]);
    precondition(diagonal, &r, &mut u);
    multiply(&u, &mut w)?;
    let (mut previous_ru, mut alpha) = (f64::INFINITY, 1.0);

    for iterations in 0..=limit {
        let (ru, wu, norm) =
            batch.together(|g| Ok((g.dot(&r, &u)?, g.dot(&w, &u)?, g.norm2(&r)?)))?;
        batch.start()?;
        precondition(diagonal, &w, &mut m);
        multiply(&m, &mut am)?;
        let (ru, wu, norm) = (batch.get(ru)?, batch.get(wu)?, batch.get(norm)?);
        if norm <= goal {
            return Ok(Outcome::Converged { x, iterations });
        }

        let beta = ru / std::mem::replace(&mut previous_ru, ru);
        let curvature = wu - beta * ru / alpha;
        if curvature <= 0.0 || curvature.is_nan() {
            return Ok(Outcome::NotPositiveDefinite);
        }
        alpha = ru / curvature;
        for i in 0..n {
            z[i] = am[i] + beta * z[i];
            q[i] = m[i] + beta * q[i];
            s[i] = w[i] + beta * s[i];
            p[i] = u[i] + beta * p[i];
            x[i] += alpha * p[i];
            r[i] -= alpha * s[i];
            u[i] -= alpha * q[i];
            w[i] -= alpha * z[i];
        }
    }
    Ok(Outcome::OutOfIterations)
}
