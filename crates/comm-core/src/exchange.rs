//! The traits through which a solver can be written against any exchange.
//!
//! Every method is collective among neighbours, and checks its arrays before it sends anything.

use crate::{Data, DataMut, Element, Op, Result};

/// Moves values from roots to leaves.
pub trait Scatter<T: Element> {
    /// Combines each root into all of its leaves. Collective among neighbours.
    fn bcast(
        &mut self,
        roots: &(impl Data<T> + ?Sized),
        leaves: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
    ) -> Result<()>;

    /// Gives each leaf the value of its own slot: the reverse of [`Gather::gather`].
    /// Collective among neighbours.
    fn scatter(
        &mut self,
        slots: &(impl Data<T> + ?Sized),
        leaves: &mut (impl DataMut<T> + ?Sized),
    ) -> Result<()>;
}

/// Collects the values of leaves at their roots, without combining them.
pub trait Gather<T: Element> {
    /// Copies each leaf into a slot of its own on its root's rank. Slots go by root, then by the
    /// leaf's rank, then by its index. Collective among neighbours.
    fn gather(
        &mut self,
        leaves: &(impl Data<T> + ?Sized),
        slots: &mut (impl DataMut<T> + ?Sized),
    ) -> Result<()>;
}

/// Combines values from leaves into roots.
///
/// A root takes in the leaves of its own rank first, then those of the other ranks in ascending
/// order, each rank's by ascending leaf index.
pub trait Reduce<T: Element> {
    /// Combines each leaf into its root. Collective among neighbours.
    fn reduce(
        &mut self,
        leaves: &(impl Data<T> + ?Sized),
        roots: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
    ) -> Result<()>;

    /// Reduces, and writes to `fetched`, at each leaf's index, the value that its root had just
    /// before the leaf's turn. Collective among neighbours.
    fn fetch_and_op(
        &mut self,
        leaves: &(impl Data<T> + ?Sized),
        roots: &mut (impl DataMut<T> + ?Sized),
        fetched: &mut (impl DataMut<T> + ?Sized),
        op: impl Op<T>,
    ) -> Result<()>;
}
