//! Groups moves by their destination, which is how a GPU keeps the combining order.

use crate::backend::Moves;

/// [`Moves`] sorted by destination, for kernels that give each destination to one thread.
///
/// Group `g` has the entries `starts[g]..starts[g + 1]`, in the order that they take effect.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Groups {
    /// Each group's block of the target, ascending.
    pub targets: Vec<u32>,
    /// One longer than `targets`.
    pub starts: Vec<u32>,
    /// Each entry's block of the source.
    pub sources: Vec<u32>,
    /// Each entry's place `k` among the moves, which is where its fetched value goes.
    pub places: Vec<u32>,
}

impl Groups {
    /// Groups the moves, even if every group has one entry.
    pub fn of(moves: Moves<'_>) -> Self {
        let (from, to) = (moves.from.to_vec(), moves.to.to_vec());
        let places = stable_order(&to, moves.to.extent());
        let mut groups = Self::default();
        for (entry, &place) in places.iter().enumerate() {
            if groups.targets.last() != Some(&to[place as usize]) {
                groups.targets.push(to[place as usize]);
                groups.starts.push(entry as u32);
            }
        }
        groups.starts.push(places.len() as u32);
        Self { sources: places.iter().map(|&k| from[k as usize]).collect(), places, ..groups }
    }
}

/// The positions of `keys`, which are below `extent`, by ascending key and then position.
fn stable_order(keys: &[u32], extent: usize) -> Vec<u32> {
    let mut order: Vec<u32> = (0..keys.len() as u32).collect();
    // Counting is faster, but needs memory for every possible key.
    if extent / 8 > keys.len() {
        order.sort_by_key(|&position| keys[position as usize]);
        return order;
    }
    let mut next = vec![0_u32; extent + 1];
    keys.iter().for_each(|&key| next[key as usize + 1] += 1);
    (1..extent).for_each(|key| next[key] += next[key - 1]);
    for (position, &key) in keys.iter().enumerate() {
        order[next[key as usize] as usize] = position as u32;
        next[key as usize] += 1;
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::Indices;

    fn grouped(to: &[u32]) -> Groups {
        let from = &Indices::contiguous(10..10 + to.len()).unwrap();
        Groups::of(Moves { from, to: &Indices::new(to.to_vec()).unwrap(), unit: 1 })
    }

    #[test]
    fn groups_keep_the_order_of_their_moves() {
        for far in [7, 4_000_000_000] {
            let expected = Groups {
                targets: vec![0, 2, far],
                starts: vec![0, 1, 3, 5],
                sources: vec![13, 11, 14, 10, 12],
                places: vec![3, 1, 4, 0, 2],
            };
            assert_eq!(grouped(&[far, 2, far, 0, 2]), expected);
        }
    }
}
