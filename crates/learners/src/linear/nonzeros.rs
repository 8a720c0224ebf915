//! Finds out whether nearly every cell of a table has its column's usual value, as after one-hot
//! encoding a column of many levels.

use nestcv_core::Features;
use nestcv_numeric::sparse::SparseRows;

use crate::origin::central_origin;

/// The centred features, stored as their differences from the usual values.
///
/// Gives up as soon as the rows so far have over their share of the `most` entries, or over one
/// cell in twenty.
pub(super) fn sparse_rows(features: &Features, most: f64) -> Option<SparseRows> {
    let (rows, width) = (features.nrows(), features.ncols());
    let per_row = (most / rows as f64).min(width as f64 / 20.0);
    if per_row < 1.0 {
        return None;
    }
    let usual = central_origin(features);
    let (mut entries, mut starts, mut buffer) = (Vec::new(), vec![0], Vec::new());
    for row in 0..rows {
        let cells = features.tile(row..row + 1, 0..width, &mut buffer).iter().zip(&usual);
        let differences = cells.map(|(cell, usual)| cell - usual).enumerate();
        entries.extend(differences.filter(|&(_, difference)| difference != 0.0));
        starts.push(entries.len());
        if entries.len() as f64 > per_row * (row + 2) as f64 {
            return None;
        }
    }
    Some(SparseRows::centred(entries, starts, width))
}
