//! What is done with square tables of distances and gaps.

use nestcv_core::vectorized;

use crate::table::{LINE, Table};

impl Table {
    /// Becomes the square part of `whole` that has these rows and columns.
    pub(super) fn select(&mut self, whole: &Self, rows: &[usize]) {
        self.reshape(rows.len(), rows.len());
        for (i, &row) in rows.iter().enumerate() {
            let source = whole.row(row);
            for (cell, &column) in self.row_mut(i).iter_mut().zip(rows) {
                *cell = source[column];
            }
        }
    }

    /// Subtracts multiples of some `rows` from `sums`.
    pub(super) fn subtract_rows(&self, sums: &mut [f64], rows: &[usize], factors: &[f64]) {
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

    /// Copies the lower triangle of a square table onto the upper one.
    pub(super) fn mirror(&mut self) {
        let (rows, stride) = (self.rows(), self.stride());
        // A band of rows takes one whole cache line from each row below it.
        for first in (0..rows).step_by(LINE) {
            let height = LINE.min(rows - first);
            let (band, below) = self.cells_mut()[first * stride..].split_at_mut(height * stride);
            for (i, j) in (0..height).flat_map(|i| (0..i).map(move |j| (i, j))) {
                band[j * stride + first + i] = band[i * stride + first + j];
            }
            for (tile, source) in below.chunks(LINE * stride).enumerate() {
                for (i, row) in band.chunks_exact_mut(stride).enumerate() {
                    let cells = &mut row[first + (tile + 1) * LINE..][..LINE];
                    for (cell, source) in cells.iter_mut().zip(source.chunks_exact(stride)) {
                        *cell = source[first + i];
                    }
                }
            }
        }
    }
}
