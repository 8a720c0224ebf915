//! Ridge beside always-kept columns, on a table that is mostly zeros.
//!
//! To regress those columns out of the others, as [`partial`](crate::linear::partial) does, would
//! fill in every zero. Here they are regressed out of the residuals of each step instead.

use ndarray::{Array1, Array2, ArrayViewMut1, Axis, aview_mut1, aview1};
use nestcv_core::{ColumnRole, Context, Dataset, Learner, Result};
use nestcv_numeric::span::Span;

use super::Ridge;
use super::iterative::SparseEquations;
use crate::input::check_sparse_training;
use crate::linear::model::LinearModel;
use crate::origin::exact_mean;

/// The always-kept columns of a training set whose rows have weights. There may be none.
#[derive(Default)]
pub(super) struct AlwaysColumns {
    pub(super) places: Vec<usize>,
    /// An axis a row. Under the weights they are orthonormal, and have a mean of 0.
    axes: Array2<f64>,
    /// The weight of each column in each axis.
    loadings: Array2<f64>,
}

impl AlwaysColumns {
    pub(super) fn of(train: &Dataset, weights: &[f64]) -> Self {
        let places = train.features().positions(ColumnRole::Always);
        if places.is_empty() {
            return Self::default();
        }
        let (columns, weights) =
            (train.features().select_columns(&places).into_array(), aview1(weights));
        // Measuring from the first row leaves a constant column at exactly 0.
        let mut centred = &columns - &columns.row(0);
        centred -= &(weights.dot(&centred) / weights.sum());
        let weighted = &centred * &weights.sqrt().insert_axis(Axis(1));
        let span = Span::about(weighted.view(), Array1::zeros(places.len()).view());
        let loadings =
            span.expect("correlations are finite").loadings / (train.nrows() as f64).sqrt();
        let axes = centred.dot(&loadings).t().as_standard_layout().into_owned();
        Self { places, axes, loadings }
    }

    /// Takes off the `residuals` what these columns explain, and gives the share of each axis.
    pub(super) fn remove_from(&self, residuals: &mut [f64], weights: &[f64]) -> Array1<f64> {
        let share = |axis| {
            let terms = residuals.iter().zip(weights).zip(axis);
            terms.map(|((residual, weight), cell)| residual * weight * cell).sum()
        };
        let shares: Array1<f64> = self.axes.rows().into_iter().map(share).collect();
        for (axis, &share) in self.axes.rows().into_iter().zip(&shares) {
            aview_mut1(residuals).scaled_add(-share, &axis);
        }
        shares
    }

    /// Fills in the `coefficients` of these columns, given the `residuals` of the others.
    pub(super) fn complete(
        &self,
        mut coefficients: ArrayViewMut1<f64>,
        mut residuals: Vec<f64>,
        weights: &[f64],
    ) {
        let own = self.loadings.dot(&self.remove_from(&mut residuals, weights));
        for (&place, value) in self.places.iter().zip(own) {
            coefficients[place] = value;
        }
    }
}

/// The unit of a relative alpha, from what the always-kept columns leave of the others, if the
/// table is mostly zeros and has others.
pub(super) fn scale(train: &Dataset) -> Option<f64> {
    let (moments, rows) = (train.moments(), train.nrows());
    let ordinary = train.features().positions(ColumnRole::Ordinary);
    let table = train.features().centred_sparse(&moments).filter(|_| !ordinary.is_empty())?;
    let mut left = moments.squares;
    for axis in AlwaysColumns::of(train, &vec![1.0; rows]).axes.rows() {
        for (squares, product) in left.iter_mut().zip(table.weighted_sum(&axis.to_vec())) {
            *squares -= product * product;
        }
    }
    let rank = ordinary.len().min(rows - 1).max(1);
    Some(ordinary.iter().map(|&j| left[j].max(0.0)).sum::<f64>() / rank as f64)
}

/// A model for each of the `grid`, unless it is better to fill in the zeros.
pub(super) fn fit_all(
    grid: &[Ridge],
    train: &Dataset,
    cx: &Context,
) -> Result<Option<Vec<Result<LinearModel>>>> {
    check_sparse_training(train)?;
    let Some(scale) = scale(train) else { return Ok(None) };
    let is_valid = |ridge: &&Ridge| ridge.validate(train.task()).is_ok();
    let alphas: Vec<f64> = grid.iter().filter(is_valid).map(|ridge| ridge.penalty(scale)).collect();
    let values = train.values()?;
    let Some(equations) = SparseEquations::new(train, values.iter().map(|_| 1.0), 1, &alphas)
    else {
        return Ok(None);
    };
    let mean = exact_mean(values);
    let centred = (&aview1(values) - mean).insert_axis(Axis(0));
    let Some(solutions) = equations.solve(centred.view(), &alphas, cx)? else { return Ok(None) };

    let mut solved = solutions.into_iter().zip(alphas);
    let model = |ridge: &Ridge| {
        ridge.validate(train.task())?;
        let (solution, alpha) = solved.next().expect("each valid candidate was solved");
        let coefficients = solution.remove_axis(Axis(0));
        let intercept = mean - coefficients.dot(&equations.feature_means);
        Ok(LinearModel::for_values(coefficients, intercept).with_resolved("alpha", alpha))
    };
    Ok(Some(grid.iter().map(model).collect()))
}
