//! What a forest tells of itself.

use std::fmt;

use comm_core::Result;

use crate::{Edge, Forest};

/// Another rank with which this one shares edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Neighbour {
    /// Its rank.
    pub rank: usize,
    /// The edges from its leaves to this rank's roots: the blocks that a `bcast` sends to it.
    pub sent: usize,
    /// The edges from this rank's leaves to its roots: the blocks that a `bcast` receives from it.
    pub received: usize,
}

/// How a count is spread over the ranks.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spread {
    /// The least on any rank.
    pub min: u64,
    /// The most on any rank.
    pub max: u64,
    /// The lowest rank that has the most.
    pub max_rank: usize,
    /// The sum over all ranks.
    pub total: u64,
    /// The total for each rank.
    pub mean: f64,
}

impl Spread {
    /// The maximum over the mean: 1 where all ranks have the same, even if that is nothing.
    pub fn imbalance(&self) -> f64 {
        if self.total == 0 { 1.0 } else { self.max as f64 / self.mean }
    }
}

/// A forest across all its ranks. It prints as a table.
///
/// Bytes are those of one `bcast`; a `reduce` swaps the sent and the received.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// Roots.
    pub roots: Spread,
    /// Leaves.
    pub leaves: Spread,
    /// Neighbours.
    pub peers: Spread,
    /// Bytes to other ranks.
    pub bytes_sent: Spread,
    /// Bytes from other ranks.
    pub bytes_received: Spread,
    /// Bytes that stay within a rank.
    pub bytes_local: Spread,
}

impl Forest {
    /// This rank's edges, by ascending leaf. Not collective.
    pub fn edges(&self) -> Vec<Edge> {
        let mut edges = Vec::with_capacity(self.leaf_count());
        for (rank, leaves, roots) in self.0.outgoing() {
            let edge = |(leaf, root): (u32, u32)| Edge::new(leaf as usize, rank, root as usize);
            edges.extend(leaves.to_vec().into_iter().zip(roots.to_vec()).map(edge));
        }
        // The stable sort merges lists that are in order already.
        edges.sort_by_key(|edge| edge.leaf);
        edges
    }

    /// The other ranks that share an edge with this one, in ascending order. Not collective.
    pub fn neighbours(&self) -> impl ExactSizeIterator<Item = Neighbour> + '_ {
        self.0.neighbours.iter().enumerate().map(|(i, &rank)| Neighbour {
            rank,
            sent: self.0.roots.remote[i].len(),
            received: self.0.leaves.remote[i].len(),
        })
    }

    /// The forest's size, traffic and balance over all ranks, for blocks of `block_bytes` bytes.
    /// Collective.
    pub fn summary(&self, block_bytes: usize) -> Result<Summary> {
        let (comm, bytes) = (self.comm(), |blocks: usize| blocks.saturating_mul(block_bytes));
        comm.setup().agree(&format!("{} for {block_bytes} bytes", self.call("summary")), Ok(()))?;
        let counts = [
            self.root_count(),
            self.leaf_count(),
            self.neighbours().len(),
            bytes(self.neighbours().map(|peer| peer.sent).sum()),
            bytes(self.neighbours().map(|peer| peer.received).sum()),
            bytes(self.0.leaves.local.len()),
        ];
        let mut spreads = counts.map(|count| [count, count, comm.rank(), count].map(|n| n as u64));
        comm.allreduce_slice(&mut spreads, |lower: [u64; 4], upper: [u64; 4]| {
            let [_, max, max_rank, _] = if upper[1] > lower[1] { upper } else { lower };
            [lower[0].min(upper[0]), max, max_rank, lower[3].saturating_add(upper[3])]
        })?;
        let [roots, leaves, peers, bytes_sent, bytes_received, bytes_local] =
            spreads.map(|[min, max, max_rank, total]| {
                let mean = total as f64 / comm.size() as f64;
                Spread { min, max, max_rank: max_rank as usize, total, mean }
            });
        Ok(Summary { roots, leaves, peers, bytes_sent, bytes_received, bytes_local })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [total, min, max, rank] = ["total", "min", "max", "on rank"];
        write!(f, "{:14} {total:>14} {min:>12} {max:>12} {rank:>8} imbalance", "")?;
        let rows = [
            ("roots", self.roots),
            ("leaves", self.leaves),
            ("peers", self.peers),
            ("bytes sent", self.bytes_sent),
            ("bytes received", self.bytes_received),
            ("bytes local", self.bytes_local),
        ];
        rows.into_iter().try_for_each(|(name, spread)| {
            let (Spread { total, min, max, max_rank, .. }, ratio) = (spread, spread.imbalance());
            write!(f, "\n{name:14} {total:14} {min:12} {max:12} {max_rank:8} {ratio:9.2}")
        })
    }
}
