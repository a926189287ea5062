//! Outside Linux, processes share no memory, and their channels fall back to messages.

use std::io::{ErrorKind::Unsupported, Result};
use std::ptr::NonNull;

use super::Address;
use crate::Reach;

pub(super) struct Mapping {
    pub base: NonNull<u8>,
    pub len: usize,
    pub address: Address,
}

impl Mapping {
    pub(super) fn create(_len: usize) -> Result<Self> {
        Err(Unsupported.into())
    }

    pub(super) fn open(_address: Address) -> Result<(Self, Reach)> {
        Err(Unsupported.into())
    }
}

pub(super) unsafe fn discard(_start: NonNull<u8>, _len: usize, _shared: bool) {}

pub(crate) unsafe fn read_process(
    _process: u32,
    _from: usize,
    _to: *mut u8,
    _len: usize,
) -> Result<()> {
    Err(Unsupported.into())
}
