//! Keeps overlapping boxes as boxes, by running them one after another. That is how a halo's
//! faces, edges and corners are added back without an index a cell.

use std::ops::Range;

use comm_core::backend::{IndexBox, Indices, Shape};

/// Each round is a launch. Past this many, grouping by destination is the better way.
const MAX_ROUNDS: usize = 96;

/// Cuts a list into few consecutive parts in none of which an index repeats, if that can be done.
pub(super) fn split(to: &Indices) -> Option<Vec<Range<u32>>> {
    let mut rounds = Vec::new();
    match to.shape() {
        _ if is_distinct(to) => rounds.push(0..to.len() as u32),
        Shape::Boxes(boxes) => halve(boxes, &mut rounds)?,
        Shape::Listed(_) => return None,
    }
    Some(rounds)
}

fn is_distinct(list: &Indices) -> bool {
    list.as_range().is_some() || Indices::repeated(std::iter::once(list)).is_none()
}

/// Splits boxes in which an index repeats.
fn halve(boxes: &[IndexBox], rounds: &mut Vec<Range<u32>>) -> Option<()> {
    if boxes.len() < 2 {
        return None;
    }
    let (first, second) = boxes.split_at(boxes.len() / 2);
    for half in [first, second] {
        let mut list = Indices::default();
        for part in half {
            let axis = |i: usize| (part.counts[i] as usize, part.strides[i] as usize);
            let axes = [axis(2), axis(1), axis(0), (part.run as usize, 1)];
            list.push_box(part.start as usize, &axes).ok()?;
        }
        if !is_distinct(&list) {
            halve(half, rounds)?;
        } else if rounds.len() < MAX_ROUNDS {
            rounds.push(half[0].position..half[0].position + list.len() as u32);
        } else {
            return None;
        }
    }
    Some(())
}
