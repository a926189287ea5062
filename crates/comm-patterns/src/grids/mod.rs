//! Structured grids.

mod cells;
mod directory;
mod patch;
mod redistribution;
mod shape;

pub use patch::Patch;
pub use redistribution::{Redistribution, RedistributionPlan};
