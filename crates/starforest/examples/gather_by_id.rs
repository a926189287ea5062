//! Atoms that wander between ranks, and are read and written in the order of their IDs.

mod common;

use starforest::prelude::*;

use common::trajectory::{Position, Trajectory};
use common::{Options, Result, list, real, report};

const USAGE: &str = "\
gather_by_id [FILE.lammpstrj]
Replays a LAMMPS dump, or a drifting gas, on ranks that each hold a slab of the box.";

fn main() -> std::process::ExitCode {
    common::run(USAGE, replay)
}

fn replay(comm: &Comm, options: &Options) -> Result {
    // Only rank 0 reads atoms, so it starts with them all.
    let (mut trajectory, mut frame) = Trajectory::open(comm, options.file())?;
    let (mut ids, mut positions) = (frame.ids.clone(), frame.positions.clone());
    let (mut frames, mut migrated, mut checksum) = (0, 0, 0.0);
    loop {
        let slabs = positions.iter().map(|&[x, ..]| frame.slab(x, comm.size()));
        let migration = Migration::new(comm, slabs)?;
        ids = migration.forward(&ids, 1)?;
        positions = migration.forward(&positions, 1)?;
        if frames > 0 {
            migrated += migration.new_len() - migration.stayed();
        }
        frames += 1;

        let by_id = ById::new(comm, &ids, 0)?;
        let mut plan = by_id.plan::<Position>(1)?;
        let mut ordered = vec![[0.0; 3]; by_id.ordered_len()];
        plan.gather(&positions, &mut ordered)?;
        let term = |(k, [x, y, z]): (usize, &Position)| (k + 1) as f64 * (x + 2.0 * y + 3.0 * z);
        checksum += ordered.iter().enumerate().map(term).sum::<f64>();

        let Some(next) = trajectory.next_frame(by_id.ids())? else { break };
        plan.scatter(&next.positions, &mut positions)?;
        frame = next;
    }
    report(comm, "frames", frames);
    report(comm, "migrated", comm.allreduce(migrated as u64, Sum)?);
    report(comm, "held", list(comm.allgather(&[ids.len()])?));
    report(comm, "checksum", real(checksum));
    Ok(())
}
