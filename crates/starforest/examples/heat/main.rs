//! Diffusion on a periodic grid: the interior is computed while the ghost cells travel.

#[path = "../common/mod.rs"]
mod common;
mod image;
mod kernels;
#[cfg(feature = "fft")]
mod spectrum;

use starforest::ndarray::{Array3, s};
use starforest::prelude::*;

use common::{Options, Result, agree, list, real, report};
use kernels::Smoother;

const USAGE: &str = "\
heat
Takes five steps of a 27-point stencil on a periodic grid, with one halo exchange a step.
With the feature fft, it also transforms the result.
  --n N  the cells along each axis (30)
  --image FILE.png  draw the middle plane
  --device NAME  where the grid lives: host (the default), wgpu, cuda or hip";

const STEPS: usize = 5;

fn main() -> std::process::ExitCode {
    common::run(USAGE, heat)
}

fn heat(comm: &Comm, options: &Options) -> Result {
    let n = options.number("--n", 30, 1..=1024)?;
    let device = starforest::device(options.text("--device").unwrap_or("host"), comm);
    let device = agree(comm, device.map_err(Into::into))?;
    let halo = Halo::new(comm, [n; 3], &HaloOptions::new().periodic([true; 3]))?;
    let smoother = agree(comm, Smoother::new(&device, halo.array_shape()).map_err(Into::into))?;
    report(comm, "device", device.name());
    report(comm, "process_grid", list(halo.process_grid()));

    // The ghosts start as NaN, so that one that is missed would show.
    let ([i, j, k], [x, y, z]) = (halo.owned(), halo.owned_local());
    let (owned, first) = (s![x, y, z], [i.start, j.start, k.start]);
    let global = |(i, j, k)| [first[0] + i, first[1] + j, first[2] + k];
    let mut field = Array3::from_elem(halo.array_shape(), f64::NAN);
    for (at, value) in field.slice_mut(owned).indexed_iter_mut() {
        let [i, j, k] = global(at);
        *value = ((i + 2 * j + 3 * k) % 13) as f64;
    }

    let (mut u, mut next) = (device.zeros(field.len())?, device.zeros(field.len())?);
    u.copy_from(&field)?;
    let mut plan = halo.plan::<f64>(1)?;
    for _ in 0..STEPS {
        // Kernels and exchanges share the device's stream, so nothing here waits for it.
        plan.update_while(&mut u, |u| smoother.submit(u, &mut next, halo.interior()))??;
        halo.boundary().try_for_each(|part| smoother.submit(&u, &mut next, part))?;
        std::mem::swap(&mut u, &mut next);
    }
    u.copy_to(&mut field)?;

    let cells = field.slice(owned);
    let checksum = cells.indexed_iter().map(|(at, value)| weight(global(at)) * value).sum();
    report(comm, "checksum", real(comm.allreduce(checksum, Sum)?));
    #[cfg(feature = "fft")]
    report(comm, "spectrum", real(spectrum::weighted_sum(comm, &halo, n, &u)?));

    match options.text("--image") {
        Some(path) => image::draw_middle_plane(&halo, &field, path),
        None => Ok(()),
    }
}

fn weight([i, j, k]: [usize; 3]) -> f64 {
    ((i + 5 * j + 7 * k) % 11 + 1) as f64
}
