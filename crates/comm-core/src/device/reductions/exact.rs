//! A sum that never rounds: a fixed-point number wide enough for any square of an `f64`.

use std::fmt;
use std::ops::Range;

const DIGIT_BITS: i32 = 32;
/// Enough for 2⁶⁴ squares below 2²⁰⁴⁸, and for the three digits that one addition touches.
const DIGITS: usize = 138;
/// An addition moves a digit by less than 2³², so this many fit before carries are due.
const ADDITIONS_PER_CARRY: u32 = 1 << 30;

const POSITIVE_INFINITY: u8 = 1;
const NEGATIVE_INFINITY: u8 = 2;
const NAN: u8 = POSITIVE_INFINITY | NEGATIVE_INFINITY;

/// The true sum of any terms, so the same in any order and any grouping.
///
/// A NaN, or infinities of both signs, make it NaN. A true sum of zero is +0.
#[derive(Clone)]
pub struct ExactSum {
    /// Digit `i` counts units of 2^(`LOWEST` + 32·`i`).
    digits: [i64; DIGITS],
    /// The digits outside it are 0.
    used: Range<usize>,
    additions: u32,
    infinities: u8,
}

impl Default for ExactSum {
    fn default() -> Self {
        Self { digits: [0; DIGITS], used: 0..0, additions: 0, infinities: 0 }
    }
}

impl ExactSum {
    /// The exponent of the smallest unit; below the last bit of any square.
    pub const LOWEST: i32 = -2208;
    /// The most words that [`write`](Self::write) appends.
    pub const MAX_WORDS: usize = 1 + DIGITS / 2;

    /// Makes it 0.
    #[inline]
    pub fn clear(&mut self) {
        if !self.used.is_empty() {
            self.digits[std::mem::take(&mut self.used)].fill(0);
        }
        (self.additions, self.infinities) = (0, 0);
    }

    /// Adds `term`.
    #[inline]
    pub fn add(&mut self, term: f64) {
        self.add_scaled(term, 0);
    }

    /// Adds `term`·2^`exponent`.
    ///
    /// # Panics
    /// As [`add_integer`](Self::add_integer), for the last bit of `term`.
    #[inline]
    pub fn add_scaled(&mut self, term: f64, exponent: i32) {
        let bits = term.to_bits();
        let (biased, fraction) = ((bits >> 52) as i32 & 0x7ff, bits as i64 & ((1 << 52) - 1));
        if biased == 0x7ff {
            self.infinities |= match term {
                f64::INFINITY => POSITIVE_INFINITY,
                f64::NEG_INFINITY => NEGATIVE_INFINITY,
                _ => NAN,
            };
            return;
        }
        let (magnitude, sign) = (fraction | i64::from(biased != 0) << 52, bits as i64 >> 63);
        self.add_integer((magnitude ^ sign) - sign, biased.max(1) - 1075 + exponent);
    }

    /// Adds `value`·2^`exponent`.
    ///
    /// # Panics
    /// May, unless `exponent` is from [`LOWEST`](Self::LOWEST) to 2112.
    #[inline]
    pub fn add_integer(&mut self, value: i64, exponent: i32) {
        if value == 0 {
            return;
        }
        let place = (exponent - Self::LOWEST) as usize;
        let (first, wide) = (place / 32, i128::from(value) << (place % 32));
        let digits = &mut self.digits[first..first + 3];
        digits[0] += i64::from(wide as u32);
        digits[1] += i64::from((wide >> 32) as u32);
        digits[2] += (wide >> 64) as i64;
        self.touch(first..first + 3);
    }

    #[inline]
    fn touch(&mut self, digits: Range<usize>) {
        let start = if self.used.is_empty() { digits.start } else { self.used.start };
        self.used = start.min(digits.start)..self.used.end.max(digits.end);
        self.additions += 1;
        if self.additions == ADDITIONS_PER_CARRY {
            self.carry();
        }
    }

    /// Leaves each digit an `i32`, and none of 0 at either end. Digits of both signs keep a
    /// negative sum as short as a positive one.
    fn carry(&mut self) {
        let (mut place, mut carried) = (self.used.start, 0);
        while place < self.used.end || (carried != 0 && place < DIGITS) {
            let total = self.digits[place] + carried;
            self.digits[place] = i64::from(total as i32);
            carried = (total - self.digits[place]) >> DIGIT_BITS;
            place += 1;
        }
        let mut nonzero = (self.used.start..place).filter(|&place| self.digits[place] != 0);
        self.used = match nonzero.next() {
            Some(first) => first..nonzero.next_back().unwrap_or(first) + 1,
            None => 0..0,
        };
        self.additions = 0;
    }

    /// Appends it to a message, in as few words as its digits need.
    pub fn write(&mut self, out: &mut Vec<u64>) {
        self.carry();
        let pairs = self.digits[self.used.clone()].chunks(2);
        let header = [self.used.start, self.used.len(), self.infinities.into()];
        out.push(header.iter().rfold(0, |word, &field| word << 8 | field as u64));
        out.extend(pairs.map(|pair| {
            pair.iter().rfold(0, |word, &digit| word << DIGIT_BITS | u64::from(digit as u32))
        }));
    }

    /// Adds the sum that [`write`](Self::write) put at the front of `words`, and advances past it.
    /// `None` if there is none.
    pub fn add_written(&mut self, words: &mut &[u64]) -> Option<()> {
        let [first, count, infinities, ..] = words.split_off_first()?.to_le_bytes();
        let places = usize::from(first)..usize::from(first) + usize::from(count);
        let pairs = words.split_off(..places.len().div_ceil(2))?;
        let added = pairs.iter().flat_map(|&pair| [pair as i32, (pair >> DIGIT_BITS) as i32]);
        for (digit, added) in self.digits.get_mut(places.clone())?.iter_mut().zip(added) {
            *digit += i64::from(added);
        }
        if count > 0 {
            self.touch(places);
        }
        self.infinities |= infinities & NAN;
        Some(())
    }

    /// The nearest `f64`; of two, the even one.
    pub fn round_to_f64(&mut self) -> f64 {
        let (significand, exponent) = self.round(53, -1074);
        times_power_of_two(significand, exponent)
    }

    /// The nearest `f32`; of two, the even one.
    pub fn round_to_f32(&mut self) -> f32 {
        let (significand, exponent) = self.round(24, -149);
        times_power_of_two(significand, exponent) as f32
    }

    /// The nearest number of 53 bits, whatever its size: a whole `f64`, and the exponent of the
    /// power of two that multiplies it.
    pub fn round_unbounded(&mut self) -> (f64, i32) {
        self.round(53, Self::LOWEST)
    }

    fn round(&mut self, precision: i32, least_exponent: i32) -> (f64, i32) {
        self.carry();
        match self.infinities {
            0 if self.used.is_empty() => return (0.0, 0),
            0 => {}
            POSITIVE_INFINITY => return (f64::INFINITY, 0),
            NEGATIVE_INFINITY => return (f64::NEG_INFINITY, 0),
            _ => return (f64::NAN, 0),
        }
        // The top three digits hold 63 bits or more. The rest are worth less than one unit of
        // those, so half a unit of their sign rounds as they do.
        let mut digits = self.digits[self.used.clone()].iter().rev().map(|&d| i128::from(d));
        let top = (0..3).fold(0, |top, _| (top << DIGIT_BITS) + digits.next().unwrap_or(0));
        let halves = 2 * top + digits.find(|&digit| digit != 0).map_or(0, i128::signum);
        let unit = Self::LOWEST + DIGIT_BITS * (self.used.end as i32 - 3) - 1;

        let magnitude = halves.unsigned_abs();
        let exponent = (unit + magnitude.ilog2() as i32 + 1 - precision).max(least_exponent);
        let dropped = (exponent - unit).min(127);
        let is_odd = magnitude >> dropped & 1;
        let kept = (magnitude + (1 << (dropped - 1)) - 1 + is_odd) >> dropped;
        ((kept as u64 as f64).copysign(halves.signum() as i8 as f64), exponent)
    }
}

impl fmt::Debug for ExactSum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (significand, exponent) = self.clone().round_unbounded();
        write!(f, "about {significand}·2^{exponent}")
    }
}

/// `value`·2^`exponent`. It is rounded only once if `value` is whole.
#[inline]
pub const fn times_power_of_two(value: f64, exponent: i32) -> f64 {
    const fn power(exponent: i32) -> f64 {
        f64::from_bits(((exponent + 1023) as u64) << 52)
    }
    let exponent = match exponent {
        ..-2044 => -2044,
        2045.. => 2044,
        _ => exponent,
    };
    value * power(exponent / 2) * power(exponent - exponent / 2)
}
