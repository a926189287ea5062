//! The encoding of the messages that ranks trade during set-up.
//!
//! All ranks of a job share one byte order and word size, so values travel as they lie in memory.

use bytemuck::Pod;

use crate::{Error, Result};

/// A value that can be written into a message and read back.
pub trait Wire: Sized {
    /// Appends the value.
    fn put(&self, out: &mut Vec<u8>);

    /// Reads a value from the front of `bytes`, and advances past it.
    ///
    /// # Errors
    /// [`Error::Transport`] if the message is too short.
    fn take(bytes: &mut &[u8]) -> Result<Self>;

    /// A message that holds just this value.
    fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.put(&mut out);
        out
    }

    /// The value at the front of a message.
    fn decode(mut bytes: &[u8]) -> Result<Self> {
        Self::take(&mut bytes)
    }
}

pub(crate) fn malformed() -> Error {
    let reason = "a set-up message is malformed; do all ranks run the same version?";
    Error::Transport { rank: None, reason: reason.into() }
}

fn take_bytes<'a>(bytes: &mut &'a [u8], len: usize) -> Result<&'a [u8]> {
    bytes.split_off(..len).ok_or_else(malformed)
}

/// Appends a slice, in the encoding of a `Vec`.
pub fn put_slice<T: Pod>(values: &[T], out: &mut Vec<u8>) {
    // The spare bytes take what follows, and the envelope, without moving a large message.
    out.reserve(size_of_val(values) + 64);
    size_of_val(values).put(out);
    out.extend_from_slice(bytemuck::cast_slice(values));
}

/// The values that `bytes` holds, which need not be aligned.
pub fn to_vec<T: Pod>(bytes: &[u8]) -> Vec<T> {
    match bytemuck::try_cast_slice(bytes) {
        Ok(values) => values.to_vec(),
        Err(_) if size_of::<T>() == 0 => Vec::new(),
        Err(_) => bytemuck::pod_collect_to_vec(bytes),
    }
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        impl Wire for $type {
            fn put(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(bytemuck::bytes_of(self));
            }
            fn take(bytes: &mut &[u8]) -> Result<Self> {
                take_bytes(bytes, size_of::<Self>()).map(bytemuck::pod_read_unaligned)
            }
        }
    )*};
}

plain!(u8, u32, i32, u64, usize, f64);

impl Wire for bool {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }
    fn take(bytes: &mut &[u8]) -> Result<Self> {
        Ok(u8::take(bytes)? != 0)
    }
}

impl<T: Pod> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        put_slice(self, out);
    }
    fn take(bytes: &mut &[u8]) -> Result<Self> {
        let len = usize::take(bytes)?;
        take_bytes(bytes, len).map(to_vec)
    }
}

impl Wire for String {
    fn put(&self, out: &mut Vec<u8>) {
        put_slice(self.as_bytes(), out);
    }
    fn take(bytes: &mut &[u8]) -> Result<Self> {
        Self::from_utf8(Wire::take(bytes)?).map_err(|_| malformed())
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        if let Some(value) = self {
            value.put(out);
        }
    }
    fn take(bytes: &mut &[u8]) -> Result<Self> {
        bool::take(bytes)?.then(|| T::take(bytes)).transpose()
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }
    fn take(bytes: &mut &[u8]) -> Result<Self> {
        Ok((A::take(bytes)?, B::take(bytes)?))
    }
}
