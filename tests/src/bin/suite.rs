//! Runs the suite on threads or under an MPI launcher, with a line for each event: `run NAME`, and
//! then `ok NAME`, `skip NAME: why` or `FAIL NAME: rank R: message`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use comm_core::transport::{failure_of, is_echo};
use starforest::{BoxError, Comm, Device};
use starforest_tests::harness::{Outcome, Rank, Skip};
use starforest_tests::{cases, device};

const USAGE: &str = "usage: suite [--ranks N] [--cases DIR] [--device NAME] [--filter TEXT]";

/// How long a failed rank waits for the others, which may be waiting for it.
const PATIENCE: Duration = Duration::from_secs(20);

struct Options {
    ranks: usize,
    cases: Option<PathBuf>,
    device: String,
    filter: String,
}

fn options() -> Result<Options, BoxError> {
    let mut options =
        Options { ranks: 2, cases: None, device: "host".into(), filter: String::new() };
    let mut arguments = std::env::args().skip(1);
    while let Some(name) = arguments.next() {
        let value = arguments.next().ok_or(USAGE)?;
        match name.as_str() {
            "--ranks" => options.ranks = value.parse()?,
            "--cases" => options.cases = Some(value.into()),
            "--device" => options.device = value,
            "--filter" => options.filter = value,
            _ => return Err(USAGE.into()),
        }
    }
    Ok(options)
}

/// Whether the test did not fail.
fn run(
    comm: &Comm,
    device: &Device,
    name: &str,
    test: &dyn Fn(&Rank) -> Outcome,
) -> Result<bool, BoxError> {
    let say = |line: String| (comm.rank() == 0).then(|| println!("{line}"));
    say(format!("run {name}"));
    let rank = Rank { comm: comm.duplicate()?, device: device.clone() };
    let skip_or_pass =
        || test(&rank).map(|()| None).or_else(|error| error.downcast::<Skip>().map(Some));
    let outcome = failure_of(comm.rank(), catch_unwind(AssertUnwindSafe(skip_or_pass)));

    let (_agreed, waiting) = channel::<()>();
    if let Err(error) = &outcome {
        let line = format!("FAIL {name}: {}", error.to_string().replace('\n', " "));
        std::thread::spawn(move || {
            if waiting.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                println!("{line}");
                std::process::exit(1);
            }
        });
    }
    // A rank that lost its peer is not the cause.
    let cause = outcome.as_ref().err().filter(|error| !is_echo(error));
    let verdict = comm.setup().agree(name, cause.cloned().map_or(Ok(()), Err));
    let verdict = verdict.and_then(|()| comm.setup().agree(name, outcome));
    say(match &verdict {
        Ok(None) => format!("ok {name}"),
        Ok(Some(why)) => format!("skip {name}: {why}"),
        Err(error) => format!("FAIL {name}: {}", error.to_string().replace('\n', " ")),
    });
    Ok(verdict.is_ok())
}

fn run_all(comm: &Comm, options: &Options) -> Result<bool, BoxError> {
    let device = device::open(&options.device, comm)?;
    let mut passed = true;
    let mut run = |name: &str, test: &dyn Fn(&Rank) -> Outcome| -> Outcome {
        passed &= !name.contains(&options.filter) || run(comm, &device, name, test)?;
        Ok(())
    };
    let cases = cases::read(&options.cases.clone().unwrap_or_else(cases::built_in))?;
    for case in cases.iter().filter(|case| case.ranks == comm.size()) {
        for (number, name) in case.check_names().iter().enumerate() {
            run(&format!("cases::{name}"), &|rank| case.check(number, rank))?;
        }
    }
    for test in starforest_tests::all().iter().filter(|_| options.cases.is_none()) {
        run(test.name.trim_start_matches("starforest_tests::"), &test.run)?;
    }
    Ok(passed)
}

fn main() -> ExitCode {
    let launch =
        |options: Options| Ok(starforest::launch(options.ranks, |comm| run_all(comm, &options))?);
    match options().and_then(launch) {
        Ok(passed) => ExitCode::from(u8::from(passed.contains(&false))),
        Err(error) => {
            eprintln!("suite: {error}");
            ExitCode::FAILURE
        }
    }
}
