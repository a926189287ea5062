//! Forests from whole lists of edges, for patterns that know their structure.
//!
//! `name` is the user's call, for errors. An `Err` in place of the edges is returned on every
//! rank, so that a pattern's own checks cost no further round of messages.

use comm_core::backend::{Indices, MAX_INDICES};
use comm_core::wire::Wire;
use comm_core::{Comm, Error, Result};
use tracing::span::EnteredSpan;

pub use crate::graph::EdgeList;
use crate::graph::Graph;
pub use crate::owners::{OwnLeaves, from_root_lists};
pub use crate::piles::Piles;
use crate::{Edge, Forest};

fn too_large(what: impl Into<String>, value: usize, limit: usize) -> Error {
    Error::TooLarge { rank: None, what: what.into(), value: value as u64, limit: limit as u64 }
}

/// Whether a rank can have `count` indices; `what` names the count.
///
/// # Errors
/// [`Error::TooLarge`] past [`MAX_INDICES`].
pub fn check_count(what: &str, count: usize) -> Result<()> {
    if count > MAX_INDICES { Err(too_large(what, count, MAX_INDICES)) } else { Ok(()) }
}

/// Traces the making of a forest, until it is dropped.
pub(crate) fn span(comm: &Comm, call: &str, roots: usize) -> EnteredSpan {
    let peers = tracing::field::Empty;
    tracing::info_span!("forest", rank = comm.rank(), call, roots, peers).entered()
}

/// Edges are read so many at a time, since those that follow each other mostly name one rank.
const BATCH: usize = 256;

/// Sorts edges into a list for each rank, by ascending leaf.
///
/// # Errors
/// The first of `edges`, or a rank or an index out of range.
pub fn sort_edges(
    comm: &Comm,
    edges: impl IntoIterator<Item = Result<Edge>>,
) -> Result<Vec<EdgeList>> {
    let mut edges = edges.into_iter();
    let announced = edges.size_hint().0;
    check_count("the number of leaves", announced)?;
    // Room that is never touched costs nothing, and the first list is often all.
    let mut room = announced.min(1 << 24);
    let mut piles = Piles::<[Vec<u32>; 2]>::default();
    let (mut ranks, mut leaves, mut roots) = ([0; BATCH], [0; BATCH], [0; BATCH]);
    let (size, mut len) = (comm.size(), BATCH);
    while len == BATCH {
        len = 0;
        let (mut any_bits, mut all_bits) = (0, usize::MAX);
        for edge in edges.by_ref().take(BATCH) {
            let Edge { leaf, rank, root } = edge?;
            if rank >= size || leaf >= MAX_INDICES || root >= MAX_INDICES {
                return Err(out_of_range(comm, leaf, rank, root));
            }
            let at = len % BATCH;
            (ranks[at], leaves[at], roots[at]) = (rank, leaf as u32, root as u32);
            (any_bits, all_bits) = (any_bits | rank, all_bits & rank);
            len += 1;
        }
        if any_bits == all_bits {
            for (pile, values) in piles.of(ranks[0]).iter_mut().zip([&leaves, &roots]) {
                pile.reserve(room);
                pile.extend_from_slice(&values[..len]);
            }
        } else {
            for k in 0..len {
                let [leaf_pile, root_pile] = piles.of(ranks[k]);
                leaf_pile.push(leaves[k]);
                root_pile.push(roots[k]);
            }
        }
        room = 0;
    }
    let piles = piles.into_sorted().into_iter();
    piles.map(|(rank, [leaves, roots])| by_leaf(rank, leaves, roots)).collect()
}

#[cold]
fn out_of_range(comm: &Comm, leaf: usize, rank: usize, root: usize) -> Error {
    if rank >= comm.size() {
        let what = format!("leaf {leaf}");
        return Error::RankOutOfRange { rank: comm.rank(), what, named: rank, size: comm.size() };
    }
    let what =
        if leaf > root { "a leaf's index".into() } else { format!("the root of leaf {leaf}") };
    too_large(what, leaf.max(root), MAX_INDICES - 1)
}

fn by_leaf(rank: usize, mut leaves: Vec<u32>, mut roots: Vec<u32>) -> Result<EdgeList> {
    if !leaves.is_sorted() {
        let pair = |(&leaf, &root): (&u32, &u32)| u64::from(leaf) << 32 | u64::from(root);
        let mut pairs: Vec<_> = leaves.iter().zip(&roots).map(pair).collect();
        pairs.sort_unstable();
        for ((leaf, root), pair) in leaves.iter_mut().zip(&mut roots).zip(pairs) {
            (*leaf, *root) = ((pair >> 32) as u32, pair as u32);
        }
    }
    leaves.shrink_to_fit();
    roots.shrink_to_fit();
    Ok(EdgeList { rank, leaves: Indices::new(leaves)?, roots: Indices::new(roots)? })
}

/// The forest in which this rank has `roots` roots and the leaves of `lists`, at most one list a
/// rank. Boxes stay boxes. Collective.
pub fn from_lists(
    comm: &Comm,
    name: &str,
    roots: usize,
    lists: Result<Vec<EdgeList>>,
) -> Result<Forest> {
    let span = span(comm, name, roots);
    let lists = lists.and_then(|lists| checked(comm, roots, lists));
    let letters = lists.as_ref().map_err(Error::clone).map(|lists| {
        let remote = lists.iter().filter(|list| list.rank != comm.rank());
        remote.map(|list| (list.rank, list.roots.encode())).collect()
    });
    let arrived = comm.setup().discover(name, letters)?;
    let outgoing = lists?;

    let decode = |(from, letter): (usize, Vec<u8>)| Ok((from, Indices::decode(&letter)?));
    let incoming =
        arrived.into_iter().map(decode).collect::<Result<Vec<_>>>().and_then(|incoming| {
            let own = outgoing
                .iter()
                .filter(|list| list.rank == comm.rank())
                .map(|list| (list.rank, &list.roots));
            let stray = incoming
                .iter()
                .map(|(from, list)| (*from, list))
                .chain(own)
                .find(|(_, list)| list.extent() > roots);
            match stray {
                Some((rank, list)) => Err(Error::RootOutOfRange {
                    rank,
                    leaf: 0,
                    owner: comm.rank(),
                    root: list.extent() - 1,
                    roots,
                }),
                None => Ok(incoming),
            }
        });
    // Whoever has a stray root keeps its lists, to name the leaf.
    let (graph, outgoing) = match incoming {
        Ok(incoming) => (Graph::new(comm, roots, outgoing, incoming), Vec::new()),
        Err(error) => (Err(error), outgoing),
    };
    let verdict = comm.setup().agree(name, graph.as_ref().map(drop).map_err(Error::clone));
    if let Err(Error::RootOutOfRange { rank, owner, root, roots, .. }) = verdict {
        let leaf = (rank == comm.rank()).then(|| leaf_of(&graph, &outgoing, owner, root)).flatten();
        let named = leaf
            .map_or(Ok(()), |leaf| Err(Error::RootOutOfRange { rank, leaf, owner, root, roots }));
        comm.setup().agree(name, named)?;
    }
    let graph = verdict.and(graph)?;
    span.record("peers", graph.neighbours.len());
    Ok(Forest::of(graph))
}

/// Makes a new forest refuse calls in place, for which its leaves are not numbered. `instead`
/// tells the user what to call.
pub fn refuse_in_place(forest: &Forest, instead: &'static str) {
    forest.0.not_in_place.get_or_init(|| instead);
}

fn checked(comm: &Comm, roots: usize, mut lists: Vec<EdgeList>) -> Result<Vec<EdgeList>> {
    check_count("the number of roots", roots)?;
    if let Some(list) = lists.iter().find(|list| list.leaves.len() != list.roots.len()) {
        let (leaves, roots, rank) = (list.leaves.len(), list.roots.len(), list.rank);
        return Err(Error::invalid(format_args!(
            "{leaves} leaves are paired with {roots} roots of rank {rank}"
        )));
    }
    lists.retain(|list| !list.leaves.is_empty());
    lists.sort_unstable_by_key(|list| list.rank);
    if let Some(pair) = lists.windows(2).find(|pair| pair[0].rank == pair[1].rank) {
        return Err(Error::invalid(format_args!("rank {} has two lists of edges", pair[0].rank)));
    }
    match Indices::repeated(lists.iter().map(|list| &list.leaves)) {
        Some(leaf) => Err(Error::DuplicateLeaf { rank: comm.rank(), leaf }),
        None => Ok(lists),
    }
}

/// The leaf that points at `root` of `owner`, in the graph if it was built and else in the lists.
fn leaf_of(graph: &Result<Graph>, lists: &[EdgeList], owner: usize, root: usize) -> Option<usize> {
    let (leaves, roots) = match graph {
        Ok(graph) => {
            let neighbour = graph.neighbours.binary_search(&owner).ok()?;
            (&graph.leaves.remote[neighbour], &graph.targets[neighbour])
        }
        Err(_) => {
            lists.iter().find(|list| list.rank == owner).map(|list| (&list.leaves, &list.roots))?
        }
    };
    let position = roots.to_vec().iter().position(|&index| index as usize == root)?;
    Some(leaves.to_vec()[position] as usize)
}
