//! Forests in the user's words. Programs use them through the `starforest` crate.

mod grids;
mod index_map;
mod layout;
mod meshes;

pub use grids::*;
pub use index_map::IndexMap;
pub use layout::Layout;
pub use meshes::*;
