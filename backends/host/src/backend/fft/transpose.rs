//! Turns columns into rows.
#![allow(unsafe_code)]

use std::array::from_fn;

use bytemuck::Pod;

/// The side of the squares that are moved at once: a cache line of complex `f64`.
const SIDE: usize = 4;

/// Copies `from[i·from_stride + j]` to `to[j·to_stride + i]`, for `i < rows` and `j < columns`.
pub fn transpose<T: Pod>(
    from: &[T],
    from_stride: usize,
    to: &mut [T],
    to_stride: usize,
    [rows, columns]: [usize; 2],
) {
    let strides = [from_stride, to_stride];
    let whole @ [whole_rows, whole_columns] = [rows, columns].map(|len| len - len % SIDE);
    if !avx::transpose(from, to, strides, whole) {
        for_each_square(strides, whole, |i, j| {
            let lines: [&[T]; SIDE] = from_fn(|r| &from[(i + r) * from_stride + j..][..SIDE]);
            for c in 0..SIDE {
                to[(j + c) * to_stride + i..][..SIDE].copy_from_slice(&lines.map(|line| line[c]));
            }
        });
    }
    let mut one = |i: usize, j: usize| to[j * to_stride + i] = from[i * from_stride + j];
    (whole_rows..rows).for_each(|i| (0..columns).for_each(|j| one(i, j)));
    (whole_columns..columns).for_each(|j| (0..whole_rows).for_each(|i| one(i, j)));
}

/// Visits each square's first row and column. The side with the long stride is walked in order.
#[inline(always)]
fn for_each_square(strides: [usize; 2], shape: [usize; 2], mut visit: impl FnMut(usize, usize)) {
    let [down, across] = shape.map(|len| len / SIDE);
    if strides[0] >= strides[1] {
        for i in 0..down {
            for j in 0..across {
                visit(SIDE * i, SIDE * j);
            }
        }
    } else {
        for j in 0..across {
            for i in 0..down {
                visit(SIDE * i, SIDE * j);
            }
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod avx {
    pub fn transpose<T>(_: &[T], _: &mut [T], _: [usize; 2], _: [usize; 2]) -> bool {
        false
    }
}

#[cfg(target_arch = "x86_64")]
mod avx {
    use std::arch::x86_64::{_mm256_loadu2_m128d, _mm256_storeu_pd};

    use super::{Pod, SIDE, for_each_square};

    /// Transposes whole squares of 16-byte values, two to a store. Says whether it could.
    pub fn transpose<T: Pod>(
        from: &[T],
        to: &mut [T],
        strides: [usize; 2],
        shape: [usize; 2],
    ) -> bool {
        if size_of::<T>() != 16 || shape.contains(&0) || !is_x86_feature_detected!("avx") {
            return false;
        }
        let end =
            |lines: usize, stride, len| (lines - 1).saturating_mul(stride).saturating_add(len);
        assert!(end(shape[0], strides[0], shape[1]) <= from.len());
        assert!(end(shape[1], strides[1], shape[0]) <= to.len());
        // SAFETY: the processor has AVX, and both matrices lie within their slices.
        unsafe { squares(from.as_ptr().cast(), to.as_mut_ptr().cast(), strides, shape) };
        true
    }

    #[target_feature(enable = "avx")]
    unsafe fn squares(
        from: *const [f64; 2],
        to: *mut [f64; 2],
        strides: [usize; 2],
        shape: [usize; 2],
    ) {
        for_each_square(strides, shape, |i, j| {
            for column in (0..SIDE).map(|c| j + c) {
                for row in [i, i + 2] {
                    // SAFETY: the caller's promise; these accesses need no alignment.
                    unsafe {
                        let low = from.add(row * strides[0] + column);
                        let pair = _mm256_loadu2_m128d(low.add(strides[0]).cast(), low.cast());
                        _mm256_storeu_pd(to.add(column * strides[1] + row).cast(), pair);
                    }
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_shape_is_transposed_and_nothing_else_is_written() {
        let from: Vec<[u64; 2]> = (1..=400).map(|i| [i, !i]).collect();
        for (rows, columns) in (0..144).map(|case| (case / 12, case % 12)) {
            for [from_stride, to_stride] in [[13, 20], [20, 13]] {
                let (mut to, mut expected) = (vec![[0; 2]; 400], vec![[0; 2]; 400]);
                for (i, j) in (0..rows * columns).map(|at| (at / columns, at % columns)) {
                    expected[j * to_stride + i] = from[i * from_stride + j];
                }
                super::transpose(&from, from_stride, &mut to, to_stride, [rows, columns]);
                assert_eq!(to, expected);
            }
        }
    }
}
