//! Chooses the instruction set at run time.
#![allow(unsafe_code)]

use comm_core::backend::reductions::{Partial, Task};

use super::Scratch;

pub(super) fn run(scratch: &mut Scratch, tasks: &[Task<'_>], partials: &mut [Partial]) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(scratch: &mut Scratch, tasks: &[Task<'_>], partials: &mut [Partial]) {
            scratch.run_tiles(tasks, partials);
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(scratch, tasks, partials) };
    }
    scratch.run_tiles(tasks, partials);
}
