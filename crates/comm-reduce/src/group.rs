//! Reductions of vectors that are computed in one pass.

use comm_core::backend::reductions::Task;
use comm_core::backend::{Scalar, View};
use comm_core::{Data, Error, Loc, Ordered, Result};

use crate::entry::{Call, Entry, Measure};
use crate::local::Pending;
use crate::round::Round;
use crate::{Float, Primitive, Ticket};

/// Queues reductions of vectors inside [`Batch::together`](crate::Batch::together).
///
/// Each method is the [`Batch`](crate::Batch)'s of the same name, except that its vectors stay
/// borrowed, and are read when the closure returns.
pub struct BatchGroup<'batch, 'data> {
    pub(crate) round: &'batch mut Round,
    pub(crate) pending: &'batch mut Vec<Pending>,
    pub(crate) tasks: Vec<Task<'data>>,
    pub(crate) rank: usize,
    pub(crate) exact: bool,
}

impl<'data> BatchGroup<'_, 'data> {
    /// See [`Batch::sum`](crate::Batch::sum).
    pub fn sum<T: Primitive>(&mut self, x: &'data (impl Data<T> + ?Sized)) -> Result<Ticket<T>> {
        self.single(Measure::Sum, T::SCALAR, x.as_view(), 0)
    }

    /// See [`Batch::min`](crate::Batch::min).
    pub fn min<T: Primitive + Ordered>(
        &mut self,
        x: &'data (impl Data<T> + ?Sized),
    ) -> Result<Ticket<T>> {
        self.single(Measure::Min, T::SCALAR, x.as_view(), 0)
    }

    /// See [`Batch::max`](crate::Batch::max).
    pub fn max<T: Primitive + Ordered>(
        &mut self,
        x: &'data (impl Data<T> + ?Sized),
    ) -> Result<Ticket<T>> {
        self.single(Measure::Max, T::SCALAR, x.as_view(), 0)
    }

    /// See [`Batch::min_loc`](crate::Batch::min_loc).
    pub fn min_loc<T: Float + Ordered>(
        &mut self,
        x: &'data (impl Data<T> + ?Sized),
        first: u64,
    ) -> Result<Ticket<Loc<f64, i64>>> {
        self.single(Measure::MinLoc, T::SCALAR, x.as_view(), first)
    }

    /// See [`Batch::max_loc`](crate::Batch::max_loc).
    pub fn max_loc<T: Float + Ordered>(
        &mut self,
        x: &'data (impl Data<T> + ?Sized),
        first: u64,
    ) -> Result<Ticket<Loc<f64, i64>>> {
        self.single(Measure::MaxLoc, T::SCALAR, x.as_view(), first)
    }

    /// See [`Batch::dot`](crate::Batch::dot).
    pub fn dot<T: Float>(
        &mut self,
        x: &'data (impl Data<T> + ?Sized),
        y: &'data (impl Data<T> + ?Sized),
    ) -> Result<Ticket<T>> {
        self.products(Measure::Dot, T::SCALAR, [x.as_view()], y.as_view())
    }

    /// See [`Batch::dot_transposed`](crate::Batch::dot_transposed).
    pub fn dot_transposed<T: Float>(
        &mut self,
        x: &'data (impl Data<T> + ?Sized),
        y: &'data (impl Data<T> + ?Sized),
    ) -> Result<Ticket<T>> {
        self.products(Measure::DotTransposed, T::SCALAR, [x.as_view()], y.as_view())
    }

    /// See [`Batch::dots`](crate::Batch::dots).
    pub fn dots<T: Float, X: Data<T> + ?Sized + 'data>(
        &mut self,
        xs: impl IntoIterator<Item = &'data X>,
        y: &'data (impl Data<T> + ?Sized),
    ) -> Result<Ticket<[T]>> {
        self.products(Measure::Dot, T::SCALAR, xs.into_iter().map(X::as_view), y.as_view())
    }

    /// See [`Batch::dots_transposed`](crate::Batch::dots_transposed).
    pub fn dots_transposed<T: Float, X: Data<T> + ?Sized + 'data>(
        &mut self,
        xs: impl IntoIterator<Item = &'data X>,
        y: &'data (impl Data<T> + ?Sized),
    ) -> Result<Ticket<[T]>> {
        let xs = xs.into_iter().map(X::as_view);
        self.products(Measure::DotTransposed, T::SCALAR, xs, y.as_view())
    }

    /// See [`Batch::norm1`](crate::Batch::norm1).
    pub fn norm1<T: Float>(
        &mut self,
        x: &'data (impl Data<T> + ?Sized),
    ) -> Result<Ticket<T::Real>> {
        self.single(Measure::Norm1, T::SCALAR, x.as_view(), 0)
    }

    /// See [`Batch::norm2`](crate::Batch::norm2).
    pub fn norm2<T: Float>(
        &mut self,
        x: &'data (impl Data<T> + ?Sized),
    ) -> Result<Ticket<T::Real>> {
        self.single(Measure::Norm2, T::SCALAR, x.as_view(), 0)
    }

    /// See [`Batch::norm_max`](crate::Batch::norm_max).
    pub fn norm_max<T: Float>(
        &mut self,
        x: &'data (impl Data<T> + ?Sized),
    ) -> Result<Ticket<T::Real>> {
        self.single(Measure::NormMax, T::SCALAR, x.as_view(), 0)
    }

    fn single<R>(
        &mut self,
        measure: Measure,
        scalar: Scalar,
        x: View<'data>,
        first: u64,
    ) -> Result<Ticket<R>> {
        let limit = (i64::MAX as u64).saturating_sub((x.bytes() / scalar.size()) as u64);
        if first > limit {
            let (rank, what) = (Some(self.rank), "the first global index".into());
            return Err(Error::TooLarge { rank, what, value: first, limit });
        }
        self.push(measure, scalar, x, x, first);
        Ok(Ticket::new(self.round.issue(1, size_of::<R>())))
    }

    fn products<R: ?Sized>(
        &mut self,
        measure: Measure,
        scalar: Scalar,
        xs: impl IntoIterator<Item = View<'data>>,
        y: View<'data>,
    ) -> Result<Ticket<R>> {
        let (entries, tasks) = (self.pending.len(), self.tasks.len());
        for x in xs {
            if let Err(error) = check_pair(scalar, x, y) {
                self.pending.truncate(entries);
                self.tasks.truncate(tasks);
                return Err(error.on_rank(self.rank));
            }
            self.push(measure, scalar, x, y, 0);
        }
        let count = self.pending.len() - entries;
        Ok(Ticket::new(self.round.issue(count, count * scalar.size())))
    }

    #[inline]
    fn push(
        &mut self,
        measure: Measure,
        scalar: Scalar,
        x: View<'data>,
        y: View<'data>,
        first: u64,
    ) {
        let entry = Entry::new(Call::Vector(measure), scalar, self.exact);
        let fold = entry.fold().expect("every measure has a fold");
        self.tasks
            .extend(entry.terms().iter().map(|&term| Task::new(term, fold, entry.part(), x, y)));
        self.pending.push(Pending { entry, first });
    }
}

#[inline]
fn check_pair(scalar: Scalar, x: View<'_>, y: View<'_>) -> Result<()> {
    let devices = [x, y].map(|vector| match vector {
        View::Device(region) => Some(region.device()),
        _ => None,
    });
    if devices[0] != devices[1] {
        let [x, y] = devices.map(|device| device.map_or("host", |device| device.name()));
        let hint = if x == y { ", opened separately; open it once and clone it" } else { "" };
        return Err(Error::invalid(format_args!(
            "a dot product's vectors must lie on one device, but `x` is on {x} and `y` on {y}{hint}"
        )));
    }
    if x.bytes() != y.bytes() {
        let [x, y] = [x, y].map(|vector| vector.bytes() / scalar.size());
        return Err(Error::invalid(format_args!(
            "a dot product's vectors must be equally long, but `x` holds {x} values and `y` {y}"
        )));
    }
    Ok(())
}
