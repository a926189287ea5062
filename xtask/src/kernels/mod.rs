//! Builds the GPU kernels ahead of time.

pub mod checks;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use crate::args::Args;
use crate::process::{self, output};
use crate::{Result, project};

pub const HELP: &str = "\
kernels: compiles every CUDA and HIP kernel, which needs no GPU, and validates the WGSL
  --arch LIST  the architectures (sm_90,gfx90a); NVRTC is fetched if it is missing
  --out DIR    gets a folder for each; name it in STARFOREST_KERNELS (target/kernels)";

const ARCHITECTURES: &[&str] = &["sm_90", "gfx90a"];
const NVRTC_WHEEL: &str = "nvidia-cuda-nvrtc==13.0.88";

pub fn run(args: &Args) -> Result<ExitCode> {
    let out = args.value("--out").map_or_else(|| Ok(default_folder()), std::path::absolute)?;
    let chosen = args.list("--arch");
    let build = "build --package starforest-tests --bin kernels --features gpu,wgpu";
    process::run(&mut project::cargo(build))?;
    let architectures = if chosen.is_empty() { ARCHITECTURES } else { &chosen };
    compile(&project::target().join("debug/kernels"), &out, architectures, &[])?;
    Ok(ExitCode::SUCCESS)
}

fn default_folder() -> PathBuf {
    project::target().join("kernels")
}

/// Runs `program`, which is the test package's `kernels`. `others` are compiled, but not kept.
pub fn compile(program: &Path, out: &Path, architectures: &[&str], others: &[PathBuf]) -> Result {
    let mut command = Command::new(program);
    if architectures.iter().any(|name| name.starts_with("sm_")) && !has_nvrtc() {
        command.env("CUDA_PATH", fetch_nvrtc()?);
    }
    process::run(command.arg(out).args(architectures).args(others))
}

/// Looks where `comm-gpu` will.
fn has_nvrtc() -> bool {
    let home = PathBuf::from(env::var_os("CUDA_PATH").unwrap_or("/usr/local/cuda".into()));
    let listed = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = env::split_paths(&listed).chain([home.join("lib64"), home.join("lib")]);
    let mut files = folders.flat_map(|folder| folder.read_dir()).flatten().flatten();
    files.any(|file| file.file_name().to_string_lossy().starts_with("libnvrtc.so"))
        || output(Command::new("/sbin/ldconfig").arg("-p"))
            .is_some_and(|known| known.contains("libnvrtc.so"))
}

/// NVIDIA's own wheel, kept in the target folder. Returns what to put in `CUDA_PATH`.
fn fetch_nvrtc() -> Result<PathBuf> {
    let folder = project::target().join("nvrtc");
    let complete = folder.join(".complete");
    if !complete.exists() {
        println!("fetching {NVRTC_WHEEL} into {}", folder.display());
        let mut pip = Command::new("python3");
        pip.args("-m pip install --quiet --no-deps --upgrade --target".split(' '));
        process::run(pip.arg(&folder).arg(NVRTC_WHEEL).env("PIP_ROOT_USER_ACTION", "ignore"))
            .map_err(|error| {
                format!("{error}; install NVRTC, and name its toolkit in CUDA_PATH")
            })?;
        std::fs::write(complete, "")?;
    }
    Ok(folder.join("nvidia/cu13"))
}
