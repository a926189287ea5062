//! A square sparse matrix whose rows go to the ranks in blocks.

use std::ops::{AddAssign, Mul, Range};
use std::path::Path;

use starforest::Complex;
use starforest::prelude::*;

use super::matrix_market::MatrixFile;
use super::{Result, agree};

/// The edge of the grid that stands in for a file.
const GRID: u64 = 20;

/// What a matrix can hold.
pub trait Value: Copy + Default + AddAssign + Mul<Output = Self> {
    const IS_COMPLEX: bool;
    fn new(value: Complex<f64>) -> Self;
}

impl Value for f64 {
    const IS_COMPLEX: bool = false;
    fn new(value: Complex<f64>) -> Self {
        value.re
    }
}

impl Value for Complex<f64> {
    const IS_COMPLEX: bool = true;
    fn new(value: Complex<f64>) -> Self {
        value
    }
}

/// The row is counted from the rank's first. A `usize` column is local, and a `u64` one global.
#[derive(Clone, Copy)]
pub struct Entry<T, Column = usize> {
    pub row: usize,
    pub column: Column,
    pub value: T,
}

/// One rank's rows.
pub struct Rows<T> {
    /// The number of rows on all ranks.
    pub size: u64,
    /// Which of them these are.
    pub range: Range<u64>,
    /// By row, and then by global column. Repeated entries add up.
    entries: Vec<Entry<T, u64>>,
}

/// Reads a Matrix Market file; without one, makes the 7-point Laplacian of a cube. Collective.
pub fn load<T: Value>(comm: &Comm, path: Option<&Path>) -> Result<Rows<T>> {
    let file = agree(comm, path.map(|path| MatrixFile::open(path, T::IS_COMPLEX)).transpose())?;
    let size = file.as_ref().map_or(GRID.pow(3), |file| file.size);
    agree(comm, check_room(size))?;
    let range = Layout::even(comm, size)?.owned();

    let mut entries = Vec::new();
    let keep = |row: u64, column, value| {
        if range.contains(&row) {
            entries.push(Entry { row: (row - range.start) as usize, column, value: T::new(value) });
        }
    };
    match file {
        Some(file) => agree(comm, file.read(keep))?,
        None => laplacian(range.clone(), keep),
    }
    entries.sort_by_key(|entry| (entry.row, entry.column));
    Ok(Rows { size, range, entries })
}

/// A mistyped size should get a message, not an abort when the vectors are allocated.
fn check_room(size: u64) -> Result {
    let mut vectors = Vec::<[f64; 8]>::new();
    let reserved = vectors.try_reserve_exact(size.try_into()?);
    std::hint::black_box(vectors);
    reserved.map_err(|_| format!("vectors of {size} rows do not fit in memory").into())
}

fn laplacian(rows: Range<u64>, mut take: impl FnMut(u64, u64, Complex<f64>)) {
    for row in rows {
        take(row, row, Complex::from(6.0));
        for stride in [1, GRID, GRID * GRID] {
            let position = row / stride % GRID;
            if position > 0 {
                take(row, row - stride, -Complex::ONE);
            }
            if position + 1 < GRID {
                take(row, row + stride, -Complex::ONE);
            }
        }
    }
}

impl<T: Value> Rows<T> {
    pub fn len(&self) -> usize {
        (self.range.end - self.range.start) as usize
    }

    /// The distinct columns that other ranks own, ascending.
    pub fn ghost_columns(&self) -> Vec<u64> {
        let mut columns: Vec<_> = self.entries.iter().map(|entry| entry.column).collect();
        columns.retain(|column| !self.range.contains(column));
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// The entries, still in order, with their columns as indices into `[owned | ghosts]`.
    pub fn with_local_columns(&self, map: &IndexMap) -> Vec<Entry<T>> {
        let local = |&Entry { row, column, value }| Entry {
            row,
            column: map.local(column).expect("the map has every column"),
            value,
        };
        self.entries.iter().map(local).collect()
    }

    pub fn diagonal(&self) -> Vec<T> {
        let mut diagonal = vec![T::default(); self.len()];
        for entry in self.entries.iter().filter(|e| e.column == self.range.start + e.row as u64) {
            diagonal[entry.row] += entry.value;
        }
        diagonal
    }
}

/// y += A·x, for the part of A in `entries`.
pub fn multiply_add<T: Value>(entries: &[Entry<T>], x: &[T], y: &mut [T]) {
    for entry in entries {
        y[entry.row] += entry.value * x[entry.column];
    }
}
