//! Factors of lengths, and roots of unity.

use std::f64::consts::FRAC_PI_2;

use super::RADICES;
use crate::backend::fft::Precision;
use crate::{Complex, Device, DeviceBuffer, Error, Result};

/// The radices whose product is `len`, if there are such.
pub fn radices(mut len: usize) -> Option<Vec<u32>> {
    let mut found = Vec::new();
    for &radix in RADICES {
        while len.is_multiple_of(radix as usize) {
            found.push(radix);
            len /= radix as usize;
        }
    }
    (len == 1).then_some(found)
}

/// The length that butterflies work on: `len`, or one that holds its convolution with a chirp.
pub fn padded(len: usize) -> usize {
    if radices(len).is_some() {
        return len;
    }
    let least = 2 * len - 1;
    let with = |odd: usize| odd * least.div_ceil(odd).next_power_of_two();
    [3, 5, 7].map(with).into_iter().fold(with(1), usize::min)
}

/// e^(−2πi·k/n). Whole quarter turns are taken off exactly, so that the angle left is small.
pub fn root(k: u64, n: u64) -> Complex<f64> {
    let quarters = (4 * k + n / 2) / n;
    let left = (4 * k) as i64 - (quarters * n) as i64;
    let (sin, cos) = (FRAC_PI_2 * (left as f64 / n as f64)).sin_cos();
    match quarters % 4 {
        0 => Complex::new(cos, -sin),
        1 => Complex::new(-sin, -cos),
        2 => Complex::new(-cos, sin),
        _ => Complex::new(sin, cos),
    }
}

/// e^(−πi·j²/n), with the square reduced in integers.
pub fn chirp(j: usize, n: usize) -> Complex<f64> {
    let (j, turn) = (j as u64, 2 * n as u64);
    root(j * j % turn, turn)
}

/// Uploads the `len` values that `value` gives, rounded to `precision`.
pub fn upload(
    device: &Device,
    precision: Precision,
    len: usize,
    value: impl Fn(usize) -> Complex<f64>,
) -> Result<DeviceBuffer<u8>> {
    let bytes = len * precision.complex_bytes();
    let (mut table, mut host) = (device.zeros(bytes)?, Vec::new());
    host.try_reserve_exact(bytes).map_err(|_| {
        let what = "an FFT's roots of unity".into();
        Error::OutOfMemory { rank: None, what, bytes: bytes as u64 }
    })?;
    for part in (0..len).map(value).flat_map(|value| [value.re, value.im]) {
        match precision {
            Precision::F32 => host.extend((part as f32).to_ne_bytes()),
            Precision::F64 => host.extend(part.to_ne_bytes()),
        }
    }
    table.copy_from(&host).map(|()| table)
}
