//! Room on the device for one block, and the stream that orders its copies and its kernel.

use comm_core::backend::Stage;
use comm_core::{Device, DeviceBuffer, DeviceSlice, DeviceSliceMut, Result};

use crate::dealer::{Dealer, Hand};
use crate::port::{Piece, Port};

pub(crate) struct Lane {
    pub device: Device,
    /// One for each array.
    slots: Vec<Slot>,
    /// Copied over what the kernel only writes, so that no block sees what another left.
    zeros: DeviceBuffer<u8>,
}

enum Slot {
    Host(DeviceBuffer<u8>),
    Staged(Stage),
}

impl Slot {
    fn new(device: &Device, bytes: usize) -> Result<Self> {
        Ok(match device.is_host() {
            true => Self::Host(device.zeros(bytes)?),
            false => Self::Staged(Stage::new(device, bytes)?),
        })
    }

    fn capacity(&self) -> usize {
        match self {
            Self::Host(buffer) => buffer.len(),
            Self::Staged(stage) => stage.region().bytes(),
        }
    }

    /// It does not wait for the copy.
    fn upload(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Host(buffer) => buffer.slice_mut(..bytes.len())?.copy_from(bytes),
            Self::Staged(stage) => stage.upload(bytes.len(), |twin| twin.copy_from_slice(bytes)),
        }
    }

    fn download(&mut self, bytes: usize, mut read: impl FnMut(&[u8])) -> Result<()> {
        match self {
            Self::Host(buffer) => {
                buffer.slice(..bytes).map(|all| read(all.as_host().unwrap_or(&[])))
            }
            Self::Staged(stage) => stage.download(bytes, read),
        }
    }
}

/// The first so many bytes of a slot. Public only because a hidden method names it.
pub struct Front<'a>(&'a mut Slot, usize);

impl<'a> Front<'a> {
    pub(crate) fn for_reading(self) -> Result<DeviceSlice<'a, u8>> {
        match self.0 {
            Slot::Host(buffer) => buffer.slice(..self.1),
            Slot::Staged(stage) => DeviceSlice::from_region(stage.region())?.slice(..self.1),
        }
    }

    pub(crate) fn for_writing(self) -> Result<DeviceSliceMut<'a, u8>> {
        match self.0 {
            Slot::Host(buffer) => buffer.slice_mut(..self.1),
            Slot::Staged(stage) => DeviceSliceMut::from_region(stage.region())?.slice_mut(..self.1),
        }
    }
}

impl Lane {
    pub(crate) fn new(device: Device) -> Result<Self> {
        Ok(Self { zeros: device.zeros(0)?, device, slots: Vec::new() })
    }

    /// Makes room for blocks of `items` items, unless an earlier run has.
    pub(crate) fn fit(&mut self, ports: &[Port<'_>], items: usize) -> Result<()> {
        for (at, bytes) in ports.iter().map(|port| port.bytes(items)).enumerate() {
            if self.slots.get(at).is_none_or(|slot| slot.capacity() < bytes) {
                // Freed first, so that the device never holds both.
                self.slots.truncate(at);
                self.slots.push(Slot::new(&self.device, bytes)?);
            }
        }
        let zeroed = ports.iter().filter(|port| port.is_zeroed()).map(|port| port.bytes(items));
        if let Some(bytes) = zeroed.max().filter(|&bytes| bytes > self.zeros.len()) {
            self.zeros = self.device.zeros(bytes)?;
        }
        Ok(())
    }

    /// Submits the copies that bring a block in.
    pub(crate) fn load(&mut self, hand: &Hand<'_>) -> Result<()> {
        self.slots.iter_mut().zip(&hand.pieces).try_for_each(|(slot, piece)| match piece {
            Piece::Input(bytes) => slot.upload(bytes),
            Piece::Update(bytes) => slot.upload(bytes),
            Piece::Output(_) | Piece::Partials(_) => {
                let zeros = self.zeros.slice(..piece.bytes())?;
                Front(slot, piece.bytes()).for_writing()?.copy_from(&zeros)
            }
        })
    }

    /// Its stream, and the block's part of each array.
    pub(crate) fn lend<'a>(
        &'a mut self,
        hand: &'a Hand<'_>,
    ) -> (&'a Device, impl Iterator<Item = Front<'a>>) {
        let sizes = hand.pieces.iter().map(Piece::bytes);
        (&self.device, self.slots.iter_mut().zip(sizes).map(|(slot, bytes)| Front(slot, bytes)))
    }

    /// Waits for what the kernel wrote, and takes it home.
    pub(crate) fn unload(&mut self, hand: &mut Hand<'_>, dealer: &Dealer<'_>) -> Result<()> {
        for (port, (slot, piece)) in self.slots.iter_mut().zip(&mut hand.pieces).enumerate() {
            match piece {
                Piece::Input(_) => {}
                Piece::Update(home) | Piece::Output(home) => {
                    slot.download(home.len(), |bytes| home.copy_from_slice(bytes))?;
                }
                Piece::Partials(bytes) => {
                    slot.download(*bytes, |bytes| dealer.fold(port, hand.index, bytes))?;
                }
            }
        }
        Ok(())
    }
}
