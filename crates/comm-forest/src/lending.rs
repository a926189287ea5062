//! The in-place `_while` forms, for patterns that must check what the user's closure left.
//!
//! An error from `work` is returned with nothing written, and the exchange stays in flight.

use comm_core::{DataMut, Element, Op, Result};

use crate::engine::Call;
use crate::{Bundle, Fields, Ops, Plan, Targets};

/// Lends `data` to `work` between the begin and the end of `call`. Collective among neighbours.
pub fn array<T: Element, D: DataMut<T> + ?Sized, R>(
    plan: &mut Plan<T>,
    call: Call,
    data: &mut D,
    op: impl Op<T>,
    work: impl FnOnce(&mut D) -> Result<R>,
) -> Result<R> {
    plan.overlap_in_place(call, data, op, work)
}

/// [`array()`], for a bundle. Collective among neighbours.
pub fn arrays<F: Fields, D: Targets<F>, R>(
    bundle: &mut Bundle<F>,
    call: Call,
    data: D,
    ops: impl Ops<F>,
    work: impl FnOnce(&mut D) -> Result<R>,
) -> Result<R> {
    bundle.overlap_in_place(call, data, ops, work)
}
