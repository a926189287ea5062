//! The kernels for host arrays that are not contiguous, such as a transposed `ndarray` view.

use comm_core::backend::{Combine, Indices, Scattered};

use crate::Combiner;
use crate::moves::for_each_row;

/// Fills `out` with the blocks of `array`, `unit` bytes each, that `list` names.
pub fn pack(array: &dyn Scattered, list: &Indices, unit: usize, out: &mut [u8]) {
    for_each_row(list, 0, out.len(), unit, array.bytes(), |offset, start, len| {
        array.read(start, &mut out[offset..][..len]);
    });
}

/// Combines the blocks of `values`, in order, into those of `array` that `list` names, and writes
/// to `fetched` what each found there. `scratch` is resized once, and reused after that.
pub fn unpack(
    values: &[u8],
    array: &mut dyn Scattered,
    list: &Indices,
    (op, unit): (Combine<'_>, usize),
    mut fetched: Option<&mut [u8]>,
    scratch: &mut Vec<u8>,
) {
    let combiner = Combiner::new(op, unit);
    let step = unit * (crate::moves::CHUNK_BYTES / unit).max(1);
    scratch.resize(step, 0);
    for_each_row(list, 0, values.len(), unit, array.bytes(), |offset, start, len| {
        let values = &values[offset..][..len];
        if let Some(fetched) = &mut fetched {
            array.read(start, &mut fetched[offset..][..len]);
        }
        if matches!(op, Combine::Replace) {
            return array.write(start, values);
        }
        for (at, values) in (start..).step_by(step).zip(values.chunks(step)) {
            let old = &mut scratch[..values.len()];
            array.read(at, old);
            combiner.run(values, old);
            array.write(at, old);
        }
    });
}
