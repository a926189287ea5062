//! A field's steps for arrays in device memory. Only the values that cross ranks leave the device,
//! and those of an edge whose two ends lie in different memories.

mod kit;

use std::ops::Range;

use comm_core::backend::{Combine, Region, Stage, View, ViewMut};
use comm_core::{Data, DataMut, Device, Error, Result};
use kit::{End, Kit, remote_edges};

use super::{Leg, Wires};
use crate::graph::Side;

/// The devices that a field keeps kits for: more than one call can name.
const KITS: usize = 4;

pub(super) struct Devices {
    /// The field's share of one edge in a message.
    place: Range<usize>,
    /// The most recently used first.
    kits: Vec<Kit>,
    /// The device that holds the values of the edges within this rank, unless the host does.
    holder: Option<Device>,
}

/// Refuses two handles to the same device bytes, which borrowing cannot rule out.
#[inline]
pub(super) fn check_apart(names: [&str; 2], first: View<'_>, second: View<'_>) -> Result<()> {
    match (first, second) {
        (View::Device(first), View::Device(second)) if first.overlaps(second) => {
            let [first, second] = names;
            Err(Error::invalid(format_args!(
                "`{first}` and `{second}` overlap in one device buffer, which only an in-place call allows"
            )))
        }
        _ => Ok(()),
    }
}

impl Devices {
    pub(super) fn new(place: Range<usize>) -> Self {
        Self { place, kits: Vec::new(), holder: None }
    }

    fn kit(&mut self, device: &Device) -> &mut Kit {
        match self.kits.iter().position(|kit| kit.make.device == *device) {
            Some(at) => self.kits[..=at].rotate_right(1),
            None => {
                self.kits.truncate(KITS - 1);
                self.kits.insert(0, Kit::new(device, self.place.len()));
            }
        }
        &mut self.kits[0]
    }

    /// Fills the field's part of every outbox, with one launch and one download.
    pub(super) fn pack_remote(
        &mut self,
        leg: Leg<'_>,
        source: Region<'_>,
        wires: &mut Wires,
    ) -> Result<()> {
        if remote_edges(leg.from) == 0 {
            return Ok(());
        }
        let place = self.place.clone();
        let Kit { make, moves, messages, .. } = self.kit(source.device());
        let messages = make.stage(messages, leg.graph)?;
        let (source, packed) = (View::Device(source), ViewMut::Device(messages.region()));
        let pack = make.moves(moves, End::Remote(leg.from), End::Packed)?;
        pack.run(source, packed, Combine::Replace, None)?;
        fill_outboxes(messages, leg, &place, wires)
    }

    /// Combines the field's part of every inbox, with one upload and one launch.
    pub(super) fn unpack_remote(
        &mut self,
        leg: Leg<'_>,
        target: Region<'_>,
        op: Combine<'_>,
        wires: &Wires,
    ) -> Result<()> {
        if remote_edges(leg.to) == 0 {
            return Ok(());
        }
        let place = self.place.clone();
        let Kit { make, moves, messages, .. } = self.kit(target.device());
        let arrived = upload_inboxes(make.stage(messages, leg.graph)?, leg.to, &place, wires)?;
        let unpack = make.moves(moves, End::Packed, End::Remote(leg.to))?;
        unpack.run(arrived, ViewMut::Device(target), op, None)
    }

    /// Moves the edges within this rank between two arrays of one device.
    pub(super) fn move_local(
        &mut self,
        leg: Leg<'_>,
        source: Region<'_>,
        target: Region<'_>,
        op: Combine<'_>,
    ) -> Result<()> {
        let Kit { make, moves, .. } = self.kit(target.device());
        let local = make.moves(moves, End::Local(leg.from), End::Local(leg.to))?;
        local.run(View::Device(source), ViewMut::Device(target), op, None)
    }

    /// Copies out the values of the edges within this rank, and keeps them on their device.
    pub(super) fn hold_local(&mut self, leg: Leg<'_>, source: Region<'_>) -> Result<()> {
        self.holder = Some(source.device().clone());
        let Kit { make, moves, held, .. } = self.kit(source.device());
        let held = make.buffer(held, leg.graph)?.as_slice_mut();
        let pack = make.moves(moves, End::Local(leg.from), End::Packed)?;
        pack.run(View::Device(source), held.into(), Combine::Replace, None)
    }

    /// Notes that the held values are now on the host.
    #[inline]
    pub(super) fn hold_on_host(&mut self) {
        self.holder = None;
    }

    /// Moves the held values to `on_host`, unless they are there.
    #[inline]
    pub(super) fn bring_to_host(&mut self, on_host: &mut Vec<u8>) -> Result<()> {
        let Some(holder) = self.holder.take() else { return Ok(()) };
        let held = self.kit(&holder).held.as_ref().expect("the holder's kit is among the recent");
        on_host.resize(held.len(), 0);
        held.copy_to(on_host)
    }

    /// Moves the held values to `device`, by way of `on_host`, unless they are there.
    fn bring_to(&mut self, device: &Device, leg: Leg<'_>, on_host: &mut Vec<u8>) -> Result<()> {
        if self.holder.as_ref() != Some(device) {
            self.bring_to_host(on_host)?;
            let Kit { make, held, .. } = self.kit(device);
            make.buffer(held, leg.graph)?.copy_from(on_host)?;
            self.holder = Some(device.clone());
        }
        Ok(())
    }

    /// Combines the held values, wherever they are.
    pub(super) fn release_local(
        &mut self,
        leg: Leg<'_>,
        target: Region<'_>,
        op: Combine<'_>,
        on_host: &mut Vec<u8>,
    ) -> Result<()> {
        self.bring_to(target.device(), leg, on_host)?;
        let Kit { make, moves, held, .. } = self.kit(target.device());
        let held = make.buffer(held, leg.graph)?.as_slice();
        let unpack = make.moves(moves, End::Packed, End::Local(leg.to))?;
        unpack.run(held.into(), ViewMut::Device(target), op, None)
    }

    /// Combines the held values, then the inboxes, into the roots. What each value found there
    /// takes its place: it is held, or in the outbox of `reply`.
    pub(super) fn fetch(
        &mut self,
        reply: Leg<'_>,
        (roots, op): (Region<'_>, Combine<'_>),
        on_host: &mut Vec<u8>,
        wires: &mut Wires,
    ) -> Result<()> {
        let (side, graph, place) = (reply.from, reply.graph, self.place.clone());
        if !side.local.is_empty() {
            self.bring_to(roots.device(), reply, on_host)?;
            let Kit { make, moves, held, found, .. } = self.kit(roots.device());
            let (held, found) = (make.buffer(held, graph)?, make.buffer(found, graph)?);
            let unpack = make.moves(moves, End::Packed, End::Local(side))?;
            unpack.run(held.as_view(), ViewMut::Device(roots), op, Some(found.as_view_mut()))?;
            std::mem::swap(held, found);
        }
        if remote_edges(side) == 0 {
            return Ok(());
        }
        let Kit { make, moves, messages, replies, .. } = self.kit(roots.device());
        let arrived = upload_inboxes(make.stage(messages, graph)?, side, &place, wires)?;
        let replies = make.stage(replies, graph)?;
        let unpack = make.moves(moves, End::Packed, End::Remote(side))?;
        unpack.run(arrived, ViewMut::Device(roots), op, Some(ViewMut::Device(replies.region())))?;
        fill_outboxes(replies, reply, &place, wires)
    }
}

fn fill_outboxes(
    packed: &mut Stage,
    leg: Leg<'_>,
    place: &Range<usize>,
    wires: &mut Wires,
) -> Result<()> {
    let mut filled = Ok(());
    packed.download(remote_edges(leg.from) * place.len(), |mut rest| {
        filled = (0..leg.from.remote.len()).try_for_each(|neighbour| {
            let outbox = wires.outbox(leg, neighbour, place)?;
            let message;
            (message, rest) = rest.split_at(outbox.len());
            outbox.copy_from_slice(message);
            Ok(())
        });
    })?;
    filled
}

fn upload_inboxes<'a>(
    stage: &'a mut Stage,
    side: &Side,
    place: &Range<usize>,
    wires: &Wires,
) -> Result<View<'a>> {
    stage.upload(remote_edges(side) * place.len(), |all| {
        let mut at = 0;
        for inbox in (0..side.remote.len()).map(|neighbour| wires.inbox(neighbour, place)) {
            all[at..][..inbox.len()].copy_from_slice(inbox);
            at += inbox.len();
        }
    })?;
    Ok(View::Device(stage.region()))
}
