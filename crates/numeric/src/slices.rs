//! Cuts ranges and row-major matrices into slices.

use std::ops::Range;

use ndarray::{Array2, ArrayRef2};

/// Cuts a range into pieces of `size`, of which the last may be shorter.
#[inline]
pub fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(size).map(move |start| start..range.end.min(start + size))
}

/// A row of a row-major matrix.
#[inline(always)]
pub fn row<T>(matrix: &ArrayRef2<T>, index: usize) -> &[T] {
    matrix.row(index).to_slice().expect("row-major")
}

/// The same, to change.
#[inline(always)]
pub fn row_mut<T>(matrix: &mut ArrayRef2<T>, index: usize) -> &mut [T] {
    matrix.row_mut(index).into_slice().expect("row-major")
}

/// A copy of some columns that, unlike ndarray's, is row-major.
pub fn select_columns(table: &ArrayRef2<f64>, columns: &[usize]) -> Array2<f64> {
    Array2::from_shape_fn((table.nrows(), columns.len()), |(row, at)| table[[row, columns[at]]])
}
