//! Chooses a route for each peer, and opens its channel.

mod blocking;
mod graph;
mod groups;
mod link;
mod messages;
mod neighbors;
mod one_sided;
mod phase;
mod pool;
mod shared;
mod window;

use std::ffi::c_int;
use std::sync::{Arc, Mutex};

use comm_core::transport::{Channel, Peer, Settings};
use comm_core::wire::Wire;
use comm_core::{Comm, Error, Result, Route};
use groups::Groups;
use link::{Link, Links};
use messages::MessageChannel;
use neighbors::Launched;
use shared::{Place, SharedMemory};

use crate::request::RawComm;
use crate::runtime::{Mpi, lock};
use crate::transport::MpiTransport;

const OPENING: &str = "opening a plan";

/// A buffer for messages, whose pages cost nothing until they are written.
fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    let short = |()| Error::OutOfMemory { rank: None, what: "a message".into(), bytes };
    bytemuck::try_zeroed_vec(len).map_err(short)
}

/// What a transport's channels draw on.
pub(crate) struct Routes {
    comm: RawComm,
    /// The ranks that share memory with this one, in ascending order.
    node: Vec<usize>,
    links: Arc<Mutex<Links>>,
    shared: Mutex<SharedMemory>,
    groups: Groups,
    launched: Launched,
}

/// What one end tells the other: the tags that it receives under, and its shared buffer.
type Offer = (Option<c_int>, Option<Place>);

impl Routes {
    pub(crate) fn new(
        comm: RawComm,
        node: Vec<usize>,
        largest_tag: c_int,
        settings: &Settings,
    ) -> Self {
        let shared = Mutex::new(SharedMemory::new(settings.shared_bytes.unwrap_or(usize::MAX)));
        let links = Arc::new(Mutex::new(Links::new(largest_tag)));
        Self { comm, node, links, shared, groups: Groups::new(comm), launched: Launched::default() }
    }

    pub(crate) fn node(&self) -> &[usize] {
        &self.node
    }

    /// Runs the program of `launch`, and ends the plans that cannot outlive it.
    pub(crate) fn launch<R>(&self, program: impl FnOnce() -> R) -> R {
        self.launched.during(program)
    }

    /// Reclaims the tags and buffers of channels that both ends have dropped.
    pub(crate) fn sweep(&self, mpi: &Mpi) {
        lock(&self.links).sweep(mpi);
    }

    /// The last sweep, before MPI is finalised. Collective.
    pub(crate) fn release(&self, mpi: &Mpi) {
        self.groups.release(mpi);
        self.sweep(mpi);
    }

    pub(crate) fn open(
        &self,
        comm: &Comm,
        peers: &[Peer],
        route: Route,
    ) -> Result<Vec<Box<dyn Channel>>> {
        match route {
            Route::Neighbors if comm.size() > 1 => {
                neighbors::open(&self.groups, &self.launched, comm, peers)
            }
            Route::OneSided if comm.size() > 1 => {
                let empty: Vec<_> = peers.iter().map(|peer| Peer::new(peer.rank, 0)).collect();
                let notices = self.open_pairs(comm, &empty, Route::Messages);
                one_sided::open(&self.groups, comm, peers, notices)
            }
            _ => self.open_pairs(comm, peers, route),
        }
    }

    /// Opens channels that concern only their two ends: shared memory, or messages.
    fn open_pairs(
        &self,
        comm: &Comm,
        peers: &[Peer],
        route: Route,
    ) -> Result<Vec<Box<dyn Channel>>> {
        self.sweep(&Mpi::enter()?);
        lock(&self.shared).reclaim();
        let ranks: Vec<_> = peers.iter().map(|peer| peer.rank).collect();
        let far: Vec<_> = ranks.iter().map(|&rank| comm.setup().transport_rank(rank)).collect();

        // Tags are set aside for every peer, since shared memory can fail at either end.
        let (mut tags, mut buffers, mut letters) = (Vec::new(), Vec::new(), Vec::new());
        let mut own_places = Vec::new();
        for (peer, &far) in peers.iter().zip(&far) {
            let is_near = route != Route::Messages && self.node.binary_search(&far).is_ok();
            let buffer = is_near.then(|| lock(&self.shared).allocate(peer.capacity)).flatten();
            let tag = lock(&self.links).reserve(far);
            let place = buffer.as_ref().map(|buffer| lock(&self.shared).place(buffer, far));
            let offer: Offer = (tag.as_ref().ok().copied(), place);
            letters.push((peer.rank, offer.encode()));
            own_places.push(offer.1);
            tags.push(tag);
            buffers.push(buffer);
        }
        let offers = trade(comm, letters, &ranks)?;
        let offers = offers.iter().map(|offer| Offer::decode(offer)).collect::<Result<Vec<_>>>()?;
        let places = own_places.iter().zip(&offers);
        let places: Vec<_> =
            places.map(|(ours, theirs)| Some([ours.as_ref()?, theirs.1.as_ref()?])).collect();
        let joined = shared::join(&self.shared, comm, &ranks, buffers, &places)?;

        let ends = peers.iter().zip(far).zip(tags).zip(&offers).zip(joined);
        let channels =
            ends.map(|((((peer, far), tag), offer), joined)| -> Result<Option<Box<dyn Channel>>> {
                if let (None, &Ok(ours), Some(theirs)) = (&joined, &tag, offer.0) {
                    let link = Link::new(self.comm, far, [ours, theirs]);
                    return Ok(Some(Box::new(MessageChannel::new(
                        link,
                        peer.capacity,
                        self.links.clone(),
                    )?)));
                }
                if let Ok(unused) = tag {
                    lock(&self.links).give_back(far, unused);
                }
                match joined {
                    Some(channel) => Ok(Some(Box::new(channel))),
                    // If it is the peer that has no tags, every rank will get its error.
                    None => tag.map(|_| None),
                }
            });
        // Every channel is made before any error is returned, so that each winds down properly.
        channels.collect::<Vec<_>>().into_iter().filter_map(Result::transpose).collect()
    }
}

/// Trades the places and tags of channels, on which memory safety rests, with each of `ranks`.
fn trade(comm: &Comm, letters: Vec<(usize, Vec<u8>)>, ranks: &[usize]) -> Result<Vec<Vec<u8>>> {
    comm.setup().deliver_as::<MpiTransport>(OPENING, letters, ranks)
}
