//! The engine: a [`Forest`] is a graph of roots and leaves, and a [`Plan`] moves data over it.
//!
//! Programs use these through the `starforest` crate. [`build`] and [`engine`] are for the layers
//! in between: patterns, and interfaces to other languages.

pub mod build;
pub mod engine;
mod forest;
mod graph;
mod options;
mod plan;

pub use forest::{Edge, Forest};
pub use options::PlanOptions;
pub use plan::Plan;
