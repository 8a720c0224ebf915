//! Always-kept columns and confounds in words, for the summary and the report.

use nestcv_core::ColumnRole;
use nestcv_metrics::Metric;

use super::verdict::test;
use super::{count, listed, percent, rounded, rounded_beside};
use crate::results::{DataSummary, Findings, ModelScores, Outcome, Verdict};
use crate::statistics::{Comparison, Uncertainty};

/// More columns than this are counted, and not named.
const MOST_NAMED: usize = 6;

/// What the model of the columns with this role is called in a result.
pub(crate) fn alone_name(role: ColumnRole) -> &'static str {
    if role == ColumnRole::Confound { "confounds alone" } else { "always-kept columns alone" }
}

/// "age and sex", or for many "age, sex and 7 more columns".
pub fn columns(names: &[String]) -> String {
    if names.len() <= MOST_NAMED {
        return listed(names);
    }
    let more = count(names.len() - 2, "more column");
    format!("{}, {} and {more}", names[0], names[1])
}

/// A line for the always-kept columns and one for the confounds, if there are any.
pub(super) fn roles(data: &DataSummary) -> Vec<String> {
    let mut lines = Vec::new();
    if !data.always.is_empty() {
        lines.push(format!("always kept: {}", columns(&data.always)));
    }
    if !data.confounds.is_empty() {
        lines.push(format!(
            "removed from every feature: the effect of {}",
            columns(&data.confounds)
        ));
    }
    lines
}

/// "age and sex alone: roc_auc 0.712 (95% interval 0.651 to 0.768)".
pub(super) fn alone_line(findings: &Findings, names: &[String], alone: &ModelScores) -> String {
    let level = percent(findings.design.level);
    let interval = alone.interval.map(|bounds| {
        let [low, high] = bounds.map(rounded);
        format!(" ({level} interval {low} to {high})")
    });
    let (metric, score) = (&findings.estimate.metric, rounded(alone.mean));
    format!("{} alone: {metric} {score}{}", columns(names), interval.unwrap_or_default())
}

/// The caution that the removal of the confounds has left something of them.
pub(crate) fn still_follows(correlation: f64) -> String {
    format!(
        "The predictions still follow the confounds: their correlation with those of the confounds \
         alone is {correlation:.2}. The features may curve with a confound, or differ in spread \
         between sites, which removal leaves in. Some of the score may then be the confounds'. For \
         a curve, add the confound's square as another one."
    )
}

impl Verdict {
    /// Whether the other features add to the `always`-kept ones, given the `means` with and without.
    pub(crate) fn on_added_value(
        metric: &dyn Metric,
        comparison: Comparison,
        means: [f64; 2],
        always: &[String],
        uncertainty: &Uncertainty,
    ) -> Self {
        let outcome = Outcome::of(&comparison, metric.direction());
        let is_ahead = metric.direction().orient(comparison.difference) > 0.0;
        let relation = match outcome {
            Outcome::Better => "improve on",
            Outcome::Unclear if is_ahead => "do not clearly improve on",
            Outcome::Untested if is_ahead => "gave a better score than",
            Outcome::Unclear | Outcome::Untested | Outcome::Worse => "do not improve on",
        };
        let size = means[0].abs().max(means[1].abs());
        let [with, without] = means.map(|mean| rounded_beside(mean, size));
        let test = test(&comparison, uncertainty.level, size, uncertainty.why_none());
        let sentence = format!(
            "The other features {relation} {} alone: {} {with} with them against {without}{test}.",
            columns(always),
            metric.title(),
        );
        Self { outcome, sentence, comparison }
    }
}
