//! Tables in which nearly every cell has its column's usual value, as after one-hot encoding a
//! column of many levels.

use nestcv_core::{Features, Moments};
use nestcv_numeric::sparse::{self, SparseMatrix, SparseRows};

use crate::origin::central_origin;

/// The features less the means of these `moments`, if sparse products with them are the faster.
///
/// A table that was given dense, such as one of dummy columns, is read for its differences from
/// the usual values. That stops as soon as the rows so far have too many.
pub(super) fn centred_sparse(features: &Features, moments: &Moments) -> Option<SparseMatrix> {
    let (rows, width) = (features.nrows(), features.ncols());
    if features.is_sparse() || !sparse::pays(1, width) {
        return features.centred_sparse(moments);
    }
    let usual = central_origin(features);
    let (mut table, mut buffer) = (SparseRows::new(width, 0), Vec::new());
    for row in 0..rows {
        let cells = features.tile(row..row + 1, 0..width, &mut buffer);
        for (j, (cell, usual)) in cells.iter().zip(&usual).enumerate() {
            if cell != usual {
                table.push(j, cell - usual);
            }
        }
        table.end_row();
        // The table is in memory anyway, so the gain must be clear.
        if !sparse::pays(3 * table.values().len() / (row + 2), width) {
            return None;
        }
    }
    let offsets = usual.iter().zip(&moments.mean).map(|(usual, mean)| usual - mean).collect();
    Some(SparseMatrix::new(table, offsets))
}
