//! The types that can be transformed.

use comm_core::backend::fft::Precision;
use comm_core::{Complex, Element};

/// A value of a field: `f32`, `f64`, or a [`Complex`] of either. Sealed.
pub trait Sample: Element + sealed::Kind {
    /// A value of its spectrum: the complex number of the same precision.
    type Spectral: Sample<Spectral = Self::Spectral>;
}

pub(crate) mod sealed {
    pub trait Kind {
        const PRECISION: super::Precision;
        const IS_REAL: bool;
    }
}

macro_rules! samples {
    ($($type:ty: $real:ty, $precision:ident, $is_real:literal;)*) => {$(
        impl Sample for $type {
            type Spectral = Complex<$real>;
        }

        impl sealed::Kind for $type {
            const PRECISION: Precision = Precision::$precision;
            const IS_REAL: bool = $is_real;
        }
    )*};
}

samples! {
    f32: f32, F32, true;
    f64: f64, F64, true;
    Complex<f32>: f32, F32, false;
    Complex<f64>: f64, F64, false;
}
