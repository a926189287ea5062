//! Mistakes on one rank, which must be the same error on all, and leave the communicator working.

use starforest::prelude::*;

use crate::harness::{Outcome, Rank, needs, refused};

suite!(
    ids_need_not_count_from_one,
    an_id_owned_twice,
    an_id_that_nobody_owns,
    slots_and_receivers_that_do_not_exist,
    destinations_outside_the_job,
    bad_algebra,
    ranks_that_disagree,
);

/// `bad` on the last rank, and `good` on the others.
fn on_last<T>(rank: &Rank, bad: T, good: T) -> T {
    if rank.comm.rank() == rank.comm.size() - 1 { bad } else { good }
}

/// Demands an error that blames the last rank in these words.
#[track_caller]
fn blames_last<T>(rank: &Rank, result: starforest::Result<T>, words: &str) {
    refused(result, &[&format!("rank {}: {words}", rank.comm.size() - 1)]);
}

fn ids_need_not_count_from_one(rank: &Rank) -> Outcome {
    let (me, ranks) = rank.place();
    let ids: Vec<u64> = [7, 3, 1 << 40].into_iter().skip(me).step_by(ranks).collect();
    let by_id = ById::to_all(&rank.comm, &ids)?;
    let mut ordered = rank.device.zeros(3)?;
    by_id.plan::<u64>(1)?.gather(&rank.array(&ids)?, &mut ordered)?;
    assert_eq!((by_id.ids(), ordered.to_vec()?), (&[3, 7, 1 << 40][..], vec![3, 7, 1 << 40]));
    Ok(())
}

fn an_id_owned_twice(rank: &Rank) -> Outcome {
    let (comm, (me, ranks)) = (&rank.comm, rank.place());
    let mut ids = vec![100 + me as u64];
    ids.extend([0, ranks - 1].iter().filter(|&&owner| owner == me).map(|_| 1 << 40));
    let words = [&format!("rank 0: ID 1099511627776 is also owned by rank {}", ranks - 1)[..]];
    refused(ById::new(comm, &ids, ranks / 2), &words);
    refused(ById::to_all(comm, &ids), &words);
    refused(ById::between(comm, &ids, &[]), &words);
    assert_eq!(ById::to_all(comm, &ids[..1])?.ordered_len(), ranks);
    Ok(())
}

fn an_id_that_nobody_owns(rank: &Rank) -> Outcome {
    let directory = IdDirectory::new(&rank.comm, &[2 * rank.comm.rank() as u64])?;
    blames_last(rank, directory.forest(&[0, on_last(rank, 1, 0)]), "no rank owns ID 1");
    assert_eq!(directory.forest(&[0])?.edges(), [Edge::new(0, 0, 0)]);
    Ok(())
}

fn slots_and_receivers_that_do_not_exist(rank: &Rank) -> Outcome {
    let (comm, (me, ranks)) = (&rank.comm, rank.place());
    refused(ById::new(comm, &[me as u64], ranks), &[&format!("names rank {ranks}")]);
    for id in [0, 1 << 32] {
        let by_id = ById::new(comm, &[on_last(rank, id, 1 + me as u64)], 0)?;
        blames_last(rank, by_id.with_base(1), &format!("ID {id} has no slot"));
    }
    Ok(())
}

fn destinations_outside_the_job(rank: &Rank) -> Outcome {
    let (comm, size) = (&rank.comm, rank.comm.size());
    for bad in [size, usize::MAX] {
        let (to, names) = (on_last(rank, bad, 0), format!("names rank {bad}"));
        let words = format!("the destination of item 1 {names}");
        blames_last(rank, Migration::new(comm, [0, to]), &words);
        let words = format!("pair 1, of root 4, {names}");
        blames_last(rank, Forest::from_destinations(comm, 5, [(0, 0), (4, to)]), &words);
    }
    let pairs = [(on_last(rank, 5, 4), 0)];
    blames_last(rank, Forest::from_destinations(comm, 5, pairs), "pair 0 names root 5");
    let endless = std::iter::repeat_n(0, on_last(rank, usize::MAX, 1));
    blames_last(rank, Migration::new(comm, endless), "the number of items");

    let migration = Migration::new(comm, [0, 0])?;
    let values = vec![1_u8; on_last(rank, 5, 6)];
    blames_last(rank, migration.forward(&values, 3), "`old` holds 5 values, but 6 are needed");
    let long = &values[..on_last(rank, 5, 4)];
    blames_last(rank, migration.forward(long, 2), "`old` holds 5 values, but 2 items of 2 need");
    let moved = migration.forward(&values[..4], 2)?;
    assert_eq!(moved.len(), 2 * migration.new_len());
    let long = [moved, vec![0; on_last(rank, 1, 0)]].concat();
    blames_last(rank, migration.backward(&long, 2), "`new` holds");
    Ok(())
}

fn bad_algebra(rank: &Rank) -> Outcome {
    let (comm, last) = (&rank.comm, rank.comm.size() - 1);
    // The last rank's root 2 has a leaf on the first rank, and one on its own.
    let leaves = [0, last].into_iter().enumerate().filter(|leaf| leaf.1 == comm.rank());
    let forest = Forest::new(comm, 3, leaves.map(|(leaf, _)| Edge::new(leaf, last, 2)))?;
    blames_last(rank, forest.inverse(), "root 2 has more than one leaf");
    blames_last(rank, forest.embed_roots(&[on_last(rank, 3, 0)]), "root 3 is selected");
    let counts = vec![1; on_last(rank, 2, 3)];
    blames_last(rank, forest.expand(&counts), "2 counts were given for 3 roots");
    let huge = on_last(rank, usize::MAX, 1);
    blames_last(rank, forest.expand(&[huge; 3]), "the number of the roots' values");
    blames_last(rank, forest.expand_to(&[1; 3], &[1, 2]), "leaf 1 has 2 values, but its root, 2");
    blames_last(rank, forest.expand_to(&[1; 3], &[1]), "leaf 1 has no count");
    blames_last(rank, Forest::concatenate_at(comm, &[(&forest, huge, 0)]), "the number of roots");
    blames_last(rank, Forest::concatenate_at(comm, &[(&forest, 0, huge)]), "the number of leaves");
    refused(Forest::concatenate_at(comm, &[(&forest, 0, 0); 2]), &["leaf 0 is listed twice"]);
    let short = [(&forest, 2), (&forest, on_last(rank, 1, 2))];
    blames_last(rank, Forest::concatenate(comm, &short), "part 1 is given 1 leaves");

    let foreign = Forest::new(&comm.duplicate()?, 0, [])?;
    refused(forest.compose(&foreign), &["different communicators"]);
    refused(
        Forest::concatenate(comm, &[(&forest, 2), (&foreign, 0)]),
        &["different communicators"],
    );
    assert_eq!(forest.embed_roots(&[2])?.edges(), forest.edges());
    Ok(())
}

fn ranks_that_disagree(rank: &Rank) -> Outcome {
    let (comm, me) = (&rank.comm, rank.comm.rank());
    needs(comm.size() > 1, "two ranks")?;
    refused(ById::new(comm, &[me as u64], on_last(rank, 1, 0)), &["to rank 0", "to rank 1"]);
    let by_id = ById::new(comm, &[5 + me as u64], 0)?;
    refused(by_id.with_base(on_last(rank, 1, 0)), &["with_base 0", "with_base 1"]);
    let other = ById::new(comm, &[99 - me as u64], 0)?;
    refused(on_last(rank, &other, &by_id).with_base(0), &["called ById::with_base 0 of ordering"]);
    let rule = on_last(rank, Owners::Balanced, Owners::Lowest);
    refused(SharedIds::new(comm, &[1], rule), &["Lowest", "Balanced"]);
    let forests = [Forest::new(comm, 1, [])?, Forest::new(comm, 2, [])?];
    let ours = &forests[on_last(rank, 1, 0)];
    refused(ours.inverse(), &["called Forest::inverse of forest"]);
    refused(Forest::concatenate(comm, &[(ours, 0)]), &["called Forest::concatenate of forests"]);
    Ok(())
}
