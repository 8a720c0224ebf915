//! Turns neighbours into predictions, for many candidates at once.

use ndarray::{Array2, ArrayView2, Axis};
use nestcv_core::{Context, Prediction, Result, Target};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::neighbours::{BATCH, Index, Neighbour, Scratch, TIE};
use super::{Knn, Weights};
use crate::input::is_usable;

/// What each training row votes for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Outcomes {
    Classes { labels: Vec<usize>, count: usize },
    Values(Vec<f64>),
}

impl Outcomes {
    pub(super) fn of(target: &Target) -> Self {
        match target {
            Target::Classes { labels, classes } => {
                Self::Classes { labels: labels.clone(), count: classes.names.len() }
            }
            Target::Values(values) => Self::Values(values.clone()),
        }
    }

    /// The numbers in the prediction for one row.
    pub(super) fn width(&self) -> usize {
        match self {
            Self::Classes { count, .. } => *count,
            Self::Values(_) => 1,
        }
    }

    /// Whether these could be the outcomes of so many `rows` and `classes`.
    pub(super) fn suit(&self, rows: usize, classes: Option<usize>) -> bool {
        match self {
            Self::Classes { labels, count } => {
                labels.len() == rows && classes == Some(*count) && labels.iter().all(|l| l < count)
            }
            Self::Values(values) => {
                values.len() == rows && classes.is_none() && values.iter().all(|&v| is_usable(v))
            }
        }
    }

    fn add(&self, row: usize, weight: f64, sums: &mut [f64]) {
        match self {
            Self::Classes { labels, .. } => sums[labels[row]] += weight,
            Self::Values(values) => sums[0] += weight * values[row],
        }
    }
}

/// The votes that some candidates call for.
pub(super) struct Poll<'a> {
    /// Each candidate's weights, k and position among those given, sorted.
    candidates: Vec<(Weights, usize, usize)>,
    outcomes: &'a Outcomes,
}

/// For each batch of rows: candidates by rows by the numbers in a prediction.
pub(super) struct Votes<'a> {
    batches: Vec<Array2<f64>>,
    outcomes: &'a Outcomes,
}

impl<'a> Poll<'a> {
    pub(super) fn new<'k>(grid: impl IntoIterator<Item = &'k Knn>, outcomes: &'a Outcomes) -> Self {
        let mut candidates: Vec<_> =
            grid.into_iter().enumerate().map(|(at, knn)| (knn.weights, knn.k, at)).collect();
        candidates.sort_unstable();
        Self { candidates, outcomes }
    }

    /// Polls the neighbours, among the training `rows`, of each row of `x`.
    pub(super) fn take(
        &self,
        index: &Index,
        rows: ArrayView2<f64>,
        x: ArrayView2<f64>,
        cx: &Context,
    ) -> Result<Votes<'a>> {
        let k = self.candidates.iter().map(|&(_, k, _)| k).max().unwrap_or(1);
        let width = self.outcomes.width();
        let poll_batch = |scratch: &mut Scratch, queries: ArrayView2<f64>| {
            cx.check()?;
            let mut votes = Array2::zeros((self.candidates.len(), queries.nrows() * width));
            let stride = votes.ncols();
            let cells = votes.as_slice_mut().expect("row-major");
            let mut sums = vec![0.0; 2 * width];
            index.search(rows, queries, k, scratch, |query, neighbours| {
                for alike in self.candidates.chunk_by(|a, b| a.0 == b.0) {
                    self.count(alike, neighbours, &mut sums, &mut cells[query * width..], stride);
                }
            });
            Ok(votes)
        };
        let batches: Vec<_> = x.axis_chunks_iter(Axis(0), BATCH).collect();
        let batches = batches.into_par_iter().map_init(Scratch::default, poll_batch);
        Ok(Votes { batches: batches.collect::<Result<_>>()?, outcomes: self.outcomes })
    }

    /// Walks out from the nearest neighbour, one group of tied rows at a time, and writes each
    /// candidate's prediction to `votes[position * stride..]` as its k is reached.
    fn count(
        &self,
        candidates: &[(Weights, usize, usize)],
        neighbours: &[Neighbour],
        sums: &mut [f64],
        votes: &mut [f64],
        stride: usize,
    ) {
        sums.fill(0.0);
        let (sums, sums_before) = sums.split_at_mut(self.outcomes.width());
        let (mut total, mut total_before) = (0.0, 0.0);
        let mut tied = 0..0;
        for &(weights, k, position) in candidates {
            while tied.end < k {
                let distance = neighbours[tied.end].distance;
                let also_tied = |next: &&Neighbour| next.distance <= distance * TIE;
                let others = neighbours[tied.end + 1..].iter().take_while(also_tied).count();
                tied = tied.end..tied.end + 1 + others;
                if others > 0 {
                    sums_before.copy_from_slice(sums);
                    total_before = total;
                }
                // Relative to the nearest, weights cannot overflow, and are 0 beside a distance of 0.
                let weight = match weights {
                    Weights::Distance if tied.start > 0 => neighbours[0].distance / distance,
                    _ => 1.0,
                };
                for neighbour in &neighbours[tied.clone()] {
                    self.outcomes.add(neighbour.row, weight, sums);
                    total += weight;
                }
            }
            let vote = &mut votes[position * stride..][..sums.len()];
            if k == tied.end {
                vote.iter_mut().zip(&*sums).for_each(|(vote, sum)| *vote = sum / total);
                continue;
            }
            // Mixing in whole numbers keeps equal votes exactly equal.
            let (taken, left) = ((k - tied.start) as f64, (tied.end - k) as f64);
            let mix = |with: f64, without: f64| with * taken + without * left;
            for ((vote, &sum), &before) in vote.iter_mut().zip(&*sums).zip(&*sums_before) {
                *vote = mix(sum, before) / mix(total, total_before);
            }
        }
    }
}

impl Votes<'_> {
    /// The prediction of the candidate at this `position` in the poll.
    pub(super) fn prediction(&self, position: usize) -> Prediction {
        let own = self.batches.iter().map(|votes| votes.row(position).to_slice());
        let cells = own.collect::<Option<Vec<_>>>().expect("row-major").concat();
        match *self.outcomes {
            Outcomes::Values(_) => Prediction::from_values(cells),
            Outcomes::Classes { count, .. } => Prediction::from_probabilities(
                Array2::from_shape_vec((cells.len() / count, count), cells).expect("whole rows"),
            ),
        }
    }
}
