//! Merges identical training rows, so that a table with few distinct rows is quick to search.

use std::cmp::Ordering;

use ndarray::{Array2, ArrayView2};
use nestcv_core::Target;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::input::is_usable;

/// More rows than this are worth sorting on several threads.
const MANY_ROWS: usize = 1 << 15;

/// What each training row votes for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Outcomes {
    Classes { labels: Vec<usize>, count: usize },
    Values(Vec<f64>),
}

impl Outcomes {
    pub(super) fn of(target: &Target) -> Self {
        match target {
            Target::Classes { labels, classes } => {
                Self::Classes { labels: labels.clone(), count: classes.names.len() }
            }
            Target::Values(values) => Self::Values(values.clone()),
            Target::Survival { .. } => unreachable!("censored times were refused"),
        }
    }

    /// Whether these could be the outcomes of so many `rows` and `classes`.
    pub(super) fn suit(&self, rows: usize, classes: Option<usize>) -> bool {
        match self {
            Self::Classes { labels, count } => {
                labels.len() == rows && classes == Some(*count) && labels.iter().all(|l| l < count)
            }
            Self::Values(values) => {
                values.len() == rows && classes.is_none() && values.iter().all(|&v| is_usable(v))
            }
        }
    }

    fn ballot(&self, row: usize) -> Ballot {
        match self {
            Self::Classes { labels, .. } => Ballot { column: labels[row], amount: 1.0 },
            Self::Values(values) => Ballot { column: 0, amount: values[row] },
        }
    }
}

/// An amount to add to one of the numbers of a prediction.
#[derive(Clone, Debug)]
struct Ballot {
    column: usize,
    amount: f64,
}

/// The distinct training rows, each with the votes of all its copies.
#[derive(Clone, Debug)]
pub(super) struct Voters {
    pub(super) classes: Option<usize>,
    /// Absent if no training row is repeated, so that each is a voter with one ballot.
    merged: Option<Merged>,
    ballots: Vec<Ballot>,
}

#[derive(Clone, Debug)]
struct Merged {
    rows: Array2<f64>,
    /// For each voter, and once more: the rows and the ballots of the voters before it.
    starts: Vec<(usize, usize)>,
}

impl Voters {
    pub(super) fn new(rows: ArrayView2<f64>, outcomes: &Outcomes) -> Self {
        let (cells, p) = (rows.to_slice().expect("row-major"), rows.ncols());
        let row = |row: usize| &cells[row * p..][..p];
        // Most rows differ in their first cell, which is quicker to compare where it is at hand.
        let mut order: Vec<_> = (0..rows.nrows()).map(|i| (cells[i * p], i)).collect();
        let compare = |a: &(f64, usize), b: &(f64, usize)| {
            if a.0 == b.0 {
                row(a.1).partial_cmp(row(b.1)).unwrap_or(Ordering::Equal)
            } else {
                a.0.total_cmp(&b.0)
            }
        };
        if order.len() > MANY_ROWS {
            order.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        } else {
            order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        }
        for alike in order.chunk_by_mut(|a, b| a.0 == b.0) {
            alike.sort_unstable_by(|a, b| compare(a, b).then(a.1.cmp(&b.1)));
        }
        let identical = |a: &_, b: &_| compare(a, b).is_eq();
        let firsts: Vec<usize> = order.chunk_by(identical).map(|copies| copies[0].1).collect();
        let classes = match outcomes {
            Outcomes::Classes { count, .. } => Some(*count),
            Outcomes::Values(_) => None,
        };
        if firsts.len() == order.len() {
            let ballots = (0..order.len()).map(|row| outcomes.ballot(row)).collect();
            return Self { classes, merged: None, ballots };
        }

        let (mut starts, mut ballots, mut own) = (vec![(0, 0)], Vec::new(), Vec::new());
        for copies in order.chunk_by(identical) {
            own.clear();
            own.extend(copies.iter().map(|&(_, row)| outcomes.ballot(row)));
            own.sort_by_key(|ballot| ballot.column);
            ballots.extend(own.chunk_by(|a, b| a.column == b.column).map(|alike| Ballot {
                column: alike[0].column,
                amount: alike.iter().map(|ballot| ballot.amount).sum(),
            }));
            starts.push((starts[starts.len() - 1].0 + copies.len(), ballots.len()));
        }
        let cells = firsts.iter().flat_map(|&first| row(first)).copied().collect();
        let rows = Array2::from_shape_vec((firsts.len(), p), cells).expect("whole rows");
        Self { classes, merged: Some(Merged { rows, starts }), ballots }
    }

    /// A row for each voter, given the `training` rows that they were made from.
    pub(super) fn rows<'a, 'b: 'a>(&'a self, training: ArrayView2<'b, f64>) -> ArrayView2<'a, f64> {
        self.merged.as_ref().map_or(training.reborrow(), |merged| merged.rows.view())
    }

    /// The numbers in the prediction for one row.
    pub(super) fn width(&self) -> usize {
        self.classes.unwrap_or(1)
    }

    /// The training rows that a voter stands for.
    pub(super) fn size(&self, voter: usize) -> usize {
        self.merged
            .as_ref()
            .map_or(1, |Merged { starts, .. }| starts[voter + 1].0 - starts[voter].0)
    }

    /// Adds a voter's votes to `sums`.
    pub(super) fn cast(&self, voter: usize, weight: f64, sums: &mut [f64]) {
        let own = match &self.merged {
            Some(Merged { starts, .. }) => starts[voter].1..starts[voter + 1].1,
            None => voter..voter + 1,
        };
        for ballot in &self.ballots[own] {
            sums[ballot.column] += weight * ballot.amount;
        }
    }
}
