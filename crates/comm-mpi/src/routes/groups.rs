//! The sets of processes that have windows or graph communicators.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::{Arc, Mutex};

use comm_core::{Comm, Result};

use super::OPENING;
use super::blocking::free_comm;
use super::graph::Graph;
use super::pool::Pool;
use super::window::Window;
use crate::communicators::create;
use crate::request::RawComm;
use crate::runtime::{Mpi, lock};
use crate::token::Token;

/// A set of processes, which all `Comm`s of them share.
pub(super) struct Group {
    /// The transport's ranks, in ascending order, which is also their order in `comm`.
    members: Vec<c_int>,
    pub comm: RawComm,
    pub windows: Pool<Window>,
    pub graphs: Pool<Graph>,
}

/// A constructor's leave to make blocking collective calls on its group.
pub(super) struct Visit<'a> {
    pub comm: &'a Comm,
    pub group: Arc<Group>,
    _token: Token,
}

impl Visit<'_> {
    /// The group's number for a rank of the `Comm`.
    pub(super) fn place(&self, rank: usize) -> c_int {
        let far = self.comm.setup().transport_rank(rank) as c_int;
        self.group.members.partition_point(|&member| member < far) as c_int
    }
}

/// A transport's groups.
pub(super) struct Groups {
    parent: RawComm,
    /// Sorted, so that all processes release them in one order.
    known: Mutex<BTreeMap<Vec<c_int>, Arc<Group>>>,
}

impl Groups {
    pub(super) fn new(parent: RawComm) -> Self {
        Self { parent, known: Mutex::default() }
    }

    /// Collective.
    pub(super) fn visit<'a>(&self, comm: &'a Comm) -> Result<Visit<'a>> {
        let far = |rank| comm.setup().transport_rank(rank) as c_int;
        let mut members: Vec<_> = (0..comm.size()).map(far).collect();
        members.sort_unstable();
        let _token = Token::of_comm(comm)?;
        if let Some(group) = lock(&self.known).get(&members).cloned() {
            return Ok(Visit { comm, group, _token });
        }
        let created = Mpi::enter().and_then(|mpi| {
            let raw = create(&mpi, self.parent, &members)?;
            mpi.return_errors(raw.0).map(|()| raw)
        });
        let raw = comm.setup().agree(OPENING, created)?;
        let (windows, graphs) = (Pool::new(), Pool::new());
        let group = Arc::new(Group { members: members.clone(), comm: raw, windows, graphs });
        lock(&self.known).insert(members, group.clone());
        Ok(Visit { comm, group, _token })
    }

    /// Frees everything, in use or not, as MPI is finalised. Collective. A failure only leaks.
    pub(super) fn release(&self, mpi: &Mpi) {
        for group in std::mem::take(&mut *lock(&self.known)).into_values() {
            group.windows.release(mpi);
            group.graphs.release(mpi);
            let _ = free_comm(mpi, group.comm);
        }
    }
}
