//! From a forest of points to one of their values.

use comm_core::{Error, Result};

use crate::build::{self, EdgeList, Piles, check_count};
use crate::{Edge, Forest};

/// Points are kept as ranges, at no cost a value, if they have this many values on average.
const LONG_POINT: usize = 16;

/// A point's edge, with the index of its root's first value, and their number.
type Point = (Edge, [u32; 2]);

impl Forest {
    /// Takes this forest's indices as points, root `i` having `root_counts[i]` values. Returns the
    /// forest of those values, and the count of each leaf up to the
    /// [`leaf_extent`](Self::leaf_extent): its root's, or 0 if it is unconnected. In both arrays,
    /// the values of one point follow those of the last. Collective.
    ///
    /// # Errors
    /// On every rank: not one count for each root, or more than 2³² − 1 values on a rank.
    pub fn expand(&self, root_counts: &[usize]) -> Result<(Self, Vec<usize>)> {
        let name = self.call("expand");
        let (roots, points) = self.points(&name, root_counts)?;
        let mut leaf_counts = vec![0; self.leaf_extent()];
        points.iter().for_each(|&(edge, [_, count])| leaf_counts[edge.leaf] = count as usize);
        Ok((self.of_values(&name, roots, &points, &leaf_counts)?, leaf_counts))
    }

    /// [`expand`](Self::expand), where the leaves' counts are known, and unconnected ones may have
    /// values too. Where roots and leaves index one array, pass its counts twice. Collective.
    ///
    /// # Errors
    /// Also on every rank: a leaf without a count, or with another than its root's.
    pub fn expand_to(&self, root_counts: &[usize], leaf_counts: &[usize]) -> Result<Self> {
        let name = self.call("expand_to");
        let (roots, points) = self.points(&name, root_counts)?;
        self.of_values(&name, roots, &points, leaf_counts)
    }

    /// The number of this rank's root values, and its leaves in ascending order. Collective.
    fn points(&self, name: &str, counts: &[usize]) -> Result<(usize, Vec<Point>)> {
        let starts = match (counts.len(), self.root_count()) {
            (given, roots) if given == roots => starts("the number of the roots' values", counts),
            (given, roots) => {
                Err(Error::invalid(format_args!("{given} counts were given for {roots} roots")))
            }
        };
        let starts = self.comm().setup().agree(name, starts)?;
        let mut points: Vec<_> =
            self.ask_roots(name, |root| [starts[root], counts[root] as u32])?.collect();
        points.sort_by_key(|point| point.0.leaf);
        Ok((starts[counts.len()] as usize, points))
    }

    fn of_values(
        &self,
        name: &str,
        roots: usize,
        points: &[Point],
        counts: &[usize],
    ) -> Result<Self> {
        let lists = starts("the number of the leaves' values", counts).and_then(|starts| {
            points.iter().try_for_each(|point| check_leaf(point, counts))?;
            if starts[counts.len()] as usize >= LONG_POINT * points.len() {
                return as_ranges(points, &starts);
            }
            let values = points.iter().flat_map(|&(edge, [first, count])| {
                let (leaf, root) = (starts[edge.leaf] as usize, first as usize);
                (0..count as usize).map(move |k| Ok(Edge::new(leaf + k, edge.rank, root + k)))
            });
            build::sort_edges(self.comm(), values)
        });
        build::from_lists(self.comm(), name, roots, lists)
    }
}

fn as_ranges(points: &[Point], leaf_starts: &[u32]) -> Result<Vec<EdgeList>> {
    let mut piles = Piles::<EdgeList>::default();
    for &(edge, [first, count]) in points {
        let (list, run) = (piles.of(edge.rank), [(count as usize, 1)]);
        list.leaves.push_box(leaf_starts[edge.leaf] as usize, &run)?;
        list.roots.push_box(first as usize, &run)?;
    }
    Ok(piles.into_sorted().into_iter().map(|(rank, list)| EdgeList { rank, ..list }).collect())
}

fn check_leaf(&(Edge { leaf, rank, root }, [_, theirs]): &Point, counts: &[usize]) -> Result<()> {
    match counts.get(leaf) {
        Some(&ours) if ours == theirs as usize => Ok(()),
        Some(ours) => Err(Error::invalid(format_args!(
            "leaf {leaf} has {ours} values, but its root, {root} of rank {rank}, has {theirs}"
        ))),
        None => Err(Error::invalid(format_args!(
            "leaf {leaf} has no count: only {} were given",
            counts.len()
        ))),
    }
}

/// The index of each point's first value, and then the number of values.
fn starts(what: &str, counts: &[usize]) -> Result<Vec<u32>> {
    check_count(what, counts.iter().fold(0, |total, &count| count.saturating_add(total)))?;
    let ends = counts.iter().scan(0, |total, &count| {
        *total += count as u32;
        Some(*total)
    });
    Ok([0].into_iter().chain(ends).collect())
}
