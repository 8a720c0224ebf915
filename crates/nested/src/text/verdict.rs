//! The verdict against a baseline, in a sentence.

use nestcv_core::{Prediction, Result, Target};
use nestcv_metrics::Metric;
use nestcv_search::at_least;

use super::{p_value, percent, rounded, rounded_beside};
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
            ([ours, theirs].map(|score| rounded_beside(score, size)), metric.title());
        let mut sentence = format!("The model {relation} {other}: {title} {ours} against {theirs}");
        if let Some(chance) = chance {
            sentence += &format!(", which counts as the {} of guessing", rounded(chance));
        }
        sentence += &test(&comparison, level, size, &why_untested);
        Self { outcome, sentence: sentence + ".", comparison }
    }
}

/// The end of a verdict: the interval and the p-value in brackets, or why there are none.
pub(super) fn test(comparison: &Comparison, level: f64, size: f64, why_none: &str) -> String {
    let (Some(bounds), Some(p)) = (comparison.interval, comparison.p_value) else {
        return format!(", with no test, because {why_none}");
    };
    let [low, high] = bounds.map(|bound| rounded_beside(bound, size));
    format!(" ({} interval of the difference {low} to {high}, {})", percent(level), p_value(p))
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
