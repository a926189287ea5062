//! Runs that are refused, or cut short.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Barrier;
use std::time::Duration;

use starforest::Error;
use starforest::stream::{Input, Output, Partials, Update};

use super::streamer;
use crate::harness::{Outcome, Rank, refused};

suite!(
    bad_arguments_are_refused_untouched,
    the_lowest_blocks_error_is_returned,
    a_kernel_may_return_any_error,
    a_panic_is_resumed,
    a_panic_outranks_a_lower_blocks_error,
);

fn bad_arguments_are_refused_untouched(rank: &Rank) -> Outcome {
    refused(streamer(rank, 0, 5), &["0 threads"]);
    refused(streamer(rank, 5, 0), &["blocks of 0"]);
    let (mut streamer, mut x) = (streamer(rank, 2, 3)?, [7_u32; 10]);
    for (y, holds) in [(&[0_u8; 11][..], "holds 11"), (&[0; 13], "holds 13")] {
        let arrays = (Output::new(&mut x), Input::new(y).ghosts(1, 1));
        refused(streamer.run(10, arrays, |_, _| unreachable!()), &["array 1", holds, "exactly 12"]);
    }
    let huge = Input::new(&x).ghosts(usize::MAX, usize::MAX).values_per_item(usize::MAX);
    refused(streamer.run(10, huge, |_, _| unreachable!()), &["array 0 holds 10"]);
    refused(
        streamer.run(4, Update::new(&mut x).values_per_item(2), |_, _| unreachable!()),
        &["exactly 8"],
    );
    refused(streamer.run(1, Input::new(&[()]), |_, _| unreachable!()), &["0 bytes"]);
    let countless = Partials::new(usize::MAX, |_: &[f64]| ());
    refused(streamer.run(1, countless, |_, _| unreachable!()), &["no memory holds"]);
    let too_many = (Output::new(&mut x), Partials::new(1 << 58, |_: &[f64]| ()));
    let error = streamer.run(10, too_many, |_, _| unreachable!()).unwrap_err();
    assert!(matches!(error, Error::OutOfMemory { .. } | Error::TooLarge { .. }), "{error}");
    assert_eq!(x, [7; 10]);
    Ok(())
}

fn the_lowest_blocks_error_is_returned(rank: &Rank) -> Outcome {
    for threads in [1, 4] {
        let (mut x, mut folded) = ([0_u32; 30], 0);
        let arrays = (Update::new(&mut x), Partials::new(1, |_: &[u32]| folded += 1));
        let outcome = streamer(rank, threads, 1)?.run(30, arrays, |block, (mut x, _)| {
            if block.index() == 6 {
                // So that a higher block fails first.
                std::thread::sleep(Duration::from_millis(5));
            }
            match block.index() {
                index @ (6 | 8) => Err(Error::invalid(format_args!("block {index} is bad")).into()),
                _ => Ok(x.copy_from(&[1])?),
            }
        });
        refused(outcome, &["block 6 is bad"]);
        assert_eq!((&x[..7], folded), (&[1, 1, 1, 1, 1, 1, 0][..], 6));
    }
    Ok(())
}

fn a_kernel_may_return_any_error(rank: &Rank) -> Outcome {
    let (mut streamer, input) = (streamer(rank, 1, 1)?, || Input::new(&[1_u32]));
    let foreign = streamer.run(1, input(), |_, _| Err(std::io::Error::other("no disk").into()));
    refused(foreign, &["block 0: no disk"]);
    let ours = streamer.run(1, input(), |_, _| Err(Error::UnknownId { rank: 0, id: 7 }.into()));
    assert!(matches!(ours, Err(Error::UnknownId { id: 7, .. })));
    Ok(())
}

fn a_panic_outranks_a_lower_blocks_error(rank: &Rank) -> Outcome {
    let (mut streamer, both) = (streamer(rank, 2, 1)?, Barrier::new(2));
    let panic = catch_unwind(AssertUnwindSafe(|| {
        streamer.run(2, Input::new(&[1_u32, 2]), |block, _| {
            both.wait();
            if block.index() == 0 { Err("bad".into()) } else { resume_unwind(Box::new("boom")) }
        })
    }));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"boom"));
    Ok(())
}

fn a_panic_is_resumed(rank: &Rank) -> Outcome {
    let mut streamer = streamer(rank, 3, 1)?;
    for in_kernel in [true, false] {
        let trip = |is_here: bool| {
            if is_here {
                resume_unwind(Box::new("boom"))
            }
        };
        let fold = Partials::new(1, |index: &[usize]| trip(!in_kernel && index[0] == 4));
        let panic = catch_unwind(AssertUnwindSafe(|| {
            streamer.run(20, fold, |block, mut index| {
                trip(in_kernel && block.index() == 4);
                Ok(index.copy_from(&[block.index()])?)
            })
        }));
        assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"boom"));

        let mut copy = [0; 5];
        let arrays = (Input::new(&[1, 2, 3, 4, 5]), Output::new(&mut copy));
        streamer.run(5, arrays, |_, (from, mut to)| Ok(to.copy_from(&from)?))?;
        assert_eq!(copy, [1, 2, 3, 4, 5]);
    }
    Ok(())
}
