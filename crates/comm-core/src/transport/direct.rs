//! Messages that stay in device memory, for a transport that can reach it.
#![allow(unsafe_code)]

use std::sync::Arc;

use super::{Fault, Turn};

/// The two messages of a turn, in memory that the host must not follow a pointer into.
#[non_exhaustive]
pub struct DeviceBoxes {
    /// The `sent` bytes.
    pub outbox: *const u8,
    /// Room for the `received` bytes.
    pub inbox: *mut u8,
    /// Keeps both allocated. A channel holds it for as long as the transport may use them, even
    /// after it is dropped.
    pub owner: Arc<dyn Send + Sync>,
}

impl DeviceBoxes {
    /// The boxes with these fields.
    pub fn new(outbox: *const u8, inbox: *mut u8, owner: Arc<dyn Send + Sync>) -> Self {
        Self { outbox, inbox, owner }
    }
}

/// What [`Channel::direct`](super::Channel::direct) offers. The peer cannot tell such a turn from
/// any other.
pub trait DirectChannel {
    /// Whether the transport takes device pointers of this API, such as `cuda`. It may be slow.
    fn reaches(&self, api: &str) -> bool;

    /// Starts a turn, in place of `outbox` and `send`. It is polled as usual.
    ///
    /// # Safety
    /// The boxes are long enough, and of an API that it [`reaches`](Self::reaches). No work on
    /// their device uses them until the turn is over.
    unsafe fn send_direct(&mut self, turn: Turn, boxes: DeviceBoxes) -> Result<(), Fault>;

    /// The host's inbox once such a turn is over, for a caller that needs the message there after
    /// all, and copies it in.
    fn inbox_mut(&mut self) -> &mut [u8];
}
