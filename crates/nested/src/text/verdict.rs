//! The verdict against a baseline, in a sentence.

use nestcv_core::{Prediction, Result, Target};
use nestcv_metrics::Metric;
use nestcv_search::at_least;

use super::{p_value, percent, rounded};
use crate::results::{Outcome, Verdict};
use crate::statistics::{Comparison, Contest, GUESSING, Sampling};

impl Verdict {
    pub(crate) fn new(metric: &dyn Metric, contest: Contest) -> Self {
        let Contest { comparison, scores: [ours, theirs], chance, level, why_untested } = contest;
        let direction = metric.direction();
        let outcome = Outcome::of(&comparison, direction);
        // A baseline that the splits have put below chance is not the score to beat.
        let chance = chance.filter(|&chance| !at_least(direction, theirs, chance));
        let chance = chance.filter(|&chance| rounded(chance) != rounded(theirs));
        let is_ahead = !at_least(direction, chance.unwrap_or(theirs), ours);
        let relation = match outcome {
            Outcome::Better => "is better than",
            Outcome::Worse => "is worse than",
            Outcome::Unclear if is_ahead => "is not clearly better than",
            Outcome::Untested if is_ahead => "scored better than",
            Outcome::Unclear | Outcome::Untested => "is no better than",
        };
        let other = match comparison.second.as_str() {
            GUESSING => "guessing each class as often as it predicts it".into(),
            name => format!("the {name} baseline"),
        };
        let size = ours.abs().max(theirs.abs());
        let ([ours, theirs], title) =
            ([ours, theirs].map(|score| shown(score, size)), metric.title());
        let mut sentence = format!("The model {relation} {other}: {title} {ours} against {theirs}");
        if let Some(chance) = chance {
            sentence += &format!(", which counts as the {} of guessing", rounded(chance));
        }
        sentence += &test(&comparison, level, size)
            .unwrap_or_else(|| format!(", with no test, because {why_untested}"));
        Self { outcome, sentence: sentence + ".", comparison }
    }
}

/// A number that is only rounding error beside scores of this `size` is 0.
pub(super) fn shown(number: f64, size: f64) -> String {
    rounded(if number.abs() <= 1e-12 * size { 0.0 } else { number })
}

pub(super) fn test(comparison: &Comparison, level: f64, size: f64) -> Option<String> {
    let [low, high] = comparison.interval?.map(|bound| shown(bound, size));
    let p_value = p_value(comparison.p_value?);
    Some(format!(" ({} interval of the difference {low} to {high}, {p_value})", percent(level)))
}

impl Sampling {
    /// Tests one model's `prediction` against that of the baseline called `name`, on all rows.
    pub fn verdict(
        &self,
        metric: &dyn Metric,
        truth: &Target,
        prediction: &Prediction,
        name: &str,
        baseline: &Prediction,
    ) -> Result<Verdict> {
        Ok(Verdict::new(metric, self.contest(metric, truth, prediction, name, baseline)?))
    }
}
