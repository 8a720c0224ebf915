//! What `GridSearchCV` takes from Rust: the checks, the scores and the tie rule.

use std::sync::{Arc, Mutex};

use nestcv::metrics::{Direction, Metric, by_name};
use nestcv::search::{Profile, Space, at_least};
use nestcv::{Context, Dataset, Error, Result, Rows, RunSetting, Split, Target, Task, limits};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::{Numbers, SplitSpec, Truth, splits};
use crate::metrics::{MetricSpec, metrics};
use crate::model::Model;
use crate::outputs::Outputs;
use crate::session::{Session, raise};
use crate::sources::Sources;
use crate::space::{self, Part};
use crate::table::Table;

/// Refuses an empty or oversized grid, before it is written out.
#[pyfunction]
pub(crate) fn check_candidates(count: usize) -> PyResult<()> {
    if count == 0 {
        return Space::default().validate(Task::Regression).map_err(raise);
    }
    limits::CANDIDATES.check(count).map_err(raise)
}

/// Refuses splits that leak a row or a group, or that leave one of the native `metrics` undefined.
#[pyfunction]
pub(crate) fn check_design(
    rows: usize,
    groups: Option<Numbers>,
    folds: Vec<SplitSpec>,
    target: Option<Truth>,
    metrics: Vec<String>,
) -> PyResult<()> {
    let mut rows = Rows::new(rows);
    if let Some(groups) = groups {
        rows = rows.with_groups(groups.as_array()).map_err(raise)?;
    }
    // A target that nestcv cannot hold is for the estimator to judge.
    let target = target.and_then(|target| target.read().ok());
    for (index, split) in splits(&folds).iter().enumerate() {
        check_split(split, &rows, target.as_ref(), &metrics)
            .map_err(|error| raise(worded(error).within(format_args!("fold {index}"))))?;
    }
    Ok(())
}

fn check_split(
    split: &Split,
    rows: &Rows,
    target: Option<&Target>,
    metrics: &[String],
) -> Result<()> {
    split.check(rows)?;
    if let Some(target) = target {
        for name in metrics {
            by_name(name)?.check(&target.subset(&split.test))?;
        }
    }
    Ok(())
}

/// Names the argument of `GridSearchCV` that each remedy changes, where there is one.
fn worded(error: Error) -> Error {
    error.worded(|setting| match setting {
        RunSetting::Group => Some("groups="),
        RunSetting::Model | RunSetting::Step => Some("param_grid="),
        RunSetting::Inner => Some("cv="),
        RunSetting::Metric => Some("scoring="),
        _ => None,
    })
}

/// The score of a prediction by a built-in metric. It is an error if the truth does not define it.
#[pyfunction]
pub(crate) fn grade(metric: &str, truth: Truth, outputs: Outputs) -> PyResult<f64> {
    let (metric, truth) = (by_name(metric).map_err(raise)?, truth.read().map_err(raise)?);
    metric.check(&truth).map_err(raise)?;
    let prediction = outputs.into_prediction(&Sources::default()).map_err(raise)?;
    nestcv::search::grade(&metric, &truth, &prediction).map_err(raise)
}

/// The rank of each mean score, from 1, with ties by nestcv's rule and NaN last.
#[pyfunction]
pub(crate) fn rank(means: Vec<f64>) -> Vec<usize> {
    let mut sorted: Vec<f64> = means.iter().copied().filter(|mean| !mean.is_nan()).collect();
    sorted.sort_by(|a, b| b.total_cmp(a));
    let beats =
        |other: f64, mean: f64| other != mean && !at_least(Direction::Maximize, mean, other);
    means.iter().map(|&mean| 1 + sorted.partition_point(|&other| beats(other, mean))).collect()
}

/// How one candidate did by one metric.
#[pyclass(frozen, get_all, module = "nestcv._native")]
pub(crate) struct Trial {
    /// Its score on the test rows of each fold.
    test_scores: Vec<Option<f64>>,
    /// Its score on the training rows of each fold, if that was asked for.
    train_scores: Vec<Option<f64>>,
    /// Its first failure.
    failure: Option<String>,
    converged: bool,
}

/// Native candidates and the data that they are known to suit.
#[pyclass(frozen, module = "nestcv._native")]
pub(crate) struct Search {
    space: Arc<Space>,
    data: Dataset,
    threads: usize,
}

#[pymethods]
impl Search {
    #[new]
    fn new(py: Python, table: Table, candidates: Vec<Vec<Part>>, threads: usize) -> PyResult<Self> {
        let session = Session::new(threads)?;
        let data = table.dataset(py, &session).map_err(raise)?;
        let space = space::native(&candidates).map_err(raise)?;
        let suited = || space.validate(data.task()).and(data.features().require(space.accepts()));
        session.briefly(py, suited).map_err(raise)?;
        Ok(Self { space: Arc::new(space), data, threads })
    }

    /// For each metric, the trial of each candidate.
    fn trials(
        &self,
        py: Python,
        folds: Vec<SplitSpec>,
        specs: Vec<MetricSpec>,
        with_train_scores: bool,
    ) -> PyResult<Vec<Vec<Trial>>> {
        let (session, splits) = (Session::new(self.threads)?, splits(&folds));
        let metrics = metrics(specs, session.caller())?;
        let (space, data) = (self.space.clone(), self.data.clone());
        session.run(py, move |cx| {
            let mut by_metric = Vec::new();
            for trials in space.cross_validate(&data, &splits, &metrics, cx).map_err(worded)? {
                by_metric.push(trials.into_iter().map(Trial::from).collect());
            }
            if with_train_scores {
                add_train_scores(&mut by_metric, &space, &data, &splits, &metrics, cx)?;
            }
            Ok(by_metric)
        })
    }

    /// Fits one candidate on all the rows.
    fn fit(&self, py: Python, candidate: usize) -> PyResult<Model> {
        let (space, data) = (self.space.clone(), self.data.clone());
        let fit = move |cx: &Context| {
            Ok(space.fit(candidate, &data, cx)?.with_profile(Profile::of(data.features())))
        };
        Session::new(self.threads)?.run(py, fit).map(Model)
    }
}

impl From<nestcv::search::Trial> for Trial {
    fn from(trial: nestcv::search::Trial) -> Self {
        Self {
            test_scores: trial.scores,
            train_scores: Vec::new(),
            failure: trial.failure.map(|error| error.to_string()),
            converged: !trial.unconverged,
        }
    }
}

/// Scores each candidate on the rows that it was fitted to.
fn add_train_scores(
    by_metric: &mut [Vec<Trial>],
    space: &Space,
    data: &Dataset,
    splits: &[Split],
    metrics: &[Arc<dyn Metric>],
    cx: &Context,
) -> Result<()> {
    for trial in by_metric.iter_mut().flatten() {
        trial.train_scores = vec![None; splits.len()];
    }
    let by_metric = Mutex::new(by_metric);
    splits.par_iter().enumerate().try_for_each(|(fold, split)| {
        let train = data.subset(&split.train);
        space.sweep(&train, train.features(), cx, &|candidate, outcome| {
            let Ok(prediction) = outcome else { return };
            for (position, metric) in metrics.iter().enumerate() {
                let score = nestcv::search::grade(metric, train.target(), &prediction).ok();
                let mut by_metric = by_metric.lock().expect("not poisoned");
                by_metric[position][candidate].train_scores[fold] = score;
            }
        })
    })
}
