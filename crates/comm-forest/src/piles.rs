//! Sorts items into a pile for each rank that they name.

use std::collections::BTreeMap;

const RECENT: usize = 64;

/// A `P` for each of some ranks, in memory that follows their number and not the job's size.
pub struct Piles<P> {
    piles: Vec<(usize, P)>,
    places: BTreeMap<usize, usize>,
    /// A guess at the place of each rank, by its low bits, which spares most searches.
    recent: [u32; RECENT],
}

impl<P> Default for Piles<P> {
    fn default() -> Self {
        Self { piles: Vec::new(), places: BTreeMap::new(), recent: [0; RECENT] }
    }
}

impl<P: Default> Piles<P> {
    /// The pile of `rank`, which starts empty.
    #[inline]
    pub fn of(&mut self, rank: usize) -> &mut P {
        let mut place = self.recent[rank % RECENT] as usize;
        if self.piles.get(place).is_none_or(|pile| pile.0 != rank) {
            place = self.find(rank);
        }
        &mut self.piles[place].1
    }

    fn find(&mut self, rank: usize) -> usize {
        let place = *self.places.entry(rank).or_insert(self.piles.len());
        if place == self.piles.len() {
            self.piles.push((rank, P::default()));
        }
        self.recent[rank % RECENT] = place as u32;
        place
    }

    /// The piles, by ascending rank.
    pub fn into_sorted(mut self) -> Vec<(usize, P)> {
        self.piles.sort_unstable_by_key(|pile| pile.0);
        self.piles
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_with_the_same_low_bits_stay_apart() {
        let mut piles = Piles::<Vec<usize>>::default();
        for (item, rank) in [RECENT, 0, 5 * RECENT, 0, RECENT].into_iter().enumerate() {
            piles.of(rank).push(item);
        }
        let expected = [(0, vec![1, 3]), (RECENT, vec![0, 4]), (5 * RECENT, vec![2])];
        assert_eq!(piles.into_sorted(), expected);
    }
}
