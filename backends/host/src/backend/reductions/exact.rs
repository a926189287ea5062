//! Adds a tile to an exact sum, at the speed of vector instructions.
//!
//! Adding a large constant to a term rounds it to a multiple of that constant's last bit, and
//! leaves the multiple in the low bits of the result, where integer additions can sum it without
//! error. What was rounded off is exactly representable, and is peeled in the same way in turn.

use comm_core::backend::reductions::{ExactSum, times_power_of_two};

use super::folds;
use super::terms::{LARGE, RESCUE, Real, SMALL};

/// Each pass takes 103 bits. Terms that are spread more widely than this many reach are cheaper
/// to add one by one.
const PASSES: usize = 3;
/// From here on, the constant itself could overflow.
const TOO_LARGE: f64 = times_power_of_two(1.0, 1020);

/// Adds `terms`, and overwrites them.
#[inline(always)]
pub(super) fn add(terms: &mut [f64], sum: &mut ExactSum) {
    for _ in 0..PASSES {
        // No term is larger than this, and unlike a maximum it cannot lose a NaN.
        let bound = folds::sum(terms, f64::abs);
        if bound.is_nan() || bound >= TOO_LARGE {
            break;
        }
        if bound == 0.0 || peel(terms, (bound.to_bits() >> 52) as i32 - 1022, sum) {
            return;
        }
    }
    for &term in terms.iter() {
        sum.add(term);
    }
}

/// Moves the top two slices of each term, which is below 2^`exponent`, to `sum`. Returns whether
/// that was all.
#[inline(always)]
fn peel(terms: &mut [f64], exponent: i32, sum: &mut ExactSum) -> bool {
    let units = [(exponent - 51).max(-1074), (exponent - 103).max(-1074)];
    let high = times_power_of_two(1.5, units[0] + 52);
    let low = times_power_of_two(1.5, units[1] + 52);
    let (mut highs, mut lows, mut left) = (0_u64, 0_u64, 0);
    for term in terms.iter_mut() {
        let upper = *term + high;
        let rest = *term - (upper - high);
        let lower = rest + low;
        *term = rest - (lower - low);
        highs = highs.wrapping_add(upper.to_bits());
        lows = lows.wrapping_add(lower.to_bits());
        left |= term.to_bits();
    }
    // The bits of the constants come off once. What remains is at most 2⁵¹ a term, so it fits.
    for (bits, constant, unit) in [(highs, high, units[0]), (lows, low, units[1])] {
        let constants = constant.to_bits().wrapping_mul(terms.len() as u64);
        sum.add_integer(bits.wrapping_sub(constants) as i64, unit);
    }
    left << 1 == 0
}

/// The exponent of the power of two that makes `value` safe to square.
#[inline(always)]
fn rescue(value: f64) -> i32 {
    let size = value.abs();
    RESCUE * (i32::from(size < SMALL && size > 0.0) - i32::from(size > LARGE))
}

/// Whether no square overflows, or loses bits by underflow.
#[inline(always)]
pub(super) fn can_square<R: Real>(values: &[R]) -> bool {
    let mut extreme = 0_u64;
    for &value in values {
        extreme |= u64::from(rescue(value.into()) != 0);
    }
    extreme == 0
}

pub(super) fn add_extreme_squares<R: Real>(values: &[R], sum: &mut ExactSum) {
    for &value in values {
        let exponent = rescue(value.into());
        let scaled = times_power_of_two(value.into(), exponent);
        sum.add_scaled(scaled * scaled, -2 * exponent);
    }
}
