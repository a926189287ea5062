//! The lock-free channel between two ranks that share memory, as threads or as processes.
//!
//! A channel is two buffers, and each belongs to one end at a time. To send is to hand one's
//! buffer over, and to receive is to be handed the other. So nothing is acknowledged, and each end
//! writes into the cache lines that it has just read.

#[cfg_attr(all(loom, test), path = "model/buffer.rs")]
mod buffer;
mod channel;
#[cfg(all(loom, test))]
mod model;
#[cfg(not(all(loom, test)))]
mod pool;
#[cfg(not(all(loom, test)))]
mod segment;

pub use buffer::Buffer;
pub use channel::SharedChannel;
#[cfg(not(all(loom, test)))]
pub use {pool::Pool, segment::Address, segment::Segment};

/// How one end can read the other's own arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reach {
    /// In place.
    SameProcess,
    /// By a system call that copies from this process.
    #[cfg_attr(any(loom, not(target_os = "linux")), allow(dead_code))]
    Process(u32),
    None,
}
