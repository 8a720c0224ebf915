//! Keeps the always-kept columns out of the shrinkage.
//!
//! Within the classes, the ordinary columns are regressed on them. The residuals are uncorrelated
//! with them, so the discriminant is the sum of two: theirs, unshrunk, and that of the residuals.
//! Only the residuals' covariance is shrunk.

use ndarray::{Array2, ArrayView2};
use nestcv_core::{ColumnRole, Dataset, Result};
use nestcv_numeric::slices::select_columns;

use super::within::Within;
use crate::linear::partial::Partial;

/// The regression of the ordinary columns on the always-kept ones, within the classes.
pub(super) struct Adjustment {
    partial: Partial,
    always: Vec<usize>,
    ordinary: Vec<usize>,
    /// Outputs by always-kept columns: their own discriminant.
    own_weights: Array2<f64>,
    /// Outputs by ordinary columns: the contrasts of the residuals.
    pub(super) contrasts: Array2<f64>,
}

impl Adjustment {
    /// The regression, and the ordinary columns' residuals of the `deviations`.
    pub(super) fn fit(
        train: &Dataset,
        mut deviations: Array2<f64>,
        mut contrasts: Array2<f64>,
    ) -> Result<(Self, Array2<f64>)> {
        let always = train.features().positions(ColumnRole::Always);
        let ordinary = train.features().positions(ColumnRole::Ordinary);
        let own_weights = Within::Deviations(select_columns(&deviations, &always))
            .unshrunk_weights(train.nrows(), &select_columns(&contrasts, &always))?;

        let mut no_targets = Array2::zeros((train.nrows(), contrasts.nrows()));
        let partial = Partial::remove(train, &mut deviations, &mut no_targets)?;
        partial.remove_from(&mut contrasts);
        let (residuals, contrasts) =
            (select_columns(&deviations, &ordinary), select_columns(&contrasts, &ordinary));
        Ok((Self { partial, always, ordinary, own_weights, contrasts }, residuals))
    }

    /// The weights of all columns, given those of the residuals.
    pub(super) fn all_weights(&self, of_residuals: ArrayView2<f64>) -> Array2<f64> {
        let columns = self.always.len() + self.ordinary.len();
        let mut all = Array2::zeros((of_residuals.nrows(), columns));
        for (&column, weights) in self.ordinary.iter().zip(of_residuals.columns()) {
            all.column_mut(column).assign(&weights);
        }
        self.partial.complete(&mut all);
        for (&column, weights) in self.always.iter().zip(self.own_weights.columns()) {
            all.column_mut(column).scaled_add(1.0, &weights);
        }
        all
    }
}
