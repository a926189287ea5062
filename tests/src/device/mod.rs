//! The device that the suite runs on, and the tests that are about devices.

mod faults;
mod kernels;
mod mixed;
mod traffic;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use starforest::{BoxError, Comm, Device};

pub use self::traffic::copied;
use crate::harness::{Outcome, Rank, Test, needs};

/// Opens a rank's device: any that the library knows by name, or `emulated`.
pub fn open(name: &str, comm: &Comm) -> Result<Device, BoxError> {
    // Thread ranks are launched anew for each test, and should not compile their kernels anew.
    static OPEN: Mutex<BTreeMap<(String, usize), Device>> = Mutex::new(BTreeMap::new());
    if name == "emulated" {
        return open_fresh(name, comm);
    }
    let (mut open, key) =
        (OPEN.lock().unwrap_or_else(PoisonError::into_inner), (name.into(), comm.rank()));
    if !open.contains_key(&key) {
        open.insert(key.clone(), open_fresh(name, comm)?);
    }
    Ok(open[&key].clone())
}

fn open_fresh(name: &str, comm: &Comm) -> Result<Device, BoxError> {
    match name {
        #[cfg(feature = "emulated")]
        "emulated" => Ok(comm_emulated::open()?),
        #[cfg(not(feature = "emulated"))]
        "emulated" => Err("the suite was built without its feature `emulated`".into()),
        _ => Ok(starforest::device(name, comm)?),
    }
}

/// The name of the backend under test.
pub fn backend(rank: &Rank) -> &str {
    rank.device.name().split([':', ' ']).next().unwrap_or_default()
}

/// A second device of the kind under test, which nothing else uses.
pub fn another(rank: &Rank) -> Result<Device, BoxError> {
    open_fresh(backend(rank), &rank.comm)
}

/// Skips the test on the host.
pub fn needs_a_device(rank: &Rank) -> Outcome {
    needs(!rank.device.is_host(), "a device")
}

pub(crate) fn all() -> Vec<Test> {
    [faults::TESTS, mixed::TESTS, traffic::TESTS].concat()
}

on_each_device!(super::all);
