//! What a run will do, in plain data.

use nestcv_core::{ColumnRole, Dataset, Features, Provenance, Target};
use nestcv_search::{Candidate, without_confounds};
use serde::{Deserialize, Serialize};

use super::{Design, Note};
use crate::rows::events;
use crate::statistics::count_distinct;

/// A [`Plan`](crate::Plan) as people and scripts read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outline {
    /// The data.
    pub data: DataSummary,
    /// The settings, with every default settled.
    pub design: Design,
    /// What is known before any fit.
    pub notes: Vec<Note>,
    /// The candidates, in order.
    pub candidates: Vec<Candidate>,
}

/// The shape of a dataset, and its target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DataSummary {
    /// The number of rows.
    pub rows: usize,
    /// The names of the features.
    pub features: Vec<String>,
    /// Those of them that are always kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub always: Vec<String>,
    /// The names of the confounds, which are no features.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confounds: Vec<String>,
    /// The number of groups, if any were declared.
    pub groups: Option<usize>,
    /// The number of distinct times, if any were declared.
    pub times: Option<usize>,
    /// Each row's true class or value.
    pub target: Target,
    /// The names of the columns, and the rows that were left out.
    #[serde(default)]
    pub provenance: Provenance,
    /// The features' missing cells, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing: Option<MissingCells>,
}

/// How many cells of the features are missing, and how widely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MissingCells {
    /// The number of missing cells.
    pub cells: usize,
    /// The number of rows that have one.
    pub rows: usize,
    /// The number of numeric features that have one.
    pub numeric_features: usize,
    /// The number of categorical features that have one.
    pub categorical_features: usize,
}

impl MissingCells {
    fn of(features: &Features) -> Option<Self> {
        if !features.raw().missing {
            return None;
        }
        let mut missing = Self { cells: 0, rows: 0, numeric_features: 0, categorical_features: 0 };
        for row in 0..features.nrows() {
            let cells = features.missing_in_row(row);
            missing.cells += cells;
            missing.rows += usize::from(cells > 0);
        }
        for (column, &present) in features.columns().iter().zip(&features.moments().count) {
            if present < features.nrows() as f64 {
                match column.levels {
                    Some(_) => missing.categorical_features += 1,
                    None => missing.numeric_features += 1,
                }
            }
        }
        Some(missing)
    }
}

impl DataSummary {
    /// How many of these rows had the event, or are of the positive class of two.
    ///
    /// # Panics
    /// If a row is out of range.
    pub fn events_among(&self, rows: &[usize]) -> Option<usize> {
        events(&self.target.subset(rows))
    }

    /// Whether every label is the index of a class, and every time has its event, as may not be so
    /// in a damaged file.
    pub(super) fn is_consistent(&self) -> bool {
        match &self.target {
            Target::Classes { labels, classes } => {
                labels.iter().chain([&classes.positive]).all(|&class| class < classes.names.len())
            }
            Target::Values(_) => true,
            Target::Survival { times, events } => times.len() == events.len(),
        }
    }

    pub(crate) fn of(data: &Dataset) -> Self {
        let (mut features, confounds) =
            (data.feature_names(), data.names_with(ColumnRole::Confound));
        features.retain(|name| !confounds.contains(name));
        Self {
            rows: data.nrows(),
            features,
            always: data.names_with(ColumnRole::Always),
            confounds,
            groups: data.rows().groups().map(distinct),
            times: data.rows().times().map(distinct),
            target: data.target().clone(),
            provenance: data.provenance().clone(),
            missing: MissingCells::of(&without_confounds(data.contents())),
        }
    }
}

fn distinct(ranks: &[usize]) -> usize {
    count_distinct(ranks.iter().copied())
}
