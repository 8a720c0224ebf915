//! The number to report, and what to know before quoting it.

use maud::{Markup, html};
use nestcv_nested::text::{count, percent, rounded};
use nestcv_nested::{Estimate, Findings, ModelScores, NoteKind, PROCEDURE};

use super::{data, failures};
use crate::page::table;
use crate::words::{NOTHING, better, interval, metric, name, prose};

pub(crate) fn title(findings: &Findings) -> String {
    match &findings.data.provenance.outcome {
        Some(outcome) => format!("Nested cross-validation of {}", name(outcome)),
        None => "Nested cross-validation".into(),
    }
}

pub(crate) fn headline(findings: &Findings) -> Markup {
    let Findings { estimate, design, data, .. } = findings;
    let unseen = match (data.groups, data.times) {
        (None, None) => "rows that it never saw",
        (Some(_), None) => "groups that it never saw",
        (None, Some(_)) => "rows later than any that it saw",
        (Some(_), Some(_)) => "later rows of groups that it never saw",
    };
    html! {
        h1 { (title(findings)) }
        (data::facts(data))
        .headline {
            (number(estimate, design.level))
            p {
                strong { "This is the number to report. " }
                "It is how the whole search, over "
                (count(findings.candidates.len(), "candidate")) ", scored on " (unseen)
                @match findings.folds.len() {
                    1 => ", in one test set",
                    folds => { ", on average over " (folds) " outer folds" }
                }
                "; " (better(estimate.direction)) "."
                @if let Some(tuned) = &design.tuned {
                    " Candidates were chosen by " (name(&tuned.title)) "."
                }
                @if findings.verdict.is_none() {
                    (baseline(findings, "ignores the features", findings.baseline.as_ref()))
                    (baseline(findings, "repeats the latest target", findings.no_change.as_ref()))
                }
            }
            @if let Some(verdict) = &findings.verdict { p.verdict { (prose(&verdict.sentence)) } }
            @if let Some(added) = &findings.added_value { p.verdict { (prose(&added.verdict.sentence)) } }
            p { "Final model: " strong { (name(&findings.final_label())) } }
        }
        @for note in &findings.notes {
            @if note.kind != NoteKind::Failed { p.note { (prose(&note.message)) } }
        }
        (failures::in_short(findings))
        (other_metrics(findings))
    }
}

/// The score and its interval, in large type.
pub(super) fn number(estimate: &Estimate, level: f64) -> Markup {
    html! {
        p.number {
            b { (metric(estimate)) " " (rounded(estimate.mean)) } " "
            span {
                @match estimate.interval {
                    None => "with no interval",
                    bounds => { (percent(level)) " interval " (interval(bounds)) }
                }
            }
        }
    }
}

/// A result of 0.1.0 has no verdict, and shows this in its place.
fn baseline(findings: &Findings, habit: &str, scores: Option<&ModelScores>) -> Markup {
    html! {
        @if let Some(ModelScores { model, mean, .. }) = scores {
            " A baseline that " (habit) " scored " (rounded(*mean)) " (" (name(model))
            @if let Some(p) = findings.versus(PROCEDURE, model) { "; paired test " span.whole { (p) } }
            ")."
        }
    }
}

/// A row for each metric. The last column is left out if no metric has a number for it.
pub(super) fn metrics_table(
    estimates: &[&Estimate],
    level: f64,
    last_heading: &str,
    last: impl Fn(&Estimate) -> Option<f64>,
) -> Markup {
    let has_last = estimates.iter().any(|estimate| last(estimate).is_some());
    let level = format!("{} interval", percent(level));
    let headings = ["Metric", "Score", &level, last_heading];
    let rows = estimates.iter().map(|estimate| {
        html! {
            td.name { (metric(estimate)) }
            td { (rounded(estimate.mean)) }
            td { (interval(estimate.interval)) }
            @if has_last { td { (last(estimate).map_or(NOTHING.into(), rounded)) } }
        }
    });
    table(&headings[..3 + usize::from(has_last)], usize::MAX, rows)
}

fn other_metrics(findings: &Findings) -> Markup {
    let estimates: Vec<_> = findings.estimates().collect();
    let pooled = estimates.iter().any(|estimate| estimate.pooled.is_some());
    html! {
        @if estimates.len() > 1 {
            (metrics_table(&estimates, findings.design.level, "Pooled", |it| it.pooled))
            p.aside {
                @if findings.design.tuned.is_none() { "Only the first metric was tuned. " }
                @if pooled {
                    "A pooled score grades the predictions of all folds together, since small "
                    "or uneven folds can bias the mean of that metric."
                }
            }
        } @else if let Some(pooled) = findings.estimate.pooled.filter(|&it| rounded(it) != rounded(findings.estimate.mean)) {
            p.aside {
                "Small or uneven folds can bias the mean of this metric. Over the predictions of "
                "all folds together it is " (rounded(pooled)) "."
            }
        }
    }
}
