//! `stencil`.

use super::Case;

pub fn cases() -> Vec<Case> {
    let million =
        |command| Case::new(command).prints("energy: 4000001").prints("checksum: 11999974");
    vec![
        million("stencil").ranks(&[1, 2, 3, 4, 5, 6, 7, 8]).on_devices(),
        million("stencil --n 1000003 --threads 1 --block 100000").ranks(&[2]).on_devices(),
        million("stencil --threads 3 --block 999999999").ranks(&[3]).on_devices(),
        million("stencil --threads 5 --block 257").ranks(&[2]),
        // Some ranks have one point, and some none.
        Case::new("stencil --n 6 --block 1")
            .ranks(&[1, 7])
            .on_devices()
            .prints("energy: 10")
            .prints("checksum: 50"),
        Case::new("stencil --n 1").threads_only().prints_near("energy", 0.0, 0.0),
        Case::new("stencil --block 0").threads_only().refuses("--block is \"0\""),
        Case::new("stencil --threads 0").threads_only().refuses("--threads is \"0\""),
    ]
}
