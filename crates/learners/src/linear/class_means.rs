//! The rows and the mean of each class.

use ndarray::{Array2, aview1};
use nestcv_core::{Dataset, Result};

/// The classes that have training rows, in their order.
pub(super) struct ClassMeans {
    /// The rows of each class.
    pub(super) rows: Vec<Vec<usize>>,
    /// Classes by features.
    pub(super) means: Array2<f64>,
    /// For each feature, the sum of squared distances from the mean of the row's class.
    pub(super) within_squares: Vec<f64>,
}

impl ClassMeans {
    pub(super) fn of(train: &Dataset) -> Result<Self> {
        let mut rows = vec![Vec::new(); train.target().class_counts().len()];
        for (row, &label) in train.labels()?.iter().enumerate() {
            rows[label].push(row);
        }
        rows.retain(|rows| !rows.is_empty());

        let mut means = Array2::zeros((rows.len(), train.ncols()));
        let mut within_squares = vec![0.0; train.ncols()];
        for (rows, mut mean) in rows.iter().zip(means.rows_mut()) {
            let moments = train.features().subset(rows).moments();
            mean.assign(&aview1(&moments.mean));
            for (sum, squares) in within_squares.iter_mut().zip(moments.squares) {
                *sum += squares;
            }
        }
        Ok(Self { rows, means, within_squares })
    }

    /// The number of rows of each class.
    pub(super) fn counts(&self) -> Vec<usize> {
        self.rows.iter().map(Vec::len).collect()
    }
}
