//! Building forests and plans, from good graphs and bad.

use std::time::Duration;

use fastrand::Rng;
use starforest::Error;
use starforest::prelude::*;

use super::{beside, ring};
use crate::harness::{Outcome, Rank, needs, refused, same_bits};
use crate::model::Model;

suite!(
    discoveries_do_not_mix,
    a_bad_graph_is_the_same_error_everywhere,
    ranks_must_agree_on_a_plan,
    impossible_sizes_are_refused,
    ranks_with_nothing_take_part,
);

fn discoveries_do_not_mix(Rank { comm, .. }: &Rank) -> Outcome {
    let mut rng = Rng::with_seed(7);
    let mut built = Vec::new();
    for _ in 0..1000 {
        let model = Model::random(&mut rng, comm.size(), 6);
        if rng.usize(..8 * comm.size()) == comm.rank() {
            std::thread::sleep(Duration::from_micros(200));
        }
        built.push((model.forest(comm)?, model));
    }
    for (number, (forest, model)) in built.iter().enumerate() {
        let mut degrees = vec![0; model.roots[comm.rank()]];
        model
            .all_edges()
            .filter(|(_, edge)| edge.rank == comm.rank())
            .for_each(|(_, edge)| degrees[edge.root] += 1);
        same_bits(format_args!("degrees of forest {number}"), &forest.degrees(), &degrees)?;
        if number % 20 == 0 {
            let names = |(rank, &len): (usize, &usize)| (0..len).map(|leaf| [rank, leaf]).collect();
            let leaves: Vec<Vec<_>> = model.leaf_space.iter().enumerate().map(names).collect();
            let mut slots = vec![[0; 2]; forest.slot_count()];
            forest.plan(1)?.gather(&leaves[comm.rank()], &mut slots)?;
            same_bits(
                format_args!("edges of forest {number}"),
                &slots,
                &model.gather(1, &leaves, comm.rank()),
            )?;
        }
    }
    Ok(())
}

fn a_bad_graph_is_the_same_error_everywhere(Rank { comm, .. }: &Rank) -> Outcome {
    let size = comm.size();
    for rank in 0..size {
        let error = |bad: Edge| {
            let good = [Edge::new(3, beside(comm).0, 4), Edge::new(20, 0, 0)];
            Forest::new(comm, 5, good.into_iter().chain((comm.rank() == rank).then_some(bad)))
                .unwrap_err()
        };
        for owner in 0..size {
            let expected = Error::RootOutOfRange { rank, leaf: 17, owner, root: 5, roots: 5 };
            assert_eq!(error(Edge::new(17, owner, 5)), expected);
        }
        let expected =
            format!("rank {rank}: leaf 17 names rank {size}, but there are {size} ranks");
        assert_eq!(error(Edge::new(17, size, 0)).to_string(), expected);
        assert_eq!(error(Edge::new(3, 0, 1)), Error::DuplicateLeaf { rank, leaf: 3 });
        assert!(matches!(
            error(Edge::new(1 << 32, 0, 0)),
            Error::TooLarge { value: 0x1_0000_0000, .. }
        ));
        assert_eq!(error(Edge::new(1, 0, usize::MAX)).rank(), Some(rank));
    }
    assert_eq!(ring(comm, 2)?.degrees(), [1, 1]);
    Ok(())
}

fn ranks_must_agree_on_a_plan(Rank { comm, .. }: &Rank) -> Outcome {
    needs(comm.size() > 1, "2 ranks")?;
    let (forest, other, is_first) = (ring(comm, 4)?, ring(comm, 5)?, comm.rank() == 0);
    refused(
        forest.plan::<f64>(if is_first { 2 } else { 3 }),
        &["rank 0", "block 2", "rank 1", "block 3"],
    );
    refused(
        if is_first { forest.plan::<f32>(1).map(drop) } else { forest.plan::<i32>(1).map(drop) },
        &["f32", "i32"],
    );
    refused(if is_first { &forest } else { &other }.plan::<f64>(1), &["over forest"]);
    let options = PlanOptions::new().route(if is_first { Route::Shared } else { Route::Messages });
    refused(forest.plan_with::<f64>(1, &options), &["route shared", "route messages"]);
    let mismatched = [comm_core::transport::Peer::new(comm.rank() ^ 1, 8 << comm.rank())];
    let peers = mismatched[..usize::from(comm.rank() < 2)].to_vec();
    refused(comm.setup().open("a test", Ok(peers), Route::Messages), &["disagree on the size"]);
    // Two types of one name.
    let field = comm_forest::engine::FieldType::new("Cell", if is_first { 8 } else { 4096 }, 1);
    refused(
        comm_forest::engine::Engine::new(&forest, &[field], &PlanOptions::new()),
        &["8 bytes", "4096 bytes"],
    );
    Ok(forest.plan::<f64>(1).map(drop)?)
}

fn impossible_sizes_are_refused(Rank { comm, .. }: &Rank) -> Outcome {
    let (forest, last) = (ring(comm, 4)?, comm.size() - 1);
    refused(
        forest.plan::<f64>(usize::from(comm.rank() < last)),
        &[&format!("rank {last}"), "block 0"],
    );
    refused(forest.plan::<()>(1), &["would move nothing"]);
    refused(forest.plan::<f64>(usize::MAX), &["above the limit"]);
    let edges = |leaves| (0..leaves).map(|leaf| Edge::new(leaf, 0, 0));
    let ((), usage) = crate::allocations::measure(|| {
        refused(Forest::new(comm, 1 << 32, edges(1 << 24)), &["roots is 4294967296"]);
        refused(Forest::new(comm, 1, edges(1 << 40)), &["leaves is 1099511627776"]);
        refused(forest.plan::<f64>(1 << 29), &["block in bytes is 4294967296"]);
    });
    assert!(usage.peak < 1 << 16, "{} bytes were allocated", usage.peak);
    Ok(())
}

fn ranks_with_nothing_take_part(rank: &Rank) -> Outcome {
    // Rank 0 owns everything and has no leaves; odd ranks have only leaves; the rest have nothing.
    let (me, ranks) = rank.place();
    let edges = (me % 2 == 1).then_some(Edge::new(0, 0, 1));
    let mut plan = Forest::new(&rank.comm, if me == 0 { 2 } else { 0 }, edges)?.plan::<i32>(1)?;
    let mut roots = rank.array(if me == 0 { &[5, 7] } else { &[] })?;
    let mut leaves = rank.device.zeros(me % 2)?;
    plan.bcast(&roots, &mut leaves, Replace)?;
    plan.reduce(&leaves, &mut roots, Sum)?;
    assert_eq!(leaves.to_vec()?, vec![7; me % 2]);
    assert_eq!(roots.to_vec()?, if me == 0 { vec![5, 7 + 7 * (ranks as i32 / 2)] } else { vec![] });
    Ok(())
}
