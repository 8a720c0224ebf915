//! The corrected t interval (Nadeau and Bengio, 2003), kept inside the metric's range.

use std::collections::HashSet;

use ndarray::Axis;
use nestcv_core::{Dataset, Prediction, Result, Split};
use nestcv_folds::Shuffler;
use nestcv_metrics::Metric;
use nestcv_search::grade;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{mean, sample_variance, units};
use crate::outline::tested;

/// A lone test set is left out in this many parts, one at a time, to see how its score varies.
const JACKKNIFE_PARTS: usize = 20;
/// Fewer groups, or rows of a class, than this say too little about their own variation.
const FEWEST_UNITS: usize = 10;

/// A score on one test set.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Graded {
    pub(crate) score: f64,
    /// The jackknife's pseudo-values, if this is the only test set.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    parts: Vec<f64>,
}

/// What the outer splits allow to be said about the noise in a score.
pub(crate) struct Uncertainty {
    pub(super) level: f64,
    seed: u32,
    /// Whether there is one split only.
    lone: bool,
    /// Splits in a repeat.
    folds: f64,
    /// Turns the variance of the fold scores into that of their mean, allowing for the overlap
    /// of the training sets. Repeats reuse the same rows, so they do not shrink it.
    factor: f64,
    /// Independent units that are tested: groups, or else rows.
    pub(super) units: f64,
    /// Of those, how many have a row of each class.
    class_units: Vec<f64>,
    positive: usize,
    withheld: Option<&'static str>,
}

/// A mean, its standard error, and the quantile by which to multiply that.
pub(super) struct Spread {
    pub(super) mean: f64,
    pub(super) error: f64,
    pub(super) quantile: f64,
}

impl Uncertainty {
    pub(crate) fn new(data: &Dataset, splits: &[Split], level: f64, seed: u32) -> Self {
        let repeats = splits.iter().map(|split| split.repeat).collect::<HashSet<_>>().len();
        let folds = splits.len() as f64 / repeats as f64;
        let total = |side: fn(&Split) -> usize| splits.iter().map(side).sum::<usize>() as f64;
        let overlap = total(|split| split.test.len()) / total(|split| split.train.len());
        let (units, class_units) = tested_units(data, splits);
        let withheld = if data.rows().times().is_some() {
            Some("the scores of successive periods are neither independent nor alike")
        } else if data.rows().groups().is_some() && units < FEWEST_UNITS {
            Some("fewer than 10 groups are tested")
        } else {
            None
        };
        Self {
            level,
            seed,
            lone: splits.len() == 1,
            folds,
            factor: 1.0 / folds + overlap,
            units: units as f64,
            class_units: class_units.into_iter().map(|count| count as f64).collect(),
            positive: data.target().classes().map_or(0, |classes| classes.positive),
            withheld,
        }
    }

    /// Why an interval is missing.
    pub(crate) fn why_none(&self) -> &str {
        self.withheld.unwrap_or("the test set is too small to show how its score varies")
    }

    /// Scores a prediction, keeping what an interval will need.
    pub(crate) fn grade(
        &self,
        metric: &dyn Metric,
        test: &Dataset,
        prediction: &Prediction,
    ) -> Result<Graded> {
        let score = grade(metric, test.target(), prediction)?;
        let wanted = self.lone && self.withheld.is_none();
        let parts = wanted.then(|| self.jackknife(metric, test, prediction, score)).flatten();
        Ok(Graded { score, parts: parts.unwrap_or_default() })
    }

    fn jackknife(
        &self,
        metric: &dyn Metric,
        test: &Dataset,
        prediction: &Prediction,
        score: f64,
    ) -> Option<Vec<f64>> {
        let mut units = units(test.rows());
        Shuffler::new(self.seed).shuffle(&mut units);
        let parts = units.len().min(JACKKNIFE_PARTS);
        let mut part_of = vec![0; test.nrows()];
        for (position, unit) in units.iter().enumerate() {
            unit.iter().for_each(|&row| part_of[row] = position % parts);
        }
        let pseudo_value = |part: usize| {
            let rest: Vec<usize> = (0..test.nrows()).filter(|&row| part_of[row] != part).collect();
            let without = grade(metric, &test.target().subset(&rest), &rows_of(prediction, &rest));
            Some(score + (parts - 1) as f64 * (score - without.ok()?))
        };
        (0..parts).map(pseudo_value).collect()
    }

    /// The values whose variance shows the noise in the mean score.
    pub(super) fn replicates(&self, graded: &[&Graded]) -> Vec<f64> {
        match graded {
            [only] => only.parts.clone(),
            folds => folds.iter().map(|fold| fold.score).collect(),
        }
    }

    /// The spread of a `mean`, and the distribution of its t statistic.
    pub(super) fn spread(&self, mean: f64, replicates: &[f64]) -> Option<(Spread, StudentsT)> {
        if self.withheld.is_some() || replicates.len() < 2 {
            return None;
        }
        let factor = if self.lone { 1.0 / replicates.len() as f64 } else { self.factor };
        let student = StudentsT::new(0.0, 1.0, (replicates.len() - 1) as f64).ok()?;
        let error = (factor * sample_variance(replicates)).sqrt();
        Some((
            Spread { mean, error, quantile: student.inverse_cdf(0.5 + self.level / 2.0) },
            student,
        ))
    }

    pub(crate) fn interval(&self, metric: &dyn Metric, graded: &[&Graded]) -> Option<[f64; 2]> {
        let scores: Vec<f64> = graded.iter().map(|graded| graded.score).collect();
        let (spread, _) = self.spread(mean(&scores), &self.replicates(graded))?;
        let units = self.units_for(metric);
        Some(spread.in_range(metric, units, units / (self.factor * self.folds)))
    }

    /// The number of independent units that the metric's precision rests on.
    fn units_for(&self, metric: &dyn Metric) -> f64 {
        let classes = self.class_units.len() as f64;
        let balanced = classes * classes / self.class_units.iter().map(|n| 1.0 / n).sum::<f64>();
        let units = match (metric.name(), self.class_units.as_slice()) {
            (_, []) => self.units,
            _ if metric.is_row_mean() => self.units,
            ("recall" | "precision" | "f1" | "average_precision", two @ [_, _]) => {
                two[self.positive]
            }
            ("specificity", two @ [_, _]) => two[1 - self.positive],
            _ => balanced,
        };
        units.clamp(1.0, self.units)
    }
}

impl Spread {
    pub(super) fn symmetric(&self) -> [f64; 2] {
        [-1.0, 1.0].map(|sign| self.mean + sign * self.quantile * self.error)
    }

    /// Bounds that stay inside the metric's range: Wilson's if it has two ends, on an effective
    /// sample of at most `units`, or `units_if_flat` if the scores show no variation; and on a
    /// logarithmic scale if it has one.
    pub(super) fn in_range(&self, metric: &dyn Metric, units: f64, units_if_flat: f64) -> [f64; 2] {
        let (low, high) = metric.range().into_inner();
        let mean = self.mean.clamp(low, high);
        let stretched = |distance: f64| match distance > 0.0 {
            true => [-1.0, 1.0].map(|sign| {
                distance * (sign * self.quantile * self.error / distance).min(100.0).exp()
            }),
            false => [0.0, self.quantile * self.error],
        };
        match (low.is_finite(), high.is_finite()) {
            (true, true) => {
                let (share, error) = ((mean - low) / (high - low), self.error / (high - low));
                let variance = share * (1.0 - share);
                let varies = error > 1e-9 && variance > 0.0;
                let size =
                    if varies { units.min(variance / (error * error)) } else { units_if_flat };
                let g = self.quantile * self.quantile / size;
                let bound = |sign: f64| {
                    (share + g / 2.0 + sign * (g * variance + g * g / 4.0).sqrt()) / (1.0 + g)
                };
                let [lower, upper] = [-1.0, 1.0].map(|sign| low + (high - low) * bound(sign));
                [lower.clamp(low, mean), upper.clamp(mean, high)]
            }
            (true, false) => stretched(mean - low).map(|distance| low + distance),
            (false, true) => {
                let [near, far] = stretched(high - mean);
                [high - far, high - near]
            }
            (false, false) => self.symmetric(),
        }
    }
}

/// The number of tested units, and of those with a row of each class.
fn tested_units(data: &Dataset, splits: &[Split]) -> (usize, Vec<usize>) {
    let tested = tested(splits, data.nrows());
    let rows: Vec<usize> = (0..data.nrows()).filter(|&row| tested[row]).collect();
    let target = data.target().subset(&rows);
    let Some(groups) = data.rows().groups() else { return (rows.len(), target.class_counts()) };
    let groups = rows.iter().map(|&row| groups[row]);
    let mut class_units = vec![0; target.class_counts().len()];
    let pairs: HashSet<_> = groups.clone().zip(target.labels().unwrap_or_default()).collect();
    pairs.into_iter().for_each(|(_, &label)| class_units[label] += 1);
    (groups.collect::<HashSet<_>>().len(), class_units)
}

fn rows_of(all: &Prediction, rows: &[usize]) -> Prediction {
    let mut part = match (all.labels(), all.values().unwrap_or_default()) {
        (Some(labels), _) => Prediction::from_labels(rows.iter().map(|&row| labels[row]).collect()),
        (None, values) => Prediction::from_values(rows.iter().map(|&row| values[row]).collect()),
    };
    if let Some(probabilities) = all.probabilities() {
        part = part.with_probabilities(probabilities.select(Axis(0), rows));
    }
    if let Some(margins) = all.margins() {
        part = part.with_margins(margins.select(Axis(0), rows));
    }
    part
}
