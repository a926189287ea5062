//! Host arrays streamed through a device, a block at a time.
//!
//! A [`Streamer`] cuts a range of items into blocks, and its threads pass each through a kernel of
//! yours. [`Input`], [`Update`], [`Output`] and [`Partials`] say what is copied each way.

mod arrays;
mod dealer;
mod lane;
mod options;
mod port;
mod streamer;
mod worker;

pub use arrays::{Arrays, Input, Output, Partials, Update};
pub use options::StreamOptions;
pub use streamer::{Block, Streamer};
