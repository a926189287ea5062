//! Structured grids with ghost cells.

use std::array::from_fn;

use starforest::{Comm, Error, Forest, Halo, HaloOptions, Result};

use crate::comm::starforest_comm;
use crate::forest::starforest_forest;
use crate::pointers::{Out, destroy, get, offer, slice};
use crate::status::{guard, starforest_status};

/// A grid of which each rank owns a box, and keeps it in a row-major array with ghost cells on both
/// sides of each axis. Ranks fill the process grid in row-major order.
pub struct starforest_halo {
    forest: Forest,
    first: Vec<usize>,
    cells: Vec<usize>,
    shape: Vec<usize>,
    process_grid: Vec<usize>,
}

/// One axis of a grid.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct starforest_axis {
    /// Its cells, on all ranks together.
    pub cells: usize,
    /// The ghost cells on either side of a box.
    pub width: usize,
    /// Whether it wraps round. If not, exchanges leave the ghosts past its ends alone.
    pub periodic: bool,
    /// The ranks along it; 0 to have that chosen.
    pub ranks: usize,
    /// The cells of each of those `ranks`; null for near-equal parts.
    pub split: *const usize,
}

/// Splits a grid of 1 to 4 axes, the slowest first, over the ranks. Without `corners`, only faces
/// are exchanged. Collective, with the same arguments on all ranks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_halo_create(
    comm: *const starforest_comm,
    axes: *const starforest_axis,
    axis_count: usize,
    corners: bool,
    out: *mut *mut starforest_halo,
) -> starforest_status {
    // SAFETY: the crate's contract.
    guard(|| unsafe {
        let (out, comm) = (Out::new(out), &get("comm", comm)?.0);
        let axes = match axis_count {
            1..=4 => slice("axes", axes, axis_count).and_then(|axes| with_splits(axes)),
            _ => Err(Error::invalid(format_args!("a grid has 1 to 4 axes, not {axis_count}"))),
        };
        out.fill_together((comm, "starforest_halo_create"), axes, |axes| match axes.len() {
            1 => create::<1>(comm, &axes, corners),
            2 => create::<2>(comm, &axes, corners),
            3 => create::<3>(comm, &axes, corners),
            _ => create::<4>(comm, &axes, corners),
        })
    })
}

type Axis<'a> = (starforest_axis, Option<&'a [usize]>);

unsafe fn with_splits(axes: &[starforest_axis]) -> Result<Vec<Axis<'_>>> {
    let with_split = |(number, &axis): (usize, &starforest_axis)| match axis {
        _ if axis.split.is_null() => Ok((axis, None)),
        _ if axis.ranks == 0 => {
            Err(Error::invalid(format_args!("axis {number} has a `split`, so it needs `ranks`")))
        }
        // SAFETY: the crate's contract.
        _ => Ok((axis, Some(unsafe { slice("split", axis.split, axis.ranks) }?))),
    };
    axes.iter().enumerate().map(with_split).collect()
}

fn create<const N: usize>(
    comm: &Comm,
    axes: &[Axis<'_>],
    corners: bool,
) -> Result<starforest_halo> {
    let plain: [_; N] = from_fn(|axis| axes[axis].0);
    let mut options = HaloOptions::new()
        .widths(plain.map(|axis| axis.width))
        .periodic(plain.map(|axis| axis.periodic))
        .process_grid(plain.map(|axis| axis.ranks))
        .corners(corners);
    for (axis, (_, split)) in axes.iter().enumerate() {
        if let Some(cells) = split {
            options = options.split(axis, cells);
        }
    }
    let halo = Halo::new(comm, plain.map(|axis| axis.cells), &options)?;
    Ok(starforest_halo {
        forest: halo.forest().clone(),
        first: halo.owned().map(|range| range.start).into(),
        cells: halo.owned().map(|range| range.len()).into(),
        shape: halo.array_shape().into(),
        process_grid: halo.process_grid().into(),
    })
}

/// A new handle to the forest whose leaves are the ghosts. Pass the whole array as both roots and
/// leaves: a bcast updates the ghosts, and a reduce combines them into their owners' cells.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_halo_forest(
    halo: *const starforest_halo,
    out: *mut *mut starforest_forest,
) -> starforest_status {
    // SAFETY: the crate's contract.
    guard(|| unsafe {
        Out::new(out).fill(|| Ok(starforest_forest(get("halo", halo)?.forest.clone())))
    })
}

/// For each axis: the global index of this rank's first cell, the number of its cells, the extent
/// of its array with the ghosts, and the number of ranks. Each may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_halo_box(
    halo: *const starforest_halo,
    first: *mut usize,
    cells: *mut usize,
    shape: *mut usize,
    ranks: *mut usize,
) -> starforest_status {
    // SAFETY: the crate's contract.
    guard(|| unsafe {
        let halo = get("halo", halo)?;
        offer("first", first, &halo.first)?;
        offer("cells", cells, &halo.cells)?;
        offer("shape", shape, &halo.shape)?;
        offer("ranks", ranks, &halo.process_grid)
    })
}

/// Frees the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn starforest_halo_destroy(halo: *mut starforest_halo) -> starforest_status {
    // SAFETY: the crate's contract.
    unsafe { destroy(halo) }
}
