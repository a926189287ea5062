//! From leaves to roots, and the totals back.

use comm_core::{DataMut, Element, Op, Replace, Result};

use crate::Plan;

impl<T: Element> Plan<T> {
    /// [`reduce`](Self::reduce), and then a [`bcast`](Self::bcast) of the results, so that a root
    /// and all its leaves hold the same bits. Collective among neighbours.
    pub fn allreduce(
        &mut self,
        leaves: &mut (impl DataMut<T> + ?Sized),
        roots: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
    ) -> Result<()> {
        self.reduce(leaves, roots, op)?;
        self.bcast(roots, leaves, Replace)
    }

    /// [`allreduce`](Self::allreduce) where roots and leaves index one array. Collective among
    /// neighbours.
    pub fn allreduce_in_place(
        &mut self,
        data: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
    ) -> Result<()> {
        self.allreduce_in_place_while(data, op, |_| ())
    }

    /// [`allreduce_in_place`](Self::allreduce_in_place), lending the array to `work` after the
    /// leaves are read. What it adds to roots is part of the results. Collective among neighbours.
    pub fn allreduce_in_place_while<D: DataMut<T> + ?Sized, R>(
        &mut self,
        data: &mut D,
        op: impl Op<T>,
        work: impl FnOnce(&mut D) -> R,
    ) -> Result<R> {
        let result = self.reduce_in_place_while(data, op, work)?;
        self.bcast_in_place(data, Replace).map(|()| result)
    }
}
