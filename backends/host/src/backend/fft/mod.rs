//! Fourier transforms on the host: rustfft and realfft along rows, and tiles of columns for the other axes.

mod columns;
mod complex;
mod real;
mod transpose;

use std::marker::PhantomData;

use bytemuck::Pod;
use comm_core::backend::fft::{Fft, Geometry, Multiplier, Precision, Transformer};
use comm_core::backend::{View, ViewMut};
use comm_core::{Complex, Device, Error, Result};
use rustfft::FftNum;

use super::not_a_slice;

pub(super) struct HostFft;

impl Fft for HostFft {
    fn transformer(&self, _: &Device, geometry: &Geometry) -> Result<Box<dyn Transformer>> {
        check_room_to_plan(geometry)?;
        Ok(match (geometry.precision, geometry.is_real) {
            (Precision::F32, false) => Box::new(complex::Axes::<f32>::new(geometry)?),
            (Precision::F64, false) => Box::new(complex::Axes::<f64>::new(geometry)?),
            (Precision::F32, true) => Box::new(real::Rows::<f32>::new(geometry.lengths[0])?),
            (Precision::F64, true) => Box::new(real::Rows::<f64>::new(geometry.lengths[0])?),
            (other, _) => return Err(other.unsupported_on("host")),
        })
    }

    fn multiplier(&self, precision: Precision) -> Result<Box<dyn Multiplier>> {
        Ok(match precision {
            Precision::F32 => Box::new(Products::<f32>(PhantomData)),
            Precision::F64 => Box::new(Products::<f64>(PhantomData)),
            other => return Err(other.unsupported_on("host")),
        })
    }
}

trait Real: FftNum + Pod + PartialEq {
    fn nearest(value: f64) -> Self;
}

impl Real for f32 {
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    fn nearest(value: f64) -> Self {
        value
    }
}

/// The planners abort if memory runs out, so ask first for as much as their tables take.
fn check_room_to_plan(geometry: &Geometry) -> Result<()> {
    let tables =
        geometry.lengths.iter().map(|&len| table_values(len)).fold(0, usize::saturating_add);
    let bytes = tables.saturating_mul(geometry.precision.complex_bytes());
    let mut room = Vec::<u8>::new();
    room.try_reserve_exact(bytes).map_err(|_| out_of_memory(bytes))?;
    std::hint::black_box(room);
    Ok(())
}

/// A bound on the values that planning takes. A large prime factor makes longer transforms of it.
fn table_values(len: usize) -> usize {
    let without = |mut rest: usize, factor| {
        while rest.is_multiple_of(factor) {
            rest /= factor;
        }
        rest
    };
    len.saturating_mul(if (2..=11).fold(len, without) == 1 { 4 } else { 24 })
}

fn out_of_memory(bytes: usize) -> Error {
    Error::OutOfMemory { rank: None, what: "an FFT on the host".into(), bytes: bytes as u64 }
}

fn zeros<T: Pod>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| out_of_memory(len.saturating_mul(size_of::<T>())))
}

fn values<T: Pod>(array: View<'_>) -> Result<&[T]> {
    match array {
        View::Host(bytes) => bytemuck::try_cast_slice(bytes).map_err(|_| not_a_slice()),
        _ => Err(not_a_slice()),
    }
}

fn values_mut<T: Pod>(array: ViewMut<'_>) -> Result<&mut [T]> {
    match array {
        ViewMut::Host(bytes) => bytemuck::try_cast_slice_mut(bytes).map_err(|_| not_a_slice()),
        _ => Err(not_a_slice()),
    }
}

fn scale<R: Real>(reals: &mut [R], factor: R) {
    if factor != R::one() {
        reals.iter_mut().for_each(|real| *real = *real * factor);
    }
}

struct Products<R>(PhantomData<R>);

impl<R: Real> Multiplier for Products<R> {
    fn scale(&mut self, x: ViewMut<'_>, factor: f64) -> Result<()> {
        values_mut(x).map(|reals| scale(reals, R::nearest(factor)))
    }

    fn multiply(&mut self, x: ViewMut<'_>, y: View<'_>, conjugate: bool) -> Result<()> {
        let pairs = values_mut::<Complex<R>>(x)?.iter_mut().zip(values::<Complex<R>>(y)?);
        pairs.for_each(|(x, y)| *x = *x * if conjugate { y.conj() } else { *y });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_large_prime_factor_asks_for_more_room() {
        assert_eq!(super::table_values(2310), 4 * 2310);
        assert_eq!(super::table_values(2 * 1_000_003), 48 * 1_000_003);
    }
}
