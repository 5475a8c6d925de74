//! Row-major activations, and the one way in which threads write to them side by side.

use std::marker::PhantomData;
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Matrix {
    pub values: Vec<f32>,
    pub columns: usize,
}

impl Matrix {
    pub fn rows(&self) -> usize {
        self.values.len().checked_div(self.columns).unwrap_or(0)
    }

    pub fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.columns..][..self.columns]
    }

    /// Changes the shape and keeps the memory. The values are left for the caller to overwrite.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        self.values.resize(rows * columns, 0.0);
        self.columns = columns;
    }

    /// Adds as many of `addends` as the matrix has values.
    pub fn add(&mut self, addends: &[f32]) {
        self.values.iter_mut().zip(addends).for_each(|(value, addend)| *value += addend);
    }

    pub fn select_rows(&self, indexes: impl Iterator<Item = usize>) -> Self {
        let rows: Vec<&[f32]> = indexes.map(|index| self.row(index)).collect();
        Self { values: rows.concat(), columns: self.columns }
    }

    /// Splits the matrix into strips of `width` columns; the last may be narrower.
    pub fn strips(&mut self, width: usize) -> Vec<Tile<'_>> {
        let (rows, stride, origin) = (self.rows(), self.columns, self.values.as_mut_ptr());
        (0..stride)
            .step_by(width)
            .map(|first| Tile {
                origin: origin.wrapping_add(first),
                stride,
                rows: 0..rows,
                columns: width.min(stride - first),
                matrix: PhantomData,
            })
            .collect()
    }
}

/// The exclusive right to write a rectangle of a [`Matrix`].
///
/// A strip of columns is not a slice, so safe Rust cannot hand strips to different threads.
pub struct Tile<'matrix> {
    /// The tile's first column in the matrix's first row.
    origin: *mut f32,
    stride: usize,
    rows: Range<usize>,
    columns: usize,
    matrix: PhantomData<&'matrix mut [f32]>,
}

#[allow(unsafe_code)]
// SAFETY: A tile stands for a mutable borrow of cells that no other tile covers.
unsafe impl Send for Tile<'_> {}

impl Tile<'_> {
    /// Splits off the first `count` rows as a tile of their own.
    pub fn take_rows(&mut self, count: usize) -> Self {
        assert!(count <= self.rows.len());
        let taken = self.rows.start..self.rows.start + count;
        self.rows.start = taken.end;
        Self { rows: taken, ..*self }
    }

    #[allow(unsafe_code)]
    #[inline(always)]
    pub fn row(&mut self, index: usize) -> &mut [f32] {
        assert!(index < self.rows.len());
        let offset = (self.rows.start + index) * self.stride;
        // SAFETY: The row is inside this tile, tiles never overlap, and the matrix stays mutably
        // borrowed for as long as any of its tiles lives.
        unsafe { std::slice::from_raw_parts_mut(self.origin.add(offset), self.columns) }
    }
}
