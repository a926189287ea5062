//! Items that change their rank, and ghosts that their owners choose.

use fastrand::Rng;
use starforest::prelude::*;

use super::{each_seed, is_like, values_of};
use crate::harness::{Outcome, Rank, same_bits};
use crate::model::{Arrays, Model};

suite!(there_and_back, items_of_any_length, ghosts_chosen_by_the_owner);

/// Each rank's destinations, by which none, few or most items leave.
fn destinations(rng: &mut Rng, ranks: usize) -> Arrays<usize> {
    let of_rank = |rank| {
        let (len, leaving) = ([0, 5, 300, 300][rng.usize(..4)], [0.0, 0.03, 1.0][rng.usize(..3)]);
        (0..len).map(|_| if rng.f32() < leaving { rng.usize(..ranks) } else { rank }).collect()
    };
    (0..ranks).map(of_rank).collect()
}

/// The old rank and index of each item that `me` has afterwards.
fn origins(destinations: &Arrays<usize>, me: usize) -> Vec<(usize, usize)> {
    let sources = [me].into_iter().chain((0..destinations.len()).filter(|&rank| rank != me));
    let items = sources.flat_map(|rank| (0..destinations[rank].len()).map(move |i| (rank, i)));
    items.filter(|&(rank, i)| destinations[rank][i] == me).collect()
}

fn id((rank, index): (usize, usize)) -> u64 {
    (1000 * rank + index) as u64
}

fn there_and_back(rank: &Rank) -> Outcome {
    each_seed(30, |rng| {
        let (me, ranks) = rank.place();
        let (destinations, block) = (destinations(rng, ranks), rng.usize(1..4));
        let origins = origins(&destinations, me);
        let old: Vec<_> = (0..destinations[me].len()).map(|i| id((me, i))).collect();
        let new: Vec<_> = origins.iter().copied().map(id).collect();

        let migration = Migration::new(&rank.comm, destinations[me].iter().copied())?;
        assert_eq!((migration.old_len(), migration.new_len()), (old.len(), new.len()));
        let mut sources = vec![me; migration.stayed()];
        for (source, range) in migration.arrivals() {
            assert!(range.start == sources.len() && !range.is_empty() && source != me);
            sources.resize(range.end, source);
        }
        assert!(sources.into_iter().eq(origins.iter().map(|origin| origin.0)));

        let (before, after) = (values_of(&old, block), values_of(&new, block));
        same_bits("forward", &migration.forward(&rank.array(&before)?, block)?, &after)?;
        same_bits("backward", &migration.backward(&rank.array(&after)?, block)?, &before)?;

        let mut moved = (rank.device.zeros(new.len())?, rank.device.zeros(after.len())?);
        let mut bundle = migration.forest().bundle::<(u64, u64)>([1, block])?;
        bundle.bcast(
            (rank.array(&old)?, rank.array(&before)?),
            (&mut moved.0, &mut moved.1),
            Replace,
        )?;
        same_bits("the first array", &moved.0.to_vec()?, &new)?;
        same_bits("the second array", &moved.1.to_vec()?, &after)
    })
}

fn items_of_any_length(rank: &Rank) -> Outcome {
    let count = |item| id(item) as usize * 7 % 5;
    let values = |item| values_of(&[id(item)], count(item));
    each_seed(20, |rng| {
        let (me, ranks) = rank.place();
        let destinations = destinations(rng, ranks);
        let old = (0..destinations[me].len()).map(|i| (me, i));
        let new = origins(&destinations, me).into_iter();

        let items = Migration::new(&rank.comm, destinations[me].iter().copied())?;
        let (migration, counts) = items.expand(&old.clone().map(count).collect::<Vec<_>>())?;
        assert!(counts.iter().copied().eq(new.clone().map(count)));
        assert_eq!(migration.stayed(), counts[..items.stayed()].iter().sum::<usize>());
        let (before, after): (Vec<_>, Vec<_>) =
            (old.flat_map(values).collect(), new.flat_map(values).collect());
        same_bits("forward", &migration.forward(&rank.array(&before)?, 1)?, &after)?;
        same_bits("backward", &migration.backward(&rank.array(&after)?, 1)?, &before)
    })
}

fn ghosts_chosen_by_the_owner(rank: &Rank) -> Outcome {
    each_seed(30, |rng| {
        let (me, ranks) = rank.place();
        let roots: Vec<_> = (0..ranks).map(|_| [0, 3, 50][rng.usize(..3)]).collect();
        let mut pairs = |&roots: &usize| -> Vec<_> {
            (0..rng.usize(..=3 * roots)).map(|_| (rng.usize(..roots), rng.usize(..ranks))).collect()
        };
        let pairs: Arrays<_> = roots.iter().map(&mut pairs).collect();
        let mut edges = vec![Vec::new(); ranks];
        for (owner, pairs) in pairs.iter().enumerate() {
            for &(root, to) in pairs {
                let leaf = edges[to].len();
                edges[to].push(Edge::new(leaf, owner, root));
            }
        }
        let forest = Forest::from_destinations(&rank.comm, roots[me], pairs[me].iter().copied())?;
        let model = Model { roots, leaf_space: edges.iter().map(Vec::len).collect(), edges };
        is_like(rank, rng, &forest, &model)
    })
}
