//! What is transformed.

use crate::backend::MAX_INDICES;
use crate::{Error, Result};

/// The type of a real, and of each part of a complex value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "named after their Rust types")]
#[non_exhaustive]
pub enum Precision {
    F32,
    F64,
}

impl Precision {
    /// Every precision.
    pub const ALL: &[Self] = &[Self::F32, Self::F64];

    /// The error of a device that has no transforms in it.
    pub fn unsupported_on(self, device: &str) -> Error {
        let what = format!("FFTs of {}", self.name());
        Error::Unsupported { rank: None, device: device.into(), what }
    }

    /// The Rust type's name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    /// The size of a real in bytes.
    pub const fn real_bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// The size of a complex value in bytes.
    pub const fn complex_bytes(self) -> usize {
        2 * self.real_bytes()
    }
}

/// A row-major array of shape `[outer, lengths…, inner]`, transformed along `lengths`. It has at
/// most [`MAX_INDICES`] values.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Geometry {
    /// Of the field and of the spectrum.
    pub precision: Precision,
    /// Whether the field is real. There is then one length, n; `inner` is 1; and each row of the
    /// spectrum has n / 2 + 1 values.
    pub is_real: bool,
    /// The number of arrays that follow one another.
    pub outer: usize,
    /// One to three, none of them 0.
    pub lengths: Vec<usize>,
    /// The number of arrays that are interleaved.
    pub inner: usize,
}

impl Geometry {
    /// A complex field.
    ///
    /// # Errors
    /// As [`check`](Self::check).
    pub fn complex(
        precision: Precision,
        outer: usize,
        lengths: &[usize],
        inner: usize,
    ) -> Result<Self> {
        let geometry = Self { precision, is_real: false, outer, lengths: lengths.into(), inner };
        geometry.check().map(|()| geometry)
    }

    /// A real field of `rows` rows.
    ///
    /// # Errors
    /// As [`check`](Self::check).
    pub fn real(precision: Precision, rows: usize, len: usize) -> Result<Self> {
        Ok(Self { is_real: true, ..Self::complex(precision, rows, &[len], 1)? })
    }

    /// Checks the lengths of a transform, however it is laid out.
    ///
    /// # Errors
    /// [`Error::Invalid`] unless there are one to three, and none is 0.
    pub fn check_lengths(lengths: &[usize]) -> Result<()> {
        if !(1..=3).contains(&lengths.len()) {
            return Err(Error::invalid(format_args!(
                "an FFT has 1 to 3 axes, but the shape {lengths:?} has {}",
                lengths.len()
            )));
        }
        match lengths.iter().position(|&len| len == 0) {
            Some(axis) => Err(Error::invalid(format_args!(
                "axis {axis} of the FFT's shape {lengths:?} has length 0"
            ))),
            None => Ok(()),
        }
    }

    /// Checks what the fields promise.
    ///
    /// # Errors
    /// As [`check_lengths`](Self::check_lengths), or [`Error::TooLarge`].
    pub fn check(&self) -> Result<()> {
        Self::check_lengths(&self.lengths)?;
        if self.is_real && (self.lengths.len(), self.inner) != (1, 1) {
            return Err(Error::invalid("a real geometry is a list of rows"));
        }
        let limit = MAX_INDICES.min(isize::MAX as usize / self.precision.complex_bytes());
        if self.values() > limit {
            let what = "the number of values in one device's FFT".into();
            let (value, limit) = (self.values() as u64, limit as u64);
            return Err(Error::TooLarge { rank: None, what, value, limit });
        }
        Ok(())
    }

    /// The number of values in the field.
    pub fn values(&self) -> usize {
        let all = [&self.outer, &self.inner].into_iter().chain(&self.lengths);
        all.fold(1, |product, &len| product.saturating_mul(len))
    }

    /// The size of the field in bytes.
    pub fn field_bytes(&self) -> usize {
        (self.values() * self.precision.complex_bytes()) >> u8::from(self.is_real)
    }

    /// The size of the spectrum in bytes.
    pub fn spectrum_bytes(&self) -> usize {
        match self.is_real {
            true => self.outer * (self.lengths[0] / 2 + 1) * self.precision.complex_bytes(),
            false => self.field_bytes(),
        }
    }

    /// Each transformed axis as `[outer, len, inner]`, the slowest first.
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = [usize; 3]> + '_ {
        (0..self.lengths.len()).map(|axis| {
            let (before, after) = (&self.lengths[..axis], &self.lengths[axis + 1..]);
            let [before, after] = [before, after].map(|part| part.iter().product::<usize>());
            [self.outer * before, self.lengths[axis], after * self.inner]
        })
    }
}
