//! Reduces this rank's own part of the vectors, on the devices that hold them.

use std::ops::RangeInclusive;

use comm_core::Result;
use comm_core::backend::reductions::{Fold, Partial, Reducing, Task, times_power_of_two};
use comm_core::backend::{Scalar, View};

use crate::entry::Entry;
use crate::record::{Record, write_scaled};
use crate::round::Round;

/// Each holds scratch memory and a stream, and a program may open a new device for every call.
const KEPT_DEVICES: usize = 4;

/// A reduction whose tasks have not run yet.
pub(crate) struct Pending {
    pub entry: Entry,
    /// The global position of this rank's first value.
    pub first: u64,
}

/// As large as a task, but borrows nothing.
type Room = [usize; size_of::<Task<'_>>() / size_of::<usize>()];

#[derive(Default)]
pub(crate) struct Local {
    pub pending: Vec<Pending>,
    /// The memory of the list of tasks, between calls.
    room: Vec<Room>,
    devices: Vec<Reducing>,
    partials: Vec<Partial>,
}

/// An empty list in the memory of `list`, which `collect` reuses for a type of the same layout.
fn recycle<Old, New>(mut list: Vec<Old>) -> Vec<New> {
    list.clear();
    list.into_iter().map(|_| unreachable!("the list is empty")).collect()
}

/// The plain sums of squares in which nothing can have overflowed, underflow has cost no accuracy
/// (for `f32`, on a device that adds in `f32`), and there is room for all other ranks' sums.
fn trusted_squares(scalar: Scalar) -> RangeInclusive<f64> {
    let least = if scalar == Scalar::F32 { -60 } else { -900 };
    times_power_of_two(1.0, least)..=times_power_of_two(1.0, 900)
}

impl Local {
    /// Forgets what is pending, and returns an empty list for [`run`](Self::run).
    pub fn begin<'a>(&mut self) -> Vec<Task<'a>> {
        self.pending.clear();
        recycle(std::mem::take(&mut self.room))
    }

    /// Runs the `tasks` of the pending reductions, and queues all of those or none.
    pub fn run(&mut self, tasks: Vec<Task<'_>>, round: &mut Round) -> Result<()> {
        if self.partials.len() < tasks.len() {
            self.partials.resize_with(tasks.len(), Partial::default);
        }
        let mut done = 0;
        while let Some(next) = tasks.get(done) {
            let device = find_device(&mut self.devices, next.x)?;
            let end = done + tasks[done..].iter().take_while(|task| device.holds(task.x)).count();
            device.run(&tasks[done..end], &mut self.partials[done..end])?;
            done = end;
        }
        self.redo_untrusted_squares(&tasks)?;

        let mut results = tasks.iter().zip(&mut self.partials);
        for &Pending { entry, first } in &self.pending {
            let records = round.push(entry);
            for (task, partial) in results.by_ref().take(entry.terms().len()) {
                match entry.record().expect("every measure has a record") {
                    Record::Scaled if !trusted_squares(task.scalar).contains(&partial.sum) => {
                        write_scaled(partial.exact.round_unbounded(), records);
                    }
                    record => record.write(partial, first, records),
                }
            }
        }
        self.room = recycle(tasks);
        Ok(())
    }

    /// Takes a 2-norm's sum again where it must: exactly, which knows no overflow or underflow.
    /// That leaves a plain sum of 0, which is not trusted either.
    fn redo_untrusted_squares(&mut self, tasks: &[Task<'_>]) -> Result<()> {
        let mut first_task = 0;
        for Pending { entry, .. } in &self.pending {
            let (mut task, partial) = (tasks[first_task], &mut self.partials[first_task]);
            first_task += entry.terms().len();
            if entry.record() == Some(Record::Scaled)
                && !trusted_squares(task.scalar).contains(&partial.sum)
            {
                task.fold = Fold::ExactSum;
                find_device(&mut self.devices, task.x)?
                    .run(&[task], std::slice::from_mut(partial))?;
            }
        }
        Ok(())
    }
}

fn find_device<'a>(devices: &'a mut Vec<Reducing>, vector: View<'_>) -> Result<&'a mut Reducing> {
    if let Some(known) = devices.iter().position(|device| device.holds(vector)) {
        return Ok(&mut devices[known]);
    }
    let new = match vector {
        View::Device(region) => Reducing::new(region.device())?,
        _ => Reducing::new(&comm_host::device())?,
    };
    if devices.len() == KEPT_DEVICES {
        devices.remove(0);
    }
    Ok(devices.push_mut(new))
}
