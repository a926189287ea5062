//! From leaves to roots.

use comm_core::{Data, DataMut, Element, Op, Reduce, Result};

use super::Plan;
use crate::engine::Call;

impl<T: Element> Plan<T> {
    /// Combines each leaf into its root, whose old value counts. Collective among neighbours.
    ///
    /// A root takes in the leaves of its own rank first, then those of the other ranks in ascending
    /// order, each rank's by ascending leaf index. So the bits are the same on every run.
    pub fn reduce(
        &mut self,
        leaves: &(impl Data<T> + ?Sized),
        roots: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
    ) -> Result<()> {
        self.exchange(Call::Reduce, leaves, roots, op)
    }

    /// [`reduce`](Self::reduce), running `work` while the messages travel. Collective among neighbours.
    pub fn reduce_while<R>(
        &mut self,
        leaves: &(impl Data<T> + ?Sized),
        roots: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
        work: impl FnOnce() -> R,
    ) -> Result<R> {
        self.overlap(Call::Reduce, leaves, roots, op, work)
    }

    /// Starts a [`reduce`](Self::reduce), after which `leaves` is free again. Collective among neighbours,
    /// but never waits for them.
    pub fn begin_reduce(&mut self, leaves: &(impl Data<T> + ?Sized)) -> Result<()> {
        self.begin(Call::Reduce, leaves)
    }

    /// Finishes what [`begin_reduce`](Self::begin_reduce) started, once the neighbours have begun too.
    pub fn end_reduce(
        &mut self,
        roots: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
    ) -> Result<()> {
        self.end(Call::Reduce, roots, op)
    }

    /// [`reduce`](Self::reduce) where roots and leaves index one array. All leaves are read before anything
    /// is written. Collective among neighbours.
    pub fn reduce_in_place(
        &mut self,
        data: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
    ) -> Result<()> {
        self.exchange_in_place(Call::Reduce, data, op)
    }

    /// [`reduce_in_place`](Self::reduce_in_place), lending the array to `work` after the leaves are read
    /// and before the roots are written. Collective among neighbours.
    pub fn reduce_in_place_while<D: DataMut<T> + ?Sized, R>(
        &mut self,
        data: &mut D,
        op: impl Op<T>,
        work: impl FnOnce(&mut D) -> R,
    ) -> Result<R> {
        self.overlap_in_place(Call::Reduce, data, op, |data| Ok(work(data)))
    }
}

impl<T: Element> Reduce<T> for Plan<T> {
    fn reduce(
        &mut self,
        leaves: &(impl Data<T> + ?Sized),
        roots: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
    ) -> Result<()> {
        Plan::reduce(self, leaves, roots, op)
    }

    fn fetch_and_op(
        &mut self,
        leaves: &(impl Data<T> + ?Sized),
        roots: &mut (impl DataMut<T> + ?Sized),
        fetched: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
    ) -> Result<()> {
        Plan::fetch_and_op(self, leaves, roots, fetched, op)
    }
}
