//! What a run found, in plain data.

use indexmap::IndexMap;
use nestcv_core::{Error, ErrorKind, Prediction, Result};
use nestcv_metrics::{Direction, Metric, by_name};
use nestcv_search::{Candidate, Trial};
use serde::{Deserialize, Serialize};

use super::design::with_class;
use super::{DataSummary, Design, Note, TunedMetric, Verdict};
use crate::explain::{Coefficients, Importance};
use crate::risks::{RiskGroups, Risks};
use crate::statistics::{Comparison, Measured, Permutation, Stability};
use crate::subgroups::Subgroup;

pub(crate) const FORMAT: u32 = 1;

/// All that a run found, apart from the final model. It prints as a summary for people.
///
/// It holds no time, date or path, so equal runs give equal bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Findings {
    /// The version of this layout.
    pub format: u32,
    /// The number to report: how the whole procedure does on rows that it never saw.
    pub estimate: Estimate,
    /// Whether that beats the baseline. There is none without a baseline, or in a result of 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// What the other features add to the [always-kept](nestcv_core::Dataset::with_always) ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub added_value: Option<AddedValue>,
    /// The model of the [confounds](nestcv_core::Dataset::with_confounds) alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confounds_alone: Option<ModelScores>,
    /// The same models by the other metrics.
    pub other_metrics: Vec<Estimate>,
    /// The class prior or the mean, unless the metric cannot grade a constant.
    pub baseline: Option<ModelScores>,
    /// For time-ordered rows, repeating the latest known target.
    pub no_change: Option<ModelScores>,
    /// Each family's own nested score. Picking the best of these would flatter it.
    pub families: Vec<ModelScores>,
    /// Paired comparisons on the outer folds.
    pub comparisons: Vec<Comparison>,
    /// The permutation test, if one was asked for.
    pub permutation: Option<Permutation>,
    /// How much the choices varied between outer folds.
    pub stability: Stability,
    /// How much the outer folds' models rely on each column, if that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub importance: Option<Importance>,
    /// The coefficients of the final model, if it is linear.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coefficients: Option<Coefficients>,
    /// Counts of predictions over all folds and repeats: true classes down, predicted across.
    pub confusion: Option<Vec<Vec<usize>>>,
    /// Calibration, net benefit and how the threshold does, if every fold gave probabilities.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub risks: Option<Risks>,
    /// For a time to an event, what became of the rows with low, middle and high risk scores.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub risk_groups: Option<RiskGroups>,
    /// The scores of each subgroup that was [asked for](crate::NestedCv::by).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subgroups: Vec<Subgroup>,
    /// What to know before quoting the estimate.
    pub notes: Vec<Note>,
    /// A paragraph for a paper, about what was run.
    pub methods: String,
    /// The settings.
    pub design: Design,
    /// The data.
    pub data: DataSummary,
    /// The candidates, in the order of every list of trials.
    pub candidates: Vec<Candidate>,
    /// The search on all rows, which gave the final model.
    pub flat: Flat,
    /// The outer folds.
    pub folds: Vec<Fold>,
}

/// The nested score by one metric.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The metric's name.
    pub metric: String,
    /// The metric's title, unless the name implies it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) title: Option<String>,
    /// The positive class, if the metric depends on which of two that is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub positive: Option<String>,
    /// Whether higher or lower is better.
    pub direction: Direction,
    /// The mean of the outer folds' scores.
    pub mean: f64,
    /// Its interval. Where the design allows none, a note says why.
    pub interval: Option<[f64; 2]>,
    /// How much a row's score depends on which other rows trained the model, from 0 to 1, if that
    /// was measured. The interval's variance is multiplied by one plus this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instability: Option<f64>,
    /// The metric on all the predictions of a repeat together, averaged over repeats, for metrics
    /// whose mean is biased by small folds, and for means of row losses in uneven folds.
    pub pooled: Option<f64>,
    /// The score in each outer fold.
    pub scores: Vec<f64>,
}

impl Estimate {
    /// What a paper would call the metric.
    pub fn title(&self) -> String {
        self.title.clone().unwrap_or_else(|| implied_title(&self.metric))
    }

    /// The metric's `name` or title, followed by the positive class if the score depends on it.
    pub fn with_class(&self, name: &str) -> String {
        with_class(name, self.positive.as_deref())
    }

    /// What must be stored beside the metric's name for [`title`](Self::title) to give its own.
    pub(crate) fn title_to_store(metric: &dyn Metric) -> Option<String> {
        (metric.title() != implied_title(metric.name())).then(|| metric.title().into())
    }
}

/// A result that stores no title has that of the built-in metric, or else just the name.
fn implied_title(name: &str) -> String {
    by_name(name).map_or_else(|_| name.into(), |metric| metric.title().into())
}

/// A family or a baseline, graded by the headline metric on the same outer folds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelScores {
    /// Its name.
    pub model: String,
    /// The mean of its scores.
    pub mean: f64,
    /// The interval of that mean.
    pub interval: Option<[f64; 2]>,
    /// Its score in each outer fold.
    pub scores: Vec<f64>,
}

impl ModelScores {
    pub(crate) fn of(measured: &Measured, level: f64) -> Self {
        Self {
            model: measured.name.clone(),
            mean: measured.score,
            interval: measured.interval(level),
            scores: measured.by_split.clone(),
        }
    }
}

/// The whole search against one on the always-kept columns alone, on the same outer folds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AddedValue {
    /// The scores of those columns alone.
    pub alone: ModelScores,
    /// Whether the whole search is better, by a paired test that is planned in advance.
    pub verdict: Verdict,
}

/// The search on all rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Flat {
    /// The winner's own mean score, by the [tuned metric](Findings::tuned_metric). On average it
    /// flatters, so it is not the number to report.
    pub score: f64,
    /// The outer folds' scores by that metric, if it is not the headline and can grade them all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nested_scores: Option<Vec<f64>>,
    /// The winner.
    pub chosen: Candidate,
    /// The number that each of its relative settings, such as `100*min`, came to.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub resolved: IndexMap<String, f64>,
    /// The winner's position among the candidates.
    pub candidate: usize,
    /// How each candidate did.
    pub trials: Vec<Trial>,
}

/// One outer fold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fold {
    /// The repeat, from 0.
    pub repeat: usize,
    /// The fold's number within its repeat, from 0.
    pub fold: usize,
    /// The chosen model's score on the test rows.
    pub score: f64,
    /// What the inner loop chose.
    pub chosen: Candidate,
    /// The number that each of its relative settings, such as `100*min`, came to.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub resolved: IndexMap<String, f64>,
    /// Its position among the candidates.
    pub candidate: usize,
    /// The risk from which its model predicted the positive class, if the run has a threshold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    /// The number of training rows.
    pub train_rows: usize,
    /// The positions of the test rows in the dataset.
    pub test: Vec<usize>,
    /// The prediction for those rows.
    pub prediction: Prediction,
    /// How each candidate did in the inner loop.
    pub trials: Vec<Trial>,
}

impl Findings {
    /// The headline, and then the other metrics.
    pub fn estimates(&self) -> impl Iterator<Item = &Estimate> {
        std::iter::once(&self.estimate).chain(&self.other_metrics)
    }

    /// The metric of every [`Trial`] and of the flat score. It need not be that of the estimate.
    pub fn tuned_metric(&self) -> TunedMetric {
        self.design.tuned.clone().unwrap_or_else(|| TunedMetric {
            name: self.estimate.metric.clone(),
            title: self.estimate.title(),
            direction: self.estimate.direction,
            positive: self.estimate.positive.clone(),
        })
    }

    /// The findings as one line of JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("findings are plain data")
    }

    /// Reads what [`to_json`](Self::to_json) wrote, in this or any earlier release.
    pub fn from_json(json: &str) -> Result<Self> {
        let findings: Self = nestcv_core::read_versioned(json.as_bytes(), "result", FORMAT)?;
        if !findings.is_consistent() {
            let problem = "the result is damaged: its parts do not fit together";
            return Err(Error::new(ErrorKind::InvalidFile, problem, "write it again"));
        }
        Ok(findings)
    }

    /// The trials of every search, with the candidate that it chose. The final search is first.
    pub(crate) fn searches(&self) -> impl Iterator<Item = (&[Trial], usize)> {
        let folds = self.folds.iter().map(|fold| (fold.trials.as_slice(), fold.candidate));
        std::iter::once((self.flat.trials.as_slice(), self.flat.candidate)).chain(folds)
    }

    /// Whether every position in it points at something.
    fn is_consistent(&self) -> bool {
        let target = &self.data.target;
        let covers_the_candidates = |(trials, chosen): (&[Trial], usize)| {
            trials.len() == self.candidates.len() && chosen < trials.len()
        };
        let predicts_its_rows = |fold: &Fold| {
            fold.test.iter().all(|&row| row < target.len())
                && fold.prediction.check(&target.subset(&fold.test)).is_ok()
        };
        self.data.is_consistent()
            && self.coefficients.as_ref().is_none_or(Coefficients::is_consistent)
            && !self.folds.is_empty()
            && self.flat.nested_scores.as_ref().is_none_or(|all| all.len() == self.folds.len())
            && self.searches().all(covers_the_candidates)
            && self.folds.iter().all(predicts_its_rows)
    }
}
