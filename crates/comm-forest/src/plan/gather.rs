//! Between leaves and their slots.

use comm_core::{Data, DataMut, Element, Gather, Replace, Result};

use super::Plan;
use crate::engine::Call;

impl<T: Element> Plan<T> {
    /// Copies each leaf into a slot of its own on its root's rank. Collective among neighbours.
    ///
    /// Slots go by root, then by the leaf's rank, then by its index: root `i` has
    /// [`degrees`](crate::Forest::degrees)`[i]` of them.
    pub fn gather(
        &mut self,
        leaves: &(impl Data<T> + ?Sized),
        slots: &mut (impl DataMut<T> + ?Sized),
    ) -> Result<()> {
        self.exchange(Call::Gather, leaves, slots, Replace)
    }

    /// [`gather`](Self::gather), running `work` while the messages travel. Collective among neighbours.
    pub fn gather_while<R>(
        &mut self,
        leaves: &(impl Data<T> + ?Sized),
        slots: &mut (impl DataMut<T> + ?Sized),
        work: impl FnOnce() -> R,
    ) -> Result<R> {
        self.overlap(Call::Gather, leaves, slots, Replace, work)
    }

    /// Starts a [`gather`](Self::gather), after which `leaves` is free again. Collective among neighbours,
    /// but never waits for them.
    pub fn begin_gather(&mut self, leaves: &(impl Data<T> + ?Sized)) -> Result<()> {
        self.begin(Call::Gather, leaves)
    }

    /// Finishes what [`begin_gather`](Self::begin_gather) started, once the neighbours have begun too.
    pub fn end_gather(&mut self, slots: &mut (impl DataMut<T> + ?Sized)) -> Result<()> {
        self.end(Call::Gather, slots, Replace)
    }

    /// Gives each leaf the value of its slot: the reverse of [`gather`](Self::gather). Collective
    /// among neighbours.
    pub fn scatter(
        &mut self,
        slots: &(impl Data<T> + ?Sized),
        leaves: &mut (impl DataMut<T> + ?Sized),
    ) -> Result<()> {
        self.exchange(Call::Scatter, slots, leaves, Replace)
    }

    /// [`scatter`](Self::scatter), running `work` while the messages travel. Collective among neighbours.
    pub fn scatter_while<R>(
        &mut self,
        slots: &(impl Data<T> + ?Sized),
        leaves: &mut (impl DataMut<T> + ?Sized),
        work: impl FnOnce() -> R,
    ) -> Result<R> {
        self.overlap(Call::Scatter, slots, leaves, Replace, work)
    }

    /// Starts a [`scatter`](Self::scatter), after which `slots` is free again. Collective among neighbours,
    /// but never waits for them.
    pub fn begin_scatter(&mut self, slots: &(impl Data<T> + ?Sized)) -> Result<()> {
        self.begin(Call::Scatter, slots)
    }

    /// Finishes what [`begin_scatter`](Self::begin_scatter) started, once the neighbours have begun too.
    pub fn end_scatter(&mut self, leaves: &mut (impl DataMut<T> + ?Sized)) -> Result<()> {
        self.end(Call::Scatter, leaves, Replace)
    }
}

impl<T: Element> Gather<T> for Plan<T> {
    fn gather(
        &mut self,
        leaves: &(impl Data<T> + ?Sized),
        slots: &mut (impl DataMut<T> + ?Sized),
    ) -> Result<()> {
        Plan::gather(self, leaves, slots)
    }
}
