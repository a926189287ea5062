//! What can be moved, and which of those types have arithmetic.

use std::fmt;

use bytemuck::Pod;
use num_complex::Complex;

/// A value that can travel between ranks: any plain data.
///
/// Derive [`bytemuck::Pod`] to move a struct of your own.
pub trait Element: Pod + Send + Sync {}

impl<T: Pod + Send + Sync> Element for T {}

/// The kinds of value that built-in ops combine. A block or an array is several of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "named after their Rust types")]
pub enum Scalar {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    ComplexF32,
    ComplexF64,
    LocI32I32,
    LocF32I32,
    LocI64I32,
    LocF64I32,
    LocI64I64,
    LocF64I64,
}

impl Scalar {
    /// Every kind.
    pub const ALL: &[Self] = {
        use Scalar::*;
        &[
            I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, ComplexF32, ComplexF64, LocI32I32,
            LocF32I32, LocI64I32, LocF64I32, LocI64I64, LocF64I64,
        ]
    };

    /// The size of one value in bytes, padding included.
    pub const fn size(self) -> usize {
        use Scalar::*;
        match self {
            I8 | U8 => 1,
            I16 | U16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 | ComplexF32 | LocI32I32 | LocF32I32 => 8,
            ComplexF64 | LocI64I32 | LocF64I32 | LocI64I64 | LocF64I64 => 16,
        }
    }

    /// The Rust type's name.
    pub const fn name(self) -> &'static str {
        use Scalar::*;
        match self {
            I8 => "i8",
            I16 => "i16",
            I32 => "i32",
            I64 => "i64",
            U8 => "u8",
            U16 => "u16",
            U32 => "u32",
            U64 => "u64",
            F32 => "f32",
            F64 => "f64",
            ComplexF32 => "Complex<f32>",
            ComplexF64 => "Complex<f64>",
            LocI32I32 => "Loc<i32, i32>",
            LocF32I32 => "Loc<f32, i32>",
            LocI64I32 => "Loc<i64, i32>",
            LocF64I32 => "Loc<f64, i32>",
            LocI64I64 => "Loc<i64, i64>",
            LocF64I64 => "Loc<f64, i64>",
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The one definition of each op on the host. Unnameable outside, which seals the public traits.
pub(crate) mod arithmetic {
    use super::{Element, Scalar};

    pub trait HasScalar: Element {
        const SCALAR: Scalar;
    }

    pub trait Ring: HasScalar {
        fn op_sum(self, other: Self) -> Self;
        fn op_prod(self, other: Self) -> Self;
    }

    pub trait Order: HasScalar {
        fn op_min(self, other: Self) -> Self;
        fn op_max(self, other: Self) -> Self;
    }

    pub trait Bits: HasScalar {
        fn op_land(self, other: Self) -> Self;
        fn op_lor(self, other: Self) -> Self;
        fn op_lxor(self, other: Self) -> Self;
        fn op_band(self, other: Self) -> Self;
        fn op_bor(self, other: Self) -> Self;
        fn op_bxor(self, other: Self) -> Self;
    }

    pub trait Locate: HasScalar {
        fn op_minloc(self, other: Self) -> Self;
        fn op_maxloc(self, other: Self) -> Self;
    }
}

use arithmetic::{Bits, HasScalar, Locate, Order, Ring};

/// An element with a sum and a product: integers, reals, complex numbers and arrays of them. Sealed.
pub trait Number: Element + Ring {}
/// An element with a minimum and a maximum: integers, reals and arrays of them. Sealed.
pub trait Ordered: Element + Order {}
/// An element with logical and bitwise ops: integers and arrays of them. Sealed.
pub trait Integer: Element + Bits {}
/// An element with minloc and maxloc: a [`Loc`](crate::Loc), or an array of them. Sealed.
pub trait Located: Element + Locate {}

impl<T: Ring> Number for T {}
impl<T: Order> Ordered for T {}
impl<T: Bits> Integer for T {}
impl<T: Locate> Located for T {}

macro_rules! methods {
    ($($name:ident($a:ident, $b:ident) = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $b: Self) -> Self {
            let $a = self;
            $body
        }
    )*};
}

macro_rules! integers {
    ($($type:ty => $scalar:expr),*) => {$(
        impl HasScalar for $type {
            const SCALAR: Scalar = $scalar;
        }
        impl Ring for $type {
            methods! {
                op_sum(a, b) = a.wrapping_add(b);
                op_prod(a, b) = a.wrapping_mul(b);
            }
        }
        impl Order for $type {
            methods! {
                op_min(a, b) = Ord::min(a, b);
                op_max(a, b) = Ord::max(a, b);
            }
        }
        impl Bits for $type {
            methods! {
                op_land(a, b) = Self::from(a != 0 && b != 0);
                op_lor(a, b) = Self::from(a != 0 || b != 0);
                op_lxor(a, b) = Self::from((a != 0) != (b != 0));
                op_band(a, b) = a & b;
                op_bor(a, b) = a | b;
                op_bxor(a, b) = a ^ b;
            }
        }
    )*};
}

integers! {
    i8 => Scalar::I8, i16 => Scalar::I16, i32 => Scalar::I32, i64 => Scalar::I64,
    u8 => Scalar::U8, u16 => Scalar::U16, u32 => Scalar::U32, u64 => Scalar::U64,
    isize => if isize::BITS == 64 { Scalar::I64 } else { Scalar::I32 },
    usize => if usize::BITS == 64 { Scalar::U64 } else { Scalar::U32 }
}

macro_rules! reals {
    ($($type:ty => $real:ident, $complex:ident);*) => {$(
        impl HasScalar for $type {
            const SCALAR: Scalar = Scalar::$real;
        }
        impl Ring for $type {
            methods! {
                op_sum(a, b) = a + b;
                op_prod(a, b) = a * b;
            }
        }
        impl Order for $type {
            methods! {
                op_min(a, b) = if b < a || b.is_nan() { b } else { a };
                op_max(a, b) = if b > a || b.is_nan() { b } else { a };
            }
        }
        impl HasScalar for Complex<$type> {
            const SCALAR: Scalar = Scalar::$complex;
        }
        impl Ring for Complex<$type> {
            methods! {
                op_sum(a, b) = Self::new(a.re + b.re, a.im + b.im);
                op_prod(a, b) = Self::new(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
            }
        }
    )*};
}

reals!(f32 => F32, ComplexF32; f64 => F64, ComplexF64);

impl<T: HasScalar, const N: usize> HasScalar for [T; N] {
    const SCALAR: Scalar = T::SCALAR;
}

macro_rules! arrays {
    ($($trait:ident: $($name:ident),*;)*) => {$(
        impl<T: $trait, const N: usize> $trait for [T; N] {
            methods!($($name(a, b) = std::array::from_fn(|i| a[i].$name(b[i]));)*);
        }
    )*};
}

arrays! {
    Ring: op_sum, op_prod;
    Order: op_min, op_max;
    Bits: op_land, op_lor, op_lxor, op_band, op_bor, op_bxor;
    Locate: op_minloc, op_maxloc;
}
