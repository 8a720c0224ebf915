//! The outer folds' predictions against the truth.

use nestcv_core::Target;
use nestcv_nested::risks::Risks;
use nestcv_nested::text::count;
use nestcv_nested::text::risks::risk;
use nestcv_nested::{DataSummary, Findings};

use super::{confusion::add_confusion, roc::add_roc};
use crate::draw::{Axis, BLUE, INK, Plot, Symbol, extent};
use crate::page::{Figure, Section};
use crate::words::interval;

pub(crate) fn predictions(findings: &Findings) -> Section {
    let mut section = Section::new("Held-out predictions");
    match &findings.data.target {
        Target::Classes { labels, classes } => {
            add_roc(&mut section, &findings.folds, labels, classes);
            if let Some(counts) = &findings.confusion {
                let is_repeated = findings.folds.iter().any(|fold| fold.repeat > 0);
                let scope = if is_repeated { "folds and repeats" } else { "folds" };
                let rule = decision_rule(findings.risks.as_ref());
                let caption = format!("Held-out predictions, counted over all {scope}. {rule}");
                add_confusion(&mut section, counts, classes, &caption);
            }
        }
        Target::Values(truth) => {
            let mut pairs = Vec::new();
            for fold in &findings.folds {
                let predicted = fold.prediction.values().unwrap_or_default();
                pairs
                    .extend(fold.test.iter().map(|&row| truth[row]).zip(predicted.iter().copied()));
            }
            add_errors(&mut section, &pairs, &findings.data);
        }
        Target::Survival { .. } => {}
    }
    section
}

/// How risks became classes, if there are risks. With a rare outcome, that decides nearly all counts.
pub(super) fn decision_rule(risks: Option<&Risks>) -> String {
    let Some(risks) = risks else { return String::new() };
    let [positive] = &risks.classes[..] else { return String::new() };
    let class = &positive.class;
    match &risks.threshold {
        Some(threshold) if threshold.by_fold.is_empty() => {
            format!("A risk of {} or more counts as “{class}”.", risk(threshold.value))
        }
        Some(_) => format!("A risk at or above its fold's threshold counts as “{class}”."),
        None => "No threshold was set, so each row gets the class that its model favours: as a \
                 rule, the one with a risk above 0.5."
            .into(),
    }
}

/// Each of `pairs` is an observed value and its prediction.
pub(super) fn add_errors(section: &mut Section, pairs: &[(f64, f64)], data: &DataSummary) {
    let outcome = data.provenance.outcome.as_deref().unwrap_or("value");
    section.figure(agreement(pairs, outcome));
    section.figure(residuals(pairs, outcome));
}

fn agreement(pairs: &[(f64, f64)], outcome: &str) -> Figure {
    let observed = extent(pairs.iter().map(|pair| pair.0));
    let predicted = extent(pairs.iter().map(|pair| pair.1));
    let [x, y] = ["observed", "predicted"].map(|kind| Axis::new(&format!("{kind} {outcome}")));
    let mut plot = Plot::new(x, y, 260.0);
    plot.cloud(pairs, BLUE, "predictions");
    plot.line(extent(observed.into_iter().chain(predicted)).map(|end| (end, end)), INK.pen(1.0));
    plot.key(Symbol::Line(INK.pen(1.0)), "no error");
    let alternative = format!(
        "A scatter plot of {} of {outcome}, from {}, against observed values from {}.",
        count(pairs.len(), "prediction"),
        interval(Some(predicted)),
        interval(Some(observed)),
    );
    Figure::new("predictions", "Predicted against observed", plot.draw(), &alternative)
}

fn residuals(pairs: &[(f64, f64)], outcome: &str) -> Figure {
    let errors: Vec<_> = pairs.iter().map(|(seen, guess)| (*guess, seen - guess)).collect();
    let x = Axis::new(&format!("predicted {outcome}"));
    let mut plot = Plot::new(x, Axis::new("observed − predicted"), 260.0);
    plot.cloud(&errors, BLUE, "predictions");
    plot.line(extent(errors.iter().map(|error| error.0)).map(|end| (end, 0.0)), INK.pen(1.0));
    plot.key(Symbol::Line(INK.pen(1.0)), "no error");
    let alternative = format!(
        "A scatter plot of the residuals, from {}, against the predicted {outcome}.",
        interval(Some(extent(errors.iter().map(|error| error.1))))
    );
    Figure::new("residuals", "Residuals", plot.draw(), &alternative)
        .with_caption("A curve or a fan shows a pattern that the predictions miss.")
}
