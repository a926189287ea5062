//! The checks that make one forest of another.

use serde_json::Value;
use starforest::Forest;

use crate::harness::{Outcome, Skip};

pub(super) fn check(_forest: &Forest, _graph: &Value, check: &Value) -> Outcome {
    Err(Skip(format!("{} is not built yet", check["do"])).into())
}
