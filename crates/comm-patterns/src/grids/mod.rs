//! Structured grids.
