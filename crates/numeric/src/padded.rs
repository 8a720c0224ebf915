//! Matrices laid out for vector code.

pub use crate::simd::LINE;
use crate::{Real, prefer_huge_pages, vectorized};

/// A matrix whose rows start on a cache line and are padded to whole lines, so that loops over a
/// row have no remainder. The padding is finite and has no meaning.
#[derive(Debug, Default)]
pub struct Padded<T = f32> {
    cells: Vec<T>,
    start: usize,
    rows: usize,
    stride: usize,
}

impl<T: Real> Padded<T> {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let mut matrix = Self::default();
        matrix.reshape(rows, columns);
        matrix
    }

    /// Changes the shape, keeping the memory if it is enough. The cells are left to be overwritten.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        (self.rows, self.stride) = (rows, columns.next_multiple_of(LINE));
        let needed = rows * self.stride + LINE;
        if self.cells.len() < needed {
            // Free first, so that the two are never held together.
            self.cells = Vec::new();
            self.cells = vec![T::zero(); needed];
            prefer_huge_pages(&mut self.cells);
            self.start = self.cells.as_ptr().align_offset(LINE * size_of::<f32>()) % LINE;
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The length of a row with its padding.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// A row with its padding.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[T] {
        &self.cells[self.start + row * self.stride..][..self.stride]
    }

    /// The same, to change.
    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.cells[self.start + row * self.stride..][..self.stride]
    }

    /// All rows, one after another.
    #[inline(always)]
    pub fn cells(&self) -> &[T] {
        &self.cells[self.start..][..self.rows * self.stride]
    }

    /// The same, to change.
    #[inline(always)]
    pub fn cells_mut(&mut self) -> &mut [T] {
        &mut self.cells[self.start..][..self.rows * self.stride]
    }
}

impl Padded {
    /// Becomes the square part of `whole` that has these rows and columns.
    pub fn select(&mut self, whole: &Self, rows: &[usize]) {
        self.reshape(rows.len(), rows.len());
        for (i, &row) in rows.iter().enumerate() {
            let source = whole.row(row);
            for (cell, &column) in self.row_mut(i).iter_mut().zip(rows) {
                *cell = source[column];
            }
        }
    }

    /// Subtracts multiples of some `rows` from `sums`.
    pub fn subtract_rows(&self, sums: &mut [f64], rows: &[usize], factors: &[f64]) {
        // Four at a time, to load and store the sums less often.
        let ((rows, last_rows), (factors, last_factors)) =
            (rows.as_chunks::<4>(), factors.as_chunks());
        vectorized(
            #[inline(always)]
            || {
                for (rows, factors) in rows.iter().zip(factors) {
                    self.subtract(sums, rows, factors);
                }
                for (&row, &factor) in last_rows.iter().zip(last_factors) {
                    self.subtract(sums, &[row], &[factor]);
                }
            },
        );
    }

    #[inline(always)]
    fn subtract<const N: usize>(&self, sums: &mut [f64], rows: &[usize; N], factors: &[f64; N]) {
        let rows = rows.map(|row| &self.row(row)[..sums.len()]);
        for i in 0..sums.len() {
            sums[i] = (0..N).fold(sums[i], |sum, k| sum - factors[k] * f64::from(rows[k][i]));
        }
    }
}
