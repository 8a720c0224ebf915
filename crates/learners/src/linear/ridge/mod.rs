//! Ridge regression (Hoerl and Kennard, 1970) minimises `|y - Xw - b|² + alpha |w|²`.
//!
//! With `X` and `y` centred, `w` solves `(XᵀX + alpha I) w = Xᵀy`. When the columns outnumber the
//! rows it is cheaper to solve the dual, `(XXᵀ + alpha I) a = y`, and `w = Xᵀa` (Saunders,
//! Gammerman and Vovk, 1998). Either way, one matrix serves every alpha.

mod always;
mod classifier;
mod iterative;
mod system;

use std::ops::Range;
use std::slice;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use nestcv_core::catalog::{
    Competes, Cost, DefaultGrid, Family, Needs, ParamSpec, Settings, Shape,
};
use nestcv_core::{
    Centred, ColumnRole, Context, Dataset, Description, Emit, Features, Learner, Model, Output,
    Param, Prediction, Result, Scatter, Side, Task,
};
use nestcv_numeric::cholesky::LARGEST_FACTOR;
use nestcv_numeric::linalg::product;
use rayon::prelude::*;

pub(crate) use self::classifier::RIDGE_CLASSIFIER;
pub use self::classifier::RidgeClassifier;
use self::iterative::SparseEquations;
pub(super) use self::system::System;
use crate::amount::Amount;
use crate::chain::chains;
use crate::input::{as_table, check_sparse_training, check_table, check_task};
use crate::linear::model::LinearModel;
use crate::linear::partial;
use crate::linear::wide::{Rotation, Wide};
use crate::methods;
use crate::origin::exact_mean;
use crate::output::finite;

/// Predictions that a sweep makes at a time.
const BATCH_CELLS: usize = 1 << 19;

pub(crate) static RIDGE: Family = Family {
    name: "ridge",
    tasks: &[Task::Regression],
    params: &[ParamSpec::new("alpha").cheap()],
    make: |all| Settings::learners(all, Ridge::from_settings),
    needs: Needs::ScaledNumbers,
    cost,
    default_grids: |_, _| vec![DefaultGrid::new("alpha=log:1e3..1e-8:23*scale")],
    competes: |_| Competes::Yes,
    saved_as: LinearModel::KIND,
    load: |saved, features, classes| Ok(Box::new(LinearModel::load(saved, features, classes)?)),
};

/// The products of the columns or of the rows, whichever are fewer, serve every alpha.
fn cost(shape: &Shape, all: &[Settings]) -> Result<Cost> {
    if let Some(cost) = shape.sparse_cost(15.0 * all.len().min(100) as f64) {
        return Ok(cost);
    }
    let (cells, side) = (shape.encoded_cells(), shape.rows.min(shape.encoded_columns) as f64);
    Ok(Cost { seconds: cells * (8e-9 + 4e-11 * side), bytes: 8.0 * cells + 24.0 * side * side })
}

/// Least squares with a penalty on the squared coefficients.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::Ridge;
///
/// let train = Dataset::regression(array![[-1.0], [1.0]], [1.0, 5.0])?;
/// let model = Ridge::new(2.0).fit(&train, &Context::new())?;
/// assert_eq!(model.predict(array![[1.0]].view())?.values(), Some(&[4.0][..]));
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Ridge {
    alpha: Amount,
}

impl Ridge {
    /// Ridge with this penalty. At 0 it is least squares, with the smallest coefficients that fit.
    ///
    /// A relative `alpha` is a multiple of `scale`, the mean eigenvalue of the training data: the
    /// centred sum of squares of all features, over `min(rows - 1, features)`.
    pub fn new(alpha: impl Into<Amount>) -> Self {
        Self { alpha: alpha.into() }
    }

    fn from_settings(settings: &Settings) -> Result<Self> {
        let mut ridge = Self::new(1.0);
        settings.read("alpha", &mut ridge.alpha)?;
        Ok(ridge)
    }

    /// The penalty as a number. It stays finite, so that sums with it do.
    fn penalty(&self, scale: f64) -> f64 {
        self.alpha.resolve(|| scale).min(1e300)
    }
}

impl Learner for Ridge {
    type Model = LinearModel;

    fn fit(&self, train: &Dataset, cx: &Context) -> Result<LinearModel> {
        self.validate(train.task())?;
        if train.features().has(ColumnRole::Always) {
            return match always::fit_all(slice::from_ref(self), train, cx)? {
                Some(mut models) => models.remove(0),
                None => partial::fit(self, train, cx),
            };
        }
        check_sparse_training(train)?;
        let alpha = self.penalty(scale(train));
        let no_rows = train.features().subset(&[]);
        let equations = NormalEquations::new(train, &no_rows, vec![alpha], cx)?;
        let solution = equations.solve(0..1, cx)?;
        let coefficients = match &equations.form {
            Form::Primal { .. } => solution,
            Form::Dual { wide, .. } => wide.coefficients(solution.view(), cx)?,
            Form::Rotated { rotation, .. } => rotation.coefficients(solution.view()),
        };
        let coefficients = coefficients.remove_axis(Axis(0));
        let feature_means = Array1::from(train.moments().mean);
        let intercept = equations.target_mean - coefficients.dot(&feature_means);
        Ok(LinearModel::for_values(coefficients, intercept).with_resolved("alpha", alpha))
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
        if train.features().has(ColumnRole::Always) {
            let Some(models) = always::fit_all(grid, train, cx)? else {
                x.check_dense()?;
                return partial::sweep(grid, train, x.view(), cx, emit);
            };
            for (index, model) in models.into_iter().enumerate() {
                emit(index, model.and_then(|model| model.predict_features(x)).and_then(finite));
            }
            return Ok(());
        }
        check_sparse_training(train)?;
        check_table(x, train.ncols())?;
        let scale = scale(train);
        let Some(valid) = chains(grid, train.task(), emit, |_, _| true).pop() else {
            return Ok(());
        };
        let alphas = valid.candidates.iter().map(|ridge| ridge.penalty(scale)).collect();
        let equations = NormalEquations::new(train, x, alphas, cx)?;
        let at_least = train.ncols().min(32);
        let batch = (BATCH_CELLS / x.nrows().max(1)).clamp(at_least, 128);
        valid.places.par_chunks(batch).enumerate().try_for_each(|(at, indices)| {
            let solutions = equations.solve(at * batch..at * batch + indices.len(), cx)?;
            let predictions = equations.predict(solutions.view(), x);
            for (&index, values) in indices.iter().zip(predictions.columns()) {
                emit(index, finite(Prediction::from_values(values.to_vec())));
            }
            Ok(())
        })
    }

    fn describe(&self) -> Description {
        let alpha = Param::new("alpha", self.alpha.value("scale")).simpler_when(Side::Higher);
        let words = match self.alpha {
            Amount::Absolute(_) => "a penalty of {}",
            Amount::Relative(_) => "a penalty of {} times the mean eigenvalue of the predictors",
        };
        Description::new("ridge").known_as(methods::RIDGE).with(alpha.worded(words))
    }

    fn validate(&self, task: Task) -> Result<()> {
        check_task("ridge", Task::Regression, task)?;
        self.alpha.require_not_negative("alpha")
    }

    fn output(&self) -> Output {
        Output::Plain
    }
}

/// The unit of a relative alpha.
fn scale(train: &Dataset) -> f64 {
    let rank = train.ncols().min(train.nrows() - 1).max(1);
    train.moments().squares.iter().sum::<f64>() / rank as f64
}

/// The equations of one training set, and what it takes to predict some rows from their solutions.
struct NormalEquations<'a> {
    alphas: Vec<f64>,
    route: Route,
    form: Form<'a>,
    target_mean: f64,
}

enum Route {
    Direct {
        system: Box<System>,
        right: Array1<f64>,
    },
    /// Solved already, with a row for each alpha.
    Iterative(Array2<f64>),
}

/// What the unknowns are.
enum Form<'a> {
    /// A coefficient for each feature.
    Primal { feature_means: Array1<f64> },
    /// A weight for each training row. `products` are those of the rows to predict with them.
    Dual { wide: Wide<'a>, products: Array2<f64> },
    /// A coefficient for each axis of a rotation. `rotated` are the rows to predict.
    Rotated { rotation: Rotation, rotated: Array2<f64> },
}

impl<'a> NormalEquations<'a> {
    fn new(train: &'a Dataset, x: &Features, alphas: Vec<f64>, cx: &Context) -> Result<Self> {
        let values = train.values()?;
        let target_mean = exact_mean(values);
        let centred: Array1<f64> = values.iter().map(|value| value - target_mean).collect();
        if let Some(sparse) = SparseEquations::new(train, values.iter().map(|_| 1.0), 1, &alphas)
            && let Some(solutions) =
                sparse.solve(centred.view().insert_axis(Axis(0)), &alphas, cx)?
        {
            let shape = (alphas.len(), train.ncols());
            let solutions = Array2::from_shape_fn(shape, |(alpha, j)| solutions[alpha][[0, j]]);
            let form = Form::Primal { feature_means: sparse.feature_means };
            return Ok(Self { alphas, route: Route::Iterative(solutions), form, target_mean });
        }
        if train.ncols() > train.nrows().min(2 * LARGEST_FACTOR) {
            train.features().check_dense()?;
            x.check_dense()?;
        }
        let count = alphas.len();
        let direct =
            |matrix, right| Route::Direct { system: System::new(matrix, count).into(), right };
        if train.ncols() <= train.nrows() {
            let Scatter { mean, products } = train.scatter(cx)?;
            let p = train.ncols();
            let (matrix, right) = (products.slice(s![..p, ..p]), products.slice(s![p, ..p]));
            let route = direct(matrix.to_owned(), right.to_owned());
            let form = Form::Primal { feature_means: mean.slice(s![..p]).to_owned() };
            return Ok(Self { alphas, route, form, target_mean: mean[p] });
        }
        let wide = Wide::new(train);
        let (matrix, right, form) = if wide.is_badly_scaled(&alphas) {
            let rotation = wide.rotation();
            let (rows, rotated) = (rotation.apply(train.x()), rotation.apply(x.view()));
            let rows = &rows - rows.sum_axis(Axis(0)) / rows.nrows() as f64;
            let form = Form::Rotated { rotation, rotated };
            (product(rows.t(), rows.view()), centred.dot(&rows), form)
        } else {
            let [mut gram, products] = wide.products(x, cx)?;
            // Centring makes the matrix singular along the vector of ones. The centred target has
            // no part in that direction, so filling it in changes no solution.
            gram += gram.diag().sum() / gram.len() as f64;
            (gram, centred, Form::Dual { wide, products })
        };
        Ok(Self { alphas, route: direct(matrix, right), form, target_mean })
    }

    /// A row of unknowns for each of some of the alphas.
    fn solve(&self, alphas: Range<usize>, cx: &Context) -> Result<Array2<f64>> {
        match &self.route {
            Route::Direct { system, right } => system.solve(right.view(), &self.alphas[alphas], cx),
            Route::Iterative(solutions) => Ok(solutions.slice(s![alphas, ..]).to_owned()),
        }
    }

    /// A column of predictions for each row of `solutions`.
    fn predict(&self, solutions: ArrayView2<f64>, x: &Features) -> Array2<f64> {
        match &self.form {
            Form::Primal { feature_means } if x.is_sparse() => {
                let intercepts = self.target_mean - solutions.dot(feature_means);
                x.weighted_sums(solutions) + intercepts
            }
            Form::Primal { feature_means } => {
                let origin = feature_means.as_slice().expect("contiguous");
                Centred { features: x, origin }.weighted_sums(solutions) + self.target_mean
            }
            Form::Dual { products: rows, .. } | Form::Rotated { rotated: rows, .. } => {
                product(rows.view(), solutions.t()) + self.target_mean
            }
        }
    }
}
