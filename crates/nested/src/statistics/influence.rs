//! How much each independent unit moves a score, by the jackknife (Bayle and others, 2020; for AUC,
//! LeDell and others, 2015).

use std::collections::BTreeMap;

use nestcv_core::{Output, Prediction, Result, Target};
use nestcv_metrics::Metric;

use super::leave_out::{Jackknife, MOST_RESCORES, TestSet};
use super::predictions::joined;
use super::{count_distinct, hull};

/// One model's prediction for some rows, such as those of an outer fold.
#[derive(Clone, Copy, Debug)]
pub struct Tested<'a> {
    /// The repeat. Within one, no row is tested twice.
    pub repeat: usize,
    /// The positions of the rows in the table.
    pub rows: &'a [usize],
    /// The prediction for those rows.
    pub prediction: &'a Prediction,
}

/// The independent units of a table: its groups, or else its rows.
#[derive(Clone, Debug, Default)]
pub(super) struct Units {
    /// Each row's group, numbered from 0.
    groups: Option<Vec<usize>>,
}

impl Units {
    pub(super) fn new(groups: Option<&[usize]>) -> Self {
        let numbered = |groups: &[usize]| {
            // From 1, so that 0 stands for a group that is yet to come.
            let mut numbers = vec![0_u32; groups.iter().max().map_or(0, |last| last + 1)];
            let mut count = 0;
            let number = |&group: &usize| {
                if numbers[group] == 0 {
                    count += 1;
                    numbers[group] = count;
                }
                numbers[group] as usize - 1
            };
            groups.iter().map(number).collect()
        };
        Self { groups: groups.map(numbered) }
    }

    pub(super) fn are_groups(&self) -> bool {
        self.groups.is_some()
    }

    pub(super) fn of(&self, row: usize) -> usize {
        self.groups.as_ref().map_or(row, |groups| groups[row])
    }

    /// The number of units among some rows.
    pub(super) fn among(&self, rows: impl IntoIterator<Item = usize>) -> usize {
        count_distinct(rows.into_iter().map(|row| self.of(row)))
    }

    /// The rows of several predictions together.
    pub(super) fn test_set(&self, truth: &Target, parts: &[Tested], needs: Output) -> TestSet {
        let rows: Vec<usize> = parts.iter().flat_map(|part| part.rows).copied().collect();
        let predictions: Vec<_> = parts.iter().map(|part| part.prediction).collect();
        TestSet {
            truth: truth.subset(&rows),
            prediction: joined(&predictions, needs),
            units: rows.iter().map(|&row| self.of(row)).collect(),
        }
    }
}

/// A score, and the part of its error that is due to each unit.
#[derive(Clone, Debug, Default)]
pub(super) struct Influences {
    pub(super) score: f64,
    /// By unit. Their squares sum to the variance of the score.
    pub(super) values: Vec<f64>,
    /// The degrees of freedom of that variance.
    pub(super) freedom: f64,
    /// The jackknife's estimate of how far the score is above that of an endless test set.
    pub(super) bias: f64,
}

/// Whether the metric may compare one row's margin or probability with another's. Those of
/// different models are on different scales, so it is then scored fold by fold. Any other metric is
/// scored on all folds together, which rids it of the bias of small folds.
pub(crate) fn compares_rows(metric: &dyn Metric) -> bool {
    metric.needs() > Output::Plain && !metric.is_row_mean()
}

/// Whether the metric's range has two ends.
pub(super) fn is_bounded(metric: &dyn Metric) -> bool {
    (metric.range().end() - metric.range().start()).is_finite()
}

/// Whether the metric is a share of pairs or the like, as AUC is and a likelihood is not.
pub(super) fn ranks_rows(metric: &dyn Metric) -> bool {
    compares_rows(metric) && is_bounded(metric)
}

pub(super) fn by_repeat<'a>(tested: &[Tested<'a>]) -> Vec<Vec<Tested<'a>>> {
    let mut repeats: BTreeMap<usize, Vec<Tested>> = BTreeMap::new();
    for part in tested {
        repeats.entry(part.repeat).or_default().push(*part);
    }
    repeats.into_values().collect()
}

impl Influences {
    /// Averages over the repeats that the metric can grade, and fails if there are none.
    pub(super) fn of(
        metric: &dyn Metric,
        truth: &Target,
        units: &Units,
        tested: &[Tested],
    ) -> Result<Self> {
        Self::of_sets(metric, truth, units, tested, compares_rows(metric))
    }

    /// As [`of`](Self::of), but of each repeat's folds together, whatever the metric.
    pub(super) fn pooled(
        metric: &dyn Metric,
        truth: &Target,
        units: &Units,
        tested: &[Tested],
    ) -> Result<Self> {
        Self::of_sets(metric, truth, units, tested, false)
    }

    fn of_sets(
        metric: &dyn Metric,
        truth: &Target,
        units: &Units,
        tested: &[Tested],
        by_fold: bool,
    ) -> Result<Self> {
        let mut total = Self::default();
        let (mut scored, mut measured, mut failure) = (0.0, 0.0, None);
        let mut is_slow = false;
        let repeats = by_repeat(tested);
        for repeat in &repeats {
            let sets: Vec<&[Tested]> =
                repeat.chunks(if by_fold { 1 } else { repeat.len() }).collect();
            // A metric with no quick way shows its variance in one repeat, at a bounded cost.
            let blocks = if is_slow { 1 } else { (MOST_RESCORES / sets.len()).max(2) };
            let mut jackknives = Vec::new();
            for parts in sets {
                match units.test_set(truth, parts, metric.needs()).jackknife(metric, blocks) {
                    Ok(jackknife) => jackknives.push(jackknife),
                    Err(error) => failure = Some(error),
                }
            }
            if jackknives.is_empty() {
                continue;
            }
            let score = weighted_score(&jackknives);
            total.score += score;
            scored += 1.0;
            if !is_slow {
                is_slow = jackknives[0].is_in_blocks;
                let is_dealt_anew = jackknives.len() > 1 && !is_slow;
                let deals = if is_dealt_anew { repeats.len() as f64 } else { 1.0 };
                total.add_repeat(&jackknives, score, compares_rows(metric), deals);
                measured += 1.0;
            }
        }
        if let Some(error) = failure.filter(|_| scored == 0.0) {
            return Err(error);
        }
        total.score /= scored;
        total.bias /= measured;
        for value in &mut total.values {
            *value /= measured;
        }
        Ok(total)
    }

    /// Adds the influences on the mean `score` of a repeat's test sets. Over all repeats, a unit
    /// is dealt into so many different sets.
    fn add_repeat(&mut self, sets: &[Jackknife], score: f64, compares_rows: bool, deals: f64) {
        let all_rows: f64 = sets.iter().map(rows).sum();
        let mut count = 0;
        for set in sets {
            let (set_rows, weight) = (rows(set), rows(set) / all_rows);
            for left_out in &set.left_out {
                // A unit is measured against the rest of its set, whose own noise overstates its part
                // in the variance. Taking that out class by class makes the variance of an AUC the one of DeLong and others (1988).
                let share = if compares_rows {
                    left_out.class_share
                } else {
                    left_out.rows as f64 / set_rows
                };
                let influence = match left_out.score {
                    Some(without) => {
                        let rest = (1.0 - share).max(0.0);
                        self.bias += weight * (without - set.score) * rest;
                        weight * (set.score - without) * (rest / (rest + share / deals)).sqrt()
                    }
                    // The set has no score without this unit, and so leaves the mean.
                    None if sets.len() > 1 => weight * (set.score - score) / (1.0 - weight).sqrt(),
                    None => continue,
                };
                self.add(left_out.unit, influence);
                count += 1;
            }
        }
        self.freedom = self.freedom.max(f64::from(count) - 1.0);
    }

    pub(super) fn add(&mut self, unit: usize, influence: f64) {
        self.values.resize(self.values.len().max(unit + 1), 0.0);
        self.values[unit] += influence;
    }

    /// The sum of this power of the influences.
    pub(super) fn moment(&self, power: i32) -> f64 {
        self.values.iter().map(|value| value.powi(power)).sum()
    }

    /// That of the score.
    pub(super) fn skew(&self) -> f64 {
        let skew = self.moment(3) / self.moment(2).powf(1.5);
        if skew.is_finite() { skew } else { 0.0 }
    }

    /// Satterthwaite's degrees of freedom, which are fewer where a few units, such as large groups,
    /// make up most of the variance. Normal influences have a kurtosis of 3, and lose none.
    pub(super) fn effective_freedom(&self) -> f64 {
        self.freedom.min(3.0 * self.moment(2).powi(2) / self.moment(4))
    }

    /// The lowest and the highest influence.
    pub(super) fn extremes(&self) -> [f64; 2] {
        self.values.iter().fold([0.0; 2], |so_far, &value| hull(so_far, [value; 2]))
    }

    /// Those of the difference between two scores on the same units.
    pub(super) fn minus(&self, other: &Self) -> Self {
        let mut difference = self.clone();
        difference.score -= other.score;
        difference.freedom = self.freedom.min(other.freedom);
        for (unit, value) in other.values.iter().enumerate() {
            difference.add(unit, -value);
        }
        difference
    }
}

fn rows(set: &Jackknife) -> f64 {
    set.left_out.iter().map(|left_out| left_out.rows as f64).sum()
}

fn weighted_score(sets: &[Jackknife]) -> f64 {
    let all_rows: f64 = sets.iter().map(rows).sum();
    sets.iter().map(|set| set.score * (rows(set) / all_rows)).sum()
}
