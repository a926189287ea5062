//! The result of a task.

use super::{ExactSum, Fold};

const SIGN: u64 = 1 << 63;

/// What one rank's values come to. A task fills only the fields of its [`Fold`].
///
/// Extremes are compared by *key*: an integer that is larger for a term that wins. It is the same
/// for both zeros, and largest for a NaN.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Partial {
    /// A sum of reals.
    pub sum: f64,
    /// A wrapping sum of integers, or the winning key.
    pub word: u64,
    /// The number of the winning term, or [`NOWHERE`](Self::NOWHERE).
    pub position: u64,
    /// An exact sum.
    pub exact: ExactSum,
}

impl Default for Partial {
    fn default() -> Self {
        Self { sum: 0.0, word: 0, position: Self::NOWHERE, exact: ExactSum::default() }
    }
}

impl Partial {
    /// The position of the extreme of no terms.
    pub const NOWHERE: u64 = u64::MAX;

    /// Makes it the result of no terms.
    #[inline]
    pub fn clear(&mut self) {
        (self.sum, self.word, self.position) = (0.0, 0, Self::NOWHERE);
        self.exact.clear();
    }

    /// Takes the term with this key, if it wins. The lower position wins a tie.
    #[inline]
    pub fn offer(&mut self, key: u64, position: u64) {
        if key > self.word || (key == self.word && position < self.position) {
            (self.word, self.position) = (key, position);
        }
    }
}

impl Fold {
    /// The key of an unsigned integer; and, since that is its own inverse, the integer of a key.
    #[inline(always)]
    pub fn key_of_unsigned(self, value: u64) -> u64 {
        if self == Self::Min { !value } else { value }
    }

    /// The key of a signed integer.
    #[inline(always)]
    pub fn key_of_signed(self, value: i64) -> u64 {
        self.key_of_unsigned(value as u64 ^ SIGN)
    }

    /// The signed integer with this key.
    pub fn signed_of_key(self, key: u64) -> i64 {
        (self.key_of_unsigned(key) ^ SIGN) as i64
    }

    /// The key of a real.
    #[inline(always)]
    pub fn key_of_real(self, value: f64) -> u64 {
        // Adding zero turns -0 into 0.
        let bits = (value + 0.0).to_bits();
        let ascending = bits ^ ((bits as i64 >> 63) as u64 | SIGN);
        if value.is_nan() { u64::MAX } else { self.key_of_unsigned(ascending) }
    }

    /// The real with this key. The key of no terms gives the infinity that loses to all.
    pub fn real_of_key(self, key: u64) -> f64 {
        if key == u64::MAX {
            return f64::NAN;
        }
        let ascending = self.key_of_unsigned(key.max(Self::Max.key_of_real(f64::NEG_INFINITY)));
        f64::from_bits(if ascending & SIGN == 0 { !ascending } else { ascending ^ SIGN })
    }
}
