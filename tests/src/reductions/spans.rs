//! What a batch tells `tracing`, and by that how many collectives the solvers of `cg` take.

#[path = "../../../crates/starforest/examples/cg/solvers.rs"]
mod solvers;

use starforest::BoxError;
use starforest::prelude::*;

use crate::engine::steady::span_names;
use crate::harness::{Outcome, Rank};
use solvers::{Outcome::Converged, System};

suite!(pipelined_cg_overlaps_one_collective_an_iteration, exact_cg_is_the_same_on_any_ranks);

const ROWS: u64 = 60;

type Solver = fn(&mut Batch, System<'_>) -> starforest::Result<solvers::Outcome>;

/// Solves a diagonally dominant cyclic tridiagonal system whose solution is all ones. Returns this rank's
/// part, the iterations, and the spans of the solve.
fn solve(
    comm: &Comm,
    solver: Solver,
    exact: bool,
) -> Result<(Vec<f64>, usize, Vec<String>), BoxError> {
    let layout = Layout::even(comm, ROWS)?;
    let (rows, n) = (layout.owned(), layout.owned_len());
    let mut plan = layout.forest(&[(rows.start + ROWS - 1) % ROWS, rows.end % ROWS])?.plan(1)?;
    let diagonal = Vec::from_iter(rows.map(|row| 2.0 + 1.0 / (row + 1) as f64));
    let multiply = &mut |x: &[f64], y: &mut [f64]| {
        let (_span, mut ends) = (tracing::debug_span!("multiply"), [0.0; 2]);
        plan.bcast(x, &mut ends, Replace)?;
        let x = [&ends[..1], x, &ends[1..]].concat();
        (0..n).for_each(|i| y[i] = diagonal[i] * x[i + 1] - x[i] - x[i + 2]);
        Ok(())
    };
    let (mut batch, b) = (Batch::new(comm)?, Vec::from_iter(diagonal.iter().map(|d| d - 2.0)));
    batch.set_exact(exact);
    let system = System { multiply, diagonal: &diagonal, b: &b, goal: 1e-9, limit: 10 * ROWS };
    let (outcome, mut spans) = span_names(|| solver(&mut batch, system));
    spans.retain(|name| ["multiply", "batch_start", "batch_wait"].contains(&name.as_str()));
    let Converged { x, iterations } = outcome? else { return Err("no convergence".into()) };
    assert!(iterations > 10 && x.iter().all(|x| (x - 1.0).abs() < 1e-7));
    Ok((x, iterations as usize, spans))
}

/// The solvers have no communicator, so the batch's are their only collectives.
fn pipelined_cg_overlaps_one_collective_an_iteration(rank: &Rank) -> Outcome {
    let (_, iterations, spans) = solve(&rank.comm, solvers::pipelined, false)?;
    // One product comes before the loop, and one more round finds that it has converged.
    assert_eq!(spans[1..], ["batch_start", "multiply", "batch_wait"].repeat(iterations + 1));

    let (_, iterations, spans) = solve(&rank.comm, solvers::classic, false)?;
    assert_eq!(spans.iter().filter(|&name| name == "batch_start").count(), 2 * iterations + 1);
    Ok(())
}

fn exact_cg_is_the_same_on_any_ranks(rank: &Rank) -> Outcome {
    let alone = rank.comm.split(rank.comm.rank(), 0)?;
    for solver in [solvers::classic, solvers::pipelined] {
        let ((x, ..), (expected, ..)) =
            (solve(&rank.comm, solver, true)?, solve(&alone, solver, true)?);
        crate::harness::same_bits("x", &rank.comm.allgather(&x)?, &expected)?;
    }
    Ok(())
}
