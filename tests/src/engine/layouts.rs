//! Layouts and index maps.

use fastrand::Rng;
use starforest::Error;
use starforest::prelude::*;

use super::beside;
use crate::harness::{Outcome, Rank, needs, refused, same_bits};

suite!(
    an_even_split_favours_low_ranks,
    any_global_indices_can_be_fetched,
    two_lists_make_a_scatter,
    an_index_map_updates_its_ghosts,
    bad_indices_are_errors_everywhere,
    global_indices_pass_32_bits
);

fn an_even_split_favours_low_ranks(Rank { comm, .. }: &Rank) -> Outcome {
    for len in [0, 1, 2, 11] {
        let layout = Layout::even(comm, len)?;
        let ranges: Vec<_> = (0..).map_while(|rank| layout.range(rank)).collect();
        assert_eq!(
            (ranges.len(), layout.global_len(), &layout.owned()),
            (comm.size(), len, &ranges[comm.rank()])
        );
        let lens: Vec<_> = ranges.iter().map(|range| range.end - range.start).collect();
        assert!(lens.is_sorted_by(|a, b| a >= b) && lens[0] - lens[comm.size() - 1] <= 1);
        for index in 0..=len {
            assert_eq!(layout.owner(index), ranges.iter().position(|range| range.contains(&index)));
        }
    }
    Ok(())
}

fn any_global_indices_can_be_fetched(rank: &Rank) -> Outcome {
    let me = rank.comm.rank();
    let layout = Layout::new(&rank.comm, [7, 0, 3][me % 3])?;
    let mut rng = Rng::with_seed(me as u64);
    let wanted: Vec<_> = (0..40).map(|_| rng.u64(..layout.global_len())).collect();
    let mut found = rank.device.zeros(40)?;
    layout.forest(&wanted)?.plan(1)?.bcast(
        &rank.array(&layout.owned().collect::<Vec<_>>())?,
        &mut found,
        Replace,
    )?;
    same_bits("fetched indices", &found.to_vec()?, &wanted)
}

fn two_lists_make_a_scatter(rank: &Rank) -> Outcome {
    let (me, ranks) = rank.place();
    let (source, target) = (Layout::even(&rank.comm, 10)?, Layout::even(&rank.comm, 23)?);
    // Pairs are listed by ranks that own neither end, and the first by all of them.
    let to: Vec<u64> =
        (0..23).step_by(2).filter(|&to| to == 0 || to as usize / 2 % ranks == me).collect();
    let from: Vec<_> = to.iter().map(|to| (22 - to) % 10).collect();
    let mut values = rank.array(&vec![99; target.owned_len()])?;
    let mut plan = source.forest_to(&target, &from, &to)?.plan(1)?;
    plan.bcast(&rank.array(&source.owned().collect::<Vec<_>>())?, &mut values, Replace)?;
    let expected: Vec<_> =
        target.owned().map(|to| if to % 2 == 0 { (22 - to) % 10 } else { 99 }).collect();
    same_bits("scattered", &values.to_vec()?, &expected)
}

fn an_index_map_updates_its_ghosts(rank: &Rank) -> Outcome {
    needs(rank.comm.size() > 1, "2 ranks")?;
    let (first, next) = (4 * rank.comm.rank() as u64, 4 * beside(&rank.comm).0 as u64);
    let map = IndexMap::new(&rank.comm, 4, &[next + 3, next])?;
    let globals = [first, first + 1, first + 2, first + 3, next + 3, next];
    for (local, &global) in globals.iter().enumerate() {
        assert_eq!((map.local(global), map.global(local)), (Some(local), Some(global)));
    }
    assert_eq!((map.local(next + 1), map.global(6), map.local_len()), (None, None, 6));

    let mut whole = rank.array(&[&globals[..4], &[0, 0]].concat())?;
    let (mut apart, words) = (map.forest().plan(1)?, ["in_place_forest"]);
    refused(apart.bcast_in_place(&mut whole, Replace), &words);
    refused(apart.reduce_in_place_while(&mut whole, Sum, |_| ()), &words);
    let mut bundle = map.forest().bundle::<(u64,)>([1])?;
    refused(bundle.bcast_in_place_while((&mut whole,), Replace, |_| ()), &words);
    map.in_place_forest()?.plan(1)?.bcast_in_place(&mut whole, Replace)?;
    same_bits("in place", &whole.to_vec()?, &globals)?;

    let (mut plan, mut array) =
        (map.forest().plan(1)?, rank.array(&[&globals[..4], &[0, 0]].concat())?);
    let (mut owned, mut ghosts) = array.split_at_mut(map.owned_len())?;
    plan.bcast(&owned, &mut ghosts, Replace)?;
    plan.reduce(&ghosts, &mut owned, Sum)?;
    same_bits(
        "array",
        &array.to_vec()?,
        &[2 * first, first + 1, first + 2, 2 * first + 6, next + 3, next],
    )
}

fn bad_indices_are_errors_everywhere(Rank { comm, .. }: &Rank) -> Outcome {
    let (rank, len) = (comm.size() - 1, 2 * comm.size() as u64);
    let layout = Layout::new(comm, 2)?;
    let on_last = |indices: &[u64]| if comm.rank() == rank { indices.to_vec() } else { Vec::new() };
    let past_the_end = Error::IndexOutOfRange { rank, index: len, len };
    assert_eq!(layout.forest(&on_last(&[0, len])).unwrap_err(), past_the_end);
    assert_eq!(IndexMap::new(comm, 2, &on_last(&[len])).unwrap_err(), past_the_end);
    assert_eq!(
        layout.forest_to(&layout, &on_last(&[0]), &on_last(&[len])).unwrap_err(),
        past_the_end
    );
    assert_eq!(
        layout.forest_to(&layout, &on_last(&[len]), &on_last(&[0])).unwrap_err(),
        past_the_end
    );
    refused(
        layout.forest_to(&layout, &on_last(&[0, 1]), &on_last(&[1])),
        &["`from` has 2", "`to` has 1"],
    );
    refused(
        layout.forest_to(&layout, &on_last(&[0, 1]), &on_last(&[1, 1])),
        &["index 1 of the target"],
    );
    refused(
        IndexMap::new(comm, 2, &on_last(&[len - 1])),
        &[&format!("rank {rank}: ghost {}", len - 1), "own"],
    );
    refused(
        Layout::new(comm, if comm.rank() == rank { 1 << 32 } else { 0 }),
        &[&format!("rank {rank}"), "4294967296"],
    );
    if rank > 0 {
        let other = Layout::new(comm, if comm.rank() == 0 { len as usize } else { 0 })?;
        let either = if comm.rank() == 0 { &layout } else { &other };
        refused(either.forest(&[0]), &["called Layout::forest over a layout"]);
        refused(layout.forest_to(either, &[0], &[0]), &["called Layout::forest_to a layout"]);
        let mixed = if comm.rank() == 0 {
            Layout::new(comm, 1).map(drop)
        } else {
            comm.allgather::<u64>(&[]).map(drop)
        };
        refused(mixed, &["Layout::new", "allgather"]);
        refused(IndexMap::new(comm, 2, &on_last(&[1, 0, 1])), &["ghost 1 is listed twice"]);
        refused(
            Layout::even(comm, 5 + u64::from(comm.rank() == rank)),
            &["even of 5", "even of 6"],
        );
    }
    Ok(())
}

fn global_indices_pass_32_bits(Rank { comm, .. }: &Rank) -> Outcome {
    const OWNED: usize = 1_500_000_000;
    needs(comm.size() == 3, "3 ranks")?;
    let last = 3 * OWNED as u64 - 1;
    let map = IndexMap::new(comm, OWNED, &[last][..usize::from(comm.rank() < 2)])?;
    assert_eq!(
        (map.layout().owner(last), map.local(last)),
        (Some(2), Some(OWNED - comm.rank() / 2))
    );
    // Only the last page is ever touched.
    let (mut owned, mut ghost) = (vec![0_u8; OWNED], [0]);
    owned[OWNED - 1] = 40 + comm.rank() as u8;
    map.forest().plan(1)?.bcast(&owned, &mut ghost, Replace)?;
    assert_eq!(ghost[0], if comm.rank() < 2 { 42 } else { 0 });
    Ok(())
}
