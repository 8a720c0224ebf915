//! Intervals for any score, from the influence of each row or group.

use std::ops::RangeInclusive;

use nestcv_core::{Error, Output, Prediction, Result, Target};
use nestcv_metrics::Metric;
use serde::{Deserialize, Serialize};

use super::comparison::{Contest, against_baseline};
use super::guessing::Guess;
use super::influence::{Influences, Tested, Units};
use super::instability::Instability;
use super::noise::{Measured, Noise};
use super::predictions::rows_of;
use super::spread::Spread;
use super::{count_distinct, unseen};

/// Fewer groups than this say too little about how groups vary.
pub(super) const FEWEST_GROUPS: usize = 10;
pub(super) const TOO_FEW_GROUPS: &str = "fewer than 10 groups are tested";
pub(super) const TOO_FEW_ROWS: &str = "too few rows are tested to show how the score varies";

/// A score and its interval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scored {
    /// The score.
    pub score: f64,
    /// Its interval.
    pub interval: Option<[f64; 2]>,
    /// Why there is none, as a clause that can follow "because".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why_no_interval: Option<String>,
}

/// How the rows of a table were sampled, which is all that it takes to give a score an interval.
///
/// ```
/// use nestcv_nested::{Prediction, Sampling, Target, metrics::Accuracy};
///
/// let truth = Target::from_labels((0..100).map(|row| row % 2))?;
/// let prediction = Prediction::from_labels((0..100).map(|row| (row % 2) * (row / 40).min(1)).collect());
/// let scored = Sampling::new(0.95).score(&Accuracy, &truth, &prediction)?;
/// let [low, high] = scored.interval.unwrap();
/// assert_eq!(format!("{:.2} ({low:.2} to {high:.2})", scored.score), "0.80 (0.71 to 0.87)");
/// # Ok::<(), nestcv_nested::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Sampling {
    level: f64,
    units: Units,
    instability: f64,
    why_withheld: Option<String>,
}

impl Sampling {
    /// Intervals of this level, between 0 and 1, for a model that was fitted without any of the
    /// rows. They are independent.
    pub fn new(level: f64) -> Self {
        Self { level, units: Units::default(), instability: 0.0, why_withheld: None }
    }

    /// Gives the group of every row of the table. Only groups are then independent.
    pub fn with_groups(self, groups: Option<&[usize]>) -> Self {
        Self { units: Units::new(groups), ..self }
    }

    /// Widens the intervals for out-of-fold predictions, by the
    /// [instability](crate::Findings::instability) of their run.
    pub fn with_instability(self, instability: f64) -> Self {
        Self { instability, ..self }
    }

    /// Gives no score an interval, for a reason that can follow "because".
    pub(crate) fn withheld(self, why: &str) -> Self {
        Self { why_withheld: Some(why.into()), ..self }
    }

    /// The level of the intervals.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// The score of one model on all rows. It fails if the metric is undefined on them.
    pub fn score(
        &self,
        metric: &dyn Metric,
        truth: &Target,
        prediction: &Prediction,
    ) -> Result<Scored> {
        prediction.check(truth)?;
        let rows = Vec::from_iter(0..truth.len());
        self.of_tested(metric, truth, &[Tested { repeat: 0, rows: &rows, prediction }])
    }

    /// The out-of-fold score on some `rows`, given the `truth` of all. It fails if the metric is
    /// undefined on them.
    ///
    /// A ranking metric is the mean, weighted by rows, over the folds in which it is defined. Any
    /// other is that of all the folds' predictions together.
    pub fn score_of_rows(
        &self,
        metric: &dyn Metric,
        truth: &Target,
        tested: &[Tested],
        rows: &[usize],
    ) -> Result<Scored> {
        let mut is_wanted = vec![false; truth.len()];
        for &row in rows {
            is_wanted[row] = true;
        }
        let mut parts = Vec::new();
        for part in tested {
            let positions: Vec<usize> =
                (0..part.rows.len()).filter(|&position| is_wanted[part.rows[position]]).collect();
            let rows: Vec<usize> = positions.iter().map(|&position| part.rows[position]).collect();
            if !rows.is_empty() {
                parts.push((
                    part.repeat,
                    rows,
                    rows_of(part.prediction, &positions, metric.needs()),
                ));
            }
        }
        if parts.is_empty() {
            return Err(Error::data("none of these rows was tested", "test every row"));
        }
        let parts = parts.iter().map(|(repeat, rows, prediction)| Tested {
            repeat: *repeat,
            rows,
            prediction,
        });
        self.of_tested(metric, truth, &parts.collect::<Vec<_>>())
    }

    /// The share of outcomes that are true, each given with its row. A row may come once for each
    /// repeat. There is no share of nothing.
    pub fn proportion(&self, outcomes: &[(usize, bool)]) -> Option<Scored> {
        if outcomes.is_empty() {
            return None;
        }
        let share =
            outcomes.iter().filter(|(_, outcome)| *outcome).count() as f64 / outcomes.len() as f64;
        let outcomes: Vec<_> =
            outcomes.iter().map(|&(row, outcome)| (row, outcome.into())).collect();
        Some(self.share(share, &outcomes))
    }

    /// A `share` that is the mean of `outcomes`, which may stand in for outcomes of 0 and 1.
    pub(crate) fn share(&self, share: f64, outcomes: &[(usize, f64)]) -> Scored {
        let count = outcomes.len() as f64;
        let influence = |&(row, outcome): &(usize, f64)| (row, (outcome - share) / count);
        let influences: Vec<_> = outcomes.iter().map(influence).collect();
        let rows = count_distinct(outcomes.iter().map(|&(row, _)| row)) as f64;
        let units = self.units.among(outcomes.iter().map(|&(row, _)| row)) as f64;
        let steps = [share, 1.0 - share].map(|room| room / (rows + 1.0));
        let steps = unseen::for_groups(steps, rows / units);
        self.of_influences(share, &influences, 0.0..=1.0, steps)
    }

    /// Any other statistic, whose error is about the sum of the `influences` of its rows: for a
    /// mean, each row's distance from it over their number. A row may come more than once.
    pub fn statistic(
        &self,
        value: f64,
        influences: &[(usize, f64)],
        range: RangeInclusive<f64>,
    ) -> Scored {
        self.of_influences(value, influences, range, [0.0; 2])
    }

    fn of_influences(
        &self,
        score: f64,
        by_row: &[(usize, f64)],
        range: RangeInclusive<f64>,
        steps: [f64; 2],
    ) -> Scored {
        let units = self.units.among(by_row.iter().map(|&(row, _)| row));
        let (mut influences, mut shares) = (Influences::default(), Influences::default());
        for &(row, influence) in by_row {
            influences.add(self.units.of(row), influence);
            shares.add(self.units.of(row), 1.0 / by_row.len() as f64);
        }
        // A unit pulls the statistic towards itself, and so hides its share of its own distance.
        for (value, share) in influences.values.iter_mut().zip(shares.values) {
            *value /= (1.0 - share).sqrt();
        }
        let influences = Influences { score, freedom: units as f64 - 1.0, ..influences };
        let spread = Spread::new(&influences, self.instability);
        self.scored(score, spread.map(|spread| Spread { range, steps, ..spread }), units)
    }

    fn of_tested(&self, metric: &dyn Metric, truth: &Target, tested: &[Tested]) -> Result<Scored> {
        let measured = self.measure(metric, truth, tested)?;
        let units = self.units.among(tested.iter().flat_map(|part| part.rows).copied());
        Ok(self.scored(measured.score, measured.spread().cloned(), units))
    }

    fn measure(&self, metric: &dyn Metric, truth: &Target, tested: &[Tested]) -> Result<Measured> {
        Noise::of_units(metric, truth, &self.units, tested, Instability::Given(self.instability))
    }

    /// The test of one model against the baseline called `name`, on all rows.
    pub(crate) fn contest(
        &self,
        metric: &dyn Metric,
        truth: &Target,
        prediction: &Prediction,
        name: &str,
        baseline: &Prediction,
    ) -> Result<Contest> {
        let rows = Vec::from_iter(0..truth.len());
        let why_withheld = self.why_withheld(self.units.among(rows.iter().copied()));
        let measure = |prediction: &Prediction| -> Result<Measured> {
            prediction.check(truth)?;
            let measured =
                self.measure(metric, truth, &[Tested { repeat: 0, rows: &rows, prediction }])?;
            Ok(Measured::new(measured.score, measured.noise.filter(|_| why_withheld.is_none())))
        };
        let tested = [Tested { repeat: 0, rows: &rows, prediction }];
        let (mut model, baseline) = (measure(prediction)?, measure(baseline)?.named(name));
        model.guess =
            Guess::of(metric, truth, || self.units.test_set(truth, &tested, Output::Plain));
        let comparison = against_baseline(&model, &baseline, self.level);
        let why_none = why_withheld.unwrap_or(TOO_FEW_ROWS);
        Ok(Contest::new(comparison, &model, &baseline, None, self.level, why_none))
    }

    fn why_withheld(&self, units: usize) -> Option<&str> {
        let has_few_groups = self.units.are_groups() && units < FEWEST_GROUPS;
        self.why_withheld.as_deref().or(has_few_groups.then_some(TOO_FEW_GROUPS))
    }

    fn scored(&self, score: f64, spread: Option<Spread>, units: usize) -> Scored {
        let without =
            |why: &str| Scored { score, interval: None, why_no_interval: Some(why.into()) };
        if let Some(why) = self.why_withheld(units) {
            return without(why);
        }
        match spread {
            Some(spread) => {
                Scored { score, interval: Some(spread.bounds(self.level)), why_no_interval: None }
            }
            None => without(TOO_FEW_ROWS),
        }
    }
}
