//! Ridge regression on 1 for a class and -1 for the others, with a weight for each row.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use nestcv_core::catalog::{Competes, Family, ParamSpec, Settings};
use nestcv_core::{
    ColumnRole, Context, Dataset, Description, Emit, Features, Learner, Model, Output, Result, Task,
};
use nestcv_numeric::linalg::{gram, product};
use rayon::prelude::*;

use super::iterative::SparseEquations;
use super::system::System;
use super::{RIDGE, Ridge, always, scale};
use crate::chain::chains;
use crate::input::{as_table, check_sparse_training, check_table, check_task};
use crate::linear::model::LinearModel;
use crate::linear::partial::{self, Partial};
use crate::output::{class_signs, finite};
use crate::{Amount, ClassWeight, methods};

/// The alphas whose coefficients are held at a time.
const BATCH: usize = 32;

pub(crate) static RIDGE_CLASSIFIER: Family = Family {
    name: "ridge_classifier",
    tasks: &[Task::Classification],
    params: &[ParamSpec::new("alpha").cheap(), ParamSpec::new("class_weight")],
    make: |all| Settings::learners(all, RidgeClassifier::from_settings),
    competes: |_| Competes::OnRequest,
    ..RIDGE
};

/// A classifier that fits a [`Ridge`] to 1 for each class and -1 for the others, and predicts the
/// class with the highest value.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::RidgeClassifier;
///
/// let train = Dataset::classification(array![[-1.0], [1.0]], ["a", "b"])?;
/// let model = RidgeClassifier::new(2.0).fit(&train, &Context::new())?;
/// assert_eq!(model.predict(array![[0.5], [-3.0]].view())?.labels(), Some(&[1, 0][..]));
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct RidgeClassifier {
    ridge: Ridge,
    class_weight: ClassWeight,
}

impl RidgeClassifier {
    /// With this penalty, which is as for [`Ridge::new`].
    pub fn new(alpha: impl Into<Amount>) -> Self {
        Self { ridge: Ridge::new(alpha), class_weight: ClassWeight::None }
    }

    /// Sets how much the rows of each class count.
    #[must_use]
    pub fn class_weight(self, class_weight: ClassWeight) -> Self {
        Self { class_weight, ..self }
    }

    fn from_settings(settings: &Settings) -> Result<Self> {
        let class_weight = settings.get("class_weight")?.unwrap_or_default();
        Ok(Self { ridge: Ridge::from_settings(settings)?, class_weight })
    }
}

impl Learner for RidgeClassifier {
    type Model = LinearModel;

    fn fit(&self, train: &Dataset, cx: &Context) -> Result<LinearModel> {
        self.validate(train.task())?;
        check_sparse_training(train)?;
        let alpha = self.ridge.penalty(penalized_scale(train)?);
        let mut only = None;
        fit_each(train, &self.class_weight, &[alpha], cx, |_, model| only = Some(model))?;
        Ok(only.expect("there is one alpha").with_resolved("alpha", alpha))
    }

    fn sweep(
        grid: &[Self],
        train: &Dataset,
        x: ArrayView2<f64>,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        Self::sweep_features(grid, train, &as_table(x, train)?, cx, emit)
    }

    fn sweep_features(
        grid: &[Self],
        train: &Dataset,
        x: &Features,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        check_sparse_training(train)?;
        check_table(x, train.ncols())?;
        let scale = penalized_scale(train)?;
        let chains = chains(grid, train.task(), emit, |a, b| a.class_weight == b.class_weight);
        chains.par_iter().try_for_each(|chain| {
            let alphas: Vec<_> =
                chain.candidates.iter().map(|it| it.ridge.penalty(scale)).collect();
            let weights = &chain.candidates[0].class_weight;
            chain.run(emit, |emit| {
                fit_each(train, weights, &alphas, cx, |at, model| {
                    emit(at, model.predict_features(x).and_then(finite));
                })
            })
        })
    }

    fn describe(&self) -> Description {
        let mut description = self.ridge.describe().known_as(methods::RIDGE_CLASSIFIER);
        description.name = RIDGE_CLASSIFIER.name.into();
        description.with(self.class_weight.param())
    }

    fn validate(&self, task: Task) -> Result<()> {
        check_task(RIDGE_CLASSIFIER.name, Task::Classification, task)?;
        self.class_weight.validate(task)?;
        self.ridge.validate(Task::Regression)
    }

    fn output(&self) -> Output {
        Output::Margins
    }
}

/// The unit of a relative alpha, from what the always-kept columns leave of the others.
fn penalized_scale(train: &Dataset) -> Result<f64> {
    if !train.features().has(ColumnRole::Always) {
        return Ok(scale(train));
    }
    if let Some(scale) = always::scale(train) {
        return Ok(scale);
    }
    train.features().check_dense()?;
    let Some(left) = partial::residual_features(train)? else { return Ok(1.0) };
    Ok(scale(&train.with_features(left)?))
}

/// Gives `found` the position of each alpha and its model.
fn fit_each(
    train: &Dataset,
    class_weight: &ClassWeight,
    alphas: &[f64],
    cx: &Context,
    mut found: impl FnMut(usize, LinearModel),
) -> Result<()> {
    let (labels, of_class) = (train.labels()?, class_weight.weights(train.target())?);
    let weights: Array1<f64> = labels.iter().map(|&label| of_class[label]).collect();
    let targets = class_signs(train)?.t().as_standard_layout().into_owned();
    let target_means = weights.dot(&targets) / weights.sum();
    let model = |coefficients: Array2<f64>, feature_means: &Array1<f64>| {
        let intercepts = (&target_means - coefficients.dot(feature_means)).to_vec();
        LinearModel::for_classes(coefficients, intercepts, train.target(), Output::Margins)
    };

    if let Some(sparse) =
        SparseEquations::new(train, weights.iter().copied(), targets.ncols(), alphas)
        && let Some(solutions) = sparse.solve(targets.t(), alphas, cx)?
    {
        for (at, coefficients) in solutions.into_iter().enumerate() {
            found(at, model(coefficients, &sparse.feature_means));
        }
        return Ok(());
    }
    let equations = WeightedEquations::new(train, &weights, targets, alphas.len(), cx)?;
    for (batch, alphas) in alphas.chunks(BATCH).enumerate() {
        for (at, coefficients) in (batch * BATCH..).zip(equations.solve(alphas, cx)?) {
            found(at, model(coefficients, &equations.feature_means));
        }
    }
    Ok(())
}

/// The equations of one training set, whose matrix serves every class and every alpha.
struct WeightedEquations {
    system: System,
    /// A row for each output.
    rights: Array2<f64>,
    /// If the unknowns are weights on the rows, those rows.
    dual_rows: Option<Array2<f64>>,
    partial: Partial,
    feature_means: Array1<f64>,
}

impl WeightedEquations {
    fn new(
        train: &Dataset,
        weights: &Array1<f64>,
        mut targets: Array2<f64>,
        alphas: usize,
        cx: &Context,
    ) -> Result<Self> {
        train.features().check_dense()?;
        let mut rows = train.features().clone().into_array();

        // With rows centred and then scaled by the roots of their weights, it is plain ridge.
        let roots = weights.sqrt().insert_axis(Axis(1));
        let [feature_means, _] = [&mut rows, &mut targets].map(|table| {
            let means = weights.dot(table) / weights.sum();
            *table -= &means;
            *table *= &roots;
            means
        });
        let partial = Partial::remove(train, &mut rows, &mut targets)?;

        let is_dual = rows.ncols() > rows.nrows();
        let vectors = if is_dual { rows.view() } else { rows.t() };
        let mut matrix = gram(vectors);
        cx.check()?;
        let rights = if is_dual {
            // The matrix is singular along the roots, where no target has any part.
            let filling = matrix.diag().sum() / matrix.nrows() as f64 / weights.sum();
            matrix.scaled_add(filling, &(&roots * &roots.t()));
            targets.reversed_axes()
        } else {
            product(targets.t(), rows.view())
        };
        let system = System::new(matrix, alphas * rights.nrows());
        let dual_rows = is_dual.then_some(rows);
        Ok(Self { system, rights, dual_rows, partial, feature_means })
    }

    /// The coefficients for each alpha, with a row for each output.
    fn solve(&self, alphas: &[f64], cx: &Context) -> Result<Vec<Array2<f64>>> {
        let mut by_output = Vec::new();
        for right in self.rights.rows() {
            let unknowns = self.system.solve(right, alphas, cx)?;
            by_output.push(match &self.dual_rows {
                Some(rows) => product(unknowns.view(), rows.view()),
                None => unknowns,
            });
        }
        let of_alpha = |alpha: usize| {
            let shape = (by_output.len(), self.feature_means.len());
            let mut coefficients = Array2::from_shape_fn(shape, |(k, j)| by_output[k][[alpha, j]]);
            self.partial.complete(&mut coefficients);
            coefficients
        };
        Ok((0..alphas.len()).map(of_alpha).collect())
    }
}
