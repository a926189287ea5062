//! What a streamed kernel is given, and what comes back.

use std::sync::Mutex;
use std::time::Duration;

use starforest::stream::{Input, Output, Partials, StreamOptions, Streamer, Update};

use super::kernels::{GROUP, Stencil};
use super::{smoothed, streamer, wave};
use crate::device::{backend, needs_a_device};
use crate::harness::{Outcome, Rank, same_bits};

suite!(
    the_examples_kernel_matches_a_plain_loop,
    blocks_come_with_their_ghosts,
    wide_items_make_the_default_block_shorter,
    partials_are_folded_in_order_whatever_the_timing,
    a_run_is_ordered_with_the_devices_own_stream,
    a_block_is_submitted_before_the_last_is_awaited,
);

fn the_examples_kernel_matches_a_plain_loop(rank: &Rank) -> Outcome {
    let stencil = Stencil::new(&rank.device)?;
    for (threads, block) in [(1, 300), (3, 257), (8, 64), (2, 5000)] {
        // The same streamer again, for longer and for shorter arrays.
        let mut streamer = streamer(rank, threads, block)?;
        for len in [1, 1000 + rank.comm.rank(), 0, 600] {
            let (mut x, y, mut energy) = (wave(len, 5), wave(len + 2, 7), 0.0);
            let expected = smoothed(&x, &y);
            let add = |sums: &[f32]| energy += sums.iter().sum::<f32>();
            let sums = Partials::new(block.div_ceil(GROUP), add);
            let arrays = (Update::new(&mut x), Input::new(&y).ghosts(1, 1), sums);
            streamer.run(len, arrays, |block, (x, y, sums)| {
                Ok(stencil.submit(block.device(), x, y, sums)?)
            })?;
            same_bits(format_args!("{threads} threads, blocks of {block}"), &x, &expected)?;
            assert_eq!(energy, y[1..=len].iter().map(|y| y * y).sum::<f32>());
        }
    }
    Ok(())
}

fn blocks_come_with_their_ghosts(rank: &Rank) -> Outcome {
    const ROWS: usize = 11;
    // Rows of three bytes, which no device's words fit, and more ghosts than a block has rows.
    let rows: Vec<u8> = (1..=3 * (5 + ROWS as u8 + 2)).collect();
    let (mut above, mut below, mut sparse) = ([9; 3 * ROWS], [9; 3 * ROWS], [9_u64; ROWS]);
    let seen = Mutex::new(Vec::new());
    let shifted =
        (Output::new(&mut above).values_per_item(3), Output::new(&mut below).values_per_item(3));
    let arrays =
        (Input::new(&rows).values_per_item(3).ghosts(5, 2), shifted, Output::new(&mut sparse));
    streamer(rank, 2, 2)?.run(
        ROWS,
        arrays,
        |block, (rows, (mut above, mut below), mut sparse)| {
            seen.lock().unwrap().push((block.index(), block.items()));
            above.copy_from(&rows.slice(..above.len())?)?;
            below.copy_from(&rows.slice(3 * 7..)?)?;
            if block.index() == 0 {
                sparse.copy_from(&[1, 2])?;
            }
            Ok(())
        },
    )?;
    assert_eq!((&above[..], &below[..]), (&rows[..3 * ROWS], &rows[3 * 7..]));
    // What a kernel leaves unwritten is zero, not an earlier block's.
    assert_eq!(sparse, [1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    let mut seen = seen.into_inner()?;
    seen.sort_by_key(|block| block.0);
    assert_eq!(seen, [(0, 0..2), (1, 2..4), (2, 4..6), (3, 6..8), (4, 8..10), (5, 10..11)]);
    Ok(())
}

fn wide_items_make_the_default_block_shorter(rank: &Rank) -> Outcome {
    let mut streamer = Streamer::new(&rank.device, &StreamOptions::new().threads(1))?;
    let values = vec![0_u8; 3 << 20];
    for (width, expected) in [(1 << 20, &[2, 1][..]), (3 << 20, &[1]), (4, &[1 << 18; 3])] {
        let (lens, rows) = (Mutex::new(Vec::new()), Input::new(&values).values_per_item(width));
        streamer.run(values.len() / width, rows, |block, _| {
            lens.lock().unwrap().push(block.items().len());
            Ok(())
        })?;
        assert_eq!(lens.into_inner()?, expected);
    }
    Ok(())
}

fn partials_are_folded_in_order_whatever_the_timing(rank: &Rank) -> Outcome {
    // A sum whose bits depend on its order.
    let mut rng = fastrand::Rng::with_seed(5);
    let values: Vec<f64> =
        (0..40).map(|_| (rng.f64() - 0.5) * 10_f64.powi(rng.i32(-9..9))).collect();
    assert_ne!(values.iter().sum::<f64>(), values.iter().rev().sum::<f64>());
    for threads in [1, 2, 7] {
        let (mut sum, mut order) = (0.0, Vec::new());
        let sums = Partials::new(1, |value: &[f64]| sum += value[0]);
        let indices = Partials::new(1, |index: &[usize]| order.push(index[0]));
        let arrays = (Input::new(&values), sums, indices);
        streamer(rank, threads, 1)?.run(40, arrays, |block, (value, mut sum, mut index)| {
            if block.index() % 9 == 0 {
                std::thread::sleep(Duration::from_millis(2));
            }
            Ok(sum.copy_from(&value).and(index.copy_from(&[block.index()]))?)
        })?;
        assert_eq!((sum, order), (values.iter().sum(), (0..40).collect()));
    }
    Ok(())
}

/// The emulated driver runs work only when it is waited for, so a missing wait shows there.
fn a_run_is_ordered_with_the_devices_own_stream(rank: &Rank) -> Outcome {
    const LEN: usize = 5 * GROUP;
    let (stencil, mut streamer) = (Stencil::new(&rank.device)?, streamer(rank, 2, GROUP)?);
    let (mut x, y) = (wave(LEN, 5), wave(LEN + 2, 7));
    let once = smoothed(&x, &y);

    // The kernel reads a buffer whose copy has only been submitted.
    let (source, mut resident) = (rank.array(&y)?, rank.device.zeros(LEN + 2)?);
    resident.copy_from(&source)?;
    streamer.run(LEN, (Update::new(&mut x), Partials::new(1, |_| ())), |block, (x, sums)| {
        let y = resident.slice(block.items().start..block.items().end + 2)?;
        Ok(stencil.submit(block.device(), x, y, sums)?)
    })?;
    same_bits("from a buffer", &x, &once)?;

    // It writes to buffers, and nothing comes back that would be waited for.
    let written = Mutex::new((rank.array(&x)?, rank.device.zeros(LEN)?));
    streamer.run(LEN, Input::new(&y).ghosts(1, 1), |block, y| {
        let (x, sums) = &mut *written.lock().unwrap();
        Ok(stencil.submit(
            block.device(),
            x.slice_mut(block.items())?,
            y,
            sums.slice_mut(block.items())?,
        )?)
    })?;
    same_bits("to a buffer", &written.into_inner()?.0.to_vec()?, &smoothed(&once, &y))
}

fn a_block_is_submitted_before_the_last_is_awaited(rank: &Rank) -> Outcome {
    needs_a_device(rank)?;
    let (events, streams) = (Mutex::new(String::new()), Mutex::new(Vec::new()));
    let home = Partials::new(1, |_: &[u32]| events.lock().unwrap().push('<'));
    streamer(rank, 1, 1)?.run(4, home, |block, _| {
        events.lock().unwrap().push('>');
        streams.lock().unwrap().push(block.device().clone());
        Ok(())
    })?;
    let (events, streams) = (events.into_inner()?, streams.into_inner()?);
    if backend(rank) == "wgpu" {
        // It has one queue, on which a download would wait for any kernel submitted before it.
        assert!(events == "><><><><" && streams.iter().all(|stream| *stream == rank.device));
    } else {
        assert_eq!(events, ">><><><<");
        assert!(streams[0] != streams[1] && streams[0] == streams[2]);
    }
    Ok(())
}
