//! What the validation of a fitted model found, in plain data.

use nestcv_core::{Error, ErrorKind, Prediction, Result};
use nestcv_search::NestedScore;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::{DataSummary, Estimate, ModelScores, Note, Shift, Verdict};
use crate::risks::{RiskGroups, Risks};
use crate::subgroups::Subgroup;

/// How a fitted model did on a table with outcomes. It prints as a summary for people.
///
/// Its parts have the names and the layout that they have in the [`Findings`](crate::Findings) of
/// a run. Each estimate has one score, since the table is one test set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The version of this layout.
    pub format: u32,
    /// The number to report.
    pub estimate: Estimate,
    /// The same predictions by the other metrics.
    pub other_metrics: Vec<Estimate>,
    /// Giving every row the class shares or the mean of this very table, unless the metric cannot
    /// grade that or the outcome does not vary.
    pub baseline: Option<ModelScores>,
    /// Whether the model beats that baseline.
    pub verdict: Option<Verdict>,
    /// What nested cross-validation expected of the model, if the model remembers.
    pub development: Vec<NestedScore>,
    /// The model's probabilities against the outcomes, if it gives any.
    pub risks: Option<Risks>,
    /// For a time to an event, what became of the rows with low, middle and high risk scores.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub risk_groups: Option<RiskGroups>,
    /// The scores of each subgroup that was asked for.
    pub subgroups: Vec<Subgroup>,
    /// How the table differs from that of training, if the model remembers it.
    pub shift: Option<Shift>,
    /// About how many of the rows the model was trained on, as far as that shows.
    pub rows_seen_in_training: usize,
    /// Counts of predictions: true classes down, predicted across.
    pub confusion: Option<Vec<Vec<usize>>>,
    /// What to know before quoting the estimate.
    pub notes: Vec<Note>,
    /// A paragraph for a paper.
    pub methods: String,
    /// The level of the intervals.
    pub level: f64,
    /// The table.
    pub data: DataSummary,
    /// The prediction for each of its rows.
    pub prediction: Prediction,
}

impl Evaluation {
    pub(crate) const FORMAT: u32 = 1;

    /// The headline, and then the other metrics.
    pub fn estimates(&self) -> impl Iterator<Item = &Estimate> {
        std::iter::once(&self.estimate).chain(&self.other_metrics)
    }

    /// The nested estimate of the model's own run by this metric, if it has one.
    pub fn in_development(&self, metric: &str) -> Option<f64> {
        self.development.iter().find(|score| score.metric == metric).map(|score| score.mean)
    }

    /// A hash of the outcomes and the predictions, which tells one model on one table from another.
    pub fn fingerprint(&self) -> String {
        let json = serde_json::to_vec(&(&self.data.target, &self.prediction));
        format!("{:032x}", xxh3_128(&json.expect("an evaluation is plain data")))
    }

    /// The evaluation as one line of JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an evaluation is plain data")
    }

    /// Reads what [`to_json`](Self::to_json) wrote, in this or any earlier release.
    pub fn from_json(json: &str) -> Result<Self> {
        let read: Self = nestcv_core::read_versioned(json.as_bytes(), "evaluation", Self::FORMAT)?;
        if !read.is_consistent() {
            let problem = "the evaluation is damaged: its parts do not fit together";
            return Err(Error::new(ErrorKind::InvalidFile, problem, "write it again"));
        }
        Ok(read)
    }

    /// Whether every position in it points at something.
    fn is_consistent(&self) -> bool {
        self.data.is_consistent()
            && self.prediction.check(&self.data.target).is_ok()
            && self.shift.iter().flat_map(Shift::columns).all(|column| column.is_consistent())
    }
}
