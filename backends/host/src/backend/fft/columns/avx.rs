//! A pass over columns, in AVX with fused multiply-adds.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::{Pod, cast, cast_slice};
use comm_core::Complex;
use comm_core::backend::fft::Direction;

use super::butterflies::{Lanes, transform};
use super::{Columns, Pass, Real};

pub(super) fn is_available() -> bool {
    is_x86_feature_detected!("avx") && is_x86_feature_detected!("fma")
}

trait Vector: Lanes + Pod {
    type Real: Pod;

    /// The signs with which [`Lanes::turn`] multiplies by −i, or for the inverse by i.
    fn quarter(direction: Direction) -> Self;
    fn broadcast(real: Self::Real) -> Self;
    /// Times a complex number, of which each part fills a vector.
    fn times(self, re: Self, im: Self) -> Self;
}

macro_rules! vector {
    ($name:ident: $type:ty = [$real:ty; $len:literal], $swap:expr, $add:ident $sub:ident $mul:ident
     $xor:ident $fmadd:ident $fmaddsub:ident) => {
        /// Private, and used only under `run`, which checks for the instructions.
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        struct $name($type);

        // SAFETY: it is just a vector of reals.
        unsafe impl bytemuck::Zeroable for $name {}
        // SAFETY: as above.
        unsafe impl Pod for $name {}

        impl Lanes for $name {
            #[inline(always)]
            fn splat(value: f64) -> Self {
                Self::broadcast(value as $real)
            }

            vector!(@lift add(self, other) $add(self.0, other.0));
            vector!(@lift sub(self, other) $sub(self.0, other.0));
            vector!(@lift mul(self, other) $mul(self.0, other.0));
            vector!(@lift add_product(self, a, b) $fmadd(a.0, b.0, self.0));
            vector!(@lift turn(self, signs) $xor($swap(self.0), signs.0));
        }

        impl Vector for $name {
            type Real = $real;

            #[inline(always)]
            fn quarter(direction: Direction) -> Self {
                let signs = if direction == Direction::Forward { [0.0, -0.0] } else { [-0.0, 0.0] };
                cast::<[[$real; 2]; $len / 2], _>([signs; $len / 2])
            }

            #[inline(always)]
            fn broadcast(real: $real) -> Self {
                cast([real; $len])
            }

            vector!(@lift times(self, re, im) $fmaddsub(self.0, re.0, $mul($swap(self.0), im.0)));
        }
    };
    (@lift $method:ident($self:ident $(, $argument:ident)*) $body:expr) => {
        #[inline(always)]
        fn $method($self $(, $argument: Self)*) -> Self {
            // SAFETY: `run` has checked for the instructions.
            Self(unsafe { $body })
        }
    };
}

vector!(Doubles: __m256d = [f64; 4], _mm256_permute_pd::<0b0101>, _mm256_add_pd _mm256_sub_pd
    _mm256_mul_pd _mm256_xor_pd _mm256_fmadd_pd _mm256_fmaddsub_pd);
vector!(Singles: __m256 = [f32; 8], _mm256_permute_ps::<0b1011_0001>, _mm256_add_ps _mm256_sub_ps
    _mm256_mul_ps _mm256_xor_ps _mm256_fmadd_ps _mm256_fmaddsub_ps);

/// Without a `source`, the pass is the only one, and works in place.
pub(super) fn run<R: Real>(
    pass: &Pass<'_, R>,
    source: Option<&[Complex<R>]>,
    target: &mut [Complex<R>],
) {
    let len = pass.roots.len();
    let [read, written] =
        pass.strides.map(|s| (len - 1).saturating_mul(s).saturating_add(pass.width));
    assert!(read <= source.unwrap_or(target).len() && written <= target.len());
    assert!(is_available() && pass.width.is_multiple_of(Columns::<R>::LANES));
    let to = target.as_mut_ptr();
    let from = source.map_or(to.cast_const(), <[_]>::as_ptr);
    // SAFETY: the processor has the instructions, and each slice has `len` rows of whole vectors.
    unsafe {
        match size_of::<R>() {
            8 => by_radix::<R, Doubles>(pass, from, to),
            _ => by_radix::<R, Singles>(pass, from, to),
        }
    }
}

#[target_feature(enable = "avx,fma")]
unsafe fn by_radix<R: Real, V: Vector>(
    pass: &Pass<'_, R>,
    from: *const Complex<R>,
    to: *mut Complex<R>,
) {
    // SAFETY: the same contract.
    unsafe {
        match pass.radix {
            2 => groups::<R, V, 2>(pass, from, to),
            3 => groups::<R, V, 3>(pass, from, to),
            4 => groups::<R, V, 4>(pass, from, to),
            5 => groups::<R, V, 5>(pass, from, to),
            _ => groups::<R, V, 8>(pass, from, to),
        }
    }
}

/// The butterflies of one group share their roots of unity, which in group 0 are all 1.
#[target_feature(enable = "avx,fma")]
#[allow(clippy::needless_range_loop, reason = "constant indices keep the values in registers")]
unsafe fn groups<R: Real, V: Vector, const RADIX: usize>(
    pass: &Pass<'_, R>,
    from: *const Complex<R>,
    to: *mut Complex<R>,
) {
    let &Pass { done, roots, direction, factor, width, strides: [read, written], .. } = pass;
    let (groups, quarter) = (roots.len() / done / RADIX, V::quarter(direction));
    let broadcast = |real: R| V::broadcast(cast_slice(&[real])[0]);
    let (is_scaled, factor) = (groups == 1 && factor != R::one(), broadcast(factor));
    for group in 0..groups {
        let mut twiddles = [[quarter; 2]; RADIX];
        for k in 1..RADIX {
            let root = roots[group * k * done];
            let im = if direction == Direction::Forward { root.im } else { -root.im };
            twiddles[k] = [broadcast(root.re), broadcast(im)];
        }
        for row in 0..done {
            let from = from.wrapping_add((row + done * group) * read);
            let to = to.wrapping_add((row + done * group * RADIX) * written);
            for column in (0..width).step_by(Columns::<R>::LANES) {
                let mut x = [quarter; RADIX];
                for k in 0..RADIX {
                    let at = from.wrapping_add(column + k * done * groups * read);
                    // SAFETY: its row is below `done · groups · RADIX`, which is at most `len`.
                    x[k] = unsafe { at.cast::<V>().read_unaligned() };
                }
                transform(&mut x, quarter);
                if group > 0 {
                    for k in 1..RADIX {
                        x[k] = x[k].times(twiddles[k][0], twiddles[k][1]);
                    }
                } else if is_scaled {
                    for k in 0..RADIX {
                        x[k] = x[k].mul(factor);
                    }
                }
                for k in 0..RADIX {
                    let at = to.wrapping_add(column + k * done * written);
                    // SAFETY: as above.
                    unsafe { at.cast::<V>().write_unaligned(x[k]) };
                }
            }
        }
    }
}
