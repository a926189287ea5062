//! The element types of the vectors that a batch reduces.

use comm_core::{Complex, Number};

/// An integer, a real or a complex number. Sealed.
pub trait Primitive: Number + sealed::Single {}

/// `f32`, `f64`, or a complex number of either. Sealed.
pub trait Float: Primitive {
    /// The type of its norm.
    type Real: Float;
}

mod sealed {
    pub trait Single {}
}

macro_rules! primitives {
    ($($type:ty $(: $real:ty)?),*) => {$(
        impl sealed::Single for $type {}
        impl Primitive for $type {}
        $(impl Float for $type {
            type Real = $real;
        })?
    )*};
}

primitives! {
    i8, i16, i32, i64, isize, u8, u16, u32, u64, usize,
    f32: f32, f64: f64, Complex<f32>: f32, Complex<f64>: f64
}
