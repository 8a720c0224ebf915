//! The first screen of an evaluation, and its predictions against the truth.

use maud::{Markup, html};
use nestcv_core::Target;
use nestcv_nested::text::{count, rounded};
use nestcv_nested::{Estimate, Evaluation};

use super::confusion::add_confusion;
use super::data;
use super::headline::{metrics_table, number};
use super::predictions::{add_errors, decision_rule};
use super::roc::add_one_roc;
use crate::page::Section;
use crate::words::{better, name, prose};

pub(crate) fn title(evaluation: &Evaluation) -> String {
    match &evaluation.data.provenance.outcome {
        Some(outcome) => format!("Validation of a model for {}", name(outcome)),
        None => "Validation of a model".into(),
    }
}

pub(crate) fn headline(evaluation: &Evaluation) -> Markup {
    let Evaluation { estimate, data, level, .. } = evaluation;
    html! {
        h1 { (title(evaluation)) }
        (data::facts(data))
        .headline {
            (number(estimate, *level))
            p {
                @if evaluation.rows_seen_in_training == 0 {
                    strong { "This is the number to report. " }
                } @else {
                    strong { "Do not report this number. " }
                }
                "It is how the model, applied as it was fitted, scored on these "
                (count(data.rows, "row")) "; " (better(estimate.direction)) "."
                @if let Some(expected) = evaluation.in_development(&estimate.metric) {
                    " Nested cross-validation on its training table gave " (rounded(expected)) "."
                }
            }
            @if let Some(verdict) = &evaluation.verdict { p.verdict { (prose(&verdict.sentence)) } }
        }
        @for note in &evaluation.notes { p.note { (prose(&note.message)) } }
        @if !evaluation.other_metrics.is_empty() { (all_metrics(evaluation)) }
    }
}

fn all_metrics(evaluation: &Evaluation) -> Markup {
    let estimates: Vec<&Estimate> = evaluation.estimates().collect();
    let developed = |estimate: &Estimate| evaluation.in_development(&estimate.metric);
    metrics_table(&estimates, evaluation.level, "In development", developed)
}

pub(crate) fn predictions(evaluation: &Evaluation) -> Section {
    let Evaluation { data, prediction, confusion, risks, .. } = evaluation;
    let mut section = Section::new("Predictions");
    match &data.target {
        Target::Classes { labels, classes } => {
            add_one_roc(&mut section, labels, prediction, classes);
            if let Some(counts) = confusion {
                let rule = decision_rule(risks.as_ref());
                let caption = format!("The classes that the model predicts. {rule}");
                add_confusion(&mut section, counts, classes, &caption);
            }
        }
        Target::Values(truth) => {
            let predicted = prediction.values().unwrap_or_default();
            let pairs: Vec<_> = truth.iter().copied().zip(predicted.iter().copied()).collect();
            add_errors(&mut section, &pairs, data);
        }
        Target::Survival { .. } => {}
    }
    section
}
