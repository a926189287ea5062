//! A cube of complex `f64`, forward to a transposed spectrum and back, against FFTW-MPI.
//!
//! Neither side scales, since FFTW would need another pass for it. Values therefore overflow
//! during the timing, which vector instructions do not mind.
#![allow(unsafe_code)]

use std::ffi::c_void;

use starforest::fft::{DistributedFft, FftOptions, Norm};
use starforest::prelude::*;

use crate::{Bench, Result};

type Value = Complex<f64>;

/// A cube of `peers/fftw.c`, with `len` values on this rank.
struct Fftw {
    cube: *mut c_void,
    len: usize,
    forward: Call<()>,
    round_trip: Call<()>,
    free: Call<()>,
    field: Call<*mut Value>,
    spectrum: Call<*mut Value>,
}

type Call<R> = extern "C" fn(*mut c_void) -> R;

impl Fftw {
    /// The ranks divide `n`. Collective.
    fn new(bench: &Bench, n: usize) -> Result<Self> {
        let peer = bench.peer("fftw")?;
        // SAFETY: these are the signatures in the peer's source.
        unsafe {
            Ok(Self {
                cube: peer.function::<extern "C" fn(usize) -> *mut c_void>("cube_new")?(n),
                len: n * n * n / bench.comm.size(),
                forward: peer.function("cube_forward")?,
                round_trip: peer.function("cube_round_trip")?,
                free: peer.function("cube_free")?,
                field: peer.function("cube_field")?,
                spectrum: peer.function("cube_spectrum")?,
            })
        }
    }

    fn read(&self, array: Call<*mut Value>) -> Vec<Value> {
        // SAFETY: each of the cube's arrays has that many values.
        unsafe { std::slice::from_raw_parts(array(self.cube), self.len) }.to_vec()
    }

    fn set_field(&mut self, values: &[Value]) {
        // SAFETY: as above, and nothing else refers to it.
        unsafe { std::slice::from_raw_parts_mut((self.field)(self.cube), self.len) }
            .copy_from_slice(values);
    }
}

impl Drop for Fftw {
    fn drop(&mut self) {
        (self.free)(self.cube);
    }
}

struct Arrays {
    field: Vec<Value>,
    spectrum: Vec<Value>,
    fftw: Fftw,
    fftw_ran_last: bool,
}

fn agree(found: &[Value], expected: impl Iterator<Item = Value> + Clone) -> bool {
    let error: f64 = found.iter().zip(expected.clone()).map(|(x, y)| (x - y).norm_sqr()).sum();
    error.sqrt() <= 1e-14 * expected.map(|y| y.norm_sqr()).sum::<f64>().sqrt()
}

pub fn run(bench: &Bench) -> Result {
    for (name, n) in [("cube-64", 64), ("cube-128", 128)] {
        if bench.wants(name, "round-trip") {
            race(bench, name, n)?;
        }
    }
    Ok(())
}

fn race(bench: &Bench, name: &str, n: usize) -> Result {
    let (comm, options) = (bench.comm, FftOptions::new().norm(Norm::None));
    let slab = [Patch::split([n; 3], [comm.size(), 1, 1], comm.rank())];
    let mut fft = DistributedFft::transposed(comm, &starforest::host(), [n; 3], &slab, &options)?;
    let len = slab[0].array_len();
    let value = |i: usize| Value::new((i * i % 1009) as f64 - 500.0, (i % 13) as f64);
    let input: Vec<_> = (comm.rank() * len..).take(len).map(value).collect();
    let (mut spectrum, mut fftw) = (vec![Value::ZERO; len], Fftw::new(bench, n)?);

    // Both cut the spectrum along its second axis, which FFTW also stores first.
    fft.forward(&input, &mut spectrum)?;
    fftw.set_field(&input);
    (fftw.forward)(fftw.cube);
    let (theirs, rows) = (fftw.read(fftw.spectrum), n / comm.size());
    if !agree(&spectrum, (0..len).map(|i| theirs[(i / n % rows * n + i / n / rows) * n + i % n])) {
        return Err(format!("{name}: the two spectra differ").into());
    }

    let mut arrays = Arrays { field: input.clone(), spectrum, fftw, fftw_ran_last: false };
    let expected = input.iter().map(|x| x * (n * n * n) as f64);
    bench
        .race(name, "round-trip", &mut arrays)
        .ours(|arrays| {
            arrays.fftw_ran_last = false;
            fft.forward(&arrays.field, &mut arrays.spectrum)?;
            fft.inverse(&arrays.spectrum, &mut arrays.field)
        })
        .peer("fftw", |arrays| {
            arrays.fftw_ran_last = true;
            (arrays.fftw.round_trip)(arrays.fftw.cube);
        })
        .run(
            |arrays| {
                arrays.field.copy_from_slice(&input);
                arrays.fftw.set_field(&input);
            },
            |Arrays { field, fftw, fftw_ran_last, .. }| match fftw_ran_last {
                true => agree(&fftw.read(fftw.field), expected.clone()),
                false => agree(field, expected.clone()),
            },
        )
}
