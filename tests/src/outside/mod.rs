//! What a third party can add from outside the library's crates.

mod backend;

use starforest::Device;

use crate::cases;
use crate::harness::{Rank, on_threads};

#[test]
fn a_backend_of_public_traits_passes_the_cases() {
    let mut checks = 0;
    for case in cases::read(&cases::built_in()).unwrap() {
        let ran = on_threads(case.ranks, |rank| {
            let rank = Rank { comm: rank.comm.clone(), device: Device::new(backend::Vault) };
            case.check_names().iter().enumerate().try_for_each(|(number, name)| {
                case.check(number, &rank).map_err(|error| format!("{name}: {error}").into())
            })
        });
        assert!(ran, "{} was skipped", case.name);
        checks += case.check_names().len();
    }
    println!("{checks} checks passed");
    assert!(checks > 0);
}
