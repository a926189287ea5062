//! The reductions that a batch can queue.

use std::ffi::{c_int, c_void};

use comm_core::backend::{Combine, OpKind, Scalar};
use starforest::prelude::*;
use starforest::{Error, Result};

use crate::array::starforest_input;
use crate::batch::starforest_batch;
use crate::pointers::{check_range, slice};
use crate::status::starforest_status;
use crate::types::*;

/// Which norm.
pub type starforest_norm = c_int;

/// The sum of the absolute values.
pub const STARFOREST_NORM_1: starforest_norm = 301;
/// The Euclidean norm, which overflows only if its result does.
pub const STARFOREST_NORM_2: starforest_norm = 302;
/// The largest absolute value.
pub const STARFOREST_NORM_MAX: starforest_norm = 303;

/// Evaluates `$body` with `$T` as the type of `$scalar`, if that is in one of the named groups.
macro_rules! typed {
    ($scalar:expr, [$($group:ident),*], $T:ident => $body:expr) => {
        None$(.or_else(|| typed!(@$group $scalar, $T, $body)))*
    };
    (@integers $($rest:tt)*) => {
        typed!(@[I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64] $($rest)*)
    };
    (@reals $($rest:tt)*) => { typed!(@[F32 f32, F64 f64] $($rest)*) };
    (@complex $($rest:tt)*) => {
        typed!(@[ComplexF32 Complex<f32>, ComplexF64 Complex<f64>] $($rest)*)
    };
    (@pairs $($rest:tt)*) => {
        typed!(@[
            LocI32I32 Loc<i32>, LocF32I32 Loc<f32>, LocI64I32 Loc<i64>, LocF64I32 Loc<f64>,
            LocI64I64 Loc<i64, i64>, LocF64I64 Loc<f64, i64>
        ] $($rest)*)
    };
    (@[$($name:ident $type:ty),*] $scalar:expr, $T:ident, $body:expr) => {
        match $scalar {
            $(Scalar::$name => {
                type $T = $type;
                Some($body)
            })*
            _ => None,
        }
    };
}

/// Runs `body`, which gives `None` for a type that `what` does not take.
unsafe fn queue(
    (batch, what): (*mut starforest_batch, &str),
    element: starforest_type,
    (result, count): (*mut c_void, usize),
    body: impl FnOnce(&mut starforest_batch, Scalar) -> Result<Option<Result<()>>>,
) -> starforest_status {
    let checked = |batch: &mut starforest_batch| {
        let scalar = scalar_of(element)?;
        check_range("result", result.addr(), count, (scalar.size(), 1))?;
        let lacks = || Err(Error::invalid(format_args!("a batch has no {what} of {scalar}")));
        body(batch, scalar)?.unwrap_or_else(lacks)
    };
    // SAFETY: the crate's contract.
    unsafe { starforest_batch::with(batch, checked) }
}

/// Queues the combination over all ranks of each of `count` host values, as `MPI_Allreduce` would
/// give it, by any op but `STARFOREST_REPLACE`. `result` may be `values`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_batch_values(
    batch: *mut starforest_batch,
    element: starforest_type,
    values: *const c_void,
    count: usize,
    op: starforest_op,
    result: *mut c_void,
) -> starforest_status {
    let body = |ours: &mut starforest_batch, scalar| {
        let Combine::Builtin(op) = combine_of(op, scalar)? else { return Ok(None) };
        macro_rules! by {
            ($($name:ident $groups:tt),*) => {
                match op.kind() {
                    $(OpKind::$name => typed!(scalar, $groups, T => {
                        // SAFETY: the crate's contract.
                        let values = unsafe { slice("values", values.cast::<T>(), count) };
                        ours.queue(result, |batch| batch.values(values?, $name))
                    }),)*
                    _ => None,
                }
            };
        }
        Ok(by!(
            Sum [integers, reals, complex], Prod [integers, reals, complex],
            Min [integers, reals], Max [integers, reals], MinLoc [pairs], MaxLoc [pairs],
            LogicalAnd [integers], LogicalOr [integers], LogicalXor [integers],
            BitAnd [integers], BitOr [integers], BitXor [integers]
        ))
    };
    // SAFETY: the crate's contract.
    unsafe { queue((batch, "Replace"), element, (result, count), body) }
}

/// Queues the sum, the minimum or the maximum of all values of `x` on all ranks. The result is one
/// value of its type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_batch_reduce(
    batch: *mut starforest_batch,
    element: starforest_type,
    x: starforest_input,
    op: starforest_op,
    result: *mut c_void,
) -> starforest_status {
    let body = |ours: &mut starforest_batch, scalar| {
        // SAFETY: the crate's contract.
        let x = unsafe { x.check("x", scalar)?.read() }?;
        Ok(match op {
            STARFOREST_SUM => {
                typed!(scalar, [integers, reals, complex], T => ours.queue(result, |b| b.sum::<T>(&x)))
            }
            STARFOREST_MIN => {
                typed!(scalar, [integers, reals], T => ours.queue(result, |b| b.min::<T>(&x)))
            }
            STARFOREST_MAX => {
                typed!(scalar, [integers, reals], T => ours.queue(result, |b| b.max::<T>(&x)))
            }
            _ => Some(Err(not_one_of("op", op, "STARFOREST_SUM, _MIN or _MAX"))),
        })
    };
    // SAFETY: the crate's contract.
    unsafe { queue((batch, "such reduction"), element, (result, 1), body) }
}

/// Queues `STARFOREST_MIN_LOC` or `STARFOREST_MAX_LOC` of the reals `x`, whose first has the global
/// index `first`. The result is a `STARFOREST_LOC_F64_I64`, with the location -1 if there are none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_batch_locate(
    batch: *mut starforest_batch,
    element: starforest_type,
    x: starforest_input,
    first: u64,
    op: starforest_op,
    result: *mut c_void,
) -> starforest_status {
    let body = |ours: &mut starforest_batch, scalar| {
        // SAFETY: the crate's contract.
        let x = unsafe { x.check("x", scalar)?.read() }?;
        Ok(match op {
            STARFOREST_MIN_LOC => {
                typed!(scalar, [reals], T => ours.queue(result, |b| b.min_loc::<T>(&x, first)))
            }
            STARFOREST_MAX_LOC => {
                typed!(scalar, [reals], T => ours.queue(result, |b| b.max_loc::<T>(&x, first)))
            }
            _ => Some(Err(not_one_of("op", op, "STARFOREST_MIN_LOC or _MAX_LOC"))),
        })
    };
    // SAFETY: the crate's contract.
    unsafe { queue((batch, "located extreme"), element, (result, 1), body) }
}

/// Queues the dot product of two real or complex vectors of one length, on one device. With
/// `conjugate`, `x` is conjugated. The result is one value of their type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_batch_dot(
    batch: *mut starforest_batch,
    element: starforest_type,
    x: starforest_input,
    y: starforest_input,
    conjugate: bool,
    result: *mut c_void,
) -> starforest_status {
    let body = |ours: &mut starforest_batch, scalar| {
        // SAFETY: the crate's contract.
        let (x, y) = unsafe { (x.check("x", scalar)?.read()?, y.check("y", scalar)?.read()?) };
        Ok(typed!(scalar, [reals, complex], T => ours.queue(result, |batch| {
            if conjugate { batch.dot::<T>(&x, &y) } else { batch.dot_transposed::<T>(&x, &y) }
        })))
    };
    // SAFETY: the crate's contract.
    unsafe { queue((batch, "dot product"), element, (result, 1), body) }
}

/// Queues a norm of a real or complex vector. The result is one real of its precision.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_batch_norm(
    batch: *mut starforest_batch,
    element: starforest_type,
    x: starforest_input,
    norm: starforest_norm,
    result: *mut c_void,
) -> starforest_status {
    let body = |ours: &mut starforest_batch, scalar| {
        // SAFETY: the crate's contract.
        let x = unsafe { x.check("x", scalar)?.read() }?;
        Ok(typed!(scalar, [reals, complex], T => ours.queue(result, |batch| match norm {
            STARFOREST_NORM_1 => batch.norm1::<T>(&x),
            STARFOREST_NORM_2 => batch.norm2::<T>(&x),
            STARFOREST_NORM_MAX => batch.norm_max::<T>(&x),
            _ => Err(not_one_of("norm", norm, "STARFOREST_NORM_1, _2 or _MAX")),
        })))
    };
    // SAFETY: the crate's contract.
    unsafe { queue((batch, "norm"), element, (result, 1), body) }
}

fn not_one_of(name: &str, value: c_int, choices: &str) -> Error {
    Error::invalid(format_args!("`{name}` is {value}, but must be {choices}"))
}
