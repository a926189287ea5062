//! One forest of several.

use comm_core::{Comm, Result};

use crate::build::{self, check_count};
use crate::{Edge, Forest};

impl Forest {
    /// The forest over arrays that hold those of the `parts`, one after another. On each rank, a
    /// part takes its [`root_count`](Self::root_count) of the roots, and its
    /// [`leaf_extent`](Self::leaf_extent) of the leaves. Collective.
    ///
    /// # Errors
    /// On every rank: a part of another communicator, or ranks that pass different parts.
    pub fn concatenate(comm: &Comm, parts: &[&Self]) -> Result<Self> {
        let (mut placed, mut roots, mut leaves) = (Vec::new(), 0, 0);
        for &part in parts {
            placed.push((part, roots, leaves));
            roots += part.root_count();
            leaves += part.leaf_extent();
        }
        Self::concatenate_at(comm, &placed)
    }

    /// [`concatenate`](Self::concatenate), where each part comes with the index of its first root
    /// and of its first leaf on this rank. Parts may share roots: put them all at root 0. One part
    /// alone is shifted. Collective.
    ///
    /// # Errors
    /// Also on every rank: two edges that fall on one leaf.
    pub fn concatenate_at(comm: &Comm, parts: &[(&Self, usize, usize)]) -> Result<Self> {
        let numbers: Vec<_> = parts.iter().map(|part| part.0.0.number).collect();
        let name = format!("Forest::concatenate of forests {numbers:?}");
        let roots = parts.iter().try_fold(0, |roots, &(part, first_root, first_leaf)| {
            part.check_comm(comm)?;
            check_count("the number of leaves", first_leaf.saturating_add(part.leaf_extent()))?;
            let end = first_root.saturating_add(part.root_count());
            check_count("the number of roots", end).map(|()| end.max(roots))
        });
        let roots = comm.setup().agree(&name, roots)?;
        let mut edges = Vec::with_capacity(parts.iter().map(|part| part.0.leaf_count()).sum());
        for &(part, first_root, first_leaf) in parts {
            let shifted = part.ask_roots(&name, |root| (first_root + root) as u32)?;
            edges.extend(
                shifted.map(|(edge, root)| {
                    Edge::new(first_leaf + edge.leaf, edge.rank, root as usize)
                }),
            );
        }
        build::from_lists(comm, &name, roots, build::sort_edges(comm, edges.into_iter().map(Ok)))
    }
}
