//! Logistic regression. It minimises
//!
//! `C Σ weight · log loss + l1_ratio |W|₁ + (1 - l1_ratio) |W|² / 2`
//!
//! with a sigmoid for two classes, and a softmax with no baseline class for more. Intercepts are
//! free, unless they are given a scaling. [`SmoothPath`] solves it without an L1 term, and
//! [`L1Path`] with one.

use ndarray::ArrayView2;
use nestcv_core::catalog::{
    Competes, Cost, DefaultGrid, Effort, Family, Needs, ParamSpec, Settings, Shape,
};
use nestcv_core::{
    ColumnRole, Context, Dataset, Description, Emit, Features, Learner, Param, Result, Side, Task,
};

use crate::amount::Amount;
use crate::class_weight::ClassWeight;
use crate::input::{as_table, check_task};
use crate::linear::classifier::{self, Found, LabelledRows, Layout, PathClassifier};
use crate::linear::model::LinearModel;
use crate::linear::path::{
    self, DesignMatrix, Intercept, L1Path, Loss, Penalty, Problem, SmoothPath, Stop,
};
use crate::methods;
use crate::output::seen_classes;

pub(crate) static LOGISTIC: Family = Family {
    name: "logistic",
    tasks: &[Task::Classification],
    params: &[
        ParamSpec::new("c").cheap(),
        ParamSpec::new("l1_ratio"),
        ParamSpec::new("class_weight"),
        ParamSpec::new("intercept_scaling"),
        ParamSpec::new("tol"),
        ParamSpec::new("max_iter").whole(),
    ],
    make: |all| Settings::learners(all, Logistic::from_settings),
    needs: Needs::ScaledNumbers,
    default_grids,
    cost,
    competes: |_| Competes::Yes,
    saved_as: LinearModel::KIND,
    load: |saved, features, classes| Ok(Box::new(LinearModel::load(saved, features, classes)?)),
};

fn has_l1(settings: &Settings) -> bool {
    !matches!(settings.get("l1_ratio"), Ok(None | Some(0.0)))
}

/// One grid for the candidates without an L1 term and one for the rest, as their units differ.
fn default_grids(shape: &Shape, effort: Effort) -> Vec<DefaultGrid> {
    // With more features than rows, a weak L1 penalty only interpolates.
    let is_short = shape.encoded_columns >= shape.rows || effort < Effort::Full;
    let weakest = if is_short { 100 } else { 1000 };
    // At the least effort, the L1 grid serves only those who ask for an L1 term.
    let l1_ratio = if effort > Effort::Least { 1 } else { 0 };
    let l2_values = if has_crossed_levels(shape) { "1e-5..1:11" } else { "1e-5..1e4:19" };
    vec![
        DefaultGrid {
            text: format!("l1_ratio=0 c=log:{l2_values}*scale"),
            is_for: |settings| !has_l1(settings),
        },
        DefaultGrid {
            text: format!("l1_ratio={l1_ratio} c=log:1..{weakest}:13*min"),
            is_for: has_l1,
        },
    ]
}

/// Whether many levels stand beside too many other columns for Newton steps. A weak penalty
/// then takes hundreds of steps, only to learn each rare level by heart.
fn has_crossed_levels(shape: &Shape) -> bool {
    const MANY_COLUMNS: usize = 500;
    shape.sparse_row.is_some()
        && shape.encoded_columns > MANY_COLUMNS
        && shape.most_levels.is_some_and(|most| shape.encoded_columns - most > path::MOST_OTHERS)
}

/// Each step of a path passes over the cells for every class. An L1 term makes the classes
/// interact, so its cost grows with their square.
fn cost(shape: &Shape, all: &[Settings]) -> Result<Cost> {
    let (cells, side) = (shape.encoded_cells(), shape.rows.min(shape.encoded_columns) as f64);
    let (outputs, steps) = (shape.outputs(), 0.2 + all.len() as f64 / 20.0);
    if let Some(cost) = shape.sparse_cost(steps * if has_l1(&all[0]) { 1500.0 } else { 500.0 }) {
        return Ok(cost);
    }
    let interaction = if has_l1(&all[0]) { 1e-8 * outputs } else { 0.0 };
    let passes = cells * (1e-8 + 4e-11 * side + interaction) + 1e-6 * shape.rows as f64;
    Ok(Cost {
        seconds: steps * outputs * passes,
        bytes: 16.0 * cells + 32.0 * outputs * shape.rows as f64,
    })
}

/// Logistic regression for two or more classes, with an L2, an L1 or a mixed penalty.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::Logistic;
///
/// let train = Dataset::classification(array![[1.0], [2.0], [8.0], [9.0]], ["a", "a", "b", "b"])?;
/// let model = Logistic::new(1.0).fit(&train, &Context::new())?;
/// let prediction = model.predict(array![[0.0], [7.0]].view())?;
/// assert_eq!(prediction.labels(), Some(&[0, 1][..]));
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Logistic {
    c: Amount,
    l1_ratio: f64,
    class_weight: ClassWeight,
    intercept: Intercept,
    stop: Stop,
}

impl Logistic {
    /// An L2 penalty of strength `1 / c`. An infinite `c` means no penalty.
    ///
    /// A relative `c` is a multiple of `scale`, one over the mean variance of the features. With an
    /// L1 term it is a multiple of `min`, the largest `c` that zeroes every coefficient.
    pub fn new(c: impl Into<Amount>) -> Self {
        Self {
            c: c.into(),
            l1_ratio: 0.0,
            class_weight: ClassWeight::None,
            intercept: Intercept::Free,
            stop: Stop::DEFAULT,
        }
    }

    /// The share of the penalty that is L1, from 0 (the default) to 1.
    #[must_use]
    pub fn l1_ratio(self, l1_ratio: f64) -> Self {
        Self { l1_ratio, ..self }
    }

    /// How much the rows of each class count. By default, all the same.
    #[must_use]
    pub fn class_weight(self, class_weight: ClassWeight) -> Self {
        Self { class_weight, ..self }
    }

    /// Penalises the intercept as liblinear does: it then comes from a feature that has this value
    /// in every row. At 0 there is no intercept. By default it is free.
    #[must_use]
    pub fn intercept_scaling(self, scaling: f64) -> Self {
        Self { intercept: Intercept::Penalized { scaling }, ..self }
    }

    /// How closely the optimum is found. Probabilities are within about a tenth of this, which is
    /// 1e-4 by default.
    #[must_use]
    pub fn tol(self, tol: f64) -> Self {
        Self { stop: Stop { tol, ..self.stop }, ..self }
    }

    /// The most steps before a fit is recorded as not converged: 1,000 by default.
    #[must_use]
    pub fn max_iter(self, max_iter: usize) -> Self {
        Self { stop: Stop { max_iter, ..self.stop }, ..self }
    }

    fn from_settings(settings: &Settings) -> Result<Self> {
        let mut logistic = Self::default();
        settings.read("c", &mut logistic.c)?;
        settings.read("l1_ratio", &mut logistic.l1_ratio)?;
        settings.read("class_weight", &mut logistic.class_weight)?;
        settings.read("intercept_scaling", &mut logistic.intercept)?;
        logistic.stop.read(settings)?;
        Ok(logistic)
    }

    fn is_penalized(&self) -> bool {
        self.c.resolve(|| 1.0) != f64::INFINITY
    }

    fn has_l1_term(&self) -> bool {
        self.l1_ratio > 0.0 && self.is_penalized()
    }
}

impl Default for Logistic {
    fn default() -> Self {
        Self::new(1.0)
    }
}

impl Learner for Logistic {
    type Model = LinearModel;

    fn fit(&self, train: &Dataset, cx: &Context) -> Result<LinearModel> {
        classifier::fit(self, train, cx)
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
        classifier::sweep(grid, train, x, cx, emit)
    }

    fn describe(&self) -> Description {
        let unit = if self.l1_ratio > 0.0 { "min" } else { "scale" };
        let words = match self.c {
            Amount::Absolute(_) => "an inverse strength of {}",
            Amount::Relative(_) if self.l1_ratio > 0.0 => {
                "an inverse strength of {} times that which removes every predictor"
            }
            Amount::Relative(_) => "an inverse strength of {} over the predictors' mean variance",
        };
        let is_plain = !self.is_penalized();
        let c = Param::new("c", self.c.value(unit)).worded(words).usual_if(is_plain);
        // Below `min` every coefficient is zero.
        let least = if c.value.unit() == Some("min") { 1.0 } else { 0.0 };
        let mut description = Description::new("logistic")
            .known_as(if is_plain { methods::LOGISTIC } else { methods::PENALISED_LOGISTIC })
            .with(c.within(least..=f64::INFINITY).simpler_when(Side::Lower))
            .with(path::l1_ratio_param(self.l1_ratio).usual_if(is_plain))
            .with(self.class_weight.param());
        if self.intercept != Intercept::Free {
            description = description.with(self.intercept.param());
        }
        self.stop.describe(description)
    }

    fn validate(&self, task: Task) -> Result<()> {
        check_task("logistic", Task::Classification, task)?;
        if self.is_penalized() {
            self.c.require_positive("c")?;
        }
        path::validate_l1_ratio(self.l1_ratio)?;
        self.class_weight.validate(task)?;
        self.intercept.validate()?;
        self.stop.validate()
    }
}

impl PathClassifier for Logistic {
    fn layout(&self) -> Layout {
        Layout { has_l1: self.has_l1_term(), intercept: self.intercept }
    }

    fn shares_path_with(&self, other: &Self) -> bool {
        self.class_weight == other.class_weight && path::similar_mix(self.l1_ratio, other.l1_ratio)
    }

    fn walk(
        candidates: &[&Self],
        rows: &LabelledRows,
        design: &DesignMatrix,
        found: &mut Found,
    ) -> Result<()> {
        let loss = log_loss(rows, &candidates[0].class_weight)?;
        let problem = Problem::new(design, loss, rows.cx)?;
        if rows.seen.iter().filter(|&&seen| seen).count() == 1 {
            (0..candidates.len()).for_each(|at| found(at, None, problem.solution(&[], &[], true)));
        } else if candidates[0].has_l1_term() {
            let mut path = L1Path::new(&problem);
            let steepest = path.l1();
            let c = |one: &Logistic| one.c.resolve(|| one.l1_ratio / steepest);
            let penalty = |one: &&Logistic| Penalty::mixed(1.0 / c(one), one.l1_ratio);
            for (at, penalty) in Penalty::in_order(candidates.iter().map(penalty)) {
                found(at, Some(c(candidates[at])), path.solve(penalty, candidates[at].stop)?);
            }
        } else {
            let scale = inverse_variance(rows.train);
            let c = |one: &Logistic| one.c.resolve(|| scale);
            let penalty = |one: &&Logistic| Penalty::mixed(1.0 / c(one), 0.0);
            let penalties = Penalty::in_order(candidates.iter().map(penalty));
            let steps: Vec<_> =
                penalties.iter().map(|&(at, it)| (it, candidates[at].stop)).collect();
            SmoothPath::walk(&problem, &steps, |step, solution| {
                let at = penalties[step].0;
                found(at, Some(c(candidates[at])), solution);
            })?;
        }
        Ok(())
    }
}

/// One over the mean variance of the penalised features.
fn inverse_variance(train: &Dataset) -> f64 {
    let penalized = train.features().positions(ColumnRole::Ordinary);
    if penalized.is_empty() {
        return 1.0;
    }
    let squares = train.moments().squares;
    (train.nrows() * penalized.len()) as f64 / penalized.iter().map(|&j| squares[j]).sum::<f64>()
}

/// The loss over the classes that have training rows.
fn log_loss(rows: &LabelledRows, class_weight: &ClassWeight) -> Result<Loss> {
    let (labels, weights) = (rows.train.labels()?, class_weight.weights(rows.train.target())?);
    let seen = seen_classes(&rows.seen);
    Ok(Loss::Log {
        labels: labels.iter().map(|label| seen.partition_point(|c| c < label) as f64).collect(),
        weights: labels.iter().map(|&label| weights[label]).collect(),
        totals: seen.iter().map(|&class| weights[class] * rows.counts[class] as f64).collect(),
    })
}
