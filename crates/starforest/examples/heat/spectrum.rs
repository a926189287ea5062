//! The field's Fourier transform, straight from the halo's array.

use starforest::fft::{DistributedFft, FftOptions};
use starforest::ndarray::indices;
use starforest::prelude::*;

use crate::common::Result;
use crate::weight;

/// Σ w·|û| over all wave numbers of the n³ grid. Collective.
pub fn weighted_sum(comm: &Comm, halo: &Halo<3>, n: usize, u: &DeviceBuffer<f64>) -> Result<f64> {
    let (device, options) = (u.device(), FftOptions::new());
    let mut fft = DistributedFft::transposed(comm, device, [n; 3], &[halo.patch()], &options)?;
    let mut spectrum = device.zeros(fft.spectrum_len())?;
    fft.forward(u, &mut spectrum)?;

    let ours = &fft.spectrum_patches()[0];
    let [x, y, z] = ours.ranges().map(|range| range.start);
    let term = |((i, j, k), value): ((usize, usize, usize), Complex<f64>)| {
        // The field is real, so most modes also stand for their mirror image, which is not stored.
        let mode = [x + i, y + j, z + k];
        let mirror = mode.map(|k| (n - k) % n);
        (weight(mode) + if mirror[2] == mode[2] { 0.0 } else { weight(mirror) }) * value.norm()
    };
    let sum = indices(ours.array_shape()).into_iter().zip(spectrum.to_vec()?).map(term).sum();
    Ok(comm.allreduce(sum, Sum)?)
}
