//! Builds starforest and its peers against one MPI, and runs the benchmarks.

mod chart;
mod peers;
mod report;

use std::fs;
use std::process::ExitCode;
use std::time::Duration;

use self::peers::Peers;
use self::report::Row;
use crate::args::Args;
use crate::process::{self, Line};
use crate::{Result, project};

pub const HELP: &str = "\
bench: times starforest beside its peers, from PETSC_DIR or else fetched from conda-forge
  --suite NAME   run this suite, or these with commas (all)
  --filter TEXT  run only the rows whose `name op` contains TEXT, or one of several with commas
  --runs N       report each row from the run with its median ratio (1)
  --json FILE    write the rows to FILE too
  --chart FILE   draw their ratios to PETSc in FILE, as SVG
  --build-only   build, and run nothing
  --no-build     run what was built last";

/// Keeps libraries from starting threads, and Open MPI on its fastest path within a node.
const ENVIRONMENT: [(&str, &str); 4] = [
    ("OMP_NUM_THREADS", "1"),
    ("OPENBLAS_NUM_THREADS", "1"),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_osc", "^ucx"),
];

pub fn run(args: &Args) -> Result<ExitCode> {
    let (suites, runs) = (args.list("--suite"), args.counts("--runs")?.pop().unwrap_or(1));
    let peers = Peers::find()?;
    if !args.flag("--no-build") {
        peers.build()?;
        let mut build = peers.mpi.cargo("build --release --package starforest-bench --features");
        process::run(build.arg(features(&suites)?.join(",")))?;
    }
    if args.flag("--build-only") {
        return Ok(ExitCode::SUCCESS);
    }

    let mut rows = Vec::new();
    for run in 1..=runs {
        eprintln!("run {run} of {runs}");
        rows.extend(run_once(&peers, &suites, args.value("--filter").unwrap_or_default())?);
    }
    if rows.is_empty() {
        return Err("no row was run".into());
    }
    let rows = report::medians(&rows);
    print!("{}", report::table(&rows));
    if let Some(path) = args.value("--json") {
        fs::write(path, report::json(&rows)).map_err(|error| format!("{path}: {error}"))?;
    }
    if let Some(path) = args.value("--chart") {
        fs::write(path, chart::svg(&rows)).map_err(|error| format!("{path}: {error}"))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// `mpi`, and the bench package's features that are named like a suite to be run.
fn features(suites: &[&str]) -> Result<Vec<String>> {
    let manifest = fs::read_to_string(project::root().join("bench/Cargo.toml"))?;
    let table = manifest.lines().skip_while(|&line| line != "[features]").skip(1);
    let names =
        table.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once(" = "));
    let wanted = |name: &&str| *name == "mpi" || suites.is_empty() || suites.contains(name);
    Ok(names.map(|(name, _)| name).filter(wanted).map(str::to_owned).collect())
}

fn run_once(peers: &Peers, suites: &[&str], filter: &str) -> Result<Vec<Row>> {
    let program = peers.mpi.target().join("release/bench");
    if !program.exists() {
        return Err("the benchmarks have not been built; leave out --no-build".into());
    }
    let mut command = peers.mpi.launcher(2);
    command.args(["--bind-to", "core"]).arg(program).arg(peers.directory());
    // Launchers drop an empty argument, and every row has a space between its name and op.
    command.arg(if filter.is_empty() { " " } else { filter }).args(suites);
    // Open MPI 4 calls its shared memory `vader`; 5 still knows it by that name.
    for (name, value) in ENVIRONMENT.into_iter().chain([("OMPI_MCA_btl", "self,vader")]) {
        if std::env::var_os(name).is_none() {
            command.env(name, value);
        }
    }
    let mut rows = Vec::new();
    let status = process::supervise(&mut command, Duration::from_secs(300), |line| {
        let (Line::Out(line) | Line::Err(line)) = line;
        match Row::parse(&line) {
            Some(row) => rows.push(row),
            None => eprintln!("{line}"),
        }
        true
    })?;
    match status {
        Some(status) if status.success() => Ok(rows),
        Some(status) => Err(format!("the benchmarks failed ({status})").into()),
        None => Err("a benchmark row timed out".into()),
    }
}
