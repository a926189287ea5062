//! `pairs_minloc`, and through it the option `--device`.

use super::Case;

pub fn cases() -> Vec<Case> {
    vec![
        Case::new("pairs_minloc")
            .ranks(&[3])
            .on_devices()
            .prints("reduce: 1 6 11 16 | 21 26 6 7 | 8 9 10 11")
            .prints("minloc: 0 1 1 6 0 1 2 3 | 0 1 0 1 2 3 2 3 | 8 9 10 11 6 7 6 7"),
        Case::new("pairs_minloc --device gpu").refuses("no device is named \"gpu\""),
        Case::new("pairs_minloc --device wgpu:1000").refuses("no device for wgpu:1000"),
    ]
}
