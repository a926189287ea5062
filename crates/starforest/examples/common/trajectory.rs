//! The frames of a simulation of atoms, which rank 0 reads.

use std::path::Path;

use starforest::prelude::*;

use super::lammps::Dump;
use super::{Result, agree};

/// The gas that stands in for a file.
const ATOMS: u64 = 1000;
const FRAMES: u64 = 10;

pub type Position = [f64; 3];

/// One moment. Every rank knows the box, and only rank 0 the atoms.
#[derive(Default)]
pub struct Frame {
    /// The ends of the box along x.
    pub bounds: [f64; 2],
    pub ids: Vec<u64>,
    pub positions: Vec<Position>,
}

impl Frame {
    /// Which of `slabs` equal parts of the box `x` lies in, or is nearest to.
    pub fn slab(&self, x: f64, slabs: usize) -> usize {
        let [low, high] = self.bounds;
        (((x - low) / (high - low) * slabs as f64) as usize).min(slabs - 1)
    }

    /// Puts the atoms, whose IDs are distinct, in the order of the ascending `ids`.
    fn arrange(self, ids: &[u64]) -> std::result::Result<Self, String> {
        let mut placed = vec![None; ids.len()];
        for (id, position) in self.ids.iter().zip(self.positions) {
            let slot = ids.binary_search(id).map_err(|_| format!("has a new atom, {id}"))?;
            placed[slot] = Some(position);
        }
        let found =
            |(position, id): (Option<_>, _)| position.ok_or_else(|| format!("lacks atom {id}"));
        let positions =
            placed.into_iter().zip(ids).map(found).collect::<std::result::Result<_, _>>()?;
        Ok(Self { bounds: self.bounds, ids: ids.to_vec(), positions })
    }
}

pub struct Trajectory {
    comm: Comm,
    dump: Option<Dump>,
    frames: u64,
}

impl Trajectory {
    /// Opens a LAMMPS dump, or else a gas, and reads the first frame. Collective.
    pub fn open(comm: &Comm, path: Option<&Path>) -> Result<(Self, Frame)> {
        let dump = agree(comm, path.filter(|_| comm.rank() == 0).map(Dump::open).transpose())?;
        let mut trajectory = Self { comm: comm.clone(), dump, frames: 0 };
        let first = trajectory.read(None)?.ok_or("there is no first frame")?;
        Ok((trajectory, first))
    }

    /// The next frame, which must have the ascending `ids`, in their order. Collective.
    pub fn next_frame(&mut self, ids: &[u64]) -> Result<Option<Frame>> {
        self.read(Some(ids))
    }

    fn read(&mut self, order: Option<&[u64]>) -> Result<Option<Frame>> {
        let frame = if self.comm.rank() == 0 { self.read_here(order) } else { Ok(None) };
        let frame = agree(&self.comm, frame)?;
        let mut bounds = frame.as_ref().map_or([f64::NAN; 2], |frame| frame.bounds);
        self.comm.broadcast(&mut bounds, 0)?;
        Ok((!bounds[0].is_nan()).then(|| Frame { bounds, ..frame.unwrap_or_default() }))
    }

    fn read_here(&mut self, order: Option<&[u64]>) -> Result<Option<Frame>> {
        self.frames += 1;
        let frame = match &mut self.dump {
            Some(dump) => dump.next_frame(order.is_none())?,
            None => (self.frames <= FRAMES).then(|| gas(self.frames)),
        };
        let Some(ids) = order else { return Ok(frame) };
        frame.map(|frame| frame.arrange(ids)).transpose().map_err(|fault| {
            let reason = format!("frame {} {fault}; all must have the same atoms", self.frames);
            self.dump.as_ref().map_or(reason.as_str().into(), |dump| dump.error(&reason))
        })
    }
}

/// Atoms that fly through a periodic box, with IDs that have gaps and come in no order.
fn gas(time: u64) -> Frame {
    let ids: Vec<_> = (0..ATOMS).map(|atom| (atom * 387 + time) % ATOMS * 3 + 7).collect();
    let along = |id: u64, axis: u64| (id * (37 + 6 * axis) + time * (id % 41)) % 1024;
    let position = |&id: &u64| [0, 1, 2].map(|axis| along(id, axis) as f64 / 64.0);
    Frame { bounds: [0.0, 16.0], positions: ids.iter().map(position).collect(), ids }
}
