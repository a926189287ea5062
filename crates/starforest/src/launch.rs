//! Starts a program's ranks, as threads or as the processes of an MPI job.

use std::sync::{Mutex, PoisonError};

use comm_core::transport::{Report, Settings};
use comm_core::{BoxError, Comm, Result};

/// Runs `program` on every rank, and returns the results of this process's ranks.
///
/// Started by an MPI launcher such as `mpirun`, this process is one rank, `ranks` is ignored, and
/// `launch` can be called once. Otherwise the ranks are `ranks` threads.
///
/// With `STARFOREST_REPORT=1`, a table of what each plan has cost is printed at the end.
///
/// # Errors
/// - A rank that returns an error or panics ends the job, and `launch` returns its error. Under
///   MPI, if another rank is still at work a second later, the job is aborted with the message.
/// - [`Error::Launch`](crate::Error::Launch), if a launcher started a program that was built
///   without the feature `mpi`, or with another MPI.
/// - [`Error::Deadlock`](crate::Error::Deadlock), if thread ranks all wait for each other.
pub fn launch<R: Send>(
    ranks: usize,
    program: impl Fn(&Comm) -> Result<R, BoxError> + Sync,
) -> Result<Vec<R>> {
    match Launcher::find() {
        None => launch_threads(ranks, program),
        #[cfg(feature = "mpi")]
        Some(Launcher { variable, ranks }) => {
            comm_mpi::run(ranks.map(|ranks| (variable, ranks)), program).map(|result| vec![result])
        }
        #[cfg(not(feature = "mpi"))]
        Some(Launcher { variable, ranks }) => {
            let ranks = ranks.map(|ranks| format!(" on {ranks} ranks")).unwrap_or_default();
            let reason = format!(
                "an MPI launcher started this program{ranks} ({variable} is set), but it was built \
                 without starforest's feature `mpi`: build it with that, or run it without the launcher"
            );
            Err(comm_core::Error::Launch { rank: None, reason })
        }
    }
}

/// Runs `program` on `ranks` threads, and returns their results by rank. It never touches MPI, so
/// it suits a `#[test]`.
///
/// ```
/// let sums = starforest::launch_threads(4, |comm| Ok(comm.allreduce(comm.rank(), starforest::Sum)?));
/// assert_eq!(sums, Ok(vec![6; 4]));
/// ```
///
/// # Errors
/// That of the first rank to fail or panic, or a report of a deadlock. An error that only follows
/// from another rank's, such as a lost peer, comes last.
pub fn launch_threads<R: Send>(
    ranks: usize,
    program: impl Fn(&Comm) -> Result<R, BoxError> + Sync,
) -> Result<Vec<R>> {
    let (settings, reports) = (Settings::from_env()?, Mutex::new(Vec::new()));
    let results = comm_threads::run(ranks, &settings, &|transport| transport, |comm| {
        let result = program(comm);
        if settings.report {
            reports.lock().unwrap_or_else(PoisonError::into_inner).push(Report::of_rank(comm));
        }
        result
    });
    let reports = reports.into_inner().unwrap_or_else(PoisonError::into_inner);
    if let Some(report) = reports.into_iter().reduce(Report::merged) {
        report.print();
    }
    results
}

/// The sign that a launcher left in the environment.
struct Launcher {
    variable: &'static str,
    ranks: Option<usize>,
}

impl Launcher {
    fn find() -> Option<Self> {
        let count = |variable| std::env::var(variable).ok()?.parse::<usize>().ok();
        // Open MPI; MPICH, Intel MPI and Slurm's PMI; MVAPICH.
        let sizes = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"];
        let sized = sizes.into_iter().find(|&variable| count(variable).is_some());
        // A step of one task may be an interactive shell.
        let slurm = Some("SLURM_STEP_NUM_TASKS").filter(|&variable| count(variable) > Some(1));
        if let Some(variable) = sized.or(slurm) {
            return Some(Self { variable, ranks: count(variable) });
        }
        // These give a process its rank, but not the job's size.
        let ranks = ["PMIX_RANK", "PMI_RANK", "PALS_RANKID", "ALPS_APP_PE"];
        ranks
            .into_iter()
            .find(|&variable| count(variable).is_some())
            .map(|variable| Self { variable, ranks: None })
    }
}
