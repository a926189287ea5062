//! A third party's faulty channel must not leave an array lent to a sound one.
#![forbid(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use comm_core::transport::*;
use starforest::Result;
use starforest::prelude::*;

/// Swaps the first channel that it opens for a [`Faulty`] one.
struct Swapping(Arc<dyn Transport>);

impl Transport for Swapping {
    fn rank(&self) -> usize {
        self.0.rank()
    }

    fn size(&self) -> usize {
        self.0.size()
    }

    fn node_rank(&self) -> usize {
        0
    }

    fn status(&self) -> Result<()> {
        self.0.status()
    }

    fn post(&self, to: usize, letter: Vec<u8>) -> Result<()> {
        self.0.post(to, letter)
    }

    fn collect(&self) -> Result<Option<(usize, Vec<u8>)>> {
        self.0.collect()
    }

    fn open(&self, comm: &Comm, peers: &[Peer], route: Route) -> Result<Vec<Box<dyn Channel>>> {
        let mut channels = self.0.open(comm, peers, route)?;
        channels[0] = Box::new(Faulty([0; 8]));
        Ok(channels)
    }

    fn stalled(&self, stall: Option<&Stall<'_>>) -> Result<()> {
        self.0.stalled(stall)
    }
}

struct Faulty([u8; 8]);

impl Channel for Faulty {
    fn route(&self) -> Route {
        Route::Messages
    }

    fn outbox(&mut self, turn: Turn) -> Result<&mut [u8], Fault> {
        Ok(&mut self.0[..turn.sent])
    }

    fn send(&mut self) -> Result<(), Fault> {
        Ok(())
    }

    fn poll(&mut self) -> Result<bool, Fault> {
        Err(Fault::Closed)
    }

    fn inbox(&self) -> &[u8] {
        &[]
    }

    fn recall(&mut self, _: &dyn std::fmt::Display) {
        panic!("a faulty channel");
    }
}

#[test]
fn a_panic_in_one_recall_leaves_nothing_lent() {
    // Long enough to be read in place.
    const LEN: usize = 1 << 16;
    let wrap = |inner: Arc<dyn Transport>| -> Arc<dyn Transport> {
        if inner.rank() == 0 { Arc::new(Swapping(inner)) } else { inner }
    };
    let outcome = comm_threads::run(3, &Settings::default(), &wrap, |comm| {
        let edges = (0..[0, 1, LEN][comm.rank()]).map(|i| Edge::new(i, 0, i));
        let mut plan = Forest::new(comm, LEN, edges)?.plan::<u64>(1)?;
        let (mut roots, mut leaves) = (vec![1; LEN], vec![0; LEN]);
        if comm.rank() == 0 {
            let bcast = AssertUnwindSafe(|| plan.bcast(&roots, &mut leaves, Replace));
            assert!(catch_unwind(bcast).is_err());
            roots.fill(2);
        }
        comm.barrier()?;
        if comm.rank() == 2 {
            assert!(plan.bcast(&roots, &mut leaves, Replace).is_err());
        }
        comm.barrier()?;
        Ok(leaves.contains(&2))
    });
    assert_eq!(outcome, Ok(vec![false; 3]));
}
