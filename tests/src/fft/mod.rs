//! Fourier transforms, against a direct DFT.

mod distributed;
mod faults;
mod gathered;
mod local;
mod reference;

pub(crate) fn all() -> Vec<crate::harness::Test> {
    [local::TESTS, gathered::TESTS, distributed::TESTS, faults::TESTS].concat()
}

/// These tests on each device that needs no GPU, whatever device the rest of the suite is given.
#[cfg(all(test, any(feature = "wgpu", feature = "emulated")))]
mod threads {
    use crate::harness::{Rank, on_threads};

    fn run_all(name: &str) {
        for test in super::all() {
            println!("{}", test.name);
            on_threads(if test.name.contains("::local::") { 1 } else { 3 }, |rank| {
                let device = crate::device::open(name, &rank.comm)?;
                (test.run)(&Rank { comm: rank.comm.clone(), device })
            });
        }
    }

    #[test]
    #[cfg(feature = "wgpu")]
    fn on_wgpu() {
        run_all("wgpu");
    }

    #[test]
    #[cfg(feature = "emulated")]
    fn on_the_emulated_driver() {
        run_all("emulated");
    }
}
