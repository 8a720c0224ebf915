//! The first table of a paper: what each column holds.

use ndarray::ArrayView1;
use nestcv_core::{Classes, Column, Dataset, Features, Target};
use serde::{Deserialize, Serialize};

/// The size of a table, and a summary of each of its columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TableSummary {
    /// The number of rows.
    pub rows: usize,
    /// The outcome. Its levels are the classes, and for survival its numbers are the times.
    pub outcome: ColumnSummary,
    /// The features, in order.
    pub columns: Vec<ColumnSummary>,
}

/// What a column holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColumnSummary {
    /// Numbers, or dates as days.
    Numbers {
        /// The share of the cells that are missing.
        missing: f64,
        /// The mean of the others, or 0 if there are none.
        mean: f64,
        /// Their sample standard deviation, or 0 if there are not two.
        sd: f64,
    },
    /// Categories.
    Levels {
        /// The share of the cells that are missing.
        missing: f64,
        /// The share of the others at each level, and last that at levels unseen in training.
        shares: Vec<f64>,
    },
}

impl TableSummary {
    /// Sums up all the rows of a dataset.
    pub fn of(data: &Dataset) -> Self {
        Self::new(data.target(), data.features())
    }

    /// The `features` may be those of a sample of the rows.
    pub(super) fn new(target: &Target, features: &Features) -> Self {
        let moments = features.moments();
        let rows = features.nrows() as f64;
        let mut columns = Vec::new();
        for (index, column) in features.columns().iter().enumerate() {
            let present = moments.count[index];
            let missing = (rows - present) / rows;
            columns.push(match &column.levels {
                Some(levels) => {
                    let cells = features.select_columns(&[index]).into_array();
                    let shares = shares(&level_counts(cells.column(0), levels.len()));
                    ColumnSummary::Levels { missing, shares }
                }
                None => {
                    let sd = standard_deviation(moments.squares[index], present);
                    ColumnSummary::Numbers { missing, mean: moments.mean[index], sd }
                }
            });
        }
        Self { rows: target.len(), outcome: ColumnSummary::of_outcome(target), columns }
    }

    /// Whether it could be the summary of a table with these features and classes.
    pub fn fits(&self, columns: &[Column], classes: Option<&Classes>) -> bool {
        let levels = |column: &Column| column.levels.as_ref().map(Vec::len);
        self.outcome.levels() == classes.map(|classes| classes.names.len())
            && self.columns.iter().map(ColumnSummary::levels).eq(columns.iter().map(levels))
    }

    /// Whether the two differ by no more than the order of their rows would make them.
    pub(super) fn is_close_to(&self, other: &Self) -> bool {
        let mut columns = self.columns.iter().zip(&other.columns);
        self.outcome.is_close_to(&other.outcome) && columns.all(|(a, b)| a.is_close_to(b))
    }
}

impl ColumnSummary {
    fn of_outcome(target: &Target) -> Self {
        match target {
            Target::Classes { .. } => {
                let mut counts = target.class_counts();
                counts.push(0);
                Self::Levels { missing: 0.0, shares: shares(&counts) }
            }
            Target::Values(values) | Target::Survival { times: values, .. } => {
                let rows = values.len() as f64;
                let mean = values.iter().sum::<f64>() / rows;
                let squares = values.iter().map(|value| (value - mean).powi(2)).sum();
                Self::Numbers { missing: 0.0, mean, sd: standard_deviation(squares, rows) }
            }
        }
    }

    /// The share of the cells that are missing.
    pub fn missing(&self) -> f64 {
        match self {
            Self::Numbers { missing, .. } | Self::Levels { missing, .. } => *missing,
        }
    }

    /// The number of levels that training saw, if it has levels.
    pub fn levels(&self) -> Option<usize> {
        match self {
            Self::Numbers { .. } => None,
            Self::Levels { shares, .. } => Some(shares.len().wrapping_sub(1)),
        }
    }

    fn is_close_to(&self, other: &Self) -> bool {
        let (&Self::Numbers { mean, sd, .. }, &Self::Numbers { mean: theirs, sd: their_sd, .. }) =
            (self, other)
        else {
            return self == other;
        };
        let rounding = 1e-9 * (mean.abs() + sd);
        (mean - theirs).abs() <= rounding && (sd - their_sd).abs() <= rounding
    }
}

/// The cells at each level, and last those at any other.
fn level_counts(cells: ArrayView1<f64>, levels: usize) -> Vec<usize> {
    let mut counts = vec![0; levels + 1];
    for &cell in cells.iter().filter(|cell| !cell.is_nan()) {
        counts[(cell as usize).min(levels)] += 1;
    }
    counts
}

fn shares(counts: &[usize]) -> Vec<f64> {
    let all = counts.iter().sum::<usize>().max(1) as f64;
    counts.iter().map(|&count| count as f64 / all).collect()
}

fn standard_deviation(squares: f64, count: f64) -> f64 {
    (squares / (count - 1.0).max(1.0)).sqrt()
}
