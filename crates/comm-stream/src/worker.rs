//! One thread's pipeline: two lanes, so that one block is copied while the other's kernel runs.

use std::panic::{AssertUnwindSafe, catch_unwind};

use comm_core::backend::fork;
use comm_core::{Device, Result};

use crate::Block;
use crate::arrays::NextSlice;
use crate::dealer::{Dealer, Failure, Hand};
use crate::lane::Lane;
use crate::port::Port;

/// The user's kernel, with its types erased.
pub(crate) type Kernel<'k> =
    dyn for<'block> Fn(&Block<'block>, &mut NextSlice<'_, 'block>) -> Result<()> + Sync + 'k;

pub(crate) struct Worker {
    /// On the host, whose kernels are over when they return, there is one.
    lanes: Vec<Lane>,
    /// Whether each lane has a stream of its own.
    is_forked: bool,
}

impl Worker {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        let lane = |_| Lane::new(fork(device)?.unwrap_or_else(|| device.clone()));
        let lanes =
            (0..if device.is_host() { 1 } else { 2 }).map(lane).collect::<Result<Vec<_>>>()?;
        Ok(Self { is_forked: lanes[0].device != *device, lanes })
    }

    pub(crate) fn fit(&mut self, ports: &[Port<'_>], items: usize) -> Result<()> {
        self.lanes.iter_mut().try_for_each(|lane| lane.fit(ports, items))
    }

    /// Takes blocks until there are no more, and leaves its streams idle, whatever fails.
    pub(crate) fn work<'a>(&mut self, dealer: &Dealer<'a>, kernel: &Kernel<'_>) {
        let mut hands: [Hand<'a>; 2] = Default::default();
        // The lane whose kernel has been submitted, and whose results are still there.
        let mut running: Option<usize> = None;
        loop {
            let next = running.map_or(0, |at| (at + 1) % self.lanes.len());
            let mut before = running.take();
            let mut collect = |lanes: &mut [Lane], hands: &mut [Hand<'a>]| {
                if let Some(at) = before.take() {
                    attempt(dealer, hands[at].index, || lanes[at].unload(&mut hands[at], dealer));
                }
            };
            if self.lanes.len() == 1 {
                collect(&mut self.lanes, &mut hands);
            }
            let is_loaded = dealer.deal(&mut hands[next])
                && attempt(dealer, hands[next].index, || self.lanes[next].load(&hands[next]));
            // On one queue, a download that followed the next kernel would wait for it too.
            if !self.is_forked {
                collect(&mut self.lanes, &mut hands);
            }
            let is_launched = is_loaded
                && attempt(dealer, hands[next].index, || {
                    launch(&mut self.lanes[next], &hands[next], kernel)
                });
            collect(&mut self.lanes, &mut hands);
            if !is_launched {
                break;
            }
            running = Some(next);
        }
        for lane in &self.lanes {
            attempt(dealer, usize::MAX, || lane.device.wait());
        }
    }
}

fn launch(lane: &mut Lane, hand: &Hand<'_>, kernel: &Kernel<'_>) -> Result<()> {
    let (device, mut slices) = lane.lend(hand);
    let block = Block { device, index: hand.index, items: hand.items.clone() };
    kernel(&block, &mut || slices.next().expect("a slot for each array"))
}

/// Whether a step of block `index` succeeded. If not, the dealer is told.
fn attempt(dealer: &Dealer<'_>, index: usize, step: impl FnOnce() -> Result<()>) -> bool {
    let failure = match catch_unwind(AssertUnwindSafe(step)) {
        Ok(Ok(())) => return true,
        Ok(Err(error)) => Failure::Error(error),
        Err(panic) => Failure::Panic(panic),
    };
    dealer.fail(index, failure);
    false
}
