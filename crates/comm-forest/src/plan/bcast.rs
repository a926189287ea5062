//! From roots to leaves.

use comm_core::{Data, DataMut, Element, Op, Result, Scatter};

use super::Plan;
use crate::engine::Call;

impl<T: Element> Plan<T> {
    /// Combines each root into all of its leaves. Collective among neighbours.
    pub fn bcast(
        &mut self,
        roots: &(impl Data<T> + ?Sized),
        leaves: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
    ) -> Result<()> {
        self.exchange(Call::Bcast, roots, leaves, op)
    }

    /// [`bcast`](Self::bcast), running `work` while the messages travel. Collective among neighbours.
    pub fn bcast_while<R>(
        &mut self,
        roots: &(impl Data<T> + ?Sized),
        leaves: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
        work: impl FnOnce() -> R,
    ) -> Result<R> {
        self.overlap(Call::Bcast, roots, leaves, op, work)
    }

    /// Starts a [`bcast`](Self::bcast), after which `roots` is free again. Collective among neighbours,
    /// but never waits for them.
    pub fn begin_bcast(&mut self, roots: &(impl Data<T> + ?Sized)) -> Result<()> {
        self.begin(Call::Bcast, roots)
    }

    /// Finishes what [`begin_bcast`](Self::begin_bcast) started, once the neighbours have begun too.
    pub fn end_bcast(
        &mut self,
        leaves: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
    ) -> Result<()> {
        self.end(Call::Bcast, leaves, op)
    }

    /// [`bcast`](Self::bcast) where roots and leaves index one array. All roots are read before anything
    /// is written. Collective among neighbours.
    pub fn bcast_in_place(
        &mut self,
        data: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
    ) -> Result<()> {
        self.exchange_in_place(Call::Bcast, data, op)
    }

    /// [`bcast_in_place`](Self::bcast_in_place), lending the array to `work` after the roots are read
    /// and before the leaves are written. Collective among neighbours.
    pub fn bcast_in_place_while<D: DataMut<T> + ?Sized, R>(
        &mut self,
        data: &mut D,
        op: impl Op<T>,
        work: impl FnOnce(&mut D) -> R,
    ) -> Result<R> {
        self.overlap_in_place(Call::Bcast, data, op, |data| Ok(work(data)))
    }
}

impl<T: Element> Scatter<T> for Plan<T> {
    fn bcast(
        &mut self,
        roots: &(impl Data<T> + ?Sized),
        leaves: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
    ) -> Result<()> {
        Plan::bcast(self, roots, leaves, op)
    }

    fn scatter(
        &mut self,
        slots: &(impl Data<T> + ?Sized),
        leaves: &mut (impl DataMut<T> + ?Sized),
    ) -> Result<()> {
        Plan::scatter(self, slots, leaves)
    }
}
