//! The exchange between two sets of boxes.

use comm_core::{Comm, Element, Error, Result};
use comm_patterns::{Patch, Redistribution};

use crate::step::Exchange;

/// The number of values in the array that holds `patches`.
pub fn array_len<const N: usize>(patches: &[Patch<N>]) -> usize {
    patches.iter().map(Patch::array_len).fold(0, usize::saturating_add)
}

/// The shape of that array: flat, unless it holds just one box.
pub fn array_shape<const N: usize>(patches: &[Patch<N>]) -> Vec<usize> {
    match patches {
        [only] => only.array_shape().into(),
        _ => vec![array_len(patches)],
    }
}

/// Plans the move of a grid of `T`. One side is the user's argument `name`, and errors say so.
/// Collective.
pub fn exchange<T: Element, const N: usize>(
    comm: &Comm,
    name: &str,
    shape: [usize; N],
    [from, to]: [&[Patch<N>]; 2],
) -> Result<Exchange> {
    let rename = |text: String| {
        ["`from`", "`to`"].iter().fold(text, |text, side| text.replace(side, &format!("`{name}`")))
    };
    let redistribution =
        Redistribution::new(comm, shape, from, to).map_err(|error| match error {
            Error::Invalid { rank, reason } => Error::Invalid { rank, reason: rename(reason) },
            Error::TooLarge { rank, what, value, limit } => {
                Error::TooLarge { rank, what: rename(what), value, limit }
            }
            error => error,
        })?;
    Exchange::new::<T>(redistribution.forest(), &format!("FFT {name}"), [from, to].map(array_len))
}
