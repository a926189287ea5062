//! Programs from conda-forge, kept in the target directory.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::process::{self, which};
use crate::{Result, project};

/// The prefix in which `packages` are installed; `None` if they are not, and there is no conda.
pub fn fetch(folder: &str, packages: &[&str]) -> Result<Option<PathBuf>> {
    let prefix = project::target().join(folder);
    let complete = prefix.join(".complete");
    if !complete.exists() {
        let Some(conda) = ["micromamba", "mamba", "conda"].into_iter().find_map(which) else {
            return Ok(None);
        };
        eprintln!("fetching {} from conda-forge into {}", packages.join(", "), prefix.display());
        let _ = fs::remove_dir_all(&prefix);
        let mut create = Command::new(conda);
        create.args("create --yes --quiet --override-channels -c conda-forge -p".split(' '));
        process::run(create.arg(&prefix).args(packages))?;
        fs::write(complete, "")?;
    }
    Ok(Some(prefix))
}
