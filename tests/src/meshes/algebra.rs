//! Forests made of forests, and what forests tell of themselves.

use std::collections::BTreeSet;

use fastrand::Rng;
use starforest::prelude::*;

use super::{each_seed, is_like};
use crate::harness::{Outcome, Rank};
use crate::model::{Arrays, Model, arrays};

suite!(compose, inverse, embed, concatenate, expand, neighbours_and_summary);

const SEEDS: u64 = 25;

/// The model with each edge replaced by what `change` makes of it and its leaf's rank.
fn changed(model: &Model, mut change: impl FnMut(usize, Edge) -> Option<Edge>) -> Model {
    let mut edges = model.edges.clone();
    for (rank, edges) in edges.iter_mut().enumerate() {
        *edges = edges.iter().filter_map(|&edge| change(rank, edge)).collect();
    }
    Model { edges, ..model.clone() }
}

/// Each point's first value, and then the number of values.
fn starts(counts: &[usize]) -> Vec<usize> {
    (0..=counts.len()).map(|point| counts[..point].iter().sum()).collect()
}

fn compose(rank: &Rank) -> Outcome {
    each_seed(SEEDS, |rng| {
        let [first, next] = [(); 2].map(|()| Model::random(rng, rank.comm.size(), 60));
        let through = |_, edge: Edge| {
            let onward = first.edges[edge.rank].iter().find(|onward| onward.leaf == edge.root)?;
            Some(Edge { leaf: edge.leaf, ..*onward })
        };
        let model = Model { roots: first.roots.clone(), ..changed(&next, through) };
        is_like(rank, rng, &first.forest(&rank.comm)?.compose(&next.forest(&rank.comm)?)?, &model)
    })
}

fn inverse(rank: &Rank) -> Outcome {
    each_seed(SEEDS, |rng| {
        let (mut taken, ranks) = (BTreeSet::new(), rank.comm.size());
        let first_only = |_, edge: Edge| taken.insert((edge.rank, edge.root)).then_some(edge);
        let model = changed(&Model::random(rng, ranks, 200), first_only);
        let mut edges = vec![Vec::new(); ranks];
        for (from, edge) in model.all_edges() {
            edges[edge.rank].push(Edge::new(edge.root, from, edge.leaf));
        }
        edges.iter_mut().for_each(|edges| edges.sort());
        let roots = model.edges.iter().map(|all| all.last().map_or(0, |last| last.leaf + 1));
        let turned = Model { roots: roots.collect(), leaf_space: model.roots.clone(), edges };
        let inverse = model.forest(&rank.comm)?.inverse()?;
        assert_eq!(inverse.inverse()?.edges(), model.edges[rank.comm.rank()]);
        is_like(rank, rng, &inverse, &turned)
    })
}

fn embed(rank: &Rank) -> Outcome {
    let some = |rng: &mut Rng, lens: &[usize]| -> Arrays<usize> {
        lens.iter().map(|&len| (0..rng.usize(..=len)).map(|_| rng.usize(..len)).collect()).collect()
    };
    each_seed(SEEDS, |rng| {
        let (me, ranks) = rank.place();
        let model = Model::random(rng, ranks, 150);
        let (roots, mut leaves) = (some(rng, &model.roots), some(rng, &model.leaf_space));
        leaves[0].push(usize::MAX);
        let forest = model.forest(&rank.comm)?;
        let kept = changed(&model, |_, edge| roots[edge.rank].contains(&edge.root).then_some(edge));
        is_like(rank, rng, &forest.embed_roots(&roots[me])?, &kept)?;
        let kept = changed(&model, |from, edge| leaves[from].contains(&edge.leaf).then_some(edge));
        is_like(rank, rng, &forest.embed_leaves(&leaves[me])?, &kept)
    })
}

fn concatenate(rank: &Rank) -> Outcome {
    each_seed(SEEDS, |rng| {
        let ((me, ranks), shares_roots) = (rank.place(), rng.bool());
        let parts: Vec<_> = (0..rng.usize(..4)).map(|_| Model::random(rng, ranks, 40)).collect();
        let forests = parts.iter().map(|part| part.forest(&rank.comm));
        let forests = forests.collect::<Result<Vec<_>, _>>()?;
        let (none, mut placed) = (vec![0; ranks], Vec::new());
        let mut whole = Model { roots: none.clone(), leaf_space: none, edges: vec![vec![]; ranks] };
        for (part, forest) in parts.iter().zip(&forests) {
            let first_root = if shares_roots { vec![0; ranks] } else { whole.roots.clone() };
            placed.push((forest, first_root[me], whole.leaf_space[me]));
            for (r, edges) in part.edges.iter().enumerate() {
                let first_leaf = whole.leaf_space[r];
                let shift =
                    |e: &Edge| Edge::new(first_leaf + e.leaf, e.rank, first_root[e.rank] + e.root);
                whole.edges[r].extend(edges.iter().map(shift));
                whole.roots[r] = whole.roots[r].max(first_root[r] + part.roots[r]);
                whole.leaf_space[r] += part.leaf_space[r];
            }
        }
        let sized: Vec<_> =
            forests.iter().zip(parts.iter().map(|part| part.leaf_space[me])).collect();
        let forest = match shares_roots {
            true => Forest::concatenate_at(&rank.comm, &placed)?,
            false => Forest::concatenate(&rank.comm, &sized)?,
        };
        is_like(rank, rng, &forest, &whole)
    })
}

fn expand(rank: &Rank) -> Outcome {
    each_seed(SEEDS, |rng| {
        let ((me, ranks), are_known) = (rank.place(), rng.bool());
        let points = Model::random(rng, ranks, 50);
        let most = if rng.bool() { 3 } else { 60 };
        let root_counts = arrays(&points.roots, 1, || rng.usize(..=most));
        let mut leaf_counts = arrays(&points.leaf_space, 1, || 2 * usize::from(are_known));
        points.bcast(1, &root_counts, &mut leaf_counts, |_, count| count);
        let [roots, leaves]: [Arrays<_>; 2] =
            [&root_counts, &leaf_counts].map(|all| all.iter().map(|ours| starts(ours)).collect());
        let mut edges = vec![Vec::new(); ranks];
        for (from, Edge { leaf, rank, root }) in points.all_edges() {
            let value = |k| Edge::new(leaves[from][leaf] + k, rank, roots[rank][root] + k);
            edges[from].extend((0..root_counts[rank][root]).map(value));
        }
        let totals = |all: &Arrays<usize>| all.iter().map(|ours| ours.iter().sum()).collect();
        let values = Model { roots: totals(&root_counts), leaf_space: totals(&leaf_counts), edges };

        let forest = points.forest(&rank.comm)?;
        if are_known {
            return is_like(
                rank,
                rng,
                &forest.expand_to(&root_counts[me], &leaf_counts[me])?,
                &values,
            );
        }
        let (expanded, counts) = forest.expand(&root_counts[me])?;
        assert_eq!(counts, leaf_counts[me][..forest.leaf_extent()]);
        is_like(rank, rng, &expanded, &values)
    })
}

fn neighbours_and_summary(rank: &Rank) -> Outcome {
    each_seed(SEEDS, |rng| {
        let (me, ranks) = rank.place();
        let model = Model::random(rng, ranks, 30);
        let flow =
            |from: usize, to: usize| model.edges[to].iter().filter(|e| e.rank == from).count();
        let peers = |r| (0..ranks).filter(move |&s| s != r && flow(r, s) + flow(s, r) > 0);
        let forest = model.forest(&rank.comm)?;
        let found = forest.neighbours().map(|peer| (peer.rank, peer.sent, peer.received));
        assert!(found.eq(peers(me).map(|peer| (peer, flow(me, peer), flow(peer, me)))));

        let summary = forest.summary(24)?;
        let check = |spread: starforest::Spread, count: &dyn Fn(usize) -> usize| {
            let counts: Vec<_> = (0..ranks).map(|r| count(r) as u64).collect();
            let (max, total) = (counts.iter().fold(0, |a, &b| b.max(a)), counts.iter().sum());
            assert_eq!(
                (Some(&spread.min), spread.max, spread.total),
                (counts.iter().min(), max, total)
            );
            assert_eq!(Some(spread.max_rank), counts.iter().position(|&count| count == max));
            let imbalance = if total == 0 { 1.0 } else { max as f64 * ranks as f64 / total as f64 };
            assert!((spread.imbalance() - imbalance).abs() < 1e-12);
        };
        check(summary.roots, &|r| model.roots[r]);
        check(summary.leaves, &|r| model.edges[r].len());
        check(summary.peers, &|r| peers(r).count());
        check(summary.bytes_sent, &|r| peers(r).map(|s| 24 * flow(r, s)).sum());
        check(summary.bytes_received, &|r| peers(r).map(|s| 24 * flow(s, r)).sum());
        check(summary.bytes_local, &|r| 24 * flow(r, r));
        assert!(
            summary.to_string().contains(&format!("bytes sent {:18}", summary.bytes_sent.total))
        );
        Ok(())
    })
}
