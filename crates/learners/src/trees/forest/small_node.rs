//! The best thresholds on several numeric features of a small node, with no sorting.
//!
//! Most nodes have few rows, and sorting those costs more to start than to do. Here each feature has
//! a vector lane, and each row in turn is tried as the last on the left, by comparing it with every
//! other. Sums are exact, so this finds the very split that sorting would.

use std::slice;

use nestcv_numeric::dispatch;
use pulp::bytemuck::{cast, cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

use super::impurity::{Impurity, NodeRow, variance_gain};
use super::split::{Cut, NodeSplit};

/// The features that are searched together.
pub(super) const LANES: usize = 16;

const MOST_ROWS: usize = 128;

/// The thresholds that are tried in one pass over the rows, so that their additions overlap.
const CUTS_IN_STEP: usize = 4;

/// A number for each feature.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes([u32; LANES]);

/// Up to [`LANES`] features of a node whose impurity is a variance. No cell may be missing.
pub(super) struct SmallNode {
    /// Each row's rank in each feature.
    ranks: Vec<Lanes>,
    /// The lanes in one of this CPU's vectors.
    vector_lanes: usize,
}

impl SmallNode {
    pub(super) fn new() -> Self {
        let vector_lanes = dispatch(VectorLanes);
        Self { ranks: vec![Lanes::default(); MOST_ROWS], vector_lanes }
    }

    /// Whether comparing all pairs of this many rows is faster than sorting them for each feature.
    pub(super) fn pays(&self, rows: usize, features: usize) -> bool {
        // As measured, sorting one row costs what comparing it with eight vectors of others does.
        rows <= MOST_ROWS && rows * features.div_ceil(self.vector_lanes) <= 8 * (features + 1)
    }

    /// Gives each of these columns' ranks a lane.
    pub(super) fn load(&mut self, columns: &[&[u32]], rows: &[u32]) {
        // Row by row, so that the CPU waits for the memory of all the columns at once.
        for (lanes, &row) in self.ranks.iter_mut().zip(rows) {
            for (rank, column) in lanes.0.iter_mut().zip(columns) {
                *rank = column[row as usize];
            }
        }
    }

    /// The best split in the first `lanes` lanes, and the first lane that has it.
    pub(super) fn best(
        &self,
        lanes: usize,
        impurity: &Impurity,
        min_leaf: usize,
    ) -> Option<(usize, NodeSplit)> {
        let samples = impurity.samples();
        let ranks = &self.ranks[..samples.len()];
        let search = SmallNodeSearch {
            ranks,
            samples,
            lanes,
            node_weight: impurity.sample_weight(),
            min_leaf,
        };
        let Best { merits, cuts } = dispatch(search);
        let merits = &merits.0[..lanes];
        let merit = *merits.iter().max()?;
        let gain = f32::from_bits(merit.checked_sub(1)?);
        let lane = merits.iter().position(|&other| other == merit)?;

        let lower = cuts.0[lane];
        let (mut gap, mut left_rows) = (u32::MAX, 0);
        for Lanes(ranks) in ranks {
            left_rows += usize::from(ranks[lane] <= lower);
            // For a row on the left, this wraps round to a huge number.
            gap = gap.min(ranks[lane].wrapping_sub(lower + 1));
        }
        let cut = Cut::Between(lower, lower + 1 + gap);
        Some((lane, NodeSplit { gain, cut, left_rows, missing_left: None }))
    }
}

struct VectorLanes;

impl WithSimd for VectorLanes {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        S::U32_LANES
    }
}

struct SmallNodeSearch<'a> {
    ranks: &'a [Lanes],
    samples: &'a [NodeRow],
    lanes: usize,
    node_weight: i32,
    min_leaf: usize,
}

/// Each feature's best split.
#[derive(Default)]
struct Best {
    /// One more than the bits of the gain, which sort as the gain does. 0 is no split.
    merits: Lanes,
    /// The highest rank that goes left. Of equal splits, the lowest.
    cuts: Lanes,
}

/// The sums of the rows that go left.
#[derive(Clone, Copy)]
struct Left<V> {
    rows: V,
    weight: V,
    deviation: V,
}

impl WithSimd for SmallNodeSearch<'_> {
    type Output = Best;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Best {
        let (rows, mut best) = (self.ranks.len(), Best::default());
        let (zero, no_cut) = (simd.splat_u32s(0), simd.splat_u32s(u32::MAX));
        for vector in 0..self.lanes.div_ceil(S::U32_LANES) {
            let (mut best_merit, mut best_cut) = (zero, no_cut);
            for first in (0..rows).step_by(CUTS_IN_STEP) {
                let mut cuts = [zero; CUTS_IN_STEP];
                for (step, cut) in cuts.iter_mut().enumerate() {
                    *cut = S::as_simd_u32s(&self.ranks[(first + step).min(rows - 1)].0).0[vector];
                }
                for (left, cut) in self.sum_left(simd, vector, cuts).into_iter().zip(cuts) {
                    let merit = self.merit(simd, left);
                    let highest = simd.max_u32s(merit, best_merit);
                    best_cut = simd.min_u32s(
                        simd.select_u32s(simd.equal_u32s(best_merit, highest), best_cut, no_cut),
                        simd.select_u32s(simd.equal_u32s(merit, highest), cut, no_cut),
                    );
                    best_merit = highest;
                }
            }
            S::as_mut_simd_u32s(&mut best.merits.0).0[vector] = best_merit;
            S::as_mut_simd_u32s(&mut best.cuts.0).0[vector] = best_cut;
        }
        best
    }
}

impl SmallNodeSearch<'_> {
    #[inline(always)]
    fn sum_left<S: Simd>(
        &self,
        simd: S,
        vector: usize,
        cuts: [S::u32s; CUTS_IN_STEP],
    ) -> [Left<S::u32s>; CUTS_IN_STEP] {
        let zero = simd.splat_u32s(0);
        let mut lefts = [Left { rows: zero, weight: zero, deviation: zero }; CUTS_IN_STEP];
        for (ranks, sample) in self.ranks.iter().zip(self.samples) {
            let rank = S::as_simd_u32s(&ranks.0).0[vector];
            for (left, &cut) in lefts.iter_mut().zip(&cuts) {
                // Ranks are below 2^31, and more CPUs compare signed numbers in one step.
                let goes_left = simd.less_than_or_equal_i32s(cast(rank), cast(cut));
                left.rows = add_if(simd, goes_left, left.rows, 1);
                left.weight = add_if(simd, goes_left, left.weight, sample.weight);
                left.deviation = add_if(simd, goes_left, left.deviation, sample.target);
            }
        }
        lefts
    }

    #[inline(always)]
    fn merit<S: Simd>(&self, simd: S, left: Left<S::u32s>) -> S::u32s {
        let mut merit = simd.splat_u32s(0);
        let merits: &mut [u32] = cast_slice_mut(slice::from_mut(&mut merit));
        let weights: &[i32] = cast_slice(slice::from_ref(&left.weight));
        let deviations: &[i32] = cast_slice(slice::from_ref(&left.deviation));
        for lane in 0..S::U32_LANES {
            let gain = variance_gain(weights[lane], deviations[lane], self.node_weight);
            merits[lane] = gain.to_bits().wrapping_add(1);
        }
        let right_rows = simd.sub_u32s(simd.splat_u32s(self.ranks.len() as u32), left.rows);
        let smaller_side = simd.min_u32s(left.rows, right_rows);
        let is_too_small = simd.less_than_u32s(smaller_side, simd.splat_u32s(self.min_leaf as u32));
        simd.select_u32s(is_too_small, simd.splat_u32s(0), merit)
    }
}

#[inline(always)]
fn add_if<S: Simd>(simd: S, mask: S::m32s, sum: S::u32s, term: i32) -> S::u32s {
    simd.add_u32s(sum, simd.select_u32s(mask, simd.splat_u32s(term as u32), simd.splat_u32s(0)))
}
