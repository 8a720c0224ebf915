//! A quick model that shows what keeping a column's values whole would do to the score.
//!
//! It predicts each row of a sample from its nearest neighbours, once from all other rows and once
//! from rows with other values only.

use ndarray::{Array1, Array2, ArrayView1, Axis};
use nestcv_core::{Prediction, Target};
use nestcv_metrics::{BalancedAccuracy, CIndex, Metric, RocAuc};
use rayon::prelude::*;

use super::evidence::Evidence;
use super::outcomes::log_rank_scores;
use super::points::{Points, nearest};
use super::values::ByValue;

/// All pairs of this many rows take a few milliseconds.
const SAMPLE_ROWS: usize = 800;
/// Each side gets the best of these numbers of neighbours.
const NEIGHBOURS: [usize; 3] = [1, 4, 16];

/// What the probe found.
#[derive(Clone, Copy, Debug)]
pub(super) struct Probe {
    /// What the scores measure.
    pub(super) measure: &'static str,
    /// The score when the rows of a value may be on both sides of a split.
    pub(super) parted: f64,
    /// The score when they are kept together.
    pub(super) whole: f64,
    /// Whether the other columns mostly tell which value a row has, as they do for subjects.
    pub(super) is_recognisable: bool,
}

/// How a model could use the column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Nothing,
    Levels,
    Number,
    /// Not at all, and its values are stretches of the table, so that a run can span two.
    Position,
}

/// The sampled rows, and for each of them the position of its value.
struct SampledRows {
    rows: Vec<usize>,
    value_of: Vec<usize>,
}

/// `columns` are the other features. Rows with the same unit are never parted by a split.
pub(super) fn run(
    evidence: &Evidence,
    by_value: &ByValue,
    used_as: Use,
    columns: &[usize],
    units: &[usize],
) -> Probe {
    let SampledRows { rows, value_of } = sample(by_value);
    let target = evidence.data.target().subset(&rows);
    let truth = outputs(&target);
    let points = Points::new(evidence, &rows, columns);
    let may_train = |at: usize, other: usize| units[rows[at]] != units[rows[other]];
    let neighbours = |at: usize| {
        let mut all = points.distances_from(at);
        all.retain(|&(_, other)| may_train(at, other));
        let reach = usize::from(used_as == Use::Position);
        let is_stranger = |other: usize| value_of[other].abs_diff(value_of[at]) > reach;
        // In a table that is sorted by class, a small class lies mostly within reach. Without
        // those rows no model could learn it, leak or no leak.
        let is_confined = used_as == Use::Position && is_mostly_near(&target, at, is_stranger);
        let strangers = all.iter().copied().filter(|&(_, other)| is_confined || is_stranger(other));
        [strangers.collect(), all].map(|distances| -> Vec<usize> {
            nearest(distances, NEIGHBOURS[2]).into_iter().map(|(_, other)| other).collect()
        })
    };
    let (strangers, anyone): (Vec<_>, Vec<_>) =
        (0..rows.len()).into_par_iter().map(neighbours).map(<(_, _)>::from).unzip();
    let by_nearest = |lists: &[Vec<usize>], count: usize| {
        means(&truth, |at| lists[at].iter().copied().take(count).collect())
    };

    let (mut whole, mut parted) = (Vec::new(), Vec::new());
    if !columns.is_empty() {
        whole.extend(NEIGHBOURS.map(|count| by_nearest(&strangers, count)));
        parted.extend(NEIGHBOURS.map(|count| by_nearest(&anyone, count)));
    }
    let smoothest = whole.last().cloned().unwrap_or_else(|| means(&truth, |_| Vec::new()));
    let with_values = |at: usize, wanted: &dyn Fn(usize) -> bool| -> Vec<usize> {
        let is_wanted = |&other: &usize| wanted(value_of[other].abs_diff(value_of[at]));
        (0..rows.len()).filter(is_wanted).filter(|&other| may_train(at, other)).collect()
    };
    // The column itself predicts alone, and corrects what the neighbours predict.
    let by_column = |wanted: &dyn Fn(usize) -> bool| {
        let correction = means(&(&truth - &smoothest), |at| with_values(at, wanted));
        [means(&truth, |at| with_values(at, wanted)), &smoothest + &correction]
    };
    if matches!(used_as, Use::Levels | Use::Number) {
        parted.extend(by_column(&|apart| apart == 0));
    }
    if used_as == Use::Number {
        whole.extend(by_column(&|apart| (1..=2).contains(&apart)));
    }

    let (measure, chance) = measure(&target);
    let best = |predictions: Vec<Array2<f64>>| {
        let scores = predictions.into_iter().filter_map(|outputs| score(&target, &truth, outputs));
        scores.fold(chance, f64::max)
    };
    let is_recognised =
        |&at: &usize| anyone[at].first().is_some_and(|&other| value_of[other] == value_of[at]);
    let recognised = (0..rows.len()).filter(is_recognised).count();
    let is_recognisable = !columns.is_empty() && 3 * recognised > 2 * rows.len();
    Probe { measure, parted: best(parted), whole: best(whole), is_recognisable }
}

/// Whether fewer than half of the rows of the class of row `at` are strangers to it.
fn is_mostly_near(target: &Target, at: usize, is_stranger: impl Fn(usize) -> bool) -> bool {
    let Some(labels) = target.labels() else { return false };
    let classmates = (0..labels.len()).filter(|&other| labels[other] == labels[at]);
    2 * classmates.clone().filter(|&other| is_stranger(other)).count() < classmates.count()
}

/// A few rows of each of some evenly spaced values.
fn sample(by_value: &ByValue) -> SampledRows {
    let each = (SAMPLE_ROWS / by_value.values()).max(8);
    let available: usize = by_value.sets().map(|set| set.len().min(each)).sum();
    let mut sample = SampledRows { rows: Vec::new(), value_of: Vec::new() };
    for (value, set) in by_value.sets().step_by(available.div_ceil(SAMPLE_ROWS)).enumerate() {
        for &row in set.iter().take(each) {
            sample.rows.push(row);
            sample.value_of.push(value);
        }
    }
    sample
}

/// What is predicted for each row: an indicator for each class, the value without its extremes, or
/// the log-rank score.
fn outputs(target: &Target) -> Array2<f64> {
    match target {
        Target::Classes { labels, classes } => {
            let shape = (labels.len(), classes.names.len());
            Array2::from_shape_fn(shape, |(row, class)| f64::from(labels[row] == class))
        }
        Target::Values(values) => {
            let mut sorted = values.clone();
            sorted.sort_unstable_by(f64::total_cmp);
            let extremes = sorted.len() / 50;
            let (low, high) = (sorted[extremes], sorted[sorted.len() - 1 - extremes]);
            Array2::from_shape_fn((values.len(), 1), |(row, _)| values[row].clamp(low, high))
        }
        Target::Survival { times, events } => {
            Array1::from(log_rank_scores(times, events)).insert_axis(Axis(1))
        }
    }
}

/// For each row, the mean of `outputs` over its voters. The overall mean has half a vote, which
/// breaks ties and serves the rows that have no voters.
fn means(outputs: &Array2<f64>, voters: impl Fn(usize) -> Vec<usize>) -> Array2<f64> {
    let overall = outputs.mean_axis(Axis(0)).expect("the sample has rows");
    let mut means = Array2::zeros(outputs.dim());
    for (at, mut mean) in means.rows_mut().into_iter().enumerate() {
        let voters = voters(at);
        mean.scaled_add(0.5, &overall);
        for &voter in &voters {
            mean += &outputs.row(voter);
        }
        mean /= voters.len() as f64 + 0.5;
    }
    means
}

/// What [`score`] measures, and the score of a model that knows nothing.
fn measure(target: &Target) -> (&'static str, f64) {
    match target {
        Target::Classes { classes, .. } if classes.names.len() == 2 => ("AUC", 0.5),
        Target::Classes { classes, .. } => ("balanced accuracy", 1.0 / classes.names.len() as f64),
        Target::Values(_) => ("R²", 0.0),
        Target::Survival { .. } => ("C index", 0.5),
    }
}

fn score(target: &Target, truth: &Array2<f64>, outputs: Array2<f64>) -> Option<f64> {
    match target {
        Target::Classes { classes, .. } => {
            let labels = Prediction::from_probabilities(outputs.clone()).labels()?.to_vec();
            let prediction = Prediction::from_labels(labels).with_margins(outputs);
            let metric: &dyn Metric =
                if classes.names.len() == 2 { &RocAuc } else { &BalancedAccuracy };
            metric.score(target, &prediction).ok()
        }
        Target::Values(_) => {
            // The squared correlation is the R² that the best shrinking of the outputs would give.
            let centred =
                |cells: ArrayView1<f64>| -> Option<Array1<f64>> { Some(&cells - cells.mean()?) };
            let (truth, outputs) = (centred(truth.column(0))?, centred(outputs.column(0))?);
            let product = truth.dot(&outputs);
            (product > 0.0)
                .then(|| (product / truth.dot(&truth)) * (product / outputs.dot(&outputs)))
        }
        Target::Survival { .. } => {
            CIndex.score(target, &Prediction::from_risk_scores(outputs.column(0).to_vec())).ok()
        }
    }
}
