//! One column, cut into bins where scikit-learn's HistGradientBoosting cuts it.

use crate::trees::ranks::Ranks;
use crate::trees::tree::{Question, Rule, level_index, threshold_between};

/// The most bins for the cells that are not missing. They are numbered from 1.
pub(super) const VALUE_BINS: usize = 255;

/// The bin of missing cells, and of levels that the training rows lack.
pub(super) const MISSING: u8 = 0;

/// Whether each bin goes left.
pub(super) type Sides = [bool; VALUE_BINS + 1];

/// What the bins stand for.
enum Cuts {
    /// The largest number in each bin but the last.
    Edges(Vec<f64>),
    /// The level in each bin.
    Levels(Vec<u32>),
}

/// A column in bins.
pub(super) struct Feature {
    pub(super) column: usize,
    cuts: Cuts,
    /// The bin of each training row, and then of each row to predict.
    pub(super) bins: Vec<u8>,
    /// Whether any training row is missing.
    pub(super) has_missing: bool,
}

impl Feature {
    /// Bins the training rows, which have these `weights`. A categorical column must have at most
    /// [`VALUE_BINS`] levels.
    pub(super) fn new(column: usize, ranks: &Ranks, weights: &[f64]) -> Self {
        let values = &ranks.values;
        let edges = if values.len() <= VALUE_BINS {
            values.windows(2).map(|pair| threshold_between(pair[0], pair[1])).collect()
        } else {
            quantiles(ranks, weights)
        };
        let mut bin_of_rank = Vec::with_capacity(values.len() + 1);
        let mut below = 0;
        for &value in values {
            while edges.get(below).is_some_and(|&edge| edge < value) {
                below += 1;
            }
            bin_of_rank.push(below as u8 + 1);
        }
        bin_of_rank.push(MISSING);
        let bins: Vec<_> = ranks.ranks.iter().map(|&rank| bin_of_rank[rank as usize]).collect();
        let cuts = if ranks.is_categorical {
            Cuts::Levels(values.iter().map(|&level| level as u32).collect())
        } else {
            Cuts::Edges(edges)
        };
        Self { column, cuts, has_missing: bins.contains(&MISSING), bins }
    }

    /// Adds the bins of rows to predict.
    pub(super) fn extend(&mut self, cells: impl Iterator<Item = f64>) {
        self.bins.extend(cells.map(|cell| match &self.cuts {
            _ if cell.is_nan() => MISSING,
            Cuts::Edges(edges) => edges.partition_point(|&edge| edge < cell) as u8 + 1,
            Cuts::Levels(levels) => level_index(cell, levels).map_or(MISSING, |at| at as u8 + 1),
        }));
    }

    /// The number of bins, with the one for missing cells.
    pub(super) fn bin_count(&self) -> usize {
        match &self.cuts {
            Cuts::Edges(edges) => edges.len() + 2,
            Cuts::Levels(levels) => levels.len() + 1,
        }
    }

    pub(super) fn is_categorical(&self) -> bool {
        matches!(self.cuts, Cuts::Levels(_))
    }

    /// The question about raw cells that parts them as `sides` parts the bins, and whether its
    /// children are the other way round.
    pub(super) fn question(&self, sides: &Sides) -> (Question, bool) {
        let feature = self.column as u32;
        let (missing_left, of_values) = (sides[usize::from(MISSING)], &sides[1..]);
        match &self.cuts {
            Cuts::Edges(edges) => {
                let last_left = of_values.partition_point(|&left| left) - 1;
                let rule = Rule::AtMost(edges.get(last_left).copied().unwrap_or(f64::MAX));
                (Question { feature, rule, missing_left }, false)
            }
            // A question sends unseen levels right, so that must be the missing cells' side.
            Cuts::Levels(levels) => {
                let listed =
                    levels.iter().zip(of_values).filter(|(_, left)| **left != missing_left);
                let rule = Rule::Among(listed.map(|(&level, _)| level).collect());
                (Question { feature, rule, missing_left: false }, missing_left)
            }
        }
    }
}

/// The distinct edges that part the weight into equal shares. An edge is the value at which its
/// share is passed, or midway to the next if the share is met exactly.
fn quantiles(ranks: &Ranks, weights: &[f64]) -> Vec<f64> {
    let values = &ranks.values;
    let mut weight_up_to = vec![0.0; values.len()];
    let mut total = 0.0;
    for &row in &ranks.order {
        if let Some(up_to) = weight_up_to.get_mut(ranks.ranks[row as usize] as usize) {
            total += weights[row as usize];
            *up_to = total;
        }
    }
    let mut edges = Vec::with_capacity(VALUE_BINS);
    let mut rank = 0;
    for bin in 1..VALUE_BINS {
        // By way of a percentage, which rounds as scikit-learn's does.
        let share = bin as f64 * (100.0 / VALUE_BINS as f64) / 100.0 * total;
        while weight_up_to[rank] < share {
            rank += 1;
        }
        edges.push(match values.get(rank + 1) {
            Some(&next) if weight_up_to[rank] == share => threshold_between(values[rank], next),
            _ => values[rank],
        });
    }
    edges.dedup();
    edges
}
