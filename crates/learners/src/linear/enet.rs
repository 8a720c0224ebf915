//! The elastic net (Zou and Hastie, 2005). With a free intercept, it minimises
//!
//! `Σ residual² / (2 n) + alpha · l1_ratio |w|₁ + alpha (1 - l1_ratio) |w|² / 2`.

use ndarray::{Array2, ArrayView2, Axis, s};
use nestcv_core::catalog::{
    Competes, Cost, DefaultGrid, Effort, Family, Needs, ParamSpec, Settings, Shape,
};
use nestcv_core::{
    ColumnRole, Context, Dataset, Description, Emit, Features, Learner, Model, Moments, Output,
    Prediction, Result, Task,
};
use nestcv_numeric::cholesky::PivotedCholesky;
use rayon::prelude::*;

use crate::amount::Amount;
use crate::chain::chains;
use crate::input::{as_table, check_sparse_training, check_table, check_task};
use crate::linear::model::LinearModel;
use crate::linear::partial;
use crate::linear::path::{
    self, DesignMatrix, L1Path, Loss, Penalty, Problem, Solution, Stop, breakdown,
};
use crate::linear::ridge::Ridge;
use crate::methods;
use crate::origin::exact_mean;
use crate::output::finite;

pub(crate) static ENET: Family = Family {
    name: "enet",
    tasks: &[Task::Regression],
    params: &[
        ParamSpec::new("alpha").cheap(),
        ParamSpec::new("l1_ratio"),
        ParamSpec::new("tol"),
        ParamSpec::new("max_iter").whole(),
    ],
    make: |all| Settings::learners(all, |settings| ElasticNet::new(1.0).with_settings(settings)),
    needs: Needs::ScaledNumbers,
    cost,
    default_grids: |shape, effort| {
        vec![DefaultGrid::new(format!("l1_ratio=1,0.5 {}", alphas(shape, effort)))]
    },
    competes: |_| Competes::Yes,
    saved_as: LinearModel::KIND,
    load: |saved, features, classes| Ok(Box::new(LinearModel::load(saved, features, classes)?)),
};

pub(crate) static LASSO: Family = Family {
    name: "lasso",
    tasks: &[Task::Regression],
    params: &[
        ParamSpec::new("alpha").cheap(),
        ParamSpec::new("tol"),
        ParamSpec::new("max_iter").whole(),
    ],
    make: |all| Settings::learners(all, |settings| ElasticNet::lasso(1.0).with_settings(settings)),
    needs: Needs::ScaledNumbers,
    cost,
    default_grids: |shape, effort| vec![DefaultGrid::new(alphas(shape, effort))],
    competes: |_| Competes::OnRequest,
    saved_as: LinearModel::KIND,
    load: |saved, features, classes| Ok(Box::new(LinearModel::load(saved, features, classes)?)),
};

/// With more features than rows, a weak L1 penalty only interpolates, so the path stops sooner.
fn alphas(shape: &Shape, effort: Effort) -> &'static str {
    if shape.encoded_columns >= shape.rows || effort < Effort::Full {
        "alpha=log:1..0.01:17*max"
    } else {
        "alpha=log:1..1e-4:25*max"
    }
}

/// Far down the path most features are active, and each step factorises their products.
fn cost(shape: &Shape, all: &[Settings]) -> Result<Cost> {
    let mut goes_far = false;
    for settings in all {
        goes_far |= settings.get::<Amount>("alpha")?.is_some_and(|it| it.resolve(|| 1.0) < 0.005);
    }
    if let Some(cost) = shape.sparse_cost(if goes_far { 800.0 } else { 400.0 }) {
        return Ok(cost);
    }
    let (cells, side) = (shape.encoded_cells(), shape.rows.min(shape.encoded_columns) as f64);
    let solving = side.powi(3) * if goes_far { 4e-10 } else { 4e-11 };
    Ok(Cost { seconds: 5e-9 * cells + solving, bytes: 12.0 * cells + 16.0 * side * side })
}

/// Least squares with a mix of L1 and L2 penalties, which sets some coefficients to exactly 0.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::ElasticNet;
///
/// let x = array![[-1.0, 1.0], [-1.0, -1.0], [1.0, 1.0], [1.0, -1.0]];
/// let train = Dataset::regression(x, [-1.9, -2.1, 2.1, 1.9])?;
/// let model = ElasticNet::lasso(0.5).fit(&train, &Context::new())?;
/// let weights = model.coefficients().unwrap();
/// assert!((weights[[0, 0]] - 1.5).abs() < 1e-9 && weights[[0, 1]] == 0.0);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ElasticNet {
    alpha: Amount,
    l1_ratio: f64,
    stop: Stop,
}

impl ElasticNet {
    /// A penalty of strength `alpha` that is half L1 and half L2.
    ///
    /// A relative `alpha` is a multiple of `max`, the smallest that zeroes every coefficient.
    pub fn new(alpha: impl Into<Amount>) -> Self {
        Self { alpha: alpha.into(), l1_ratio: 0.5, stop: Stop::DEFAULT }
    }

    /// A penalty that is all L1.
    pub fn lasso(alpha: impl Into<Amount>) -> Self {
        Self::new(alpha).l1_ratio(1.0)
    }

    /// The share of the penalty that is L1, from 0 to 1.
    #[must_use]
    pub fn l1_ratio(self, l1_ratio: f64) -> Self {
        Self { l1_ratio, ..self }
    }

    /// How closely the optimum is found: the duality gap ends below this share of the target's
    /// variance. It is 1e-4 by default.
    #[must_use]
    pub fn tol(self, tol: f64) -> Self {
        Self { stop: Stop { tol, ..self.stop }, ..self }
    }

    /// The most steps before a fit is recorded as not converged: 1,000 by default.
    #[must_use]
    pub fn max_iter(self, max_iter: usize) -> Self {
        Self { stop: Stop { max_iter, ..self.stop }, ..self }
    }

    fn with_settings(mut self, settings: &Settings) -> Result<Self> {
        settings.read("alpha", &mut self.alpha)?;
        settings.read("l1_ratio", &mut self.l1_ratio)?;
        self.stop.read(settings)?;
        Ok(self)
    }

    /// Without an L1 term it is a ridge.
    fn has_l1_term(&self) -> bool {
        self.l1_ratio > 0.0 && self.alpha.resolve(|| 1.0) > 0.0
    }
}

impl Default for ElasticNet {
    fn default() -> Self {
        Self::new(1.0)
    }
}

impl Learner for ElasticNet {
    type Model = LinearModel;

    fn fit(&self, train: &Dataset, cx: &Context) -> Result<LinearModel> {
        self.validate(train.task())?;
        if regresses_out(train) {
            return partial::fit(self, train, cx);
        }
        check_sparse_training(train)?;
        let moments = train.moments();
        let squares = LeastSquares::new(train, &moments, 1, cx)?;
        if !self.has_l1_term() {
            let ridge = squares.ridges(&[self])?[0].fit(train, cx)?;
            // Ridge's penalty is against the summed loss, and this one against the mean.
            let summed = ridge.resolved("alpha").expect("ridge has an alpha");
            let alpha = self.alpha.absolute().unwrap_or(summed / squares.rows);
            return Ok(ridge.with_resolved("alpha", alpha));
        }
        let mut solved = None;
        squares.walk(&[self], |_, alpha, solution| solved = Some((alpha, solution)))?;
        let (alpha, solution) = solved.expect("the path has one candidate");
        let coefficients = solution.coefficients(train.ncols()).remove_axis(Axis(0));
        let model = LinearModel::for_values(coefficients, solution.intercepts[0]);
        Ok(model.with_converged(solution.converged).with_resolved("alpha", alpha))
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
        if regresses_out(train) {
            x.check_dense()?;
            return partial::sweep(grid, train, x.view(), cx, emit);
        }
        let chains = chains(grid, train.task(), emit, |a, b| {
            a.has_l1_term() == b.has_l1_term() && path::similar_mix(a.l1_ratio, b.l1_ratio)
        });
        check_sparse_training(train)?;
        check_table(x, train.ncols())?;
        let moments = train.moments();
        let squares = LeastSquares::new(train, &moments, grid.len(), cx)?;
        chains.par_iter().try_for_each(|chain| {
            if !chain.candidates[0].has_l1_term() {
                let emit = |at: usize, outcome| emit(chain.places[at], outcome);
                let ridges = squares.ridges(&chain.candidates)?;
                return Ridge::sweep_features(&ridges, train, x, cx, &emit);
            }
            chain.run(emit, |emit| {
                squares.walk(&chain.candidates, |at, _, solution| {
                    let values = solution.outputs_of(x).into_raw_vec_and_offset().0;
                    emit(
                        at,
                        finite(Prediction::from_values(values).with_converged(solution.converged)),
                    );
                })
            })
        })
    }

    fn describe(&self) -> Description {
        let description = Description::new("enet")
            .known_as(methods::ELASTIC_NET)
            .with(path::alpha_param(self.alpha, self.l1_ratio))
            .with(path::l1_ratio_param(self.l1_ratio));
        self.stop.describe(description)
    }

    fn validate(&self, task: Task) -> Result<()> {
        check_task("enet", Task::Regression, task)?;
        self.alpha.require_not_negative("alpha")?;
        path::validate_l1_ratio(self.l1_ratio)?;
        self.stop.validate()
    }

    fn output(&self) -> Output {
        Output::Plain
    }
}

/// Whether there are always-kept columns to regress out of the others. That would fill in a table
/// of mostly zeros, where the path leaves them free instead.
fn regresses_out(train: &Dataset) -> bool {
    train.features().has(ColumnRole::Always) && !train.features().is_mostly_zeros()
}

/// The squared loss on one training set, which all candidates share.
struct LeastSquares<'a> {
    design: DesignMatrix<'a>,
    /// The centred target, for each row of the design.
    targets: Vec<f64>,
    target_mean: f64,
    rows: f64,
    cx: &'a Context,
}

impl<'a> LeastSquares<'a> {
    fn new(
        train: &'a Dataset,
        moments: &'a Moments,
        candidates: usize,
        cx: &'a Context,
    ) -> Result<Self> {
        let (values, rows, width) = (train.values()?, train.nrows() as f64, train.ncols());
        let target_mean = exact_mean(values);
        let compact = train.features().stored_cells() >= 2 * width * width
            && width <= (32 * candidates).clamp(256, 2048)
            && !train.features().has(ColumnRole::Always);
        let (design, targets) = if compact {
            let columns = compact_columns(train, cx)?;
            let features = columns.slice(s![..width, ..]);
            (DesignMatrix::of_columns(features, &moments.mean), columns.row(width).to_vec())
        } else {
            let targets = values.iter().map(|y| y - target_mean).collect();
            (DesignMatrix::for_few_columns(train.features(), moments, cx)?, targets)
        };
        Ok(Self { design, targets, target_mean, rows, cx })
    }

    fn problem(&self) -> Result<Problem<'_>> {
        Problem::new(&self.design, Loss::Squares(self.targets.clone()), self.cx)
    }

    /// Alpha against the summed loss, given the `steepest` slope of that loss at 0.
    fn strength(&self, candidate: &ElasticNet, steepest: f64) -> f64 {
        self.rows * self.alpha(candidate, steepest)
    }

    fn alpha(&self, candidate: &ElasticNet, steepest: f64) -> f64 {
        path::resolve_alpha(candidate.alpha, candidate.l1_ratio, steepest, self.rows)
    }

    /// Gives `found` each candidate's position, its alpha as a number, and its solution.
    fn walk(
        &self,
        candidates: &[&ElasticNet],
        mut found: impl FnMut(usize, f64, Solution),
    ) -> Result<()> {
        let problem = self.problem()?;
        let mut path = L1Path::new(&problem);
        let steepest = path.l1();
        let penalty =
            |one: &&ElasticNet| Penalty::mixed(self.strength(one, steepest), one.l1_ratio);
        for (at, penalty) in Penalty::in_order(candidates.iter().map(penalty)) {
            let mut solution = path.solve(penalty, candidates[at].stop)?;
            solution.intercepts[0] += self.target_mean;
            found(at, self.alpha(candidates[at], steepest), solution);
        }
        Ok(())
    }

    fn ridges(&self, candidates: &[&ElasticNet]) -> Result<Vec<Ridge>> {
        let steepest = L1Path::new(&self.problem()?).l1();
        Ok(candidates.iter().map(|one| Ridge::new(self.strength(one, steepest))).collect())
    }
}

/// Short stand-ins for the centred features and target, one a row, with the same dot products.
/// Least squares cannot tell them from the real ones, so a tall table is read only once.
fn compact_columns(train: &Dataset, cx: &Context) -> Result<Array2<f64>> {
    let products = train.scatter(cx)?.products;
    let norms = products.diag().mapv(f64::sqrt).insert_axis(Axis(1));
    let factors = norms.mapv(|norm| if norm > 0.0 { 1.0 / norm } else { 0.0 });
    let correlations = products * &factors * factors.t();
    let mut coordinates = PivotedCholesky::of(correlations.view()).map_err(breakdown)?.coordinates;
    if coordinates.is_empty() {
        coordinates = Array2::zeros((1, norms.len()));
    }
    Ok(coordinates.reversed_axes() * norms)
}
