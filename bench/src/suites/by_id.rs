//! A gather to rank 0 in the order of shuffled IDs, against Gatherv and a permutation.

#![allow(unsafe_code)]

use std::ffi::c_int;

use starforest::prelude::*;

use crate::pattern::mix;
use crate::peer::{Handle, Owned};
use crate::{Bench, Result};

/// As in `peers/mpi_by_id.c`.
const BLOCK: usize = 3;

pub fn run(bench: &Bench) -> Result {
    let (comm, peer) = (bench.comm, bench.peer("mpi_by_id")?);
    // SAFETY: these are the signatures in `mpi_by_id.c`.
    let create: unsafe extern "C" fn(*const u64, c_int) -> Handle =
        unsafe { peer.function("by_id_create")? };
    // SAFETY: as above.
    let gather: unsafe extern "C" fn(Handle, *const f64, *mut f64) =
        unsafe { peer.function("by_id_gather")? };

    for (name, count) in [("ids-1k", 1000), ("ids-1m", 1_000_000)] {
        if !bench.wants(name, "gather") {
            continue;
        }
        let mut all: Vec<u64> = (0..(count * comm.size()) as u64).collect();
        let expected = values(if comm.rank() == 0 { &all } else { &[] });
        all.sort_by_cached_key(|&id| mix(id));
        let ids = &all[comm.rank() * count..][..count];
        let items = values(ids);

        let mut plan = ById::new(comm, ids, 0)?.plan::<f64>(BLOCK)?;
        // SAFETY: the IDs of all ranks count from 0, and `by_id_destroy` frees what this makes.
        let theirs = unsafe {
            Owned(create(ids.as_ptr(), count.try_into()?), peer.function("by_id_destroy")?)
        };
        bench
            .race(name, "gather", &mut expected.clone())
            .ours(|ordered| plan.gather(&items, ordered))
            // SAFETY: both arrays have a block for each of the IDs that the peer was given.
            .peer("mpi", |ordered| unsafe {
                gather(theirs.0, items.as_ptr(), ordered.as_mut_ptr())
            })
            .run(|ordered| ordered.fill(-1.0), |ordered| *ordered == expected)?;
    }
    Ok(())
}

fn values(ids: &[u64]) -> Vec<f64> {
    ids.iter().flat_map(|&id| (0..BLOCK).map(move |k| id as f64 + k as f64 / 4.0)).collect()
}
