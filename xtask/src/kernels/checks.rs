//! The steps of `cargo xtask test` that check CUDA and HIP without a GPU.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::mpi::Mpi;
use crate::process::{self, describe};
use crate::test_mpi::Job;
use crate::{Result, project};

/// The kernels that the examples and the benchmarks bring.
fn users_kernels() -> Result<Vec<PathBuf>> {
    let mut kernels = project::files(&project::root().join("bench/peers"), &["cu"])?;
    for example in project::root().join("crates/starforest/examples").read_dir()? {
        let folder = example?.path().join("kernels");
        if folder.is_dir() {
            kernels.extend(project::files(&folder, &["cu"])?);
        }
    }
    Ok(kernels)
}

/// Lints the kernels, the emulation's runtime and the bundle's script.
pub fn lint() -> Result {
    let sources = |folder: &str, endings| project::files(&project::root().join(folder), endings);
    let mut kernels = sources("backends/gpu/kernels", &["cu", "cuh"])?;
    kernels.extend(users_kernels()?);
    let runtime = sources("backends/emulated/runtime", &["c", "cpp", "h"])?;
    let mut format = Command::new("clang-format");
    process::run(format.args(["--dry-run", "--Werror"]).args(&kernels).args(&runtime))?;

    let mut lint = Command::new("cppcheck");
    lint.args("--quiet --error-exitcode=1 --enable=warning,performance,portability".split(' '));
    lint.args("--inline-suppr --language=c++ --std=c++17".split(' '));
    // Every compiler of these kernels shifts a signed value arithmetically, as C++20 requires.
    lint.arg("--suppress=shiftTooManyBitsSigned");
    // Each file as a part of a program, and with CUDA's words as the emulation defines them.
    for header in ["backends/emulated/runtime/language.h", "backends/gpu/kernels/prelude.cuh"] {
        lint.arg(format!("--include={}", project::root().join(header).display()));
    }
    process::run(lint.args(["-DEMULATED_KERNEL="]).args(&kernels))?;
    process::run(Command::new("shellcheck").args(sources("xtask/src/bundle", &["sh"])?))
}

/// Compiles every kernel for both vendors, with the program that was built for `mpi`.
pub fn compile(mpi: &Mpi) -> Result {
    let program = mpi.target().join("debug/kernels");
    super::compile(&program, &super::default_folder(), super::ARCHITECTURES, &users_kernels()?)
}

/// Links an example to both backends. Each must find a GPU, or say that there is none.
pub fn link() -> Result {
    let cargo = |words: &str| {
        let mut cargo = project::cargo(words);
        // Where Debian puts it; hip-sys looks in ROCm's own places by itself.
        if env::var_os("HIP_PATH").is_none() && Path::new("/usr/include/hip").is_dir() {
            cargo.env("HIP_PATH", "/usr");
        }
        cargo
    };
    process::run(&mut cargo(
        "clippy --package comm-hip --features runtime --tests -- -D warnings",
    ))?;
    process::run(&mut cargo("test --package comm-hip --features runtime --lib"))?;
    process::run(&mut cargo(
        "build --package starforest --features cuda,hip --example pairs_minloc",
    ))?;
    for (device, driver) in [("cuda", "/dev/nvidiactl"), ("hip", "/dev/kfd")] {
        let mut example = Command::new(project::target().join("debug/examples/pairs_minloc"));
        let ran = example.args(["--device", device]).output()?;
        let said = String::from_utf8_lossy(&ran.stderr);
        let has_no_device = ran.status.code() == Some(1)
            && said.contains(&format!("no device for {device}"))
            && !said.contains("feature");
        if !(has_no_device || ran.status.success() && Path::new(driver).exists()) {
            return Err(
                format!("`{}` ended with {}: {said}", describe(&example), ran.status).into()
            );
        }
        println!("{device}: {}", if has_no_device { said.trim() } else { "ran on a GPU" });
    }
    Ok(())
}

/// Runs exchanges on an MPI that is made to take the emulated driver's pointers.
pub fn gpu_aware(mpi: &Mpi) -> Result {
    let library: PathBuf = mpi.target().join("gpu_aware_mpi.so");
    let source = project::root().join("backends/emulated/runtime/gpu_aware_mpi.c");
    let flags = "-shared -fPIC -Wall -Wextra -Werror -o".split(' ');
    process::run(mpi.cc().args(flags).args([&library, &source]))?;
    let library = library.to_str().ok_or("the target folder's name is not UTF-8")?;
    for filter in ["gpu_aware::", "cases::", "device::mixed::"] {
        let env = vec![("LD_PRELOAD", library), ("STARFOREST_GPU_AWARE", "1")];
        let (device, filter) = (Some("emulated"), Some(filter));
        if !(Job { ranks: vec![3], env, device, filter, ..Job::default() }).run(mpi)?.is_success() {
            return Err("the suite fails with device pointers".into());
        }
    }
    Ok(())
}
