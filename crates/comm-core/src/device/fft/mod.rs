//! Fourier transforms within one device: what a backend implements.
//!
//! A backend either calls a library, or has the four kernels of [`stockham`].

mod checked;
mod geometry;
pub mod stockham;

pub use checked::{Multiplying, Transforming};
#[doc(hidden)]
pub use checked::{bytes_at, bytes_at_mut, check_disjoint, is_usable_on};
pub use geometry::{Geometry, Precision};

use crate::backend::{View, ViewMut};
use crate::{Device, Result};

/// The Fourier transforms of a backend.
pub trait Fft {
    /// Plans the transforms of a geometry that is not empty. `device` is this backend's.
    fn transformer(&self, device: &Device, geometry: &Geometry) -> Result<Box<dyn Transformer>>;

    /// Prepares the pointwise kernels.
    fn multiplier(&self, precision: Precision) -> Result<Box<dyn Multiplier>>;
}

/// The sign of the exponent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// e^(−2πi·jk/n): from a field to its spectrum.
    Forward,
    /// e^(+2πi·jk/n).
    Inverse,
}

/// The planned transforms of one [`Geometry`].
pub trait Transformer: Send {
    /// Submits one.
    fn run(&mut self, job: Job<'_>) -> Result<()>;
}

/// One run of a [`Transformer`]. Its arrays are contiguous, lie apart on the device, have just the
/// size that the geometry gives, and are aligned for a real.
#[non_exhaustive]
pub struct Job<'a> {
    /// A real inverse takes a row's first value, and the last for an even length, to be real.
    pub direction: Direction,
    /// Left as it is. A complex transform may have none, and then works in place.
    pub source: Option<View<'a>>,
    /// Receives the result.
    pub target: ViewMut<'a>,
    /// What the unnormalised result is multiplied by.
    pub factor: f64,
}

/// Pointwise kernels in one precision. Their arrays are as a [`Job`]'s, and not empty.
pub trait Multiplier: Send {
    /// Multiplies each real of `x` by `factor`.
    fn scale(&mut self, x: ViewMut<'_>, factor: f64) -> Result<()>;

    /// Multiplies each complex value of `x` by that of `y`, or by its conjugate.
    fn multiply(&mut self, x: ViewMut<'_>, y: View<'_>, conjugate: bool) -> Result<()>;
}
