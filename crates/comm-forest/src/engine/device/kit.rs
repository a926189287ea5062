//! What one field keeps on one device. Each part is made at its first use, and reused after that.

use comm_core::backend::{Indices, Prepared, Stage};
use comm_core::{Device, DeviceBuffer, Result};

use crate::graph::{Graph, Side};

/// One end of a list of moves.
#[derive(Clone, Copy)]
pub(super) enum End<'a> {
    /// Consecutive blocks, as many as the other end has.
    Packed,
    /// A side's edges within this rank.
    Local(&'a Side),
    /// A side's edges to all neighbours, in their order, so that they share one launch.
    Remote(&'a Side),
}

impl End<'_> {
    /// Equal for ends with the same indices: a graph's sides differ in name.
    fn key(self) -> Key {
        match self {
            Self::Packed => None,
            Self::Local(side) => Some((side.name, true)),
            Self::Remote(side) => Some((side.name, false)),
        }
    }

    fn len(self) -> usize {
        match self {
            Self::Packed => 0,
            Self::Local(side) => side.local.len(),
            Self::Remote(side) => remote_edges(side),
        }
    }

    fn indices(self, other: Self) -> Result<Indices> {
        match self {
            Self::Packed => Indices::contiguous(0..other.len()),
            Self::Local(side) => Ok(side.local.clone()),
            Self::Remote(side) => Indices::concat(side.remote.iter()),
        }
    }
}

type Key = Option<(&'static str, bool)>;

pub(super) fn remote_edges(side: &Side) -> usize {
    side.remote.iter().map(Indices::len).sum()
}

/// Makes a kit's parts, for blocks of `unit` bytes.
pub(super) struct Maker {
    pub device: Device,
    pub unit: usize,
}

impl Maker {
    /// The moves between two ends, whose lists are uploaded only once.
    pub(super) fn moves<'a>(
        &self,
        known: &'a mut Vec<([Key; 2], Prepared)>,
        from: End<'_>,
        to: End<'_>,
    ) -> Result<&'a mut Prepared> {
        let key = [from.key(), to.key()];
        let at = known.iter().position(|(other, _)| *other == key).unwrap_or(known.len());
        if at == known.len() {
            let (sources, targets) = (from.indices(to)?, to.indices(from)?);
            known.push((key, Prepared::new(&self.device, &sources, &targets, self.unit)?));
        }
        Ok(&mut known[at].1)
    }

    /// Room for all of a rank's messages in either direction.
    pub(super) fn stage<'a>(
        &self,
        slot: &'a mut Option<Stage>,
        graph: &Graph,
    ) -> Result<&'a mut Stage> {
        let edges = || remote_edges(&graph.roots).max(remote_edges(&graph.leaves));
        made(slot, || Stage::new(&self.device, edges() * self.unit))
    }

    /// Room for the edges within a rank.
    pub(super) fn buffer<'a>(
        &self,
        slot: &'a mut Option<DeviceBuffer<u8>>,
        graph: &Graph,
    ) -> Result<&'a mut DeviceBuffer<u8>> {
        made(slot, || self.device.zeros(graph.roots.local.len() * self.unit))
    }
}

fn made<T>(slot: &mut Option<T>, make: impl FnOnce() -> Result<T>) -> Result<&mut T> {
    match slot {
        Some(part) => Ok(part),
        None => Ok(slot.insert(make()?)),
    }
}

pub(super) struct Kit {
    pub make: Maker,
    pub moves: Vec<([Key; 2], Prepared)>,
    /// What is sent, and then what is received.
    pub messages: Option<Stage>,
    /// The values of the edges within this rank, between `begin` and `end`.
    pub held: Option<DeviceBuffer<u8>>,
    /// What a `fetch_and_op` finds for `messages`, and for `held`.
    pub replies: Option<Stage>,
    pub found: Option<DeviceBuffer<u8>>,
}

impl Kit {
    pub(super) fn new(device: &Device, unit: usize) -> Self {
        let make = Maker { device: device.clone(), unit };
        Self { make, moves: Vec::new(), messages: None, held: None, replies: None, found: None }
    }
}
