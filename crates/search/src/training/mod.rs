//! What a model remembers of its development, so that it can be validated on another table.

mod marks;
mod summary;

use ndarray::Array2;
use nestcv_core::{Column, Dataset, EventColumn, Features, Provenance, Target};
use serde::{Deserialize, Serialize};

use self::marks::Marks;
pub use self::summary::{ColumnSummary, TableSummary};
use crate::Profile;
use crate::profile::spread_rows;

/// The features of a larger table are summed up from this many of its rows. Their means are then
/// within about a hundredth of a standard deviation.
const SAMPLED_ROWS: usize = 10_000;

/// The table that a model was trained on, and the scores that it had there.
///
/// ```
/// use nestcv_core::Dataset;
/// use nestcv_search::{ColumnSummary, Training};
///
/// let data = Dataset::regression([[1.0], [2.0], [3.0]], [5.0, 6.0, 10.0])?;
/// let training = Training::of(&data, Vec::new());
/// assert_eq!(training.table.columns, [ColumnSummary::Numbers { missing: 0.0, mean: 2.0, sd: 1.0 }]);
/// assert_eq!(training.rows_seen_in(&data), 3);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// The name of the outcome and how it was written, if it had a name.
    pub outcome: Option<Column>,
    /// The column of events and what its values meant, if the outcome was the time to one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub event: Option<EventColumn>,
    /// The time at which its run assessed calibration, if the outcome was the time to an event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub horizon: Option<f64>,
    /// The name of the column by which its run kept rows together, if there was one.
    pub group: Option<String>,
    /// The nested estimate by each metric that was reported, the headline first.
    pub scores: Vec<NestedScore>,
    /// The outcome and the features.
    pub table: TableSummary,
    /// Of a numeric outcome, as the one column of a table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    outcome_profile: Option<Profile>,
    marks: Marks,
}

/// What nested cross-validation expected of a model, by one metric.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NestedScore {
    /// The metric's name.
    pub metric: String,
    /// The estimate.
    pub mean: f64,
}

impl Training {
    /// Sums up the rows that a model is trained on.
    pub fn of(data: &Dataset, scores: Vec<NestedScore>) -> Self {
        let sample = sample(data.features());
        let Provenance { outcome, outcome_notation, event, group, .. } = data.provenance();
        let column = |name| Column { notation: outcome_notation.clone(), ..Column::numeric(name) };
        Self {
            outcome: outcome.as_ref().map(column),
            event: event.clone(),
            horizon: None,
            group: group.clone(),
            scores,
            table: TableSummary::new(data.target(), &sample),
            outcome_profile: as_column(data.target()).as_ref().map(Profile::of),
            marks: Marks::of(&sample),
        }
    }

    /// About how many rows of `new`, which has the model's columns, the model was trained on.
    ///
    /// It is 0 unless there are plainly more of them than would be alike by chance.
    pub fn rows_seen_in(&self, new: &Dataset) -> usize {
        if new.nrows() == self.table.rows
            && self.table.is_close_to(&TableSummary::new(new.target(), &sample(new.features())))
        {
            return new.nrows();
        }
        let share = self.marks.share_found_in(new.features());
        ((share * self.table.rows as f64).round() as usize).min(new.nrows())
    }

    /// Says, in a clause, if the numbers of an outcome are of another order of magnitude than they
    /// were in training.
    pub fn other_unit_of_outcome(&self, new: &Target) -> Option<String> {
        self.outcome_profile.as_ref()?.other_units(&as_column(new)?).pop().map(|(_, how)| how)
    }
}

fn sample(features: &Features) -> Features {
    if features.nrows() <= SAMPLED_ROWS {
        return features.clone();
    }
    features.subset(&spread_rows(features.nrows(), SAMPLED_ROWS))
}

/// A numeric outcome, or the times of follow-up, as a table of one column.
fn as_column(target: &Target) -> Option<Features> {
    match target {
        Target::Classes { .. } => None,
        Target::Values(values) | Target::Survival { times: values, .. } => {
            Features::new(Array2::from_shape_fn((values.len(), 1), |(row, _)| values[row])).ok()
        }
    }
}
