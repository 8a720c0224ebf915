//! The estimates, their intervals, and the tests.

use std::collections::HashSet;
use std::sync::Arc;

use nestcv_core::Task;
use nestcv_metrics::Metric;

use super::paragraph::{Paragraph, quoted, spaced};
use super::references::{BATES, BAYLE, HOLM, LEDELL, NADEAU, OJALA};
use super::run::Run;
use crate::results::{Estimate, Findings, IntervalMethod, ModelScores, NoteKind, Verdict};
use crate::statistics::{GUESSING, PROCEDURE};
use crate::text::{count, listed, p_value, percent, rounded, shuffle};

/// Spells out each metric when it is first mentioned.
#[derive(Default)]
pub(super) struct MetricNames {
    mentioned: HashSet<String>,
}

impl MetricNames {
    /// The metric, and the `positive` class if its score depends on that.
    pub(super) fn mention(
        &mut self,
        text: &mut Paragraph,
        metric: &dyn Metric,
        positive: Option<&str>,
    ) -> String {
        let (title, in_full) = (spaced(metric.title()), spaced(metric.title_in_full()));
        let is_first = self.mentioned.insert(title.clone());
        let source = if is_first { text.cite(metric.references()) } else { String::new() };
        let name = if in_full.contains(&title) {
            in_full + &source
        } else if !is_first {
            title
        } else if let Some(works) = source.strip_prefix(" (") {
            format!("{in_full} ({title}; {works}")
        } else {
            format!("{in_full} ({title})")
        };
        match positive {
            Some(class) => format!("{name} for {}", quoted(class)),
            // With more than two classes, each is positive in turn.
            None if metric.depends_on_positive() => format!("macro-averaged {name}"),
            None => name,
        }
    }
}

/// "the Brier score was 0.120 (0.101 to 0.143)" for each estimate. The first says what its bounds are.
pub(super) fn worded(
    text: &mut Paragraph,
    estimates: &[&Estimate],
    metrics: &[Arc<dyn Metric>],
    level: f64,
    names: &mut MetricNames,
) -> Vec<String> {
    let mut kind_of_bounds = format!("{} confidence interval ", percent(level));
    let mut clauses = Vec::new();
    for (estimate, metric) in estimates.iter().zip(metrics) {
        let name = names.mention(text, metric, estimate.positive.as_deref());
        let mut clause = format!("the {name} was {}", rounded(estimate.mean));
        if let Some([low, high]) = estimate.interval.map(|bounds| bounds.map(rounded)) {
            clause += &format!(" ({}{low} to {high})", std::mem::take(&mut kind_of_bounds));
        }
        clauses.push(clause);
    }
    clauses
}

pub(super) fn describe_estimates(
    text: &mut Paragraph,
    findings: &Findings,
    run: &Run,
    names: &mut MetricNames,
) {
    let Findings { design, estimate, .. } = findings;
    let scope = match design.outer_splits {
        1 => "In the test set".into(),
        splits => format!("On average over the {splits} outer test sets"),
    };
    let mut scores =
        worded(text, &Vec::from_iter(findings.estimates()), run.metrics, design.level, names);
    text.say(format!("{scope}, {}{}.", scores.remove(0), against_baselines(findings)));
    let tests_single_rows = findings.folds.iter().all(|fold| fold.test.len() == 1);
    if tests_single_rows && findings.baseline.is_some() && findings.data.times.is_none() {
        text.say(
            "Leaving out one row at a time understates that baseline, because each row's absence \
             shifts the training rows away from its own outcome.",
        );
    }
    let is_uneven = findings.notes.iter().any(|note| note.kind == NoteKind::UnevenFolds);
    if is_uneven && let Some(pooled) = estimate.pooled {
        text.say(format!("Over all held-out rows together it was {}.", rounded(pooled)));
    }
    describe_other_metrics(text, &scores);
}

pub(super) fn describe_other_metrics(text: &mut Paragraph, scores: &[String]) {
    if !scores.is_empty() {
        text.say(format!("For the same predictions, {}.", listed(scores)));
    }
}

fn against_baselines(findings: &Findings) -> String {
    let constant = match findings.data.target.task() {
        Task::Classification => "predicting the training rows' class proportions",
        Task::Regression => "predicting the training rows' mean",
        Task::Survival => "giving every row the same risk",
    };
    let against = |habit: &str, ModelScores { model, mean, .. }: &ModelScores| {
        let test = findings.versus(PROCEDURE, model).map(|p| format!(" ({p})"));
        format!("{} for {habit}{}", rounded(*mean), test.unwrap_or_default())
    };
    let mut baselines = Vec::new();
    baselines.extend(findings.baseline.as_ref().map(|it| against(constant, it)));
    baselines.extend(
        findings
            .no_change
            .as_ref()
            .map(|it| against("carrying the latest known outcome forward", it)),
    );
    if let Some(Verdict { comparison, .. }) = &findings.verdict
        && comparison.second == GUESSING
    {
        let mean = findings.estimate.mean - comparison.difference;
        let guessing =
            ModelScores { model: GUESSING.into(), mean, interval: None, scores: Vec::new() };
        baselines
            .push(against("guessing each class as often as the model predicted it", &guessing));
    }
    if baselines.is_empty() { String::new() } else { format!(", against {}", listed(&baselines)) }
}

pub(super) fn describe_interval(text: &mut Paragraph, findings: &Findings, run: &Run) {
    let Findings { design, estimate, .. } = findings;
    if estimate.interval.is_none() {
        return text
            .say(format!("No confidence interval is given, because {}.", run.why_no_interval));
    }
    if findings.notes.iter().any(|note| note.kind == NoteKind::BelowChance) {
        text.say(
            "Scores below chance, which cross-validation can give to a prediction that \
             holds no information, counted as chance in intervals and tests.",
        );
    }
    match design.interval {
        IntervalMethod::Influence => describe_influence(text, findings),
        IntervalMethod::Bates => {
            let (source, others) = (text.cite(&[BATES]), text.cite(&[BAYLE]));
            text.say(format!(
                "The interval of the main metric came from a further level of \
                 cross-validation{source}, and any others from the jackknife{others}."
            ));
        }
        IntervalMethod::Corrected => {
            let source = text.cite(&[NADEAU]);
            text.say(format!(
                "Intervals and paired tests used the corrected resampled t statistic{source}."
            ));
        }
    }
}

fn describe_influence(text: &mut Paragraph, Findings { data, design, estimate, .. }: &Findings) {
    let unit = if data.groups.is_some() { "group" } else { "row" };
    let source = text.cite(&[BAYLE, LEDELL]);
    text.say(format!(
        "Intervals and paired tests were computed from the jackknife influence of each {unit} on \
         the held-out score{source}."
    ));
    match estimate.instability {
        _ if design.outer_splits == 1 => {}
        Some(instability) => text.say(format!(
            "To allow for the overlap of the training sets, nestcv enlarges the variance according \
             to the procedure's instability, which it measures by repeating the search on disjoint \
             thirds of the data; here that was {instability:.2}, on a scale of 0 to 1."
        )),
        None => {
            text.say("To allow for the overlap of the training sets, the variance was doubled.")
        }
    }
}

pub(super) fn describe_tests(text: &mut Paragraph, findings: &Findings) {
    let is_tested = findings.comparisons.iter().any(|pair| pair.p_value.is_some());
    if is_tested && findings.families.len() > 1 {
        let source = text.cite(&[HOLM]);
        text.say(format!(
            "Tests between families of models were adjusted for their number{source}."
        ));
    }
    if let Some(test) = &findings.permutation {
        let (source, reruns) = (text.cite(&[OJALA]), count(test.scores.len(), "time"));
        text.say(format!(
            "A permutation test{source} gave {}; it reran the whole procedure {reruns}, with the \
             outcome shuffled {}.",
            p_value(test.p_value),
            shuffle(test.shuffle),
        ));
    }
}
