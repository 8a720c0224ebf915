//! Least squares with always-kept columns, which are not penalised.
//!
//! Those columns are first regressed out of the other columns and of the target. A penalised fit to
//! what is left then has the coefficients of the whole fit (Frisch and Waugh, 1933; Lovell, 1963).
//! So the solvers need not know of them, and a relative penalty is relative to what is left.

use ndarray::{Array1, Array2, ArrayRef2, ArrayView2, Axis, aview1};
use nestcv_core::{
    ColumnRole, Context, Dataset, Emit, Features, Learner, Model, Prediction, Result, Target,
};
use nestcv_numeric::linalg::{add_product, product};
use nestcv_numeric::slices::select_columns;
use nestcv_numeric::span::{Span, varies};

use super::model::LinearModel;
use crate::input::{check_rows, check_training};
use crate::origin::exact_mean;
use crate::output::finite;

/// With less than this share of its sum of squares left, a column only repeats always-kept ones.
const REDUNDANT: f64 = 1e-18;

/// The regression of every column, and of some targets, on the always-kept columns. Where those
/// are collinear, it has the smallest standardised slopes that fit.
pub(super) struct Partial {
    always: Vec<usize>,
    /// Always-kept columns by all columns.
    feature_slopes: Array2<f64>,
    /// Always-kept columns by targets.
    target_slopes: Array2<f64>,
}

impl Partial {
    /// Replaces the centred `rows` of `train`, and their centred `targets`, by their residuals.
    /// Both may have been scaled by the roots of the rows' weights.
    pub(super) fn remove(
        train: &Dataset,
        rows: &mut Array2<f64>,
        targets: &mut Array2<f64>,
    ) -> Result<Self> {
        let (always, count) = (varying_always(train), rows.nrows() as f64);
        let mut partial = Self {
            feature_slopes: Array2::zeros((always.len(), rows.ncols())),
            target_slopes: Array2::zeros((always.len(), targets.ncols())),
            always,
        };
        if partial.always.is_empty() {
            return Ok(partial);
        }
        let columns = rows.select(Axis(1), &partial.always);
        let origin = Array1::zeros(columns.ncols());
        let span = Span::about(columns.view(), origin.view()).map_err(super::path::breakdown)?;
        let axes = span.axes(columns.view());
        let regress = |table: &mut Array2<f64>| {
            let on_axes = product(axes.t(), table.view()) / count;
            add_product(table, axes.view(), (-&on_axes).view());
            product(span.loadings.view(), on_axes.view())
        };
        let before = column_squares(rows);
        partial.feature_slopes = regress(rows);
        partial.target_slopes = regress(targets);
        for (j, left) in column_squares(rows).into_iter().enumerate() {
            if left <= REDUNDANT * before[j] || partial.always.contains(&j) {
                rows.column_mut(j).fill(0.0);
            }
        }
        Ok(partial)
    }

    /// Replaces other centred `rows`, which are row-major, by their residuals.
    pub(super) fn remove_from(&self, rows: &mut Array2<f64>) {
        let always = rows.select(Axis(1), &self.always);
        add_product(rows, (-always).view(), self.feature_slopes.view());
    }

    /// Given the `coefficients` of a fit to the residuals, targets by columns, fills in those of
    /// the always-kept columns.
    pub(super) fn complete(&self, coefficients: &mut Array2<f64>) {
        if self.always.is_empty() {
            return;
        }
        for &j in &self.always {
            coefficients.column_mut(j).fill(0.0);
        }
        let own = &self.target_slopes - &product(self.feature_slopes.view(), coefficients.t());
        for (&j, values) in self.always.iter().zip(own.rows()) {
            coefficients.column_mut(j).assign(&values);
        }
    }
}

/// The always-kept columns that are not constant.
fn varying_always(train: &Dataset) -> Vec<usize> {
    let mut always = train.features().positions(ColumnRole::Always);
    if !always.is_empty() {
        let (moments, rows) = (train.moments(), train.nrows() as f64);
        always.retain(|&j| varies((moments.squares[j] / rows).sqrt(), moments.mean[j]));
    }
    always
}

/// What the always-kept columns leave of the ordinary ones, if there are any of those.
pub(super) fn residual_features(train: &Dataset) -> Result<Option<Features>> {
    let mut rows = train.features().clone().into_array() - aview1(&train.moments().mean);
    Partial::remove(train, &mut rows, &mut Array2::zeros((train.nrows(), 0)))?;
    ordinary_columns(train, rows)
}

fn ordinary_columns(train: &Dataset, rows: Array2<f64>) -> Result<Option<Features>> {
    let ordinary = train.features().positions(ColumnRole::Ordinary);
    if ordinary.is_empty() {
        return Ok(None);
    }
    Ok(Some(train.features().with_cells(rows)?.select_columns(&ordinary)))
}

/// Each column's sum of squares.
pub(super) fn column_squares(rows: &ArrayRef2<f64>) -> Array1<f64> {
    let mut squares = Array1::zeros(rows.ncols());
    for row in rows.rows() {
        squares.zip_mut_with(&row, |sum, cell| *sum += cell * cell);
    }
    squares
}

/// A training set for regression, with its always-kept columns regressed out.
struct Residuals {
    partial: Partial,
    ordinary: Vec<usize>,
    feature_means: Array1<f64>,
    target_mean: f64,
    /// What is left of the ordinary columns and the target, if there are any such columns.
    rest: Option<Dataset>,
}

impl Residuals {
    fn of(train: &Dataset) -> Result<Self> {
        check_training(train)?;
        let (values, features) = (aview1(train.values()?), train.features());
        let target_mean = exact_mean(train.values()?);
        let feature_means = Array1::from(train.moments().mean);
        let mut rows = features.clone().into_array() - &feature_means;
        let mut targets = (&values - target_mean).insert_axis(Axis(1));
        let partial = Partial::remove(train, &mut rows, &mut targets)?;

        let ordinary = features.positions(ColumnRole::Ordinary);
        let mut rest = None;
        if let Some(left) = ordinary_columns(train, rows)? {
            rest = Some(Dataset::new(left, Target::from_values(targets)?)?);
        }
        Ok(Self { partial, ordinary, feature_means, target_mean, rest })
    }
}

/// Fits a `learner` of least squares to a training set that has always-kept columns.
pub(super) fn fit<L: Learner<Model = LinearModel>>(
    learner: &L,
    train: &Dataset,
    cx: &Context,
) -> Result<LinearModel> {
    let Residuals { partial, ordinary, feature_means, target_mean, rest } = Residuals::of(train)?;
    let mut coefficients = Array2::zeros((1, train.ncols()));
    let of_rest = rest.map(|rest| learner.fit(&rest, cx)).transpose()?;
    for (&j, &value) in ordinary.iter().zip(of_rest.iter().flat_map(Model::coefficients).flatten())
    {
        coefficients[[0, j]] = value;
    }
    partial.complete(&mut coefficients);
    let coefficients = coefficients.remove_axis(Axis(0));
    let intercept = target_mean - coefficients.dot(&feature_means);
    let model = LinearModel::for_values(coefficients, intercept);
    Ok(match &of_rest {
        Some(of_rest) => model.with_facts_of(of_rest),
        None => model,
    })
}

/// Sweeps learners of least squares on a training set that has always-kept columns.
pub(super) fn sweep<L: Learner>(
    grid: &[L],
    train: &Dataset,
    x: ArrayView2<f64>,
    cx: &Context,
    emit: &Emit,
) -> Result<()> {
    let Residuals { partial, ordinary, feature_means, target_mean, rest } = Residuals::of(train)?;
    check_rows(x, train.ncols())?;
    let mut rows = Array2::from_shape_fn(x.dim(), |(row, j)| x[[row, j]] - feature_means[j]);
    let always = rows.select(Axis(1), &partial.always);
    let offsets = always.dot(&partial.target_slopes.column(0)) + target_mean;
    let Some(rest) = rest else {
        for (index, learner) in grid.iter().enumerate() {
            let prediction = Prediction::from_values(offsets.to_vec());
            emit(index, learner.validate(train.task()).and(finite(prediction)));
        }
        return Ok(());
    };
    partial.remove_from(&mut rows);
    let rows = select_columns(&rows, &ordinary);
    let shifted = |prediction: Prediction| {
        let values = &offsets + &aview1(prediction.values().expect("it is a regression"));
        finite(Prediction::from_values(values.to_vec()).with_converged(prediction.converged()))
    };
    L::sweep(grid, &rest, rows.view(), cx, &|index, outcome| emit(index, outcome.and_then(shifted)))
}
