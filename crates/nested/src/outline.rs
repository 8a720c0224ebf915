//! What a run will do, in plain data.

use std::collections::HashSet;

use nestcv_core::{Dataset, Split, Target};
use nestcv_search::{Candidate, Selection};
use serde::{Deserialize, Serialize};

use crate::{IntervalMethod, Note};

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

/// The settings of a run, with every default settled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Design {
    /// The outer splitter, in words.
    pub outer: String,
    /// The inner splitter, in words.
    pub inner: String,
    /// The number of outer splits, over all repeats.
    pub outer_splits: usize,
    /// The number of splits in the final search.
    pub inner_splits: usize,
    /// The number of rows that no outer split tests.
    pub untested_rows: usize,
    /// The metrics, the tuned one first.
    pub metrics: Vec<String>,
    /// How the inner loop chooses.
    pub selection: Selection,
    /// How the estimate's interval is worked out.
    pub interval: IntervalMethod,
    /// The level of the intervals.
    pub level: f64,
    /// The number of reruns in the permutation test.
    pub permutations: usize,
    /// The seed of the permutations and of the splits that the intervals make.
    pub seed: u32,
    /// The number of fits in the whole run.
    pub fits: usize,
    /// A picture of the first outer splits: a line for each, with a character for each of some
    /// evenly spaced rows in order of time and group. `-` trains, `#` is tested, a space is unused.
    pub picture: Vec<String>,
}

impl DataSummary {
    pub(crate) fn of(data: &Dataset) -> Self {
        Self {
            rows: data.nrows(),
            features: data.features().columns().iter().map(|column| column.name.clone()).collect(),
            groups: data.rows().groups().map(distinct),
            times: data.rows().times().map(distinct),
            target: data.target().clone(),
        }
    }
}

fn distinct(ranks: &[usize]) -> usize {
    ranks.iter().collect::<HashSet<_>>().len()
}

/// Whether each row is tested by some split.
pub(crate) fn tested(splits: &[Split], rows: usize) -> Vec<bool> {
    let mut tested = vec![false; rows];
    for &row in splits.iter().flat_map(|split| &split.test) {
        tested[row] = true;
    }
    tested
}

/// Draws [`Design::picture`].
pub(crate) fn picture(data: &Dataset, splits: &[Split]) -> Vec<String> {
    const LINES: usize = 20;
    const WIDTH: usize = 200;
    let (rows, width) = (data.nrows(), data.nrows().min(WIDTH));
    let mut order: Vec<usize> = (0..rows).collect();
    let rank = |ranks: Option<&[usize]>, row: usize| ranks.map(|ranks| ranks[row]);
    order.sort_by_key(|&row| (rank(data.rows().times(), row), rank(data.rows().groups(), row)));
    let line = |split: &Split| {
        let mut marks = vec![b' '; rows];
        split.train.iter().for_each(|&row| marks[row] = b'-');
        split.test.iter().for_each(|&row| marks[row] = b'#');
        (0..width).map(|column| char::from(marks[order[column * rows / width]])).collect()
    };
    splits.iter().take(LINES).map(line).collect()
}
