//! A serial model of a halo: one global array, padded by the ghost widths, and slices of it.

use std::array::from_fn;
use std::ops::Range;

use fastrand::Rng;
use ndarray::{ArrayD, Dimension, Slice};
use starforest::prelude::*;

/// What a ghost holds that no exchange reaches.
const NOWHERE: usize = usize::MAX;

pub struct Model<const N: usize> {
    pub halo: Halo<N>,
    /// For each rank's array, the position in the global array of each value, and whether it is
    /// a ghost.
    places: Vec<ArrayD<(usize, bool)>>,
    len: usize,
}

/// The slice that takes `ranges` along the first axes, and all of any others.
pub fn along(ranges: &[Range<usize>]) -> impl Fn(ndarray::AxisDescription) -> Slice {
    |axis| ranges.get(axis.axis.0).map_or(Slice::from(..), |range| Slice::from(range.clone()))
}

impl<const N: usize> Model<N> {
    /// Any grid, with axes of one cell, ghosts that pass several ranks, and empty ranks.
    pub fn random(comm: &Comm, rng: &mut Rng, block: usize) -> starforest::Result<Self> {
        let shape: [usize; N] =
            from_fn(|_| if rng.u8(..4) == 0 { 1 } else { rng.usize(1..=24 / N) });
        let widths: [usize; N] = from_fn(|_| [0, 1, 1, 1, 2, 9 / N][rng.usize(..6)]);
        let (periodic, corners): ([bool; N], _) = (from_fn(|_| rng.bool()), rng.u8(..3) > 0);
        let mut options = HaloOptions::new().periodic(periodic).widths(widths).corners(corners);
        let (axis, divisors) =
            (rng.usize(..N), (1..=comm.size()).filter(|&d| comm.size().is_multiple_of(d)));
        let parts = if N == 1 {
            comm.size()
        } else {
            rng.choice(divisors.collect::<Vec<_>>()).unwrap_or(1)
        };
        match rng.u8(..3) {
            0 => options = options.process_grid(from_fn(|i| if i == axis { parts } else { 0 })),
            1 => {
                let mut cells = vec![0; parts];
                (0..shape[axis])
                    .for_each(|_| cells[rng.usize(..parts).min(rng.usize(..parts))] += 1);
                options = options.split(axis, &cells);
            }
            _ => {}
        }
        let halo = Halo::new(comm, shape, &options)?;

        let padded: [usize; N] = from_fn(|i| shape[i] + 2 * widths[i]);
        let positions = ArrayD::from_shape_fn([&padded[..], &[block]].concat(), |at| {
            let position = (0..N).try_fold(0, |position, i| {
                let cell = at[i] as isize - widths[i] as isize;
                let wrapped = cell.rem_euclid(shape[i] as isize);
                (periodic[i] || wrapped == cell).then(|| position * shape[i] + wrapped as usize)
            });
            position.map_or(NOWHERE, |position| position * block + at[N])
        });
        let places_of = |rank| {
            let owned = halo.ranges(rank).expect("a rank of the job");
            let window: [_; N] = from_fn(|i| owned[i].start..owned[i].end + 2 * widths[i]);
            let ours = positions.slice_each_axis(along(&window));
            ArrayD::from_shape_fn(ours.raw_dim(), |at| {
                let is_outside =
                    |&i: &usize| at[i] < widths[i] || at[i] >= widths[i] + owned[i].len();
                let outside = (0..N).filter(is_outside).count();
                (if outside > 1 && !corners { NOWHERE } else { ours[at.slice()] }, outside > 0)
            })
        };
        let places = (0..comm.size()).map(places_of).collect();
        Ok(Self { halo, places, len: shape.iter().product::<usize>() * block })
    }

    /// Every rank's array, filled at random.
    pub fn fields<T>(&self, mut value: impl FnMut() -> T) -> Vec<ArrayD<T>> {
        self.places.iter().map(|places| places.map(|_| value())).collect()
    }

    /// The global array that the ranks' owned cells make up. They must cover it exactly.
    fn global<T: Copy>(&self, fields: &[ArrayD<T>]) -> Vec<T> {
        let mut global = vec![None; self.len];
        for (places, field) in self.places.iter().zip(fields) {
            for (&(position, _), &value) in places.iter().zip(field).filter(|(place, _)| !place.1) {
                assert!(global[position].replace(value).is_none(), "{position} has two owners");
            }
        }
        global.into_iter().map(|value| value.expect("an owner")).collect()
    }

    /// This rank's array after an update, in row-major order.
    pub fn updated<T: Copy>(&self, fields: &[ArrayD<T>]) -> Vec<T> {
        let (me, global) = (self.halo.comm().rank(), self.global(fields));
        let new = |(place, &old): (&(usize, bool), &T)| *global.get(place.0).unwrap_or(&old);
        self.places[me].iter().zip(&fields[me]).map(new).collect()
    }

    /// This rank's array after its ghosts everywhere are combined in the promised order.
    pub fn reduced<T: Copy>(&self, fields: &[ArrayD<T>], op: impl Fn(T, T) -> T) -> Vec<T> {
        let (me, mut global) = (self.halo.comm().rank(), self.global(fields));
        for rank in [me].into_iter().chain((0..fields.len()).filter(|&rank| rank != me)) {
            for (&(position, is_ghost), &value) in self.places[rank].iter().zip(&fields[rank]) {
                if is_ghost && position != NOWHERE {
                    global[position] = op(global[position], value);
                }
            }
        }
        let new = |(place, &old): (&(usize, bool), &T)| if place.1 { old } else { global[place.0] };
        self.places[me].iter().zip(&fields[me]).map(new).collect()
    }
}
