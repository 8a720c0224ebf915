//! Settles which metrics an evaluation reports.

use std::sync::Arc;

use nestcv_core::{ErrorKind, Prediction, Result, RunSetting, Target};
use nestcv_metrics::{Metric, by_name};
use nestcv_search::NestedScore;

use crate::plan::usual_for;
use crate::results::{Note, NoteKind};
use crate::subgroups::{cause, metric_for_any_rows};

/// The metrics that were asked for, the headline first.
#[derive(Clone, Default)]
pub(super) struct Request {
    pub(super) headline: Option<Arc<dyn Metric>>,
    pub(super) others: Vec<Arc<dyn Metric>>,
}

impl Request {
    /// The metrics to report, the headline first. One that these outcomes leave undefined gets a
    /// note instead, unless it was asked for as the headline.
    pub(super) fn settle(
        &self,
        development: &[NestedScore],
        truth: &Target,
        prediction: &Prediction,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<Arc<dyn Metric>>> {
        let mut wanted = match &self.headline {
            Some(headline) => {
                refuse_if_undefined(headline, truth)?;
                vec![headline.clone()]
            }
            None => defaults(development, truth, prediction),
        };
        let defaults = if self.headline.is_none() { wanted.clone() } else { Vec::new() };
        let is_new = |other: &&Arc<dyn Metric>| defaults.iter().all(|it| it.name() != other.name());
        wanted.extend(self.others.iter().filter(is_new).cloned());

        let mut metrics: Vec<Arc<dyn Metric>> = Vec::new();
        let mut undefined = None;
        for metric in wanted {
            match metric.check(truth) {
                Ok(()) => metrics.push(metric),
                Err(error) if error.kind() == ErrorKind::UndefinedScore => {
                    let (title, why) = (metric.title(), cause(&error));
                    let message = format!("There is no {title}, because {why}.");
                    notes.push(Note::new(NoteKind::DefaultMetric, message));
                    undefined.get_or_insert(error);
                }
                Err(error) => return Err(error),
            }
        }
        if let Some(error) = undefined.filter(|_| metrics.is_empty()) {
            metrics.push(metric_for_any_rows(truth).ok_or(error)?);
        }
        Ok(metrics)
    }
}

/// The built-in metrics that the model's own run reported, or else the usual one.
fn defaults(
    development: &[NestedScore],
    truth: &Target,
    prediction: &Prediction,
) -> Vec<Arc<dyn Metric>> {
    let reported: Vec<_> = development.iter().flat_map(|score| by_name(&score.metric)).collect();
    if reported.is_empty() {
        return vec![usual_for(truth, prediction.ranking().is_some())];
    }
    reported
}

/// A metric's own remedy speaks of folds, which an evaluation does not have.
fn refuse_if_undefined(metric: &dyn Metric, truth: &Target) -> Result<()> {
    metric.check(truth).map_err(|error| {
        let is_undefined = error.kind() == ErrorKind::UndefinedScore;
        let Some(other) = metric_for_any_rows(truth).filter(|_| is_undefined) else { return error };
        let remedy = format!("use a metric such as {}", other.name());
        error.with_remedy(remedy).about(RunSetting::Metric)
    })
}
