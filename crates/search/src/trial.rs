use std::sync::{Arc, OnceLock};

use nestcv_core::{Context, Dataset, Error, ErrorKind, Prediction, Result, Split, Target};
use nestcv_metrics::Metric;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Calibrate, Calibration, Space};

/// How one candidate did in the folds of one search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// Its score in each fold in which it did not fail.
    pub scores: Vec<Option<f64>>,
    /// Its first failure. A candidate that fails in any fold is out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Error>,
    /// Whether its solver stopped short of the tolerance in any fold.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unconverged: bool,
    /// If the search calibrates it, the map that was fitted to all its held-out predictions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calibration: Option<Calibration>,
    /// If the search has a threshold, its value for those predictions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
}

impl Trial {
    pub(crate) fn untried() -> Self {
        Self {
            scores: Vec::new(),
            failure: None,
            unconverged: false,
            calibration: None,
            threshold: None,
        }
    }

    /// The mean over all folds, unless it failed.
    pub fn mean(&self) -> Option<f64> {
        let sum = self.scores.iter().copied().sum::<Option<f64>>()?;
        self.failure.is_none().then(|| sum / self.scores.len() as f64)
    }

    /// The standard error of that mean, were the folds independent.
    pub(crate) fn standard_error(&self) -> Option<f64> {
        let (mean, folds) = (self.mean()?, self.scores.len() as f64);
        let squares: f64 = self.scores.iter().flatten().map(|score| (score - mean).powi(2)).sum();
        (folds > 1.0).then(|| (squares / (folds - 1.0) / folds).sqrt())
    }

    pub(crate) fn record(&mut self, score: Result<f64>, converged: bool) {
        self.unconverged |= !converged;
        self.scores.push(score.as_ref().ok().copied());
        self.failure = self.failure.take().or(score.err());
    }
}

/// Scores a prediction. Whatever the learner and the metric do, the score is finite or an error.
pub fn grade(metric: &dyn Metric, truth: &Target, prediction: &Prediction) -> Result<f64> {
    prediction.check(truth)?;
    let score = metric.score(truth, prediction)?;
    if score.is_finite() {
        return Ok(score);
    }
    let problem = format!("{} came out as {score}", metric.name());
    Err(Error::new(ErrorKind::UndefinedScore, problem, "use a metric that these rows define"))
}

/// One candidate in one fold: its score by each metric, and whether it converged.
type Grades = (Vec<Result<f64>>, bool);

impl Space {
    /// For each metric, the trial of each candidate. The splits run in parallel.
    pub fn cross_validate(
        &self,
        data: &Dataset,
        splits: &[Split],
        metrics: &[Arc<dyn Metric>],
        cx: &Context,
    ) -> Result<Vec<Vec<Trial>>> {
        self.check(data, splits, metrics, Calibrate::Never)?;
        self.trials(&data.shared_between(splits), splits, metrics, cx)
    }

    pub(crate) fn check(
        &self,
        data: &Dataset,
        splits: &[Split],
        metrics: &[Arc<dyn Metric>],
        calibrate: Calibrate,
    ) -> Result<()> {
        self.validate(data.task())?;
        metrics.iter().try_for_each(|metric| self.supports_with(metric, calibrate))?;
        if splits.is_empty() {
            return Err(Error::design("the splitter gave no splits", "give at least one"));
        }
        splits.iter().try_for_each(|split| split.check(data.rows()))
    }

    pub(crate) fn trials(
        &self,
        data: &Dataset,
        splits: &[Split],
        metrics: &[Arc<dyn Metric>],
        cx: &Context,
    ) -> Result<Vec<Vec<Trial>>> {
        self.check_cells(data.features())?;
        let folds = splits.par_iter().with_max_len(1);
        let folds: Vec<_> =
            folds.map(|split| self.grade_fold(data, split, metrics, cx)).collect::<Result<_>>()?;
        let mut tables = vec![vec![Trial::untried(); self.len()]; metrics.len()];
        for fold in folds {
            for (candidate, (scores, converged)) in fold.into_iter().enumerate() {
                for (table, score) in tables.iter_mut().zip(scores) {
                    table[candidate].record(score, converged);
                }
            }
        }
        Ok(tables)
    }

    fn grade_fold(
        &self,
        data: &Dataset,
        split: &Split,
        metrics: &[Arc<dyn Metric>],
        cx: &Context,
    ) -> Result<Vec<Grades>> {
        let truth = data.target().subset(&split.test);
        self.sweep_split(data, split, cx, |_, outcome| {
            let score = |metric| grade(metric, &truth, outcome.as_ref().map_err(Error::clone)?);
            let scores = metrics.iter().map(|metric| score(metric)).collect();
            (scores, outcome.as_ref().map_or(true, Prediction::converged))
        })
    }

    /// What `judge` makes of each candidate's prediction for the split's validation rows. The
    /// candidates get the features of those rows, and never their labels.
    pub(crate) fn sweep_split<T: Send + Sync>(
        &self,
        data: &Dataset,
        split: &Split,
        cx: &Context,
        judge: impl Fn(usize, Result<Prediction>) -> T + Sync,
    ) -> Result<Vec<T>> {
        cx.check()?;
        let x = data.features().subset(&split.test);
        let verdicts: Vec<OnceLock<T>> = (0..self.len()).map(|_| OnceLock::new()).collect();
        self.sweep(&data.subset(&split.train), &x, cx, &|candidate, outcome| {
            let verdict = judge(candidate, outcome);
            verdicts[candidate].get_or_init(|| verdict);
        })?;
        Ok(verdicts.into_iter().filter_map(OnceLock::into_inner).collect())
    }
}
