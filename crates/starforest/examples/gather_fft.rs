//! A field in pieces, gathered onto one rank's device, transformed there, and scattered back.

mod common;

use starforest::fft::{FftOptions, GatheredFft};
use starforest::prelude::*;

use common::{Options, Result, list, real, report};

const USAGE: &str = "\
gather_fft
Gathers complex values onto the device of rank 0, transforms them, and scatters the spectrum.
  --n N  the number of values on each rank (8)
  --device NAME  where rank 0 transforms: host (the default), wgpu, cuda or hip";

fn main() -> std::process::ExitCode {
    common::run(USAGE, gather_fft)
}

fn gather_fft(comm: &Comm, options: &Options) -> Result {
    let n = options.number("--n", 8, 1..=u32::MAX as usize)?;
    let (rank, total) = (comm.rank(), n * comm.size());

    // Only rank 0 opens a device.
    let name = options.text("--device").unwrap_or("host");
    let device = (rank == 0).then(|| starforest::device(name, comm)).transpose();
    let device = common::agree(comm, device.map_err(Into::into))?;
    let planned = GatheredFft::new(comm, 0, device.as_ref(), &[total], n, &FftOptions::new());
    let mut fft = planned.or_else(common::refuse)?;
    report(comm, "device", device.as_ref().map_or("", Device::name));

    let mut piece = vec![Complex::new(rank as f64 + 1.0, 0.0); n];
    fft.gather(&piece)?;
    fft.forward()?;
    if let Some(spectrum) = fft.spectrum_mut() {
        // The whole spectrum is on the device here, for a kernel of your own.
        let first = spectrum.as_slice().slice(..total.min(2))?.to_vec()?;
        report(comm, "first", list(first.iter().flat_map(|x| [real(x.re), real(x.im)])));
    }
    fft.scatter(&mut piece)?;

    let term = |(k, x): (usize, &Complex<f64>)| (k + 1) as f64 * (x.re + 2.0 * x.im);
    let ours: f64 = (rank * n..).zip(&piece).map(term).sum();
    report(comm, "checksum", real(comm.allreduce(ours, Sum)?));
    Ok(())
}
