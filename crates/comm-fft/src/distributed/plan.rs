//! From the user's boxes to a chain of transforms and exchanges.

use std::array::from_fn;

use comm_core::backend::fft::Geometry;
use comm_core::{Comm, Device, Min, Result};
use comm_patterns::Patch;

use super::planes::{Planes, Slabs};
use super::stages::{self, Stage};
use crate::chain::Chain;
use crate::problem::{Problem, signature};
use crate::{FftOptions, Sample, boxes};

pub struct Planned<const N: usize> {
    pub problem: Problem,
    pub chain: Chain,
    pub spectrum: Vec<Patch<N>>,
}

/// Whether the array of `patches` is just the array of `ours`.
fn is_just<const N: usize>(patches: &[Patch<N>], ours: &Patch<N>) -> bool {
    // A malformed box counts even if it is empty, so that it reaches a redistribution's checks.
    let is_malformed = |patch: &Patch<N>| {
        patch.ranges().iter().any(|range| range.start > range.end)
            || !(0..N).all(|axis| patch.axes().contains(&axis))
    };
    let stored =
        |patch: &&Patch<N>| patch.array_len() > 0 || !patch.is_empty() || is_malformed(patch);
    patches.iter().filter(stored).eq([ours].into_iter().filter(stored))
}

/// Without a `spectrum`, that stays where the last stage leaves it. Collective.
pub fn plan<T: Sample, const N: usize>(
    comm: &Comm,
    device: &Device,
    shape: [usize; N],
    (field, spectrum): (&[Patch<N>], Option<&[Patch<N>]>),
    options: &FftOptions,
) -> Result<Planned<N>> {
    let call =
        if spectrum.is_some() { "DistributedFft::new" } else { "DistributedFft::transposed" };
    let (call, setup, rank) = (signature::<T>(call, &shape, options), comm.setup(), comm.rank());
    let checked = Problem::new::<T>(&shape, options).and_then(|problem| {
        let stages = stages::plan::<N>(&problem, options.cut, comm.size())?;
        let of = |stage: &Stage<N>| {
            let extents = stage.patch(&problem.spectrum, rank).array_shape();
            problem.geometries(&extents, stage.axes.clone())
        };
        let geometries = stages.iter().map(of).collect::<Result<Vec<_>>>()?;
        // A field too large for the device shows here, before channels are opened for it.
        let mut chain = Chain::new(device)?;
        if stages.len() > 1 {
            let sizes = geometries.iter().flatten().map(Geometry::spectrum_bytes);
            chain.reserve(0, sizes.fold(0, usize::max))?;
        }
        Ok((problem, stages, geometries, chain))
    });
    let (problem, stages, geometries, mut chain) = setup.agree(&call, checked)?;

    let first = [stages[0].patch(&shape, rank)];
    let patches: Vec<_> =
        stages.iter().map(|stage| [stage.patch(&problem.spectrum, rank)]).collect();
    let last = &patches[stages.len() - 1];
    let spectrum = spectrum.unwrap_or(last);
    let mut everywhere =
        [is_just(field, &first[0]), is_just(spectrum, &last[0]), device.is_host()].map(u8::from);
    comm.allreduce_slice(&mut everywhere, Min)?;
    let [starts_in_place, ends_in_place, is_host] = everywhere.map(|flag| flag == 1);

    if !starts_in_place {
        chain.push(boxes::exchange::<T, N>(comm, "field", shape, [field, &first])?);
    }
    let is_slabs = stages.len() == 2 && stages[0].parts[0] == comm.size();
    let mut slabs = Slabs::of(comm, &problem).filter(|_| is_slabs && is_host);
    let move_spectrum = |sides| {
        boxes::exchange::<T::Spectral, N>(comm, "spectrum", from_fn(|i| problem.spectrum[i]), sides)
    };
    for (stage, geometries) in geometries.into_iter().enumerate() {
        if let Some(slabs) = slabs.take() {
            chain.push(Planes::new::<T>(slabs)?);
            continue;
        }
        setup.agree(&call, chain.push_transforms(geometries))?;
        if let Some(next) = patches.get(stage + 1) {
            chain.push(move_spectrum([&patches[stage], next])?);
        }
    }
    if !ends_in_place {
        chain.push(move_spectrum([last, spectrum])?);
    }
    setup.agree(&call, chain.finish())?;
    Ok(Planned { spectrum: spectrum.to_vec(), problem, chain })
}
