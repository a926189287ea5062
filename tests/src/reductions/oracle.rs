//! Exact results by big integers, and values that are hard to sum. Rounding is left to the
//! standard library's parser of decimals, so nothing here shares code with the library.

use std::fmt::Debug;
use std::str::FromStr;

use fastrand::Rng;
use num_bigint::BigInt;
use starforest::Float;

/// `f32` or `f64`.
pub trait Real: Float<Real = Self> + Into<f64> + FromStr<Err: Debug> + Debug {
    const FRACTION_BITS: u32;
    /// The biased exponent of 1.
    const BIAS: u64;
    fn of_bits(bits: u64) -> Self;
    fn narrow(value: f64) -> Self;
}

impl Real for f32 {
    const FRACTION_BITS: u32 = 23;
    const BIAS: u64 = 127;
    fn of_bits(bits: u64) -> Self {
        Self::from_bits(bits as u32)
    }
    fn narrow(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const FRACTION_BITS: u32 = 52;
    const BIAS: u64 = 1023;
    fn of_bits(bits: u64) -> Self {
        Self::from_bits(bits)
    }
    fn narrow(value: f64) -> Self {
        value
    }
}

/// A finite value as a signed integer times 2 to the power of (the second number − 1074).
fn split(value: f64) -> (i64, u32) {
    let (biased, fraction) = ((value.to_bits() >> 52) as u32 & 0x7ff, value.to_bits() << 12 >> 12);
    let whole = (fraction + (u64::from(biased > 0) << 52)) as i64;
    (if value < 0.0 { -whole } else { whole }, biased.max(1) - 1)
}

/// The value nearest to `units`/2^`shift`.
fn nearest<R: Real>(units: BigInt, shift: u32) -> R {
    format!("{}e-{shift}", units * BigInt::from(5).pow(shift)).parse().unwrap()
}

/// The correctly rounded sum.
pub fn sum<R: Real>(terms: impl IntoIterator<Item = f64>) -> R {
    let (finite, other): (Vec<_>, Vec<_>) = terms.into_iter().partition(|term| term.is_finite());
    match other.iter().sum::<f64>() {
        0.0 => {
            nearest(finite.into_iter().map(split).map(|(m, e)| BigInt::from(m) << e).sum(), 1074)
        }
        special if special.is_nan() => R::narrow(f64::NAN),
        infinity => R::narrow(infinity),
    }
}

/// The root of the sum of the squares, with each step rounded to 53 bits of any size.
pub fn norm2(values: impl IntoIterator<Item = f64>) -> f64 {
    let square = |(m, e): (i64, u32)| BigInt::from((m as f64 * m as f64) as u128) << (2 * e);
    let units: BigInt = values.into_iter().map(split).map(square).sum();
    let half = units.bits() as u32 / 2;
    let (m, e) = split(nearest::<f64>(units, 2 * half).sqrt());
    nearest(BigInt::from(m) << (e + half), 2 * 1074)
}

/// Finite values of one of several kinds: close together or of any size; near overflow or among
/// the subnormals; with few bits, which makes ties; and often cancelling.
pub fn hard_values<R: Real>(rng: &mut Rng, len: usize) -> Vec<R> {
    let top = 2 * R::BIAS;
    let spread = [0, 3, 40, 150, 400, top][rng.usize(..6)].min(top);
    let lowest = [0, R::BIAS.saturating_sub(spread / 2), R::BIAS / 2, rng.u64(..=top), top];
    let lowest = lowest[rng.usize(..5)].min(top - spread);
    let dropped = [0, 0, R::FRACTION_BITS / 2, R::FRACTION_BITS][rng.usize(..4)];
    let (sign, signs) = (1 << (8 * size_of::<R>() - 1), rng.u64(1..=2));

    let mut bits: Vec<u64> = Vec::new();
    for _ in 0..len {
        let fraction = rng.u64(..1 << R::FRACTION_BITS) >> dropped << dropped;
        let exponent = lowest + rng.u64(..=spread);
        bits.push((rng.u64(..signs) * sign) | exponent << R::FRACTION_BITS | fraction);
    }
    if rng.bool() {
        // All but a few small ones cancel.
        bits.sort_by_key(|bits| bits & !sign);
        (3..len.saturating_sub(1)).step_by(2).for_each(|i| bits[i + 1] = bits[i] ^ sign);
        rng.shuffle(&mut bits);
    }
    bits.into_iter().map(R::of_bits).collect()
}
