//! The checks that make one forest of another.

use serde_json::Value;
use starforest::Forest;

use super::{edges, indices};
use crate::harness::Outcome;

pub(super) fn check(forest: &Forest, check: &Value) -> Outcome {
    let (comm, rank) = (forest.comm(), forest.comm().rank());
    let made = match check["do"].as_str() {
        Some("embed_roots") => forest.embed_roots(&indices(&check["select"][rank])?)?,
        Some("embed_leaves") => forest.embed_leaves(&indices(&check["select"][rank])?)?,
        Some("inverse") => forest.inverse()?,
        Some("compose") => forest.compose(&super::forest(comm, &check["with"])?)?,
        _ => return Err(format!("{} is no operation on forests", check["do"]).into()),
    };
    match (made.edges(), edges(&check["expect"][rank])?) {
        (found, expected) if found == expected => Ok(()),
        (found, expected) => Err(format!("the edges are {found:?}, expected {expected:?}").into()),
    }
}
