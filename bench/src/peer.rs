//! Loads the C peers at run time, so that this package builds without PETSc or MPI.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::path::Path;

use libloading::{Library, library_filename};

use crate::Result;

pub type Handle = *mut c_void;
pub type Free = unsafe extern "C" fn(Handle);

/// A C object, and the function that frees it.
pub struct Owned(pub Handle, pub Free);

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the handle came from the file that `Free` did, and is not used again.
        unsafe { self.1(self.0) }
    }
}

/// One file of `peers/`, compiled. It is never unloaded: MPI calls back into PETSc at the end.
#[derive(Clone, Copy)]
pub struct Peer(&'static Library);

impl Peer {
    pub fn load(directory: &Path, name: &str) -> Result<Self> {
        // SAFETY: the peers have no initialisers of their own, and their libraries' are benign.
        let library = unsafe { Library::new(directory.join(library_filename(name))) }
            .map_err(|error| format!("cannot load the peer built from peers/{name}.c: {error}"))?;
        Ok(Self(Box::leak(Box::new(library))))
    }

    /// The C function `name`.
    ///
    /// # Safety
    /// `F` is an `extern "C" fn` type with that function's signature.
    pub unsafe fn function<F: Copy>(self, name: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type, and the library stays loaded.
        Ok(*unsafe { self.0.get::<F>(name.as_bytes()) }?)
    }
}
