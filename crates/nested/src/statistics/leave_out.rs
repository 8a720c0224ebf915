//! The jackknife of one test set: its score without each of its units in turn. A unit is a group,
//! or else a row.

use nestcv_core::{Prediction, Result, Target};
use nestcv_folds::Shuffler;
use nestcv_metrics::Metric;
use nestcv_search::grade;
use rayon::prelude::*;

use super::predictions::rows_of;

/// The most times that a score is worked out afresh. It gives Student's quantile within 3% of the
/// normal one.
pub(super) const MOST_RESCORES: usize = 40;
/// Leaving out a group does about as much as leaving out each of its rows, if it has less than this
/// share of the rows of every class.
const SMALL_SHARE: f64 = 0.05;

/// Some rows, their prediction, and the unit of each.
pub(super) struct TestSet {
    pub(super) truth: Target,
    pub(super) prediction: Prediction,
    pub(super) units: Vec<usize>,
}

pub(super) struct Jackknife {
    pub(super) score: f64,
    pub(super) left_out: Vec<LeftOut>,
    /// Whether units were left out in blocks, since the metric has no quick way.
    pub(super) is_in_blocks: bool,
}

/// A unit, or a block of units.
pub(super) struct LeftOut {
    /// The unit, or the first of the block.
    pub(super) unit: usize,
    pub(super) rows: usize,
    /// Its share of the rows of a class, averaged over its rows.
    pub(super) class_share: f64,
    /// The score of the other rows, if they have one.
    pub(super) score: Option<f64>,
}

impl TestSet {
    /// A metric with no quick way is scored without each of at most so many `blocks` of units.
    pub(super) fn jackknife(&self, metric: &dyn Metric, blocks: usize) -> Result<Jackknife> {
        let score = grade(metric, &self.truth, &self.prediction)?;
        let mut positions = Vec::from_iter(0..self.units.len());
        positions.sort_by_key(|&position| self.units[position]);
        let units: Vec<&[usize]> =
            positions.chunk_by(|&a, &b| self.units[a] == self.units[b]).collect();
        let quick = metric.leave_one_out(&self.truth, &self.prediction).transpose()?;
        let is_in_blocks = quick.is_none();
        let left_out = match quick {
            Some(without_row) => self.each_unit(metric, score, &units, &without_row),
            None => self.each_block(metric, units, blocks),
        };
        Ok(Jackknife { score, left_out, is_in_blocks })
    }

    fn each_unit(
        &self,
        metric: &dyn Metric,
        score: f64,
        units: &[&[usize]],
        without_row: &[Option<f64>],
    ) -> Vec<LeftOut> {
        let rows = self.units.len() as f64;
        let mut shares = ClassShares::new(&self.truth);
        let (mut left_out, mut large) = (Vec::with_capacity(units.len()), Vec::new());
        for (index, unit) in units.iter().enumerate() {
            let (class_share, largest_share) = shares.of(unit);
            if unit.len() > 1 && largest_share >= SMALL_SHARE && !metric.is_row_mean() {
                large.push((largest_share, index));
            }
            // This is exact for a row, and for any unit if the score is a mean over rows.
            let changes: Option<f64> =
                unit.iter().map(|&row| Some(without_row[row]? - score)).sum();
            let others = rows - unit.len() as f64;
            let changes = changes.filter(|_| others > 0.0);
            left_out.push(LeftOut {
                unit: self.units[unit[0]],
                rows: unit.len(),
                class_share,
                score: changes.map(|changes| score + changes * (rows - 1.0) / others),
            });
        }
        large.sort_by(|a, b| b.0.total_cmp(&a.0));
        for &(_, index) in large.iter().take(MOST_RESCORES) {
            left_out[index].score = self.score_without(metric, units[index]);
        }
        left_out
    }

    fn each_block(
        &self,
        metric: &dyn Metric,
        mut units: Vec<&[usize]>,
        most: usize,
    ) -> Vec<LeftOut> {
        // The blocks depend on the units alone, so two models are paired block by block.
        Shuffler::new(0).shuffle(&mut units);
        let count = units.len().min(most);
        let mut blocks = vec![Vec::new(); count];
        for (index, unit) in units.into_iter().enumerate() {
            blocks[index % count].extend_from_slice(unit);
        }
        let leave_out = |block: &Vec<usize>| LeftOut {
            unit: self.units[block[0]],
            rows: block.len(),
            class_share: block.len() as f64 / self.units.len() as f64,
            score: self.score_without(metric, block),
        };
        blocks.par_iter().map(leave_out).collect()
    }

    fn score_without(&self, metric: &dyn Metric, positions: &[usize]) -> Option<f64> {
        let mut is_kept = vec![true; self.units.len()];
        for &position in positions {
            is_kept[position] = false;
        }
        let rest: Vec<usize> = (0..is_kept.len()).filter(|&position| is_kept[position]).collect();
        if rest.len() < 2 {
            return None;
        }
        let prediction = rows_of(&self.prediction, &rest, metric.needs());
        grade(metric, &self.truth.subset(&rest), &prediction).ok()
    }
}

/// Measures how much of each class a unit holds. Values count as one class, and censored times as
/// two: those with an event and those without.
struct ClassShares {
    labels: Vec<usize>,
    totals: Vec<usize>,
    in_unit: Vec<usize>,
}

impl ClassShares {
    fn new(truth: &Target) -> Self {
        let labels = truth.strata().unwrap_or_else(|| vec![0; truth.len()]);
        let mut totals = vec![0; labels.iter().max().map_or(0, |last| last + 1)];
        for &label in &labels {
            totals[label] += 1;
        }
        Self { labels, in_unit: vec![0; totals.len()], totals }
    }

    /// The unit's share of each of its rows' classes: the mean and the largest.
    fn of(&mut self, unit: &[usize]) -> (f64, f64) {
        let classes = || unit.iter().map(|&row| self.labels[row]);
        for class in classes() {
            self.in_unit[class] += 1;
        }
        let (mut mean, mut largest) = (0.0, 0.0);
        for class in classes() {
            let rows = std::mem::take(&mut self.in_unit[class]) as f64;
            let share = rows / self.totals[class] as f64;
            mean += share * rows / unit.len() as f64;
            largest = share.max(largest);
        }
        (mean, largest)
    }
}
