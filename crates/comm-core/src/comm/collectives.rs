//! The small collectives on host values.

use std::any::type_name;

use super::tree::{Merge, Span};
use crate::backend::{AnyOp, HostOp};
use crate::wire::{malformed, to_vec};
use crate::{Comm, Element, Error, Op, Result};

fn append(lower: &mut Vec<u8>, upper: &[u8]) {
    lower.extend_from_slice(upper);
}

/// With the size, since two types can have one name.
fn describe<T>(values: &[T]) -> String {
    format!("{} {} ({} bytes)", values.len(), type_name::<T>(), size_of_val(values))
}

fn bytes_of<T: Element>(values: &[T]) -> Result<Vec<u8>> {
    Ok(bytemuck::cast_slice(values).to_vec())
}

fn overwrite<T: Element>(values: &mut [T], bytes: &[u8]) -> Result<()> {
    if bytes.len() != size_of_val(values) {
        return Err(malformed());
    }
    bytemuck::cast_slice_mut(values).copy_from_slice(bytes);
    Ok(())
}

impl Comm {
    /// Waits until every rank has called it. Collective.
    pub fn barrier(&self) -> Result<()> {
        self.setup().agree("barrier", Ok(()))
    }

    /// Copies the `values` of rank `from` to all ranks, which pass as many. Collective.
    ///
    /// # Errors
    /// [`Error::RankOutOfRange`], on every rank.
    pub fn broadcast<T: Element>(&self, values: &mut [T], from: usize) -> Result<()> {
        let (rank, size) = (self.rank(), self.size());
        let ours = if from >= size {
            Err(Error::RankOutOfRange { rank, what: "broadcast".into(), named: from, size })
        } else {
            bytes_of(if rank == from { values } else { &[] })
        };
        let name = format!("broadcast of {} from rank {from}", describe(values));
        overwrite(values, &self.merge_all(&name, ours, &append)?)
    }

    /// The `values` of all ranks, in rank order. Ranks may pass different numbers. Collective.
    pub fn allgather<T: Element>(&self, values: &[T]) -> Result<Vec<T>> {
        self.gather_as(
            &format!("allgather of {} ({} bytes each)", type_name::<T>(), size_of::<T>()),
            values,
        )
    }

    /// Combines one value of each rank. Collective.
    ///
    /// Values are combined in rank order, along a tree that depends only on the number of ranks,
    /// so all ranks get the same bits, on every run and transport.
    pub fn allreduce<T: Element>(&self, value: T, op: impl Op<T>) -> Result<T> {
        let mut values = [value];
        self.allreduce_slice(&mut values, op)?;
        Ok(values[0])
    }

    /// [`allreduce`](Self::allreduce) on each of `values`, in place. Collective.
    pub fn allreduce_slice<T: Element>(&self, values: &mut [T], op: impl Op<T>) -> Result<()> {
        let bytes = self.reduce_as("allreduce", values, op, Span::All)?;
        overwrite(values, &bytes)
    }

    /// Combines the values of the ranks below this one; `None` on rank 0. Collective.
    pub fn exclusive_scan<T: Element>(&self, value: T, op: impl Op<T>) -> Result<Option<T>> {
        let mut values = [value];
        let bytes = self.reduce_as("exclusive_scan", &values, op, Span::Below)?;
        (self.rank() > 0).then(|| overwrite(&mut values, &bytes).map(|()| values[0])).transpose()
    }

    fn reduce_as<T: Element>(
        &self,
        name: &str,
        values: &[T],
        op: impl Op<T>,
        span: Span,
    ) -> Result<Vec<u8>> {
        let op = AnyOp::new(op);
        let name = format!("{name} of {} by {}", describe(values), op.erased());
        let merge = |lower: &mut Vec<u8>, upper: &[u8]| op.combine(lower, upper);
        self.next_call(|call| self.combine(call, &name, bytes_of(values), &merge, span))
    }

    pub(super) fn gather_as<T: Element>(&self, name: &str, values: &[T]) -> Result<Vec<T>> {
        Ok(to_vec(&self.merge_all(name, bytes_of(values), &append)?))
    }

    /// Rank 0's value.
    pub(super) fn first_as<T: Element>(&self, name: &str, value: T) -> Result<T> {
        let mut values = [value];
        let bytes = self.merge_all(name, bytes_of(&values), &|_, _| {})?;
        overwrite(&mut values, &bytes).map(|()| values[0])
    }

    pub(super) fn merge_all(
        &self,
        name: &str,
        ours: Result<Vec<u8>>,
        merge: Merge<'_>,
    ) -> Result<Vec<u8>> {
        self.next_call(|call| self.combine(call, name, ours, merge, Span::All))
    }
}
