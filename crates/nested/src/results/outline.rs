//! What a run will do, in plain data.

use std::collections::HashSet;

use nestcv_core::{Dataset, Target};
use nestcv_search::Candidate;
use serde::{Deserialize, Serialize};

use super::{Design, Note};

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
    /// The number of groups, if any were declared.
    pub groups: Option<usize>,
    /// The number of distinct times, if any were declared.
    pub times: Option<usize>,
    /// Each row's true class or value.
    pub target: Target,
}

impl DataSummary {
    pub(crate) fn of(data: &Dataset) -> Self {
        Self {
            rows: data.nrows(),
            features: data.feature_names(),
            groups: data.rows().groups().map(distinct),
            times: data.rows().times().map(distinct),
            target: data.target().clone(),
        }
    }
}

fn distinct(ranks: &[usize]) -> usize {
    ranks.iter().collect::<HashSet<_>>().len()
}
