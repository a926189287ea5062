//! The one test command.

mod c_interface;
mod downstream;
mod examples;
pub mod install;
mod mpich;
mod report;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;

use crate::args::Args;
use crate::kernels::checks as gpu;
use crate::mpi::Mpi;
use crate::process;
use crate::project::{self, DEVICES, FEATURES, ROUTES, cargo};
use crate::test_mpi::Job;
use crate::{Result, header};

pub const HELP: &str = "\
test: installs what is missing, and runs every lint and test; MPICC chooses the MPI
  --data DIR     also run the examples on the real files in DIR
  --only STEP    run only this step, or these with commas; an unknown name lists them all
  --filter TEXT  in the steps `mpi`, `mpich` and `examples`, run only what contains TEXT";

type Step = (&'static str, fn(&Options) -> Result);

const STEPS: &[Step] = &[
    ("install", |_| install::missing()),
    ("fmt", |_| process::run(&mut cargo("fmt --all --check"))),
    ("peers", |_| lint_c(&project::root().join("bench/peers"))),
    ("c-lint", |_| lint_c(&project::c_interface().join("tests"))),
    ("gpu-lint", |_| gpu::lint()),
    ("clippy", |_| clippy()),
    ("rustdoc", |_| {
        process::run(everything("doc --no-deps --lib")?.env("RUSTDOCFLAGS", "-D warnings"))
    }),
    ("doctests", |_| process::run(&mut everything("test --doc")?)),
    // The suite on thread ranks, unit tests, and the tests that start launchers themselves.
    ("tests", |_| process::run(&mut everything("test --tests --no-fail-fast")?)),
    ("loom", |_| loom()),
    ("mpi", mpi_suite),
    ("gpu-aware", |_| gpu::gpu_aware(&build_programs()?)),
    ("kernels", |_| gpu::compile(&build_programs()?)),
    ("examples", examples::check_all),
    ("report", |_| report::check()),
    ("cuda-hip", |_| gpu::link()),
    ("plain", |_| examples::check_plain_build()),
    ("header", |_| header::check()),
    ("c", |_| c_interface::check()),
    ("downstream", |_| downstream::check()),
    ("mpich", |options| mpich::check(options.filter)),
];

struct Options<'a> {
    data: Option<PathBuf>,
    filter: Option<&'a str>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let options = Options { data: args.directory("--data")?, filter: args.value("--filter") };
    let (only, names) = (args.list("--only"), STEPS.iter().map(|step| step.0).collect::<Vec<_>>());
    if let Some(unknown) = only.iter().find(|name| !names.contains(name)) {
        return Err(format!("no step is named {unknown:?}; use {}", names.join(", ")).into());
    }
    let (mut summary, mut code) = (String::new(), ExitCode::SUCCESS);
    for (name, step) in STEPS.iter().filter(|step| only.is_empty() || only.contains(&step.0)) {
        println!("== {name}");
        let start = Instant::now();
        let outcome = step(&options);
        let verdict =
            outcome.as_ref().map_or_else(|error| format!("FAILED: {error}"), |()| "ok".into());
        let line = format!("{name:<10}{:>7.1} s  {verdict}\n", start.elapsed().as_secs_f64());
        println!("{line}");
        summary += &line;
        if outcome.is_err() {
            code = ExitCode::FAILURE;
            // Every later step would fail for the same reason.
            if *name == "install" {
                break;
            }
        }
    }
    print!("== summary\n{summary}");
    Ok(code)
}

/// Cargo on every package with every feature. Steps select targets, never packages: cargo would
/// resolve other features for those, and build the dependencies again.
fn everything(words: &str) -> Result<Command> {
    Ok(Mpi::find()?.cargo(&format!("{words} --workspace --features {}", FEATURES.join(","))))
}

/// Builds the suite's program and the examples, from the libraries that the tests use.
fn build_programs() -> Result<Mpi> {
    process::run(&mut everything("build --bins --examples")?)?;
    Mpi::find()
}

fn clippy() -> Result {
    let deny = ["--", "-D", "warnings"];
    process::run(Mpi::find()?.cargo("clippy --all-targets --workspace").args(deny))?;
    process::run(everything("clippy --all-targets")?.args(deny))
}

/// cppcheck needs none of a program's libraries, so it is linted even where it cannot be built.
fn lint_c(folder: &Path) -> Result {
    let mut format = Command::new("clang-format");
    process::run(
        format.args(["--dry-run", "--Werror"]).args(project::files(folder, &["c", "cpp", "h"])?),
    )?;
    let mut lint = Command::new("cppcheck");
    lint.args(["--quiet", "--error-exitcode=1", "--enable=warning,performance,portability"]);
    process::run(lint.arg("--inline-suppr").args(project::files(folder, &["c", "cpp"])?))
}

fn loom() -> Result {
    let mut command = cargo("test --package comm-shm --release --lib --target-dir");
    process::run(command.arg(project::target().join("loom")).env("RUSTFLAGS", "--cfg loom"))
}

/// The whole suite runs on some numbers of ranks for each setting, and the cases on the others.
fn mpi_suite(options: &Options) -> Result {
    let mpi = build_programs()?;
    let all: &[usize] = &[1, 2, 3, 4];
    let whole_on = |route| match route {
        "auto" => all,
        // On one node, it is `auto`.
        "shared" => &[],
        "messages" => &[2, 3],
        _ => &[3],
    };
    let routes =
        ROUTES.iter().map(|&route| (Some(("STARFOREST_ROUTE", route)), None, all, whole_on(route)));
    // With fewer than three ranks there would be only one node.
    let two_nodes = (Some(("STARFOREST_RANKS_PER_NODE", "2")), None, &all[2..], &[4][..]);
    let devices = DEVICES.iter().map(|&device| (None, Some(device), all, &[2, 3][..]));

    let mut failed = Vec::new();
    for (variable, device, ranks, whole) in routes.chain([two_nodes]).chain(devices) {
        let setting = variable.map(|(name, value)| format!("{name}={value}"));
        let setting = setting.or(device.map(|name| format!("--device {name}"))).unwrap_or_default();
        let (whole, rest): (Vec<usize>, Vec<usize>) =
            ranks.iter().partition(|ranks| whole.contains(ranks) || options.filter.is_some());
        for (ranks, filter) in [(whole, options.filter), (rest, Some("cases::"))] {
            if ranks.is_empty() {
                continue;
            }
            let title = format!("{setting} on {ranks:?} ranks {}", filter.unwrap_or_default());
            println!("-- {title}");
            let job = Job {
                ranks,
                env: variable.into_iter().collect(),
                device,
                filter,
                ..Job::default()
            };
            if !job.run(&mpi)?.is_success() {
                failed.push(title);
            }
        }
    }
    if failed.is_empty() { Ok(()) } else { Err(format!("with {}", failed.join("; ")).into()) }
}
