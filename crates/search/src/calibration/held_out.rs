//! Decides which held-out rows a calibration is fitted to, and keeps their scores.
//!
//! A fold is graded through a map fitted to its own training rows, as other folds predicted them.
//! So the map is held to the same groups, times and gaps as the model.

use ndarray::Array2;
use nestcv_core::{Dataset, Rows, Split, Target, limits};

use super::fit::Example;

/// The scores that a search may hold until its last fold ends. Past that, folds are graded by halves.
const MOST_CELLS: usize = 1 << 23;
/// A fold that is smaller than this is never halved to save memory.
const FEWEST_TO_HALVE: usize = 40;
/// The bounds on the rows of one part that are fitted to. Two parameters need no more.
const SAMPLE_ROWS: [usize; 2] = [100, 2_000];

/// The validation rows of one split.
pub(super) struct HeldOut {
    pub(super) truth: Target,
    /// Whether each row of the dataset is among the split's training rows.
    pub(super) trains_on: Vec<bool>,
    /// All the rows, if other folds calibrate them. Otherwise two halves, which calibrate each
    /// other. Under times the earlier is first, and is not calibrated by the later.
    pub(super) parts: Vec<Part>,
}

pub(super) struct Part {
    /// Positions among the validation rows.
    pub(super) positions: Vec<usize>,
    sampled: Vec<Sampled>,
}

struct Sampled {
    position: usize,
    row: usize,
    label: usize,
    weight: f64,
}

impl HeldOut {
    pub(super) fn all(data: &Dataset, splits: &[Split], candidates: usize) -> Vec<Self> {
        let classes = data.target().class_counts().len();
        let (mut is_tested, mut tests) = (vec![false; data.nrows()], 0);
        for split in splits {
            split.test.iter().for_each(|&row| is_tested[row] = true);
            tests += split.test.len();
        }
        let affordable_rows = MOST_CELLS / (candidates * classes);
        let sample_rows = (affordable_rows / splits.len()).min(2 * SAMPLE_ROWS[1] / classes);
        let per_class = sample_rows.max(SAMPLE_ROWS[0]).div_ceil(classes);

        let held_out = |Split { train, test, .. }: &Split| {
            let mut trains_on = vec![false; data.nrows()];
            train.iter().for_each(|&row| trains_on[row] = true);
            let is_alone = !train.iter().any(|&row| is_tested[row]);
            let is_large = tests > affordable_rows && test.len() >= FEWEST_TO_HALVE;
            let parts = if is_alone || is_large {
                halves(&data.rows().subset(test)).into()
            } else {
                vec![(0..test.len()).collect()]
            };
            let truth = data.target().subset(test);
            let part = |positions| Part::new(positions, test, &truth, per_class);
            Self { parts: parts.into_iter().map(part).collect(), truth, trains_on }
        };
        splits.iter().map(held_out).collect()
    }
}

/// The earlier and the later rows, or else alternate groups, or else alternate rows.
fn halves(rows: &Rows) -> [Vec<usize>; 2] {
    let Some(units) = rows.times().or(rows.groups()) else {
        return [0, 1].map(|first| (first..rows.len()).step_by(2).collect());
    };
    let mut distinct = units.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    let mut halves = [Vec::new(), Vec::new()];
    for (position, unit) in units.iter().enumerate() {
        let rank = distinct.partition_point(|other| other < unit);
        let half = if rows.times().is_some() { 2 * rank / distinct.len() } else { rank % 2 };
        halves[half].push(position);
    }
    halves
}

impl Part {
    /// Samples each class evenly and apart, so that a rare one keeps all its rows.
    fn new(positions: Vec<usize>, test: &[usize], truth: &Target, per_class: usize) -> Self {
        let labels = truth.labels().expect("only classes are calibrated");
        let mut by_class = positions.clone();
        by_class.sort_by_key(|&position| labels[position]);
        let mut sampled = Vec::new();
        for members in by_class.chunk_by(|&a, &b| labels[a] == labels[b]) {
            let kept = members.len().min(per_class);
            let weight = members.len() as f64 / kept as f64;
            for index in 0..kept {
                let position = members[index * members.len() / kept];
                let (row, label) = (test[position], labels[position]);
                sampled.push(Sampled { position, row, label, weight });
            }
        }
        Self { positions, sampled }
    }

    /// The sampled rows of a fold's `scores`, one after another.
    pub(super) fn sample(&self, scores: &Array2<f64>) -> Vec<f64> {
        let mut sample = Vec::with_capacity(self.sampled.len() * scores.ncols());
        for sampled in &self.sampled {
            let start = sample.len();
            sample.extend(scores.row(sampled.position));
            temper_unseen(&mut sample[start..]);
        }
        sample
    }

    /// Each row of a [`sample`](Self::sample), with its position in the dataset.
    pub(super) fn examples<'a>(
        &'a self,
        sample: &'a [f64],
        classes: usize,
    ) -> impl Iterator<Item = (usize, Example<'a>)> {
        self.sampled.iter().zip(sample.chunks_exact(classes)).map(|(sampled, scores)| {
            (sampled.row, Example { label: sampled.label, weight: sampled.weight, scores })
        })
    }
}

/// A class that a fit never saw has a margin that stands for infinity, which would decide the slope
/// alone. It counts as the row's lowest.
fn temper_unseen(scores: &mut [f64]) {
    let is_real = |score: &f64| score.abs() < limits::MAGNITUDE;
    if !scores.iter().all(is_real) {
        let lowest = scores.iter().copied().filter(is_real).reduce(f64::min).unwrap_or(0.0);
        scores.iter_mut().filter(|score| !is_real(score)).for_each(|score| *score = lowest);
    }
}
