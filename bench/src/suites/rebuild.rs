//! One reneighbouring of molecular dynamics and its steps, against hand-written MPI. Everything
//! that starforest sets up is made and dropped on the clock; the peer keeps its buffers.

#![allow(unsafe_code)]

use starforest::prelude::*;

use crate::pattern::mix;
use crate::peer::{Handle, Owned};
use crate::{Bench, Result};

/// As in `peers/mpi_rebuild.c`.
const BLOCK: usize = 3;
const EXCHANGES: usize = 20;

/// What the simulation has decided.
struct Input {
    destinations: Vec<u32>,
    /// An atom after the migration, and the rank that gets a ghost of it.
    ghost_pairs: Vec<[u32; 2]>,
    x: Vec<f64>,
    ids: Vec<u64>,
}

#[derive(Clone, PartialEq)]
struct Atoms {
    x: Vec<f64>,
    force: Vec<f64>,
    ghost_x: Vec<f64>,
    ids: Vec<u64>,
}

/// `Step` of `peers/mpi_rebuild.c`.
#[repr(C)]
struct Step {
    atoms: usize,
    pairs: usize,
    exchanges: usize,
    destinations: *const u32,
    ghost_pairs: *const [u32; 2],
    old_x: *const f64,
    old_ids: *const u64,
    x: *mut f64,
    force: *mut f64,
    ghost_x: *mut f64,
    ids: *mut u64,
}

pub fn run(bench: &Bench) -> Result {
    let (comm, peer) = (bench.comm, bench.peer("mpi_rebuild")?);
    // SAFETY: these are the signatures in `mpi_rebuild.c`.
    let create: unsafe extern "C" fn(usize) -> Handle = unsafe { peer.function("rebuild_create")? };
    // SAFETY: as above.
    let step: unsafe extern "C" fn(Handle, &Step) = unsafe { peer.function("rebuild_step")? };

    for (name, count) in [("atoms-1k", 1000), ("atoms-100k", 100_000)] {
        if !bench.wants(name, "rebuild") {
            continue;
        }
        let (input, expected) = model(comm.rank(), count);
        // SAFETY: `rebuild_destroy` frees what this makes.
        let kept = unsafe { Owned(create(count as usize), peer.function("rebuild_destroy")?) };
        let reset = |atoms: &mut Atoms| {
            for values in [&mut atoms.x, &mut atoms.force, &mut atoms.ghost_x] {
                values.fill(0.0);
            }
            atoms.ids.fill(0);
        };
        bench
            .race(name, "rebuild", &mut expected.clone())
            .ours(|atoms| rebuild(comm, &input, atoms))
            // SAFETY: the model has sized the arrays, and fewer than `count` atoms travel.
            .peer("mpi", |atoms| unsafe { step(kept.0, &input.step(atoms)) })
            .run(reset, |atoms| *atoms == expected)?;
    }
    Ok(())
}

fn rebuild(comm: &Comm, input: &Input, atoms: &mut Atoms) -> starforest::Result<()> {
    let migration = Migration::new(comm, input.destinations.iter().map(|&rank| rank as usize))?;
    let mut mover = migration.forest().bundle::<(f64, u64)>([BLOCK, 1])?;
    mover.bcast((&input.x, &input.ids), (&mut atoms.x, &mut atoms.ids), Replace)?;

    let pairs = input.ghost_pairs.iter().map(|&[atom, rank]| (atom as usize, rank as usize));
    let ghosts = Forest::from_destinations(comm, migration.new_len(), pairs)?;
    let mut plan = ghosts.plan::<f64>(BLOCK)?;
    for _ in 0..EXCHANGES {
        plan.bcast(&atoms.x, &mut atoms.ghost_x, Replace)?;
        plan.reduce(&atoms.ghost_x, &mut atoms.force, Sum)?;
    }
    Ok(())
}

impl Input {
    fn step(&self, atoms: &mut Atoms) -> Step {
        Step {
            atoms: self.ids.len(),
            pairs: self.ghost_pairs.len(),
            exchanges: EXCHANGES,
            destinations: self.destinations.as_ptr(),
            ghost_pairs: self.ghost_pairs.as_ptr(),
            old_x: self.x.as_ptr(),
            old_ids: self.ids.as_ptr(),
            x: atoms.x.as_mut_ptr(),
            force: atoms.force.as_mut_ptr(),
            ghost_x: atoms.ghost_x.as_mut_ptr(),
            ids: atoms.ids.as_mut_ptr(),
        }
    }
}

/// A rank's input and its right result, when each of two starts with `count` atoms.
fn model(rank: usize, count: u64) -> (Input, Atoms) {
    let (leaves, is_ghost) =
        (|id: &u64| mix(*id).is_multiple_of(50), |id: &u64| mix(!*id).is_multiple_of(5));
    let before = |rank: usize| rank as u64 * count..(rank as u64 + 1) * count;
    let after = |rank| before(rank).filter(|id| !leaves(id)).chain(before(1 - rank).filter(leaves));
    let position = |id: u64| [0.0, 0.25, 0.5].map(|offset| id as f64 + offset);
    let force = |id| position(id).map(|x| if is_ghost(&id) { EXCHANGES as f64 * x } else { 0.0 });
    let (here, there) = (rank as u32, 1 - rank as u32);
    let input = Input {
        destinations: before(rank).map(|id| if leaves(&id) { there } else { here }).collect(),
        ghost_pairs: (0..)
            .zip(after(rank))
            .filter(|a| is_ghost(&a.1))
            .map(|a| [a.0, there])
            .collect(),
        x: before(rank).flat_map(position).collect(),
        ids: before(rank).collect(),
    };
    let expected = Atoms {
        x: after(rank).flat_map(position).collect(),
        force: after(rank).flat_map(force).collect(),
        ghost_x: after(1 - rank).filter(is_ghost).flat_map(position).collect(),
        ids: after(rank).collect(),
    };
    (input, expected)
}
