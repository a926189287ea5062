//! Communicators taken from a host program, and lent to other libraries.
//!
//! Freeing a communicator is collective, which `Drop` must not be. So each group of processes gets
//! one duplicate, and one to lend, which are reused until MPI is finalised.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::{Arc, Mutex};

use comm_core::transport::Settings;
use comm_core::{Comm, Error, Result};
use mpi::ffi;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{AsRaw, Communicator, FromRaw};

use crate::request::RawComm;
use crate::routes::Routes;
use crate::runtime::{Mpi, check, lock, output};
use crate::token::Token;
use crate::transport::MpiTransport;

/// Each duplicate, as the communicator of all its ranks.
static ADOPTED: Mutex<Vec<Comm>> = Mutex::new(Vec::new());
static LENT: Mutex<Vec<Lent>> = Mutex::new(Vec::new());

struct Lent {
    parent: RawComm,
    members: Vec<c_int>,
    comm: &'static SimpleCommunicator,
}

// SAFETY: a handle, which this crate touches only behind the gate.
unsafe impl Send for Lent {}

/// Makes a [`Comm`] of a host program's communicator. Collective over it.
///
/// It is duplicated, so the library's messages never meet the host's, and the host may free it.
/// The host finalises MPI; after that, surviving handles return errors and drop quietly. Like
/// a collective of MPI's own, it waits for the other ranks without a time-out.
///
/// # Errors
/// If MPI is not running, this is an inter-communicator, or another thread is adopting it.
pub fn adopt(host: &impl Communicator) -> Result<Comm> {
    // SAFETY: the `mpi` crate's communicators are live.
    unsafe { adopt_raw(host.as_raw()) }
}

/// [`adopt`], for a raw handle. Collective over it.
///
/// # Safety
/// `host` is a live communicator, or `MPI_COMM_NULL`, which is an error.
pub unsafe fn adopt_raw(host: ffi::MPI_Comm) -> Result<Comm> {
    let settings = Settings::from_env();
    // SAFETY: the same contract, and the first call refuses what the others do not take.
    let (_adopting, _token, all) = unsafe {
        (
            Adopting::start(host)?,
            Token::of_host(host)?,
            duplicate(host, settings.clone().unwrap_or_default())?,
        )
    };
    crate::siblings::join(&all);
    // Threads that adopt other communicators of the same ranks share `all`, and the token gives them one order on it.
    all.setup().agree("adopt", settings)?;
    all.duplicate()
}

/// One thread's claim on a host's communicator. A second thread's collectives would mix with its.
struct Adopting(RawComm);

static ADOPTING: Mutex<Vec<RawComm>> = Mutex::new(Vec::new());

impl Adopting {
    /// # Safety
    /// As for [`adopt_raw`].
    unsafe fn start(host: ffi::MPI_Comm) -> Result<Self> {
        let _mpi = Mpi::attach()?;
        // SAFETY: the gate is held.
        unsafe {
            if host == ffi::RSMPI_COMM_NULL {
                return Err(Error::invalid("cannot adopt MPI_COMM_NULL"));
            }
            if output("MPI_Comm_test_inter", |out| ffi::MPI_Comm_test_inter(host, out))? != 0 {
                return Err(Error::invalid("cannot adopt an inter-communicator; merge it first"));
            }
        }
        let mut all = lock(&ADOPTING);
        if all.iter().any(|other| other.0 == host) {
            let reason = "two threads adopt one communicator at once; give each a duplicate".into();
            return Err(Error::OutOfOrder { rank: None, reason });
        }
        all.push(RawComm(host));
        Ok(Self(RawComm(host)))
    }
}

impl Drop for Adopting {
    fn drop(&mut self) {
        lock(&ADOPTING).retain(|other| other.0 != self.0.0);
    }
}

/// # Safety
/// `host` is a live intra-communicator.
unsafe fn duplicate(host: ffi::MPI_Comm, mut settings: Settings) -> Result<Comm> {
    let mpi = Mpi::enter()?;
    let mut adopted = lock(&ADOPTED);
    // SAFETY: the gate is held, and every communicator here is live.
    unsafe {
        for known in adopted.iter() {
            let raw = MpiTransport::of(known)?.comm.0;
            if output("MPI_Comm_compare", |out| ffi::MPI_Comm_compare(host, raw, out))?
                == ffi::RSMPI_CONGRUENT
            {
                return Ok(known.clone());
            }
        }
        let comm = RawComm(output("MPI_Comm_dup", |out| ffi::MPI_Comm_dup(host, out))?);
        mpi.return_errors(comm.0)?;
        settings.report = crate::report::is_wanted(&mpi, comm, settings.report)?;
        let rank = output("MPI_Comm_rank", |out| ffi::MPI_Comm_rank(comm.0, out))? as usize;
        let size = output("MPI_Comm_size", |out| ffi::MPI_Comm_size(comm.0, out))? as usize;
        let mut node = ranks_on_machine(&mpi, comm, rank)?;
        if let Some(ranks) = settings.ranks_per_node {
            node.retain(|other| other / ranks == rank / ranks);
        }
        let routes = Routes::new(comm, node, largest_tag(&mpi)?, &settings);
        let (letters, polls, doom) = Default::default();
        let transport = MpiTransport { comm, rank, size, routes, letters, polls, doom };
        let all = Comm::new(Arc::new(transport), settings);
        adopted.push(all.clone());
        Ok(all)
    }
}

/// In ascending order.
fn ranks_on_machine(_: &Mpi, comm: RawComm, rank: usize) -> Result<Vec<usize>> {
    // SAFETY: the gate is held, and `ranks` has a place for each member of `node`.
    unsafe {
        let mut node = output("MPI_Comm_split_type", |out| {
            ffi::MPI_Comm_split_type(
                comm.0,
                ffi::RSMPI_COMM_TYPE_SHARED,
                rank as c_int,
                ffi::RSMPI_INFO_NULL,
                out,
            )
        })?;
        let mut ranks =
            vec![0_u64; output("MPI_Comm_size", |out| ffi::MPI_Comm_size(node, out))? as usize];
        let (own, kind) = ([rank as u64], ffi::RSMPI_UINT64_T);
        check(
            "MPI_Allgather",
            ffi::MPI_Allgather(
                own.as_ptr().cast(),
                1,
                kind,
                ranks.as_mut_ptr().cast(),
                1,
                kind,
                node,
            ),
        )?;
        check("MPI_Comm_free", ffi::MPI_Comm_free(&mut node))?;
        Ok(ranks.into_iter().map(|rank| rank as usize).collect())
    }
}

fn largest_tag(_: &Mpi) -> Result<c_int> {
    let mut value: *const c_int = std::ptr::null();
    // SAFETY: the gate is held, and this attribute is a pointer to an `int`.
    unsafe {
        let place = (&raw mut value).cast();
        let found = output("MPI_Comm_get_attr", |out| {
            ffi::MPI_Comm_get_attr(ffi::RSMPI_COMM_WORLD, ffi::MPI_TAG_UB as c_int, place, out)
        })?;
        Ok(if found != 0 { *value } else { 32_767 })
    }
}

/// An MPI communicator with the ranks of `comm`, for your own calls or another library's.
/// Collective.
///
/// It carries none of this library's messages, and is valid until MPI is finalised; do not free
/// it. `as_raw` gives its `MPI_Comm`. Communicators of the same ranks lend the same one.
///
/// Calls on it bypass this library's lock. Unless MPI has the thread level `Multiple`, which
/// `launch` does not ask for, no other thread may communicate during one.
///
/// # Errors
/// If the ranks are threads.
pub fn lend(comm: &Comm) -> Result<&'static SimpleCommunicator> {
    let parent = comm.setup().agree("lend", MpiTransport::of(comm))?.comm;
    let members: Vec<_> =
        (0..comm.size()).map(|rank| comm.setup().transport_rank(rank) as c_int).collect();
    let _token = Token::of_comm(comm)?;
    let mpi = Mpi::enter()?;
    let mut lent = lock(&LENT);
    if let Some(known) =
        lent.iter().find(|lent| lent.parent.0 == parent.0 && lent.members == members)
    {
        return Ok(known.comm);
    }
    let raw = create(&mpi, parent, &members)?.0;
    // SAFETY: the gate is held, and the new communicator is never dropped. It takes the world's
    // error handler, since the `mpi` crate ignores error codes.
    let comm = unsafe {
        let mut handler = output("MPI_Comm_get_errhandler", |out| {
            ffi::MPI_Comm_get_errhandler(ffi::RSMPI_COMM_WORLD, out)
        })?;
        check("MPI_Comm_set_errhandler", ffi::MPI_Comm_set_errhandler(raw, handler))?;
        check("MPI_Errhandler_free", ffi::MPI_Errhandler_free(&mut handler))?;
        &*Box::leak(Box::new(SimpleCommunicator::from_raw(raw)))
    };
    lent.push(Lent { parent, members, comm });
    Ok(comm)
}

/// A communicator of some of the parent's ranks. Blocks until they have all called it.
pub(crate) fn create(_: &Mpi, parent: RawComm, members: &[c_int]) -> Result<RawComm> {
    // Open MPI sends under this tag, so it is not the letters'.
    const TAG: c_int = 1;
    // SAFETY: the gate is held, and the members are ranks of the parent.
    unsafe {
        let mut all = output("MPI_Comm_group", |out| ffi::MPI_Comm_group(parent.0, out))?;
        let mut group = output("MPI_Group_incl", |out| {
            ffi::MPI_Group_incl(all, members.len() as c_int, members.as_ptr(), out)
        })?;
        let comm = output("MPI_Comm_create_group", |out| {
            ffi::MPI_Comm_create_group(parent.0, group, TAG, out)
        });
        ffi::MPI_Group_free(&mut group);
        ffi::MPI_Group_free(&mut all);
        comm.map(RawComm)
    }
}

/// Prints the reports that are wanted, at the start of `MPI_Finalize`.
pub(crate) fn report_all() {
    let adopted = lock(&ADOPTED).clone();
    for error in adopted.iter().filter_map(|all| crate::report::print(all).err()) {
        eprintln!("starforest: there is no report: {error}");
    }
}

/// Frees what this crate holds, at the start of `MPI_Finalize`. A failure only leaks.
pub(crate) fn release_all(mpi: &Mpi) {
    for transport in lock(&ADOPTED).iter().flat_map(MpiTransport::of) {
        let _ = lock(&transport.letters).undelivered(mpi);
        // The duplicate is left to MPI: a peer's farewell may wait in it unreceived, and MPICH
        // crashes when such a communicator is freed.
        transport.routes.release(mpi);
    }
    for lent in lock(&LENT).drain(..) {
        // SAFETY: MPI is ending, after which it refuses any call of the borrower's.
        unsafe { ffi::MPI_Comm_free(&mut lent.comm.as_raw()) };
    }
}
