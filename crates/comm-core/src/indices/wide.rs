//! Scans of whole lists, for which the oldest x86-64 vectors lack the comparisons.
#![allow(unsafe_code)]

/// Defines a function whose loops are compiled for AVX2 too. Iterators' own loops would not be.
macro_rules! wide {
    ($(#[$doc:meta])* fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $body:block) => {
        $(#[$doc])*
        #[inline]
        pub(super) fn $name($($argument: $type),*) -> $result {
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("avx2") {
                #[target_feature(enable = "avx2")]
                fn with_avx2($($argument: $type),*) -> $result $body
                // SAFETY: the processor has AVX2.
                return unsafe { with_avx2($($argument),*) };
            }
            $body
        }
    };
}

wide! {
    /// 0 for an empty list.
    fn largest(list: &[u32]) -> u32 {
        let mut largest = 0;
        for &index in list {
            largest = largest.max(index);
        }
        largest
    }
}

wide! {
    /// How many of the first entries of `new` are just `stride` above those of `old`, which is no
    /// shorter.
    fn steps_of(old: &[u32], new: &[u32], stride: u32) -> usize {
        let follows = |old: u32, new: u32| (new >= old) & (new.wrapping_sub(old) == stride);
        let mut done = 0;
        // Whole chunks first, without a branch an entry, so that the comparison is vectorised.
        for (old, new) in old.as_chunks::<32>().0.iter().zip(new.as_chunks::<32>().0) {
            let mut misses = 0;
            for k in 0..32 {
                misses |= u32::from(!follows(old[k], new[k]));
            }
            if misses != 0 {
                break;
            }
            done += 32;
        }
        while done < new.len() && follows(old[done], new[done]) {
            done += 1;
        }
        done
    }
}
