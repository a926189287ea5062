//! Kernel source, and the list of all that the library has.

/// What every program of the library starts with.
pub(crate) const PRELUDE: &str = include_str!("../kernels/prelude.cuh");

/// Source that is compiled and loaded as one module.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    name: String,
    source: String,
}

impl Program {
    /// Every program of the library. A new family of kernels adds its own here.
    pub fn all() -> Vec<Self> {
        [
            crate::moves::programs(),
            vec![crate::reductions::program()],
            #[cfg(feature = "fft")]
            crate::fft::programs(),
        ]
        .concat()
    }

    /// Joins `parts`, in order. The name is a word, for messages and files.
    pub fn new(name: &str, parts: &[&str]) -> Self {
        Self { name: name.into(), source: parts.join("\n") }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its source, which includes no file.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The name of its image in an architecture's folder. It holds a hash of the source, so that
    /// an image of another version is never loaded.
    pub fn file_name(&self) -> String {
        // FNV-1a, because the standard hasher may change between compilers.
        let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        format!("{}-{:016x}.bin", self.name, self.source.bytes().fold(0xcbf2_9ce4_8422_2325, mix))
    }
}
