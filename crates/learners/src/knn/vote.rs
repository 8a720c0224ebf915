//! Turns neighbours into predictions, for many candidates at once.

use ndarray::{Array2, ArrayView2, Axis, CowArray};
use nestcv_core::{Context, Prediction, Result};
use rayon::prelude::*;

use super::index::{Index, Scratch};
use super::neighbour::{Neighbour, TIE};
use super::settings::Weights;
use super::voters::Voters;

/// The votes that some candidates call for.
pub(super) struct Poll<'a> {
    /// Each candidate's weights, k and position among those given, sorted.
    candidates: Vec<(Weights, usize, usize)>,
    voters: &'a Voters,
}

/// For each batch of rows: candidates by rows by the numbers in a prediction.
pub(super) struct Votes<'a> {
    batches: Vec<Array2<f64>>,
    /// The order in which the rows were polled, unless it is their own.
    order: Option<Vec<usize>>,
    voters: &'a Voters,
}

impl<'a> Poll<'a> {
    /// Takes each candidate's weights and k.
    pub(super) fn new(
        grid: impl IntoIterator<Item = (Weights, usize)>,
        voters: &'a Voters,
    ) -> Self {
        let mut candidates: Vec<_> =
            grid.into_iter().enumerate().map(|(at, (weights, k))| (weights, k, at)).collect();
        candidates.sort_unstable();
        Self { candidates, voters }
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
        let width = self.voters.width();
        let poll_batch = |scratch: &mut Scratch, queries: ArrayView2<f64>| {
            cx.check()?;
            let mut votes = Array2::zeros((self.candidates.len(), queries.nrows() * width));
            let stride = votes.ncols();
            let cells = votes.as_slice_mut().expect("row-major");
            let mut sums = vec![0.0; 2 * width];
            index.search(self.voters.rows(rows), queries, k, scratch, |query, neighbours| {
                for alike in self.candidates.chunk_by(|a, b| a.0 == b.0) {
                    self.count(alike, neighbours, &mut sums, &mut cells[query * width..], stride);
                }
            });
            Ok(votes)
        };
        let order = index.order_for(x, cx)?;
        let x = match &order {
            Some(order) => Array2::from_shape_fn(x.dim(), |(at, j)| x[[order[at], j]]).into(),
            None => CowArray::from(x),
        };
        let batches: Vec<_> = x.axis_chunks_iter(Axis(0), index.batch(x.nrows())).collect();
        let batches = batches.into_par_iter().map_init(Scratch::default, poll_batch);
        Ok(Votes { batches: batches.collect::<Result<_>>()?, order, voters: self.voters })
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
        let (sums, sums_before) = sums.split_at_mut(self.voters.width());
        let (mut total, mut total_before) = (0.0, 0.0);
        // The tied group's positions among the neighbours, and the places that its rows take.
        let (mut group, mut tied) = (0..0, 0..0);
        for &(weights, k, position) in candidates {
            while tied.end < k {
                let Neighbour { distance, row } = neighbours[group.end];
                let also_tied = |next: &&Neighbour| next.distance <= distance * TIE;
                let others = neighbours[group.end + 1..].iter().take_while(also_tied).count();
                group = group.end..group.end + 1 + others;
                // Relative to the nearest, weights cannot overflow, and are 0 beside a distance of
                // 0.
                let weight = match weights {
                    Weights::Distance if group.start > 0 => neighbours[0].distance / distance,
                    _ => 1.0,
                };
                let mut size = self.voters.size(row);
                if others == 0 && size == 1 {
                    self.voters.cast(row, weight, sums);
                } else {
                    // Counting before weighting keeps equal votes exactly equal.
                    sums_before.copy_from_slice(sums);
                    sums.fill(0.0);
                    let members = neighbours[group.clone()].iter();
                    members.clone().for_each(|member| self.voters.cast(member.row, 1.0, sums));
                    size = members.map(|member| self.voters.size(member.row)).sum();
                    for (sum, before) in sums.iter_mut().zip(&*sums_before) {
                        *sum = before + weight * *sum;
                    }
                }
                (total_before, total) = (total, total + weight * size as f64);
                tied = tied.end..tied.end + size;
            }
            let vote = &mut votes[position * stride..][..sums.len()];
            if k == tied.end {
                vote.iter_mut().zip(&*sums).for_each(|(vote, sum)| *vote = sum / total);
                continue;
            }
            // The group shares the places that are left: mix the votes with it and without it.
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
        let mut cells = own.collect::<Option<Vec<_>>>().expect("row-major").concat();
        if let Some(order) = &self.order {
            let (polled, width) = (cells.clone(), self.voters.width());
            for (&row, votes) in order.iter().zip(polled.chunks_exact(width)) {
                cells[row * width..][..width].copy_from_slice(votes);
            }
        }
        match self.voters.classes {
            None => Prediction::from_values(cells),
            Some(count) => Prediction::from_probabilities(
                Array2::from_shape_vec((cells.len() / count, count), cells).expect("whole rows"),
            ),
        }
    }
}
