//! What the examples share: options, input files, output, and errors of one line.

#![allow(dead_code, reason = "no example uses all of it")]

mod lammps;
pub mod matrix;
mod matrix_market;
pub mod mesh;
mod options;
pub mod text;
pub mod trajectory;

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use starforest::{BoxError, Comm, Min};

pub use options::Options;

pub type Result<T = ()> = std::result::Result<T, BoxError>;

/// Runs `example` on every rank. `usage` declares its options; see [`Options`].
pub fn run(usage: &'static str, example: fn(&Comm, &Options) -> Result) -> ExitCode {
    // Even a bad option is reported from within the job, so that only one process prints it.
    let options = Options::from_command_line(usage);
    let ranks = options.as_ref().map_or(1, Options::ranks);
    let lowest_rank_here = AtomicUsize::new(usize::MAX);
    let succeeded = starforest::launch(ranks, |comm| {
        lowest_rank_here.fetch_min(comm.rank(), Ordering::Relaxed);
        let outcome = match &options {
            Ok(options) if options.flag("--help") => {
                print_once(comm, options.help());
                Ok(())
            }
            Ok(options) => example(comm, options),
            Err(error) => refuse(error),
        };
        match outcome {
            Err(error) if error.is::<Refusal>() => {
                if comm.rank() == 0 {
                    eprintln!("error: {error}");
                }
                Ok(false)
            }
            outcome => outcome.map(|()| true),
        }
    });
    match succeeded {
        Ok(ranks) if !ranks.contains(&false) => return ExitCode::SUCCESS,
        Ok(_) => {}
        // Under MPI every process gets the job's error, and rank 0's prints it.
        Err(_) if (1..usize::MAX).contains(&lowest_rank_here.into_inner()) => {}
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}

/// An error that every rank has, so that one can print it and all can leave in good order.
#[derive(Debug)]
struct Refusal(String);

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

/// Gives up, for a reason that every rank has found at the same point.
pub fn refuse<T>(reason: impl Display) -> Result<T> {
    Err(Refusal(reason.to_string()).into())
}

/// Returns `outcome` if it is `Ok` on every rank; else all give up with the first error. Collective.
pub fn agree<T>(comm: &Comm, outcome: Result<T>) -> Result<T> {
    let first =
        comm.allreduce(if outcome.is_err() { comm.rank() } else { comm.size() } as u64, Min)?;
    if first == comm.size() as u64 {
        return outcome;
    }
    let ours = outcome.err().filter(|_| first == comm.rank() as u64).map(|error| error.to_string());
    refuse(String::from_utf8_lossy(&comm.allgather(ours.unwrap_or_default().as_bytes())?))
}

/// Prints `key: value` on rank 0.
pub fn report(comm: &Comm, key: &str, value: impl Display) {
    print_once(comm, format_args!("{key}: {value}"));
}

fn print_once(comm: &Comm, line: impl Display) {
    if comm.rank() == 0 {
        // A reader that has seen enough, such as `head`, is no reason to panic.
        let _ = writeln!(io::stdout(), "{line}");
    }
}

/// A real with 13 significant digits.
pub fn real(value: f64) -> String {
    format!("{value:.12e}")
}

/// Values with spaces between them.
pub fn list(values: impl IntoIterator<Item = impl Display>) -> String {
    values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(" ")
}

/// The FNV-1a-64 hash of the values' little-endian bytes.
pub fn fnv1a(values: &[f64]) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    values.iter().flat_map(|value| value.to_le_bytes()).fold(0xcbf2_9ce4_8422_2325, step)
}
