//! Turns columns into rows.

use std::array::from_fn;

/// The side of the squares that are moved at once: a cache line of complex `f64`.
const SIDE: usize = 4;

/// Copies `from[i·from_stride + j]` to `to[j·to_stride + i]`, for `i < rows` and `j < columns`.
pub fn transpose<T: Copy>(
    from: &[T],
    from_stride: usize,
    to: &mut [T],
    to_stride: usize,
    [rows, columns]: [usize; 2],
) {
    let mut square = |i: usize, j: usize| {
        let lines: [&[T]; SIDE] = from_fn(|r| &from[(i + r) * from_stride + j..][..SIDE]);
        for c in 0..SIDE {
            to[(j + c) * to_stride + i..][..SIDE].copy_from_slice(&lines.map(|line| line[c]));
        }
    };
    let [whole_rows, whole_columns] = [rows, columns].map(|len| len - len % SIDE);
    let (down, across) = ((0..whole_rows).step_by(SIDE), (0..whole_columns).step_by(SIDE));
    // The side with the long stride is walked a row at a time.
    if from_stride >= to_stride {
        down.for_each(|i| across.clone().for_each(|j| square(i, j)));
    } else {
        across.for_each(|j| down.clone().for_each(|i| square(i, j)));
    }
    let mut one = |i: usize, j: usize| to[j * to_stride + i] = from[i * from_stride + j];
    (whole_rows..rows).for_each(|i| (0..columns).for_each(|j| one(i, j)));
    (whole_columns..columns).for_each(|j| (0..whole_rows).for_each(|i| one(i, j)));
}
