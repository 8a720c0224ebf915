//! Finds the neighbouring columns that are one category's one-hot code.

use std::ops::Range;

use ndarray::ArrayView2;
use nestcv_core::Column;
use nestcv_numeric::slices::row;

/// The features that are adjusted together, given the training `cells` with a row for each.
///
/// Most are alone. But neighbours of 0 and 1 are taken as a category's indicators if no row has a 1
/// in two of them and most rows have one. Adjusted apart, they would break that pattern in just
/// the rows whose confounds are extreme.
pub(super) fn runs(cells: ArrayView2<f64>, columns: &[Column]) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    let mut is_marked = vec![false; cells.ncols()];
    while start < columns.len() {
        let role = columns[start].role;
        let (mut end, mut marked) = (start, 0);
        is_marked.fill(false);
        while end < columns.len() && columns[end].levels.is_none() && columns[end].role == role {
            let column = row(&cells, end);
            let fits = |(&cell, &taken): (&f64, &bool)| cell == 0.0 || (cell == 1.0 && !taken);
            if !column.iter().zip(&is_marked).all(fits) {
                break;
            }
            for (taken, _) in is_marked.iter_mut().zip(column).filter(|(_, cell)| **cell == 1.0) {
                *taken = true;
                marked += 1;
            }
            end += 1;
        }
        let end = end.max(start + 1);
        if 2 * marked > cells.ncols() {
            runs.push(start..end);
        } else {
            runs.extend((start..end).map(|column| column..column + 1));
        }
        start = end;
    }
    runs
}
