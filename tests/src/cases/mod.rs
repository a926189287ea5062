//! The conformance cases: files of forests, with results computed by PETSc.

mod algebra;
mod data;

use std::path::{Path, PathBuf};

use serde_json::Value;
use starforest::{BoxError, Comm, Edge, Forest};

use crate::harness::{Outcome, Rank, Skip, same_bits};

/// One file.
pub struct Case {
    /// The file's name, without its ending.
    pub name: String,
    /// How many ranks it needs.
    pub ranks: usize,
    graph: Value,
    checks: Vec<Value>,
}

/// The folder of the project's own cases.
pub fn built_in() -> PathBuf {
    // A suite that was copied to another machine has them beside it.
    let beside = std::env::current_exe().ok().map(|program| program.with_file_name("cases"));
    beside
        .filter(|folder| folder.is_dir())
        .unwrap_or(Path::new(env!("CARGO_MANIFEST_DIR")).join("cases"))
}

/// The cases in a folder, by name.
pub fn read(folder: &Path) -> Result<Vec<Case>, BoxError> {
    let mut cases = Vec::new();
    for entry in folder.read_dir().map_err(|cause| format!("{}: {cause}", folder.display()))? {
        let path = entry?.path();
        if path.extension().is_some_and(|ending| ending == "json") {
            cases.push(Case::read(&path).map_err(|cause| format!("{}: {cause}", path.display()))?);
        }
    }
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(cases)
}

fn index(value: &Value) -> Result<usize, BoxError> {
    Ok(value.as_u64().ok_or_else(|| format!("{value} is not an index"))? as usize)
}

fn list(value: &Value) -> Result<&[Value], BoxError> {
    Ok(value.as_array().ok_or_else(|| format!("{value} is not a list"))?)
}

fn indices(value: &Value) -> Result<Vec<usize>, BoxError> {
    list(value)?.iter().map(index).collect()
}

fn edges(value: &Value) -> Result<Vec<Edge>, BoxError> {
    let edge = |edge: &Value| Ok(Edge::new(index(&edge[0])?, index(&edge[1])?, index(&edge[2])?));
    list(value)?.iter().map(edge).collect()
}

fn forest(comm: &Comm, graph: &Value) -> Result<Forest, BoxError> {
    let ours = &graph[comm.rank()];
    Ok(Forest::new(comm, index(&ours["roots"])?, edges(&ours["leaves"])?)?)
}

impl Case {
    fn read(path: &Path) -> Result<Self, BoxError> {
        let file: Value = serde_json::from_slice(&std::fs::read(path)?)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
        let checks = list(&file["checks"])?.to_vec();
        Ok(Self { name, ranks: index(&file["ranks"])?, graph: file["graph"].clone(), checks })
    }

    /// A name for each check.
    pub fn check_names(&self) -> Vec<String> {
        let name = |(number, check): (usize, &Value)| {
            let words: Vec<_> =
                ["do", "op", "type"].iter().filter_map(|&key| check[key].as_str()).collect();
            format!("{}#{number}({})", self.name, words.join(","))
        };
        self.checks.iter().enumerate().map(name).collect()
    }

    /// Runs one check.
    pub fn check(&self, number: usize, rank: &Rank) -> Outcome {
        let (check, forest) = (&self.checks[number], forest(&rank.comm, &self.graph)?);
        match check["do"].as_str().ok_or("a check has no `do`")? {
            "bcast" | "reduce" | "fetch_and_op" => data::check(rank, &forest, check),
            "degree" => same_bits(
                "degrees",
                &forest.degrees(),
                &indices(&check["expect"][rank.comm.rank()])?,
            ),
            "embed_roots" | "embed_leaves" | "inverse" | "compose" => {
                algebra::check(&forest, check)
            }
            kind => Err(Skip(format!("no check is named {kind}")).into()),
        }
    }
}

#[test]
fn on_threads() {
    let cases = read(&built_in()).unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        for (number, name) in case.check_names().iter().enumerate() {
            println!("{name}");
            assert!(crate::harness::on_threads(case.ranks, |rank| case.check(number, rank)));
        }
    }
}
