//! Letters, as messages under one tag whose buffers are kept until MPI is done with them.
#![allow(unsafe_code)]

use std::ffi::c_int;

use comm_core::Result;

use crate::request::{Envelope, RawComm, Request};
use crate::runtime::Mpi;

const TAG: c_int = 0;

/// Never dropped: a transport lives as long as the process.
#[derive(Default)]
pub(crate) struct Letters {
    leaving: Vec<InFlight>,
    arriving: Vec<InFlight>,
}

struct InFlight {
    request: Request,
    peer: usize,
    /// The length of an arriving letter, whose buffer is not initialised yet.
    len: usize,
    bytes: Vec<u8>,
}

impl Letters {
    pub(crate) fn post(
        &mut self,
        mpi: &Mpi,
        comm: RawComm,
        peer: usize,
        bytes: Vec<u8>,
    ) -> Result<()> {
        let (to, len) = (Envelope { comm, peer: peer as c_int, tag: TAG }, bytes.len());
        // SAFETY: the bytes are kept beside the request until it is complete.
        let request = unsafe { Request::send(mpi, bytes.as_ptr(), len, to, false)? };
        self.leaving.push(InFlight { request, peer, len, bytes });
        Ok(())
    }

    pub(crate) fn undelivered(&mut self, mpi: &Mpi) -> Result<Option<usize>> {
        while let Some(last) = self.leaving.last_mut() {
            if !last.request.test(mpi)? {
                return Ok(Some(last.peer));
            }
            self.leaving.pop();
        }
        Ok(None)
    }

    pub(crate) fn collect(&mut self, mpi: &Mpi, comm: RawComm) -> Result<Option<(usize, Vec<u8>)>> {
        if let Some(arrival) = Envelope::any(comm, TAG).claim(mpi)? {
            let (peer, len) = (arrival.from, arrival.len);
            let mut bytes = Vec::with_capacity(len);
            // SAFETY: the bytes are kept beside the request until it is complete.
            let request = unsafe { arrival.receive(mpi, bytes.as_mut_ptr())? };
            self.arriving.push(InFlight { request, peer, len, bytes });
        }
        for index in (0..self.arriving.len()).rev() {
            if self.arriving[index].request.test(mpi)? {
                let InFlight { peer, len, mut bytes, .. } = self.arriving.swap_remove(index);
                // SAFETY: MPI has written that many.
                unsafe { bytes.set_len(len) };
                return Ok(Some((peer, bytes)));
            }
        }
        Ok(None)
    }
}
