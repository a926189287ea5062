//! Reads manifests line by line, which is enough for ours and for those that cargo writes.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Result, project};

pub struct Manifest {
    pub folder: PathBuf,
    text: String,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("Cargo.toml");
        let text =
            fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(Self { folder: folder.to_owned(), text })
    }

    /// Those of the folders in `parent`, in order.
    pub fn all_in(parent: &Path) -> Result<Vec<Self>> {
        let mut folders =
            parent.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        folders.retain(|folder| folder.join("Cargo.toml").exists());
        folders.sort();
        folders.iter().map(|folder| Self::read(folder)).collect()
    }

    /// The workspace's packages that users get.
    pub fn published() -> Result<Vec<Self>> {
        let mut all = Self::all_in(&project::root().join("crates"))?;
        all.extend(Self::all_in(&project::root().join("backends"))?);
        all.retain(|manifest| manifest.package("publish") != "false");
        Ok(all)
    }

    /// Each line, with the heading of its table.
    fn lines(&self) -> impl Iterator<Item = (&str, &str)> {
        self.text.lines().scan("", |table, line| {
            if line.starts_with('[') {
                *table = line.trim_matches(['[', ']']);
            }
            Some((*table, line))
        })
    }

    /// A table's keys, and the first line of each one's value, without quotes.
    pub fn table(&self, name: &str) -> Vec<(&str, &str)> {
        let lines =
            self.lines().filter(|(table, line)| *table == name && !line.starts_with([' ', '#']));
        lines
            .filter_map(|(_, line)| line.split_once(" = "))
            .map(|(key, value)| (key, value.trim_matches('"')))
            .collect()
    }

    /// A key of `[package]`; empty if it is not there.
    pub fn package(&self, key: &str) -> &str {
        self.table("package").into_iter().find(|entry| entry.0 == key).map_or("", |entry| entry.1)
    }

    /// The text of the lines that `keep` wants, given their table.
    pub fn filtered(&self, keep: impl Fn(&str, &str) -> bool) -> String {
        self.lines()
            .filter(|(table, line)| keep(table, line))
            .flat_map(|(_, line)| [line, "\n"])
            .collect()
    }
}
