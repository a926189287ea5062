//! Forests in the user's words. Programs use them through the `starforest` crate.

mod index_map;
mod layout;

pub use index_map::IndexMap;
pub use layout::Layout;
