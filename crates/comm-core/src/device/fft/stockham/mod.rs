//! FFTs from four small kernels, for a device without a library of them.
//!
//! Each axis is transformed a tile of lines at a time: [`Kernel::Weave`] copies the tile into a
//! work buffer, passes of [`Kernel::Butterfly`] take it back and forth between two such buffers,
//! and `Weave` copies it out. A length with a prime factor above 7 becomes a convolution of a
//! longer one (Bluestein's method). No kernel has a long loop, a barrier, or a sine: roots of unity
//! come from the host. All the planning is here, so that a backend only launches.

mod axis;
mod tables;
mod transformer;

pub use tables::root;
pub use transformer::{multiplier, transformer};

use crate::Result;
use crate::backend::Region;

/// The radices of [`Kernel::Butterfly`], in the order in which they are taken.
pub const RADICES: &[u32] = &[4, 2, 3, 5, 7];

/// A kernel. Each thread has a number `t`, and does nothing from `threads` on. Indices count
/// complex values, or reals in a real array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kernel {
    /// Arrays: source, weights, target. Words: `threads, flags, width, rows, filled, len,
    /// source_block, source_row, target_block, target_row`.
    ///
    /// Thread `(b·rows + j)·width + c` writes `target[b·target_block + j·target_row + c]`. For
    /// `j < filled`, the value is the source's at the like place, changed as the [`flags`] say, and
    /// times the factor. Otherwise it is 0.
    Weave,
    /// Arrays: source, roots, target. Words: `threads, part, stride, root_step, root_turn`.
    ///
    /// With radix R, thread `b·part + u`, for `u = p·stride + q`, takes the DFT of the R values
    /// `source[(b·R + r)·part + u]`, in which e^(−2πi·r/R) is `roots[r·root_turn]`. Result `k`,
    /// times `roots[p·k·root_step]`, goes to `target[b·R·part + (p·R + k)·stride + q]`.
    Butterfly(u32),
    /// Arrays: x. Words: `threads`. Thread `t` multiplies real `t` by the factor.
    Scale,
    /// Arrays: x, y. Words: `threads, conjugate`. Thread `t` multiplies `x[t]` by `y[t]`.
    Multiply,
}

impl Kernel {
    /// Every kernel.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Weave, Self::Scale, Self::Multiply]
            .into_iter()
            .chain(RADICES.iter().copied().map(Self::Butterfly))
    }

    /// The name of its entry point, without the radix.
    pub fn name(self) -> &'static str {
        match self {
            Self::Weave => "fft_weave",
            Self::Butterfly(_) => "fft_butterfly",
            Self::Scale => "fft_scale",
            Self::Multiply => "fft_multiply",
        }
    }
}

/// What [`Kernel::Weave`] does to a value, in this order.
pub mod flags {
    /// The source is real.
    pub const FROM_REAL: u32 = 1;
    /// The source has rows 0 to `len / 2`, and row `j` beyond is the conjugate of row `len − j`.
    /// Rows that are their own mirror count as real.
    pub const FROM_HALF: u32 = 2;
    /// Conjugates it.
    pub const CONJUGATE_FIRST: u32 = 4;
    /// Multiplies it by `weights[j]`.
    pub const WEIGH: u32 = 8;
    /// Conjugates it.
    pub const CONJUGATE_LAST: u32 = 16;
    /// The target is real, and takes the real part.
    pub const TO_REAL: u32 = 32;
}

/// One launch. The kernel stays within its arrays, each of which fits the device's window.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// One that has been prepared.
    pub kernel: Kernel,
    /// The first is the number of threads. Those that the kernel does not name are 0.
    pub words: [u32; 10],
    /// For [`Kernel::Weave`] and [`Kernel::Scale`].
    pub factor: f64,
    /// As the kernel lists them.
    pub arrays: &'a [Region<'a>],
}

impl<'a> Launch<'a> {
    fn new(kernel: Kernel, named: &[usize], factor: f64, arrays: &'a [Region<'a>]) -> Self {
        let words = std::array::from_fn(|i| named.get(i).map_or(0, |&word| word as u32));
        Self { kernel, words, factor, arrays }
    }
}

/// Takes launches, to run in order.
pub type Sink<'a> = dyn FnMut(Launch<'_>) -> Result<()> + 'a;

/// A backend's kernels, in one precision.
pub trait Kernels: Send + 'static {
    /// The most bytes of one array that a launch can be given.
    fn window(&self) -> usize;

    /// Compiles a kernel, unless it is ready.
    fn prepare(&mut self, kernel: Kernel) -> Result<()>;

    /// Submits what `record` launches.
    fn submit(&mut self, record: &dyn Fn(&mut Sink<'_>) -> Result<()>) -> Result<()>;
}
