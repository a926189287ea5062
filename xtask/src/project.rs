//! What the project consists of, and how cargo is called on it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The features that `test` turns on, all at once, so that everything is built only once.
pub const FEATURES: &[&str] = &["mpi", "wgpu", "cuda", "emulated", "gpu", "fft"];

/// The devices, besides the host, on which `test` runs the suite.
pub const DEVICES: &[&str] = &["wgpu", "emulated"];

/// Those of them that the library opens by name, on which `test` runs the examples too.
pub const EXAMPLE_DEVICES: &[&str] = &["wgpu"];

/// The values of `STARFOREST_ROUTE`.
pub const ROUTES: &[&str] = &["auto", "shared", "messages", "neighbors", "one-sided"];

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies within the workspace")
}

/// Cargo's target directory: the one that holds this program.
pub fn target() -> PathBuf {
    let program = env::current_exe().ok();
    let target = program.as_deref().and_then(|program| program.ancestors().nth(2));
    target.map_or_else(|| root().join("target"), Path::to_owned)
}

/// `cargo` with these space-separated words, in the workspace's root.
pub fn cargo(words: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(words.split_whitespace()).current_dir(root());
    // `cargo run` describes xtask in these, and build scripts that watch them would run again.
    for (name, _) in env::vars_os() {
        let ours =
            |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
        if name.to_str().is_some_and(ours) {
            command.env_remove(name);
        }
    }
    command
}

/// The files in `directory` with one of these extensions, sorted.
pub fn files(directory: &Path, extensions: &[&str]) -> crate::Result<Vec<PathBuf>> {
    let entries =
        directory.read_dir().map_err(|error| format!("{}: {error}", directory.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<crate::Result<Vec<_>>>()?;
    paths.retain(|path| extensions.iter().any(|wanted| path.extension() == Some(wanted.as_ref())));
    paths.sort();
    Ok(paths)
}
