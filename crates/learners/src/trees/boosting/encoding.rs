//! Target encoding (Micci-Barreca, 2001), for a category with more levels than there are bins.
//!
//! Among thousands of levels, some set always fits a node's gradients by chance, and would win every
//! split. So each level becomes the mean target of its rows instead. A training row gets the mean of
//! rows in other folds, and a column of noise then looks like noise to the trees.

use serde::{Deserialize, Serialize};

use crate::trees::draws::Draws;
use crate::trees::ranks::Ranks;
use crate::trees::tree::level_index;

const FOLDS: usize = 10;

/// The rows at the overall mean that are added to each level, so that rare levels stay near it.
const PRIOR_ROWS: f64 = 10.0;

/// The number that stands for each level of a column.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Encoding {
    pub(super) column: usize,
    /// In rising order.
    levels: Vec<u32>,
    /// How far each level's mean is above the overall mean.
    means: Vec<f64>,
    /// The same for missing cells.
    missing: f64,
}

#[derive(Clone, Copy, Default)]
struct LevelTotals {
    sum: f64,
    rows: f64,
}

impl LevelTotals {
    fn add(&mut self, other: Self) {
        self.sum += other.sum;
        self.rows += other.rows;
    }

    fn mean(self) -> f64 {
        self.sum / (self.rows + PRIOR_ROWS)
    }
}

impl Encoding {
    /// The encoding for new rows, and the out-of-fold number of each training row. The `targets`
    /// have a mean of 0.
    pub(super) fn fit(column: usize, ranks: &Ranks, targets: &[f64]) -> (Self, Vec<f64>) {
        let mut draws = Draws::new(0);
        let folds: Vec<_> = targets.iter().map(|_| draws.below(FOLDS)).collect();
        let mut tallies = vec![[LevelTotals::default(); FOLDS]; ranks.values.len() + 1];
        for (row, &rank) in ranks.ranks.iter().enumerate() {
            tallies[rank as usize][folds[row]].add(LevelTotals { sum: targets[row], rows: 1.0 });
        }
        let mean_without = |rank: usize, left_out: Option<usize>| {
            let mut total = LevelTotals::default();
            for fold in (0..FOLDS).filter(|&fold| Some(fold) != left_out) {
                total.add(tallies[rank][fold]);
            }
            total.mean()
        };
        let encoding = Self {
            column,
            levels: ranks.values.iter().map(|&level| level as u32).collect(),
            means: (0..ranks.values.len()).map(|rank| mean_without(rank, None)).collect(),
            missing: mean_without(ranks.missing() as usize, None),
        };
        let rows = ranks.ranks.iter().zip(&folds);
        (encoding, rows.map(|(&rank, &fold)| mean_without(rank as usize, Some(fold))).collect())
    }

    /// The number for a new cell. An unseen level is at the overall mean.
    pub(super) fn encode(&self, cell: f64) -> f64 {
        if cell.is_nan() {
            return self.missing;
        }
        level_index(cell, &self.levels).map_or(0.0, |at| self.means[at])
    }

    /// Whether one that was read from a file can serve a model of this many features.
    pub(super) fn suits(&self, features: usize) -> bool {
        self.column < features && self.levels.is_sorted() && self.levels.len() == self.means.len()
    }
}
