use std::collections::HashSet;
use std::sync::Arc;

use nestcv_core::{Dataset, Error, Rows, Subgroups, Target};
use nestcv_metrics::{Accuracy, Mae, Metric};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::calibration;
use super::parts::{Part, parts};
use crate::risks::Agreement;
use crate::rows::events;
use crate::statistics::{Sampling, Scored, Tested, compares_rows};

/// Among few rows, positives come near the top by luck. That raises the mean of ten folds' average
/// precisions by about 0.17 at 5 rows a fold, 0.07 at 18 and 0.03 at 30. The AUC has no such bias.
const FEWEST_RANKED: usize = 50;

/// How the model does on the rows that share a value of one column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Subgroup {
    /// The name of the column.
    pub column: String,
    /// The value. The rows in which it is missing are a subgroup with no name.
    pub name: Option<String>,
    /// The number of its rows that were tested, each counted once.
    pub rows: usize,
    /// Those that had the event, or that are of the positive class of two.
    pub events: Option<usize>,
    /// Its score by each reported metric, the headline first. If some subgroup of the column can
    /// have none of these, all of them end with accuracy or the mean absolute error.
    pub scores: Vec<SubgroupScore>,
    /// How well the risks of the positive class agree with its outcomes, if there are such risks.
    pub calibration: Option<Agreement>,
}

/// A subgroup's score by one metric.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SubgroupScore {
    /// The metric's name.
    pub metric: String,
    /// The score, unless the metric is undefined on these rows.
    pub mean: Option<f64>,
    /// Its interval.
    pub interval: Option<[f64; 2]>,
    /// Why the score or its interval is absent, as a clause that can follow "because".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Subgroup {
    /// Its name, as people read it.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("(missing)")
    }
}

/// All that the scores of subgroups are made from.
pub(crate) struct Breakdown<'a> {
    pub(crate) data: &'a Dataset,
    /// The outer folds, or the one prediction of a fixed model.
    pub(crate) tested: &'a [Tested<'a>],
    pub(crate) metrics: &'a [Arc<dyn Metric>],
    pub(crate) level: f64,
    pub(crate) instability: f64,
    /// Why no subgroup can have an interval, if that is so.
    pub(crate) withheld: Option<&'a str>,
}

/// One subgroup as a table of its own.
struct Sample<'a> {
    truth: Target,
    tested: Vec<Tested<'a>>,
    /// Whether one model scored all its rows, in each repeat.
    is_in_one_fold: bool,
    sampling: Sampling,
}

impl Breakdown<'_> {
    /// The subgroups of each column in turn.
    pub(crate) fn by(&self, columns: &[Subgroups]) -> Vec<Subgroup> {
        columns.iter().flat_map(|subgroups| self.by_column(subgroups)).collect()
    }

    fn by_column(&self, subgroups: &Subgroups) -> Vec<Subgroup> {
        let (names, members): (Vec<_>, Vec<_>) = subgroups.members().into_iter().unzip();
        let parts = parts(&members.iter().map(Vec::as_slice).collect::<Vec<_>>(), self.tested);
        let samples: Vec<Sample> =
            members.iter().zip(&parts).map(|(rows, parts)| self.sample(rows, parts)).collect();

        let mut metrics = self.metrics.to_vec();
        let has_no_metric = |sample: &Sample| {
            self.metrics.iter().all(|metric| metric.check(&sample.truth).is_err())
        };
        if samples.iter().any(has_no_metric) {
            metrics.extend(metric_for_any_rows(self.data.target()));
        }
        let subgroup = |(name, sample): (Option<&str>, &Sample)| {
            let rows = sample.tested_rows();
            let truth = sample.truth.subset(&rows);
            Subgroup {
                column: subgroups.column().into(),
                name: name.map(String::from),
                rows: rows.len(),
                events: events(&truth),
                scores: metrics.iter().map(|metric| sample.score(metric, &truth)).collect(),
                calibration: sample.calibration(),
            }
        };
        names.into_par_iter().zip(&samples).map(subgroup).collect()
    }

    fn sample<'a>(&self, rows: &[usize], parts: &'a [Part]) -> Sample<'a> {
        let tested: Vec<Tested> = parts.iter().map(Part::tested).collect();
        let repeats: HashSet<usize> = tested.iter().map(|part| part.repeat).collect();
        let is_in_one_fold = repeats.len() == tested.len();
        let mut sampling =
            Sampling::new(self.level).with_groups(units(&self.data.rows().subset(rows)));
        // Rows that are always tested together never train a model that scores the others.
        if !is_in_one_fold {
            sampling = sampling.with_instability(self.instability);
        }
        if let Some(why) = self.withheld {
            sampling = sampling.withheld(why);
        }
        Sample { truth: self.data.target().subset(rows), tested, is_in_one_fold, sampling }
    }
}

/// The groups that are the units of an interval. The score of a single site is about that site
/// alone, whose own rows are then the sample.
pub(crate) fn units(rows: &Rows) -> Option<&[usize]> {
    rows.groups().filter(|groups| groups.iter().any(|&group| group != groups[0]))
}

/// A metric that is defined whatever the outcomes are. Censored times have none.
pub(crate) fn metric_for_any_rows(target: &Target) -> Option<Arc<dyn Metric>> {
    match target {
        Target::Classes { .. } => Some(Arc::new(Accuracy)),
        Target::Values(_) => Some(Arc::new(Mae)),
        Target::Survival { .. } => None,
    }
}

impl Sample<'_> {
    fn tested_rows(&self) -> Vec<usize> {
        let mut rows: Vec<usize> = self.tested.iter().flat_map(|part| part.rows).copied().collect();
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    fn calibration(&self) -> Option<Agreement> {
        calibration::agreement(&self.truth, &self.tested, self.is_in_one_fold, &self.sampling)
    }

    fn score(&self, metric: &dyn Metric, tested_truth: &Target) -> SubgroupScore {
        let name = metric.name().to_owned();
        match self.scored(metric, tested_truth) {
            Ok(Scored { score, interval, why_no_interval }) => {
                SubgroupScore { metric: name, mean: Some(score), interval, reason: why_no_interval }
            }
            Err(why) => {
                SubgroupScore { metric: name, mean: None, interval: None, reason: Some(why) }
            }
        }
    }

    fn has_folds_too_small_for(&self, metric: &dyn Metric) -> bool {
        let ranks_positives = compares_rows(metric) && metric.depends_on_positive();
        let predictions: usize = self.tested.iter().map(|part| part.rows.len()).sum();
        ranks_positives && !self.is_in_one_fold && predictions < FEWEST_RANKED * self.tested.len()
    }

    /// The score, or why there is none.
    fn scored(&self, metric: &dyn Metric, tested_truth: &Target) -> Result<Scored, String> {
        if tested_truth.is_empty() {
            return Err("none of its rows is tested".into());
        }
        metric.check(tested_truth).map_err(|error| cause(&error))?;
        if self.has_folds_too_small_for(metric) {
            return Err(
                "each outer fold tests so few of its rows that luck would inflate it".into()
            );
        }
        let all = Vec::from_iter(0..self.truth.len());
        self.sampling.score_of_rows(metric, &self.truth, &self.tested, &all).map_err(|error| {
            if self.tested.iter().all(|part| metric.check(&self.truth.subset(part.rows)).is_err()) {
                let needed = match self.truth.follow_up() {
                    Some(_) => "a comparable pair of its rows",
                    None => "its rows of each class together",
                };
                return format!("no outer fold tests {needed}");
            }
            cause(&error)
        })
    }
}

/// Why a metric is undefined, without its name.
pub(crate) fn cause(error: &Error) -> String {
    let problem = error.problem();
    problem.split_once(" is undefined, as ").map_or(problem, |(_, cause)| cause).into()
}
