//! `gather_fft`. The values come from the closed form of a step function's transform.

use super::Case;

pub fn cases() -> Vec<Case> {
    let case = |command, ranks, first, checksum| {
        Case::new(command).ranks(ranks).on_devices().prints(first).prints(checksum)
    };
    vec![
        case("gather_fft", &[2], "first: 24 0 -1 5.027339492126", "checksum: -227.5114141574"),
        case("gather_fft", &[3], "first: 48 0 -1.5 11.39363116909", "checksum: -1167.998245711"),
        // A prime length in all, and one with a large prime factor.
        case(
            "gather_fft --n 1",
            &[7],
            "first: 28 0 -3.5 7.267824888003",
            "checksum: -157.5228943673",
        ),
        case(
            "gather_fft --n 1009",
            &[4],
            "first: 10090 0 -2 2569.396882347",
            "checksum: -128945583.6348",
        ),
        Case::new("gather_fft --n 0").refuses("--n is \"0\""),
        Case::new("gather_fft --n 4000000000").refuses("above the limit"),
    ]
}
