//! A plane of the grid as a picture.

use starforest::ndarray::{Array2, Array3, Axis};
use starforest::prelude::*;

use crate::common::{Result, agree, report};

/// Small grids are magnified to about this many pixels a side.
const PIXELS: usize = 600;

/// From the lowest value to the highest: blue, white, red.
const COLOURS: [[f64; 3]; 3] = [[40.0, 80.0, 170.0], [245.0, 245.0, 245.0], [190.0, 40.0, 40.0]];

/// Collects the plane in the middle of the first axis on rank 0, which writes it. Collective.
pub fn draw_middle_plane(halo: &Halo<3>, field: &Array3<f64>, path: &str) -> Result {
    let (comm, [n, rows, columns]) = (halo.comm(), halo.global_shape());
    let ([i, j, k], [_, height, width]) = (halo.owned(), halo.array_shape());
    let (ours, layer) = match i.contains(&(n / 2)) {
        true => (Patch::new([j, k]), 1 + n / 2 - i.start),
        false => (Patch::new([0..0, 0..0]), 0),
    };
    let ours = ours.within([height, width], [1, 1]);
    let whole = Patch::split([rows, columns], [1, 1], comm.rank());
    let mut plane = Array2::zeros(whole.array_shape());
    let gather = Redistribution::new(comm, [rows, columns], &[ours], &[whole])?;
    gather.plan(1)?.forward(&field.index_axis(Axis(0), layer), &mut plane)?;

    let written = if comm.rank() == 0 { write_png(&plane, path) } else { Ok(()) };
    agree(comm, written.map_err(|error| format!("cannot write {path}: {error}").into()))?;
    let (low, high) = span(&plane);
    report(comm, "image", format_args!("{low:.6} in blue to {high:.6} in red"));
    Ok(())
}

fn span(plane: &Array2<f64>) -> (f64, f64) {
    plane.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &u| (low.min(u), high.max(u)))
}

fn write_png(plane: &Array2<f64>, path: &str) -> Result {
    let ((low, high), zoom) = (span(plane), (PIXELS / plane.nrows()).max(1));
    let (height, width) = (plane.nrows() * zoom, plane.ncols() * zoom);
    let pixel = |at: usize| {
        let value = plane[[at / width / zoom, at % width / zoom]];
        let place = if high > low { 2.0 * (value - low) / (high - low) } else { 1.0 };
        let (from, share) = if place < 1.0 { (0, place) } else { (1, place - 1.0) };
        [0, 1, 2].map(|c| (COLOURS[from][c] * (1.0 - share) + COLOURS[from + 1][c] * share) as u8)
    };
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&(0..height * width).flat_map(pixel).collect::<Vec<_>>())?;
    writer.finish()?;
    Ok(std::fs::write(path, bytes)?)
}
