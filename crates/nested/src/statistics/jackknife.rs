//! The noise in a score of many rows at once, found by leaving out a part of them at a time.

use ndarray::Axis;
use nestcv_core::{Prediction, Target};
use nestcv_metrics::Metric;
use nestcv_search::grade;
use rayon::prelude::*;

const MOST_PARTS: usize = 20;

/// Values that vary as the `score`s of independent parts would, were each part large enough to
/// be scored fairly. `units` lists the rows that must stay together, and they join the parts in turn.
///
/// A part without which there is no score, such as the only positive row, gives no value.
pub(super) fn pseudo_values(
    metric: &dyn Metric,
    (truth, prediction): (&Target, &Prediction),
    score: f64,
    units: &[Vec<usize>],
) -> Vec<f64> {
    let parts = units.len().min(MOST_PARTS);
    let mut part_of = vec![0; truth.len()];
    for (position, unit) in units.iter().enumerate() {
        unit.iter().for_each(|&row| part_of[row] = position % parts);
    }
    let pseudo_value = |part: usize| {
        let rest: Vec<usize> = (0..truth.len()).filter(|&row| part_of[row] != part).collect();
        let without =
            grade(metric, &truth.subset(&rest), &rows_of(truth, prediction, &rest)).ok()?;
        Some(score + (parts - 1) as f64 * (score - without))
    };
    (0..parts).into_par_iter().filter_map(pseudo_value).collect()
}

fn rows_of(truth: &Target, all: &Prediction, rows: &[usize]) -> Prediction {
    let mut part = match truth {
        Target::Classes { .. } => {
            let labels = all.labels().expect("the prediction was graded");
            Prediction::from_labels(rows.iter().map(|&row| labels[row]).collect())
        }
        Target::Values(_) => {
            let values = all.values().expect("the prediction was graded");
            Prediction::from_values(rows.iter().map(|&row| values[row]).collect())
        }
    };
    if let Some(probabilities) = all.probabilities() {
        part = part.with_probabilities(probabilities.select(Axis(0), rows));
    }
    if let Some(margins) = all.margins() {
        part = part.with_margins(margins.select(Axis(0), rows));
    }
    part
}

/// The labels or values of several predictions of `truth`'s kind, end to end.
pub(super) fn joined<'a>(
    truth: &Target,
    parts: impl IntoIterator<Item = &'a Prediction>,
) -> Prediction {
    let parts = parts.into_iter();
    match truth {
        Target::Classes { .. } => Prediction::from_labels(
            parts.filter_map(Prediction::labels).flatten().copied().collect(),
        ),
        Target::Values(_) => Prediction::from_values(
            parts.filter_map(Prediction::values).flatten().copied().collect(),
        ),
    }
}
