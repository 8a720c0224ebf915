//! The linear support vector classifier of liblinear (Fan and others, 2008). It minimises
//!
//! `C Σ weight · loss(sign · margin) + penalty(w)`
//!
//! where the loss is the hinge or its square, and the penalty, `|w|² / 2` or `|w|₁`, also falls on
//! the intercept. With more than two classes, each is fitted against all the others.

use ndarray::ArrayView2;
use nestcv_core::catalog::{Competes, DefaultGrid, Family, FromValue, ParamSpec, Settings, one_of};
use nestcv_core::{
    Context, Dataset, Description, Emit, Error, Features, Learner, Output, Param, Result, Side,
    Task, Value,
};
use rayon::prelude::*;

use super::classifier::{self, Found, LabelledRows, Layout, PathClassifier};
use super::logistic::LOGISTIC;
use super::model::LinearModel;
use super::path::{
    self, DesignMatrix, Hinge, HingePath, Intercept, L1Path, Loss, Penalty, Problem, SmoothPath,
    Solution, Stop,
};
use crate::input::{as_table, check_task};
use crate::output::scored_classes;
use crate::{Amount, ClassWeight, methods};

pub(crate) static LINEAR_SVC: Family = Family {
    name: "linear_svc",
    params: &[
        ParamSpec::new("c").cheap(),
        ParamSpec::new("loss"),
        ParamSpec::new("l1_ratio"),
        ParamSpec::new("class_weight"),
        ParamSpec::new("intercept_scaling"),
        ParamSpec::new("tol"),
        ParamSpec::new("max_iter").whole(),
    ],
    make: |all| Settings::learners(all, LinearSvc::from_settings),
    default_grids: |_, _| vec![DefaultGrid::new("c=log:1e-5..100:15")],
    competes: |_| Competes::OnRequest,
    ..LOGISTIC
};

/// What a [`LinearSvc`] charges for a row that falls short of its margin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MarginLoss {
    /// The square of the shortfall.
    #[default]
    SquaredHinge,
    /// The shortfall itself.
    Hinge,
}

impl FromValue for MarginLoss {
    const WANTED: &str = "squared_hinge or hinge";

    fn from_value(value: &Value) -> Option<Self> {
        one_of(value, [("squared_hinge", Self::SquaredHinge), ("hinge", Self::Hinge)])
    }
}

/// A linear support vector classifier, as scikit-learn's `LinearSVC`. It needs no kernel, so it
/// suits long tables.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::LinearSvc;
///
/// let train = Dataset::classification(array![[-2.0], [-1.0], [3.0]], ["a", "a", "b"])?;
/// let model = LinearSvc::new(1.0).fit(&train, &Context::new())?;
/// assert_eq!(model.predict(array![[-3.0], [2.0]].view())?.labels(), Some(&[0, 1][..]));
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct LinearSvc {
    c: f64,
    loss: MarginLoss,
    l1_ratio: f64,
    class_weight: ClassWeight,
    intercept: Intercept,
    stop: Stop,
}

impl LinearSvc {
    /// The squared hinge, with an L2 penalty of strength `1 / c`.
    pub fn new(c: f64) -> Self {
        Self {
            c,
            loss: MarginLoss::SquaredHinge,
            l1_ratio: 0.0,
            class_weight: ClassWeight::None,
            intercept: Intercept::Penalized { scaling: 1.0 },
            stop: Stop::DEFAULT,
        }
    }

    /// Sets the loss.
    #[must_use]
    pub fn loss(self, loss: MarginLoss) -> Self {
        Self { loss, ..self }
    }

    /// Sets the share of the penalty that is L1, from 0 (the default) to 1. The hinge takes none.
    #[must_use]
    pub fn l1_ratio(self, l1_ratio: f64) -> Self {
        Self { l1_ratio, ..self }
    }

    /// Sets how much the rows of each class count. With more than two classes, a row has its weight
    /// only in the fit of its own class against the rest.
    #[must_use]
    pub fn class_weight(self, class_weight: ClassWeight) -> Self {
        Self { class_weight, ..self }
    }

    /// Sets the value, 1 by default, of the constant feature that gives the intercept. The larger it
    /// is, the less the intercept is penalised. At 0 there is none.
    #[must_use]
    pub fn intercept_scaling(self, scaling: f64) -> Self {
        Self { intercept: Intercept::Penalized { scaling }, ..self }
    }

    /// Sets how closely the margins are found, 1e-4 by default.
    #[must_use]
    pub fn tol(mut self, tol: f64) -> Self {
        self.stop.tol = tol;
        self
    }

    /// Sets the most steps before a fit is recorded as not converged, 1,000 by default.
    #[must_use]
    pub fn max_iter(mut self, max_iter: usize) -> Self {
        self.stop.max_iter = max_iter;
        self
    }

    fn from_settings(settings: &Settings) -> Result<Self> {
        let mut svc = Self::new(settings.get("c")?.unwrap_or(1.0));
        settings.read("loss", &mut svc.loss)?;
        settings.read("l1_ratio", &mut svc.l1_ratio)?;
        settings.read("class_weight", &mut svc.class_weight)?;
        settings.read("intercept_scaling", &mut svc.intercept)?;
        svc.stop.read(settings)?;
        Ok(svc)
    }
}

impl Learner for LinearSvc {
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
        let loss = match self.loss {
            MarginLoss::SquaredHinge => {
                Param::new("loss", "squared_hinge").worded("the squared hinge loss")
            }
            MarginLoss::Hinge => Param::new("loss", "hinge").worded("the hinge loss"),
        };
        let description = Description::new(LINEAR_SVC.name)
            .known_as(methods::LINEAR_SVC)
            .with(Param::new("c", self.c).simpler_when(Side::Lower).worded("a cost C of {}"))
            .with(loss)
            .with(path::l1_ratio_param(self.l1_ratio))
            .with(self.class_weight.param())
            .with(self.intercept.param());
        self.stop.describe(description)
    }

    fn validate(&self, task: Task) -> Result<()> {
        check_task(LINEAR_SVC.name, Task::Classification, task)?;
        Amount::from(self.c).require_positive("c")?;
        path::validate_l1_ratio(self.l1_ratio)?;
        if self.loss == MarginLoss::Hinge && self.l1_ratio > 0.0 {
            let remedy = "use loss=squared_hinge or l1_ratio=0";
            return Err(Error::setting("the hinge loss takes no L1 penalty", remedy));
        }
        self.class_weight.validate(task)?;
        self.intercept.validate()?;
        self.stop.validate()
    }

    fn output(&self) -> Output {
        Output::Margins
    }
}

impl PathClassifier for LinearSvc {
    fn layout(&self) -> Layout {
        Layout { has_l1: self.l1_ratio > 0.0, intercept: self.intercept }
    }

    fn shares_path_with(&self, other: &Self) -> bool {
        self.loss == other.loss
            && self.class_weight == other.class_weight
            && path::similar_mix(self.l1_ratio, other.l1_ratio)
    }

    fn walk(
        candidates: &[&Self],
        rows: &LabelledRows,
        design: &DesignMatrix,
        found: &mut Found,
    ) -> Result<()> {
        let labels = rows.train.labels()?;
        let weights = candidates[0].class_weight.weights(rows.train.target())?;
        let penalty = |svc: &&Self| Penalty::mixed(1.0 / svc.c, svc.l1_ratio);
        let penalties = Penalty::in_order(candidates.iter().map(penalty));
        let steps: Vec<_> = penalties.iter().map(|&(at, it)| (it, candidates[at].stop)).collect();

        let classes = scored_classes(&rows.seen);
        let against_the_rest = |&class: &usize| {
            let sign = |&label: &usize| if label == class { 1.0 } else { -1.0 };
            let weight = |&label: &usize| {
                if label == class || classes.len() == 1 { weights[label] } else { 1.0 }
            };
            let hinge = Hinge::squared(
                labels.iter().map(sign).collect(),
                labels.iter().map(weight).collect(),
            );
            candidates[0].solve_path(hinge, design, &steps, rows.cx)
        };
        let by_class: Vec<_> = classes.par_iter().map(against_the_rest).collect::<Result<_>>()?;
        for (step, &(at, _)) in penalties.iter().enumerate() {
            found(at, None, Solution::side_by_side(by_class.iter().map(|path| &path[step])));
        }
        Ok(())
    }
}

impl LinearSvc {
    /// The solutions for two sides, at each of the `steps` in turn.
    fn solve_path(
        &self,
        hinge: Hinge,
        design: &DesignMatrix,
        steps: &[(Penalty, Stop)],
        cx: &Context,
    ) -> Result<Vec<Solution>> {
        if self.loss == MarginLoss::Hinge {
            let mut path = HingePath::new(design, hinge, cx)?;
            return steps.iter().map(|&(penalty, stop)| path.solve(penalty, stop)).collect();
        }
        let problem = Problem::new(design, Loss::Hinge(hinge), cx)?;
        if self.l1_ratio > 0.0 {
            let mut path = L1Path::new(&problem);
            return steps.iter().map(|&(penalty, stop)| path.solve(penalty, stop)).collect();
        }
        let mut path = SmoothPath::new(&problem, steps.len(), steps[0]);
        steps.iter().map(|&(penalty, stop)| path.solve(penalty, stop)).collect()
    }
}
