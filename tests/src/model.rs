//! A plain serial model of a forest, which every rank builds whole from a seed.

use fastrand::Rng;
use starforest::{Comm, Edge, Forest};

/// One array for each rank.
pub type Arrays<T> = Vec<Vec<T>>;

/// A forest on all ranks.
#[derive(Clone, Debug)]
pub struct Model {
    /// Each rank's number of roots.
    pub roots: Vec<usize>,
    /// Each rank's length of an array of leaves.
    pub leaf_space: Vec<usize>,
    /// Each rank's edges, by ascending leaf.
    pub edges: Arrays<Edge>,
}

impl Model {
    /// A forest with up to about `scale` roots and leaves a rank: some ranks empty, and the others
    /// a mix of contiguous runs, strides, hubs and scattered edges, with gaps between leaves.
    pub fn random(rng: &mut Rng, ranks: usize, scale: usize) -> Self {
        let size = |rng: &mut Rng| if rng.u8(..6) == 0 { 0 } else { rng.usize(1..=scale) };
        let roots: Vec<_> = (0..ranks).map(|_| size(rng)).collect();
        let leaf_space: Vec<_> = (0..ranks).map(|_| size(rng)).collect();
        let owners: Vec<_> = (0..ranks).filter(|&rank| roots[rank] > 0).collect();
        let mut edges = vec![Vec::new(); ranks];
        for (edges, &space) in edges.iter_mut().zip(&leaf_space) {
            let (mut leaf, longest) = (0, [1, space / 4 + 1, 2 * space + 1][rng.usize(..3)]);
            while let Some(&rank) = rng.choice(&owners).filter(|_| leaf < space) {
                let (leaf_step, root_step) = ([1, 1, 1, 2, 3][rng.usize(..5)], rng.usize(..6));
                let mut root = if rng.bool() { 0 } else { rng.usize(..roots[rank]) };
                for _ in 0..rng.usize(1..=longest) {
                    if leaf >= space || root >= roots[rank] {
                        break;
                    }
                    edges.push(Edge::new(leaf, rank, root));
                    leaf += leaf_step;
                    root = if root_step == 5 {
                        rng.usize(..roots[rank])
                    } else {
                        root + [0, 1, 1, 1, 4][root_step]
                    };
                }
            }
        }
        Self { roots, leaf_space, edges }
    }

    /// The real forest. Odd ranks list their edges backwards.
    pub fn forest(&self, comm: &Comm) -> starforest::Result<Forest> {
        let mut edges = self.edges[comm.rank()].clone();
        if comm.rank() % 2 == 1 {
            edges.reverse();
        }
        Forest::new(comm, self.roots[comm.rank()], edges)
    }

    /// Every edge with its leaf's rank, by that rank and then by leaf.
    pub fn all_edges(&self) -> impl Iterator<Item = (usize, Edge)> {
        self.edges
            .iter()
            .enumerate()
            .flat_map(|(rank, edges)| edges.iter().map(move |&edge| (rank, edge)))
    }

    /// Combines roots into leaves.
    pub fn bcast<T: Copy>(
        &self,
        block: usize,
        roots: &Arrays<T>,
        leaves: &mut Arrays<T>,
        op: impl Fn(T, T) -> T,
    ) {
        for (rank, edge) in self.all_edges() {
            for k in 0..block {
                let leaf = &mut leaves[rank][edge.leaf * block + k];
                *leaf = op(*leaf, roots[edge.rank][edge.root * block + k]);
            }
        }
    }

    /// Combines leaves into roots, and returns `leaves` with what each connected one found.
    pub fn reduce<T: Copy>(
        &self,
        block: usize,
        leaves: &Arrays<T>,
        roots: &mut Arrays<T>,
        op: impl Fn(T, T) -> T,
    ) -> Arrays<T> {
        let mut fetched = leaves.clone();
        let within =
            |wanted| self.all_edges().filter(move |(rank, edge)| (*rank == edge.rank) == wanted);
        for (rank, edge) in within(true).chain(within(false)) {
            for k in 0..block {
                let root = &mut roots[edge.rank][edge.root * block + k];
                fetched[rank][edge.leaf * block + k] = *root;
                *root = op(*root, leaves[rank][edge.leaf * block + k]);
            }
        }
        fetched
    }

    /// The slots of a gather on `owner`.
    pub fn gather<T: Copy>(&self, block: usize, leaves: &Arrays<T>, owner: usize) -> Vec<T> {
        let mut edges: Vec<_> = self.all_edges().filter(|(_, edge)| edge.rank == owner).collect();
        edges.sort_by_key(|(_, edge)| edge.root);
        edges
            .iter()
            .flat_map(|&(rank, edge)| &leaves[rank][edge.leaf * block..][..block])
            .copied()
            .collect()
    }
}

/// Arrays of `block` values for each of `lens` indices.
pub fn arrays<T>(lens: &[usize], block: usize, mut value: impl FnMut() -> T) -> Arrays<T> {
    lens.iter().map(|len| (0..len * block).map(|_| value()).collect()).collect()
}
