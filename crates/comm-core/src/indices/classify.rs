//! Finds the boxes in a list of indices.

use super::{IndexBox, wide};

/// A kernel is called once a plane, so shorter planes are slower than an entry an index.
const INDICES_PER_PLANE: usize = 16;

/// How far the start of a list may fall behind that average before the search gives up.
const SPARE_PLANES: usize = 64;

/// The list as boxes, unless they would be too small to pay.
pub(super) fn find_boxes(list: &[u32]) -> Option<Vec<IndexBox>> {
    let (mut boxes, mut planes, mut done) = (Vec::new(), 0, 0);
    while done < list.len() {
        let part = leading_box(&list[done..]);
        done += part.len();
        planes += part.counts[1] as usize * part.counts[2] as usize;
        if planes > SPARE_PLANES + done / INDICES_PER_PLANE {
            return None;
        }
        boxes.push(part);
    }
    (planes <= 1.max(list.len() / INDICES_PER_PLANE)).then_some(boxes)
}

fn leading_box(list: &[u32]) -> IndexBox {
    let list = &list[..list.len().min(super::MAX_INDICES)];
    let mut part = IndexBox::of_run(list[0], repeats(list, 1, 1) as u32);
    for axis in 0..3 {
        let len = part.len();
        let Some(stride) = list.get(len).and_then(|next| next.checked_sub(list[0])) else { break };
        let count = repeats(list, len, stride);
        if count == 1 {
            break;
        }
        (part.counts[axis], part.strides[axis]) = (count as u32, stride);
    }
    part
}

/// How many times the first `len` entries occur in a row, each time `stride` higher.
fn repeats(list: &[u32], len: usize, stride: u32) -> usize {
    1 + wide::steps_of(list, &list[len..], stride) / len
}

#[cfg(test)]
mod tests {
    use crate::backend::{Indices, Shape};
    use crate::wire::Wire;

    fn boxes(list: Vec<u32>) -> Option<usize> {
        let indices = Indices::new(list.clone()).unwrap();
        assert_eq!(indices.to_vec(), list);
        assert_eq!(Indices::decode(&indices.encode()).unwrap().to_vec(), list);
        assert_eq!(indices.extent(), list.iter().max().map_or(0, |&last| last as usize + 1));
        match indices.shape() {
            Shape::Boxes(boxes) => Some(boxes.len()),
            Shape::Listed(_) => None,
        }
    }

    #[test]
    fn finds_structure_where_it_pays() {
        let face = |first: u32| (0..400).map(move |i| first + i / 20 * 484 + i % 20 * 22);
        assert_eq!(boxes(vec![]), Some(0));
        assert_eq!(boxes((5..500).collect()), Some(1));
        assert_eq!(boxes(vec![7; 100]), Some(1));
        assert_eq!(boxes(face(23).collect()), Some(1));
        assert_eq!(boxes(face(40).chain(face(23)).collect()), Some(2));
        assert_eq!(boxes((0..40).chain(100..170).chain(50..90).collect()), Some(3));
        assert_eq!(boxes((0..1000).map(|i| i * i % 1009).collect()), None);
        assert_eq!(boxes(vec![u32::MAX - 1, 0]), None);
    }

    #[test]
    fn a_box_of_many_axes_is_split() {
        let mut indices = Indices::default();
        indices.push_box(1, &[(2, 1000), (1, 7), (2, 100), (2, 10), (2, 3)]).unwrap();
        let digit = |i: u32, bit: u32| i >> bit & 1;
        let expected = (0..16).map(|i| {
            1 + 1000 * digit(i, 3) + 100 * digit(i, 2) + 10 * digit(i, 1) + 3 * digit(i, 0)
        });
        assert_eq!(indices.to_vec(), expected.collect::<Vec<_>>());
        assert!(indices.push_box(usize::MAX, &[(2, 1)]).is_err());
        assert!(indices.push_box(0, &[(1 << 20, 0), (1 << 20, 0)]).is_err());
        assert_eq!(indices.len(), 16);
    }
}
