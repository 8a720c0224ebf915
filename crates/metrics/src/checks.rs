//! What must hold before a formula is applied. The formulas assume all of it.

use std::ops::Range;

use nestcv_core::{Classes, RunSetting, Task};

use crate::concordance::has_comparable_pair;
use crate::{Error, ErrorKind, Output, Prediction, Result, Target};

/// How far from 1 a row's probabilities may sum. Those computed in `f32` pass.
const PROBABILITY_SLACK: f64 = 1e-4;

/// What the true rows must have for a score to be defined.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Requires {
    AnyClass,
    /// The positive class of two, or each of more.
    Positives,
    /// The negative class of two, or each of more.
    Negatives,
    TwoClasses,
    EveryClass,
    AnyValue,
    TwoValues,
    /// An event, and a row that is known to outlast it.
    ComparablePair,
}

impl Requires {
    fn task(self) -> Task {
        match self {
            Self::AnyValue | Self::TwoValues => Task::Regression,
            Self::ComparablePair => Task::Survival,
            Self::AnyClass
            | Self::Positives
            | Self::Negatives
            | Self::TwoClasses
            | Self::EveryClass => Task::Classification,
        }
    }

    pub(crate) fn check(self, metric: &str, truth: &Target) -> Result<()> {
        let task = truth.task();
        let instead = match task {
            Task::Classification => "accuracy, roc_auc or log_loss",
            Task::Regression => "rmse, mae or r2",
            Task::Survival => "c_index or uno_c",
        };
        if task == Task::Survival && self.task() != task {
            let problem = format!("{metric} cannot take censored times");
            return Err(Error::setting(problem, format!("use {instead}")).about(RunSetting::Metric));
        }
        if self.task() == Task::Survival && self.task() != task {
            let problem = format!("{metric} is a metric for times to an event, not for {task}");
            let error = Error::setting(problem, format!("use one such as {instead}"));
            let error = error.about(RunSetting::Metric).or("say which times ended in the event");
            return Err(error.about(RunSetting::Event));
        }
        if self.task() != task {
            let problem = format!("{metric} is not a metric for {task}");
            let error = Error::setting(problem, format!("use one such as {instead}"));
            return Err(error.about(RunSetting::Metric).about(RunSetting::Task));
        }
        if truth.is_empty() {
            return Err(undefined(metric, "there are no rows", "give at least one row"));
        }
        match truth {
            Target::Classes { labels, classes } => self.check_classes(metric, labels, classes),
            Target::Values(values) if self == Self::TwoValues && is_constant(values) => {
                let error = undefined(metric, "the true values do not vary", "use larger folds");
                Err(error.or("mse or mae").about(RunSetting::Metric))
            }
            Target::Values(_) => Ok(()),
            Target::Survival { times, events } => check_follow_up(metric, times, events),
        }
    }

    fn check_classes(self, metric: &str, labels: &[usize], classes: &Classes) -> Result<()> {
        let count = classes.names.len();
        if labels.iter().fold(classes.positive, |last, &label| last.max(label)) >= count {
            let remedy = "make the target with `Target::from_labels`";
            return Err(Error::data("a true label is not the index of a class", remedy));
        }
        let remedy = "use fewer folds or stratified ones, or a metric such as accuracy";
        let required = match self {
            Self::AnyClass => return Ok(()),
            Self::TwoClasses if labels.iter().any(|&label| label != labels[0]) => return Ok(()),
            _ if self == Self::TwoClasses || count < 2 => {
                return Err(undefined(metric, "all rows are of one class", remedy)
                    .about(RunSetting::Metric));
            }
            Self::Positives => scored_classes(classes),
            Self::Negatives if count == 2 => 1 - classes.positive..2 - classes.positive,
            _ => 0..count,
        };
        match required.into_iter().find(|class| !labels.contains(class)) {
            Some(absent) => Err(no_rows_of(metric, &classes.names[absent])
                .with_remedy(remedy)
                .about(RunSetting::Metric)),
            None => Ok(()),
        }
    }
}

fn check_follow_up(metric: &str, times: &[f64], events: &[bool]) -> Result<()> {
    if times.len() != events.len() || times.iter().any(|time| !time.is_finite()) {
        let remedy = "make the target with `Target::from_events`";
        return Err(Error::data("a time is not finite, or has no event of its own", remedy));
    }
    if !events.contains(&true) {
        return Err(undefined(metric, "no row has the event", "give rows with events"));
    }
    if !has_comparable_pair(times, events) {
        let reason = "no pair of rows is comparable: none is known to outlast an event";
        return Err(undefined(metric, reason, "give rows that were followed past an event"));
    }
    Ok(())
}

/// The classes that a per-class metric averages over: the positive one of two, or all of more.
pub(crate) fn scored_classes(classes: &Classes) -> Range<usize> {
    match classes.names.len() {
        2 => classes.positive..classes.positive + 1,
        count => 0..count,
    }
}

/// Whether the values differ by rounding at most, as 0.1 + 0.2 and 0.3 do.
fn is_constant(values: &[f64]) -> bool {
    let rounding = 4.0 * f64::EPSILON * values[0].abs();
    values.iter().all(|value| (value - values[0]).abs() <= rounding)
}

/// Refuses a prediction that does not fit `truth`, or does not hold what the metric `needs`.
pub(crate) fn check_prediction(
    metric: &str,
    needs: Output,
    truth: &Target,
    prediction: &Prediction,
) -> Result<()> {
    prediction.check(truth)?;
    let lacks = |what| {
        let problem = format!("{metric} needs {what}, which the prediction does not have");
        Error::setting(problem, "use a model that gives them")
            .about(RunSetting::Model)
            .or("a metric such as accuracy")
            .about(RunSetting::Metric)
    };
    if prediction.risk_scores().is_some() {
        let lacks_curves = needs == Output::Probabilities && prediction.curves().is_none();
        if lacks_curves {
            let error = lacks("survival curves").with_remedy("use a model that gives them");
            return Err(error.about(RunSetting::Model));
        }
        return Ok(());
    }
    match needs {
        Output::Plain => Ok(()),
        Output::Margins => prediction.ranking().map(drop).ok_or_else(|| lacks("class scores")),
        Output::Probabilities => {
            let all = prediction.probabilities().ok_or_else(|| lacks("probabilities"))?;
            let (columns, all) = (all.ncols().max(1), all.as_standard_layout());
            let mut rows = all.as_slice().unwrap_or_default().chunks_exact(columns);
            rows.position(|row| !is_distribution(row)).map_or(Ok(()), |row| {
                let problem = format!("the scores of row {row} are not probabilities");
                Err(Error::data(problem, "give numbers from 0 to 1 that sum to 1"))
            })
        }
    }
}

fn is_distribution(row: &[f64]) -> bool {
    row.iter().all(|&probability| probability >= -PROBABILITY_SLACK)
        && (row.iter().sum::<f64>() - 1.0).abs() <= PROBABILITY_SLACK
}

pub(crate) fn finite(metric: &str, score: f64) -> Result<f64> {
    if score.is_finite() {
        return Ok(score);
    }
    Err(undefined(metric, &format!("it comes to {score}"), "rescale the target and the features"))
}

pub(crate) fn no_rows_of(metric: &str, class: &str) -> Error {
    undefined(metric, &format!("no row is of class {class:?}"), "give rows of that class")
}

fn undefined(metric: &str, reason: &str, remedy: &str) -> Error {
    Error::new(ErrorKind::UndefinedScore, format!("{metric} is undefined, as {reason}"), remedy)
}
