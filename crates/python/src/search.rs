//! What `GridSearchCV` takes from Rust: the checks, the scores and the tie rule.

use std::sync::{Arc, Mutex};

use nestcv::metrics::{Direction, Metric, by_name};
use nestcv::search::{Space, Trial, at_least, grade};
use nestcv::{Context, Dataset, Result, Rows, Split, Task, limits};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::{Numbers, Pairs, Table, Truth, splits};
use crate::metrics::{MetricSpec, metrics};
use crate::results::Model;
use crate::session::{Session, raise};
use crate::space::{self, Part};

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
    pairs: Pairs,
    target: Option<Truth>,
    metrics: Vec<String>,
) -> PyResult<()> {
    let check = || {
        let groups = groups.iter().map(|groups| groups.as_array());
        let rows = groups.into_iter().try_fold(Rows::new(rows), Rows::with_groups)?;
        // A target that nestcv cannot hold is for the estimator to judge.
        let target = target.and_then(|target| target.read().ok());
        splits(&pairs).iter().enumerate().try_for_each(|(index, split)| {
            let defined = |name: &String| {
                target.iter().try_for_each(|all| by_name(name)?.check(&all.subset(&split.test)))
            };
            (split.check(&rows).and_then(|()| metrics.iter().try_for_each(defined)))
                .map_err(|error| error.within(format_args!("fold {index}")))
        })
    };
    check().map_err(raise)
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

/// One candidate by one metric: its score in each fold, its first failure, and whether its solver
/// stopped short.
type Scores = (Vec<Option<f64>>, Option<String>, bool);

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

    /// For each metric, each candidate's scores on the test rows.
    fn test_scores(
        &self,
        py: Python,
        pairs: Pairs,
        specs: Vec<MetricSpec>,
    ) -> PyResult<Vec<Vec<Scores>>> {
        let (session, splits) = (Session::new(self.threads)?, splits(&pairs));
        let metrics = metrics(specs, session.caller())?;
        let (space, data) = (self.space.clone(), self.data.clone());
        let tables =
            session.run(py, move |cx| space.cross_validate(&data, &splits, &metrics, cx))?;
        let scores = |trial: Trial| {
            (trial.scores, trial.failure.map(|error| error.to_string()), trial.unconverged)
        };
        Ok(tables.into_iter().map(|table| table.into_iter().map(scores).collect()).collect())
    }

    /// The scores on the training rows, by fold, candidate and metric.
    fn train_scores(
        &self,
        py: Python,
        pairs: Pairs,
        specs: Vec<MetricSpec>,
    ) -> PyResult<Vec<Vec<Vec<Option<f64>>>>> {
        let (session, splits) = (Session::new(self.threads)?, splits(&pairs));
        let metrics = metrics(specs, session.caller())?;
        let (space, data) = (self.space.clone(), self.data.clone());
        session.run(py, move |cx| {
            let fold = |split: &Split| own_scores(&space, &data.subset(&split.train), &metrics, cx);
            splits.par_iter().map(fold).collect()
        })
    }

    /// Fits one candidate on all the rows.
    fn fit(&self, py: Python, candidate: usize) -> PyResult<Model> {
        let (space, data) = (self.space.clone(), self.data.clone());
        Session::new(self.threads)?.run(py, move |cx| space.fit(candidate, &data, cx)).map(Model)
    }
}

/// Each candidate's score, by each metric, on the rows that it was fitted to.
fn own_scores(
    space: &Space,
    train: &Dataset,
    metrics: &[Arc<dyn Metric>],
    cx: &Context,
) -> Result<Vec<Vec<Option<f64>>>> {
    let scores = Mutex::new(vec![Vec::new(); space.len()]);
    space.sweep(train, train.features(), cx, &|candidate, outcome| {
        let score = |metric: &Arc<_>| grade(metric, train.target(), outcome.as_ref().ok()?).ok();
        let graded = metrics.iter().map(score).collect();
        scores.lock().expect("not poisoned")[candidate] = graded;
    })?;
    Ok(scores.into_inner().expect("not poisoned"))
}
