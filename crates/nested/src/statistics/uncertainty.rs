//! What the outer splits allow to be said about the noise in a score.

use nestcv_core::{Dataset, Output, Prediction, Result, Split, Target};
use nestcv_metrics::Metric;
use nestcv_search::grade;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::bates::{Bates, BatesFold};
use super::guessing::Guess;
use super::influence::{Tested, Units, by_repeat, compares_rows};
use super::instability::{Instability, OfOthers, Thirds, of_a_lone_split};
use super::noise::{Measured, Noise};
use super::predictions::reduced;
use super::sampling::{FEWEST_GROUPS, TOO_FEW_GROUPS, TOO_FEW_ROWS};
use super::{mean, tested_rows};

/// How seldom folds of one population may be taken for folds of several.
const FALSE_ALARMS: f64 = 0.01;

/// A score on one test set.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Graded {
    pub(crate) score: f64,
    /// What the metric read, unless that is the fold's own prediction.
    pub(crate) predicted: Option<Prediction>,
    /// What else a record of an earlier arithmetic holds.
    #[serde(flatten)]
    earlier: serde_json::Map<String, serde_json::Value>,
}

impl Graded {
    /// The score of the fold's own prediction.
    pub(crate) fn of(metric: &dyn Metric, truth: &Target, prediction: &Prediction) -> Result<Self> {
        Ok(Self { score: grade(metric, truth, prediction)?, ..Self::default() })
    }

    /// The score of another prediction, which is kept with it.
    pub(crate) fn keeping(
        metric: &dyn Metric,
        truth: &Target,
        prediction: &Prediction,
    ) -> Result<Self> {
        let predicted = Some(reduced(prediction, metric.needs()));
        Ok(Self { predicted, ..Self::of(metric, truth, prediction)? })
    }
}

/// What the procedure, a family or a baseline gave.
pub(crate) struct Evidence<'a> {
    /// In each outer split.
    pub(crate) scores: Vec<f64>,
    pub(crate) predictions: Vec<&'a Prediction>,
    /// When fitted to each third, if it could be to all.
    pub(crate) thirds: Option<Vec<&'a OfOthers>>,
}

impl Evidence<'_> {
    /// The mean score, with no interval.
    pub(crate) fn bare(&self) -> Measured {
        Measured { by_split: self.scores.clone(), ..Measured::new(mean(&self.scores), None) }
    }
}

pub(crate) struct Uncertainty {
    pub(crate) level: f64,
    target: Target,
    units: Units,
    /// The repeat and the test rows of each outer split.
    tests: Vec<(usize, Vec<usize>)>,
    /// The number of test rows over that of training rows.
    overlap: f64,
    withheld: Option<&'static str>,
}

impl Uncertainty {
    pub(crate) fn new(data: &Dataset, splits: &[Split], level: f64) -> Self {
        let total = |side: fn(&Split) -> usize| splits.iter().map(side).sum::<usize>() as f64;
        let units = Units::new(data.rows().groups());
        let withheld = if data.rows().times().is_some() {
            Some("the scores of successive periods are neither independent nor alike")
        } else if units.are_groups()
            && units.among(tested_rows(splits, data.nrows())) < FEWEST_GROUPS
        {
            Some(TOO_FEW_GROUPS)
        } else {
            None
        };
        Self {
            level,
            target: data.target().clone(),
            units,
            tests: splits.iter().map(|split| (split.repeat, split.test.clone())).collect(),
            overlap: total(|split| split.test.len()) / total(|split| split.train.len()),
            withheld,
        }
    }

    /// Whether the design rules out every interval, whatever the scores.
    pub(crate) fn is_withheld(&self) -> bool {
        self.withheld.is_some()
    }

    /// Whether there is an instability to measure, and an interval to use it.
    pub(crate) fn needs_thirds(&self) -> bool {
        !self.is_withheld() && self.tests.len() > 1
    }

    /// Why an interval is missing.
    pub(crate) fn why_none(&self) -> &'static str {
        self.withheld.unwrap_or(TOO_FEW_ROWS)
    }

    /// By the influence of each unit. It fails if the metric needs more than predictions.
    pub(crate) fn by_influence(
        &self,
        metric: &dyn Metric,
        evidence: &Evidence,
        thirds: Option<&Thirds>,
    ) -> Result<Measured> {
        if self.is_withheld() {
            return Ok(self.measured(metric, evidence, None));
        }
        let instability = match (thirds, &evidence.thirds) {
            (Some(thirds), Some(predictions)) => {
                let Self { target, units, overlap, .. } = self;
                Instability::measure(metric, target, units, thirds, predictions, *overlap)
            }
            _ if self.tests.len() == 1 => Instability::Given(of_a_lone_split(self.overlap)),
            _ => Instability::CAUTIOUS,
        };
        let tested = self.tested(&evidence.predictions);
        let measured = Noise::of_units(metric, &self.target, &self.units, &tested, instability)?;
        Ok(self.measured(metric, evidence, measured.noise))
    }

    /// By the corrected t, from the scores of the splits alone.
    pub(crate) fn by_splits(&self, metric: &dyn Metric, evidence: &Evidence) -> Measured {
        let noise = Noise::of_splits(metric, &evidence.scores, self.overlap);
        self.measured(metric, evidence, noise.filter(|_| !self.is_withheld()))
    }

    fn measured(
        &self,
        metric: &dyn Metric,
        evidence: &Evidence,
        mut noise: Option<Noise>,
    ) -> Measured {
        let score = mean(&evidence.scores);
        if let Some(noise) = &mut noise {
            noise.spread.reported = score;
            noise.spread.allow_for_chance(metric, &self.target);
        }
        let first_repeat = || {
            let repeats = by_repeat(&self.tested(&evidence.predictions));
            self.units.test_set(&self.target, &repeats[0], Output::Plain)
        };
        Measured { noise, guess: Guess::of(metric, &self.target, first_repeat), ..evidence.bare() }
    }

    /// Gives a score the Bates interval. That has folds of its own, so its centre is not quite the
    /// score.
    pub(crate) fn use_bates(
        &self,
        bates: &Bates,
        folds: &[BatesFold],
        metric: &dyn Metric,
        measured: &mut Measured,
    ) {
        let mut spread = bates.spread(folds, metric);
        spread.reported = measured.score;
        spread.allow_for_chance(metric, &self.target);
        if let Some(noise) = measured.noise.as_ref().filter(|_| spread.is_fixed()) {
            spread.steps = noise.spread.steps;
        }
        measured.bates = Some(spread);
    }

    /// Widens a score's interval to hold that of other `predictions` for the same splits.
    pub(crate) fn allow_for(
        &self,
        metric: &dyn Metric,
        predictions: &[&Prediction],
        measured: &mut Measured,
    ) {
        let Some(noise) = &measured.noise else { return };
        let (tested, instability) = (self.tested(predictions), noise.instability.clone());
        let other = Noise::of_units(metric, &self.target, &self.units, &tested, instability);
        if let Ok(other) = other {
            measured.also_held = other.noise.map(|noise| noise.spread);
        }
    }

    /// Whether the first repeat's folds differ by more than their rows explain, as sites do.
    pub(crate) fn folds_differ(
        &self,
        metric: &dyn Metric,
        scores: &[f64],
        measured: &Measured,
    ) -> bool {
        let Some(Noise { influences, spread, .. }) = &measured.noise else { return false };
        let is_first = |(test, _): &(&(usize, Vec<usize>), &f64)| test.0 == self.tests[0].0;
        let folds: Vec<_> = self.tests.iter().zip(scores).filter(is_first).collect();
        let all_rows: usize = folds.iter().map(|((_, rows), _)| rows.len()).sum();
        let mut between = 0.0;
        for &((_, rows), score) in &folds {
            let influence = if compares_rows(metric) {
                (score - influences.score) * rows.len() as f64 / all_rows as f64
            } else {
                let mut units: Vec<usize> = rows.iter().map(|&row| self.units.of(row)).collect();
                units.sort_unstable();
                units.dedup();
                units.iter().filter_map(|&unit| influences.values.get(unit)).sum()
            };
            between += influence * influence;
        }
        let count = folds.len() as f64;
        let Ok(squares) = ChiSquared::new(count - 1.0) else { return false };
        !spread.is_fixed() && squares.sf(count * between / spread.error.powi(2)) < FALSE_ALARMS
    }

    fn tested<'a>(&'a self, predictions: &[&'a Prediction]) -> Vec<Tested<'a>> {
        let pairs = self.tests.iter().zip(predictions);
        pairs
            .map(|((repeat, rows), prediction)| Tested { repeat: *repeat, rows, prediction })
            .collect()
    }

    /// The truth and the labels or values of each repeat's rows, given a prediction for each split.
    pub(crate) fn pools(&self, predictions: &[&Prediction]) -> Vec<(Target, Prediction)> {
        let pool = |repeat: &Vec<Tested>| {
            let set = self.units.test_set(&self.target, repeat, Output::Plain);
            (set.truth, set.prediction)
        };
        by_repeat(&self.tested(predictions)).iter().map(pool).collect()
    }

    /// The score of each repeat's rows together, averaged, unless each repeat is one split, or
    /// the metric would compare one model's scores with another's.
    pub(crate) fn pooled_score(
        &self,
        metric: &dyn Metric,
        predictions: &[&Prediction],
    ) -> Option<f64> {
        let pools = self.pools(predictions);
        if pools.len() == self.tests.len() || compares_rows(metric) {
            return None;
        }
        let scores = pools.iter().map(|(truth, prediction)| grade(metric, truth, prediction).ok());
        Some(mean(&scores.collect::<Option<Vec<_>>>()?))
    }
}
