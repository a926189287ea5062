//! The suite and the launcher tests on a second MPI.

use crate::mpi::Mpi;
use crate::project::ROUTES;
use crate::test_mpi::Job;
use crate::{Result, conda, process};

pub fn check(filter: Option<&str>) -> Result {
    let Some(prefix) = conda::fetch("conda-mpich", &["mpich"])? else {
        println!(
            "skipped: MPICH comes from conda-forge, and there is no micromamba, mamba or conda"
        );
        return Ok(());
    };
    let mpi = Mpi::of(&prefix.join("bin/mpicc"))?;
    // This builds the suite's program too.
    process::run(
        &mut mpi.cargo(
            "test --package starforest-tests --features mpi --test launchers -- --skip 2_gib",
        ),
    )?;
    // On one node, `shared` is `auto`.
    for &route in ROUTES.iter().filter(|&&route| route != "shared") {
        println!("-- {route}");
        let job = Job {
            ranks: vec![2],
            env: vec![("STARFOREST_ROUTE", route)],
            filter,
            ..Job::default()
        };
        if !job.run(&mpi)?.is_success() {
            return Err(format!("on route {route}").into());
        }
    }
    Ok(())
}
