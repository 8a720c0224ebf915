//! Settles which metrics are reported, which one is tuned, and what is calibrated for them.

use std::sync::Arc;

use nestcv_core::{Error, Output, Result, RunSetting, Target, Task};
use nestcv_metrics::{
    Accuracy, BalancedAccuracy, CIndex, LogLoss, Metric, Mse, PartialLikelihood, Rmse, RocAuc,
};
use nestcv_search::Calibrate;

use super::settings::Settings;
use crate::results::{Note, NoteKind};

/// The metric that is reported unless the user or the design says otherwise.
pub(super) fn usual_metric(settings: &Settings, target: &Target) -> Arc<dyn Metric> {
    usual_for(target, settings.space.supports(&RocAuc).is_ok())
}

/// The same for any model, given whether it `ranks` rows.
pub(crate) fn usual_for(target: &Target, ranks: bool) -> Arc<dyn Metric> {
    match target {
        Target::Classes { classes, .. } => {
            if classes.names.len() == 2 && ranks {
                Arc::new(RocAuc)
            } else {
                Arc::new(BalancedAccuracy)
            }
        }
        Target::Values(_) => Arc::new(Rmse),
        Target::Survival { .. } => Arc::new(CIndex),
    }
}

/// The default where rows are graded one by one. A censored time can only be graded beside others.
pub(super) fn row_mean_metric(target: &Target) -> Option<Arc<dyn Metric>> {
    match target {
        Target::Classes { .. } => Some(Arc::new(Accuracy)),
        Target::Values(_) => Some(Arc::new(Mse)),
        Target::Survival { .. } => None,
    }
}

/// Says why the [`row_mean_metric`] took the place of the usual one.
pub(super) fn changed_metric(used: &dyn Metric, usual: &dyn Metric, reason: &str) -> Note {
    let (used, usual) = (used.title(), usual.title());
    let message = format!("The metric is {used}, not the usual {usual}, because {reason}.");
    Note::new(NoteKind::DefaultMetric, message)
}

/// Refuses a metric that does not suit the target, or that some candidate cannot serve.
pub(super) fn check(metric: &dyn Metric, settings: &Settings, target: &Target) -> Result<()> {
    metric.check(target)?;
    if target.task() == Task::Survival {
        return settings.space.supports(metric).map_err(|_| lacks_output(metric));
    }
    let which = if settings.calibrates { Calibrate::Margins } else { Calibrate::Never };
    settings.space.supports_with(metric, which)
}

fn lacks_output(metric: &dyn Metric) -> Error {
    let needed = match metric.needs() {
        Output::Plain | Output::Margins => "risk scores",
        Output::Probabilities => "survival curves",
    };
    let problem = format!("{} needs {needed}, which some candidate does not give", metric.name());
    Error::setting(problem, "use only models that give them").about(RunSetting::Model)
}

/// Refuses a tuned metric as [`check`] does, but blames the right setting.
pub(super) fn check_tuned(metric: &dyn Metric, settings: &Settings, target: &Target) -> Result<()> {
    check(metric, settings, target).map_err(|error| {
        error
            .with_remedy("tune a metric that suits these models and this target")
            .about(RunSetting::Tune)
    })
}

/// How the inner loop scores its candidates.
pub(crate) struct Tuning {
    pub(crate) metric: Arc<dyn Metric>,
    /// What the searches of the outer folds calibrate.
    pub(crate) in_folds: Calibrate,
    /// What the final search does. Its model gives probabilities even if no metric needs them.
    pub(crate) in_final: Calibrate,
    pub(super) note: Option<Note>,
}

impl Tuning {
    /// Takes the `reported` metrics, the headline first.
    pub(super) fn new(settings: &Settings, target: &Target, reported: &[Arc<dyn Metric>]) -> Self {
        let has_classes = target.task() == Task::Classification;
        let (mut separate, mut note) = (settings.tuned.clone(), None);
        let is_default = settings.tuned.is_none() && settings.metric.is_none();
        // A C index, like an AUC, cannot see how far the risks are shrunk.
        if is_default && target.task() == Task::Survival && settings.space.gives_log_hazards() {
            separate = Some(Arc::new(PartialLikelihood));
        }
        if is_default && has_classes {
            match check(&LogLoss, settings, target) {
                Ok(()) => separate = Some(Arc::new(LogLoss)),
                Err(error) => {
                    let (title, why) = (reported[0].title(), error.problem());
                    let message =
                        format!("Candidates were chosen by {title}, not by log loss: {why}.");
                    note = Some(Note::new(NoteKind::DefaultMetric, message));
                }
            }
        }

        let needs_probabilities =
            |metric: &Arc<dyn Metric>| metric.needs() == Output::Probabilities;
        let (in_folds, in_final) = if !has_classes || !settings.calibrates {
            (Calibrate::Never, Calibrate::Never)
        } else if separate.as_ref().is_some_and(needs_probabilities) {
            (Calibrate::MarginsAndVotes, Calibrate::MarginsAndVotes)
        } else if reported.iter().any(needs_probabilities) || settings.threshold.is_some() {
            (Calibrate::Margins, Calibrate::Margins)
        } else {
            (Calibrate::Never, Calibrate::Margins)
        };
        Self { metric: separate.unwrap_or_else(|| reported[0].clone()), in_folds, in_final, note }
    }
}
