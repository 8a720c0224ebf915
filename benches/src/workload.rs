use nestcv::nested::Plan;
use nestcv::prelude::*;
use nestcv::{Result, metrics};
use serde::{Deserialize, Serialize};

use crate::data;

/// One nested cross-validation job, in terms that every contestant can follow.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Workload {
    /// Its row in the table.
    pub name: String,
    /// The rows and features of a synthetic table, or else it is the breast cancer data.
    pub shape: Option<(usize, usize)>,
    /// The number of classes, or 0 for values and for times to an event.
    pub classes: usize,
    /// The number of groups, or 0.
    pub groups: usize,
    /// The levels of a categorical feature, or 0.
    pub levels: usize,
    /// What a synthetic table holds.
    pub cells: Cells,
    /// The family and its grid.
    pub model: String,
    /// A tuned step.
    pub step: Option<String>,
    /// The metric's name.
    pub metric: String,
    /// The splits, seeded with 2 in the outer loop and 1 in the inner one.
    pub splits: Splits,
    /// How much of the job is timed.
    pub timed: Timed,
    /// Each peer, and how many times as fast as it nestcv has to be.
    pub peers: Vec<(Peer, f64)>,
}

/// What a synthetic table holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cells {
    /// Numbers alone.
    Numbers,
    /// Every third column is a category of 12 levels.
    Categories,
    /// A tenth of the cells are missing.
    Missing,
    /// A sparse table of TF-IDF features, which is not standardised.
    Words,
}

/// How much of a job is timed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Timed {
    /// The design check, the audit and the nested loop.
    NestedLoop,
    /// One fit of the only candidate, on the training rows of the first outer fold.
    OneFit,
}

/// The splits of both loops.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Splits {
    /// This many outer folds, and as many inner ones.
    Folds(usize),
    /// 60, 20 and 20 percent.
    HoldOut,
    /// Leave-one-out around five inner folds.
    LeaveOneOut,
}

/// Another way to do a workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Peer {
    /// scikit-learn's grid search in an outer loop.
    GridSearchCV,
    /// The same, with the SVM or the forest of scikit-learn-intelex.
    Intelex,
    /// Ridge by hand in NumPy, with one eigendecomposition a fold.
    NumPy,
    /// A different job: its inner loop is leave-one-out, after scaling.
    RidgeCV,
    /// scikit-learn's path for logistic regression, after scaling.
    LogisticRegressionCV,
    /// scikit-learn's path for the lasso, after scaling.
    LassoCV,
    /// R's glmnet.
    Glmnet,
    /// scikit-survival's path for Cox regression, in two loops.
    Coxnet,
    /// R's pls, by its fastest method for the shape, with all sizes from one fit.
    Pls,
    /// The Rust crate smartcore, in two loops.
    Smartcore,
    /// R's ranger.
    Ranger,
    /// LightGBM by hand, with its bins built once a fold and its rounds shared.
    LightGBM,
    /// XGBoost, likewise.
    XGBoost,
}

impl Peer {
    /// Whether it waits to be asked for, as it takes minutes to run or to install.
    pub fn is_optional(self) -> bool {
        matches!(self, Self::Smartcore | Self::Intelex)
    }
}

impl Workload {
    /// The table.
    pub fn dataset(&self) -> Dataset {
        let Some((rows, columns)) = self.shape else { return data::breast_cancer() };
        if self.cells == Cells::Words {
            return data::documents(rows, columns);
        }
        let table = data::synthetic(rows, columns, self.classes);
        let table = if self.is_survival() { data::with_follow_up(&table) } else { table };
        let table = if self.levels > 0 { data::with_levels(&table, self.levels) } else { table };
        let table = match self.cells {
            Cells::Numbers | Cells::Words => table,
            Cells::Categories => data::with_categories(&table),
            Cells::Missing => data::with_missing_cells(&table),
        };
        match self.groups {
            0 => table,
            groups => table.with_groups((0..rows).map(|row| row % groups)).expect("one a row"),
        }
    }

    /// Whether the family is made of trees. Two libraries never grow quite the same ones.
    pub fn has_trees(&self) -> bool {
        ["forest", "boosting"].iter().any(|family| self.model.starts_with(family))
    }

    /// Whether the target is a time to an event.
    pub fn is_survival(&self) -> bool {
        self.model.starts_with("cox")
    }

    /// The candidates.
    pub fn spec(&self) -> SpaceSpec {
        let spec = self.step.iter().fold(SpaceSpec::new().model(&self.model), SpaceSpec::step);
        if self.shape.is_some() && self.cells != Cells::Words { spec } else { spec.unscaled() }
    }

    /// The checked plan. It starts from a copy of `data` that remembers nothing of earlier runs.
    pub fn plan(&self, data: &Dataset) -> Result<Plan> {
        let data = data.with_target(data.target().clone())?;
        let cv = self.spec().nested_cv(&data)?;
        let cv = if self.shape.is_some() { cv } else { cv.split(Scheme::KFold) };
        let cv = match self.splits {
            Splits::Folds(folds) => cv.outer_folds(folds).inner_folds(folds),
            Splits::HoldOut => cv.split(Scheme::HoldOut),
            Splits::LeaveOneOut => cv.split(Scheme::LeaveOneOut),
        };
        cv.metric(metrics::by_name(&self.metric)?).seed(2).inner_seed(1).plan(&data)
    }

    /// The same job as options of `nestcv run`, for a file with the columns `y`, `event` and `group`.
    pub fn options(&self) -> Vec<String> {
        let splits = match self.splits {
            Splits::Folds(folds) => format!("--outer={folds} --inner={folds}"),
            Splits::HoldOut => "--split=holdout".into(),
            Splits::LeaveOneOut => "--split=loo".into(),
        };
        let task = match self.classes {
            0 if self.is_survival() => "--event=event",
            0 => "--task=regression",
            _ => "--task=classification",
        };
        let mut words =
            format!("--target=y {task} --metric={} --seed=2 --inner-seed=1 {splits}", self.metric);
        words.extend(self.shape.is_none().then_some(" --no-scale --split=kfold"));
        words.extend((self.groups > 0).then_some(" --group=group"));
        words.extend((self.levels > 0).then_some(" --keep=site"));
        let grids = [format!("--model={}", self.model)].into_iter();
        let grids = grids.chain(self.step.iter().map(|step| format!("--step={step}")));
        words.split(' ').map(String::from).chain(grids).collect()
    }
}
