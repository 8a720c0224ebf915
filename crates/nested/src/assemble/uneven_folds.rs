//! Test sets of different sizes, as when one site is left out at a time. The estimate counts each
//! test set once, so a tiny one can move it far from the score over all rows.

use nestcv_core::Split;
use nestcv_metrics::{Direction, Metric};

use crate::plan::Procedure;
use crate::results::{Findings, Note, NoteKind};
use crate::text::{count, rounded};

/// Scores differ if they are further apart than this share of the distance to a perfect score.
const NOTABLE_SHARE: f64 = 0.05;

/// Whether the test sets differ by more than the one row that an even division can leave.
pub(super) fn are_uneven(splits: &[Split]) -> bool {
    let [smallest, largest] = extreme_sizes(splits);
    largest > smallest + 1
}

fn extreme_sizes(splits: &[Split]) -> [usize; 2] {
    let sizes = splits.iter().map(|split| split.test.len());
    [sizes.clone().min(), sizes.max()].map(Option::unwrap_or_default)
}

pub(super) fn note(procedure: &Procedure, findings: &Findings) -> Option<Note> {
    let splits = &procedure.loops.splits;
    let [smallest, largest] = extreme_sizes(splits);
    if !are_uneven(splits) || largest < 2 * smallest {
        return None;
    }
    let mut differences = Vec::new();
    for (estimate, metric) in findings.estimates().zip(&procedure.loops.metrics) {
        let (by_row, how) = match estimate.pooled {
            Some(pooled) => (pooled, "over all rows together"),
            None => (weighted_mean(&estimate.scores, splits), "with each weighted by its rows"),
        };
        if differ(metric, estimate.mean, by_row) {
            let name = estimate.with_class(&estimate.metric);
            let (mean, by_row) = (rounded(estimate.mean), rounded(by_row));
            differences.push(format!("{name} is {mean} that way, but {by_row} {how}"));
        }
    }
    if differences.is_empty() {
        return None;
    }
    let message = format!(
        "The test sets have from {smallest} to {}, and the estimate counts each set the same: {}. \
         Report both.",
        count(largest, "row"),
        differences.join("; "),
    );
    Some(Note::new(NoteKind::UnevenFolds, message))
}

/// The mean of a score from each split, weighted by its test rows.
pub(super) fn weighted_mean(scores: &[f64], splits: &[Split]) -> f64 {
    let (mut total, mut rows) = (0.0, 0.0);
    for (score, split) in scores.iter().zip(splits) {
        total += score * split.test.len() as f64;
        rows += split.test.len() as f64;
    }
    total / rows
}

fn differ(metric: &dyn Metric, mean: f64, by_row: f64) -> bool {
    let best = match metric.direction() {
        Direction::Maximize => *metric.range().end(),
        Direction::Minimize => *metric.range().start(),
    };
    let shortfall = if best.is_finite() { by_row - best } else { by_row };
    (mean - by_row).abs() > NOTABLE_SHARE * shortfall.abs() && rounded(mean) != rounded(by_row)
}
