//! Estimates every distance in single precision, to shortlist the rows that could be neighbours.
//!
//! For a query `q` and a row `t`, a distance is `2 score` plus a part that depends on `q` alone:
//!
//! | distance           | score                     | the query's part |
//! |--------------------|---------------------------|------------------|
//! | Euclidean, squared | `Σ t²/2 - Σ q t`          | `Σ q²`           |
//! | Manhattan          | `-Σ t/2 + Σ max(q, t)`    | `-Σ q`           |
//!
//! The shortlist allows for the worst that rounding can do, so it never misses a neighbour.

use ndarray::{ArrayView1, ArrayView2};
use nestcv_numeric::{dispatch, prefer_huge_pages, vectorized};
use pulp::{Simd, WithSimd};

use super::neighbour::larger;
use super::settings::Distance;

/// Training rows stored side by side: two of the widest vectors.
const PANEL: usize = 32;

/// Queries scored side by side. With two vectors each, their sums fill the registers.
const QUERY_BLOCK: usize = 6;

/// Columns summed at a time. Short sums stay in the cache and gather little rounding error.
const SPAN: usize = 128;

/// The rows of a group that one mask has bits for.
const MASK_BITS: usize = u32::BITS as usize;

#[derive(Clone, Debug)]
pub(super) struct Screen {
    distance: Distance,
    rows: usize,
    /// Cells become `(cell - center) * factor`, which is within 1 of 0 for the training rows.
    center: Vec<f64>,
    factor: f64,
    /// Panels by columns by the rows of a panel.
    panels: Vec<[f32; PANEL]>,
    /// The part of each score that depends on the row alone. It is infinite for padding.
    own_parts: Vec<f32>,
}

#[derive(Default)]
pub(super) struct Scratch {
    /// Blocks by columns by the queries of a block.
    query_blocks: Vec<[f32; QUERY_BLOCK]>,
    queries: Vec<Sums>,
    /// Queries by padded rows.
    scores: Vec<f32>,
    minima: Vec<[f32; PANEL]>,
    keys: Vec<i32>,
}

/// Sums over the converted cells of a row.
#[derive(Clone, Copy)]
struct Sums {
    /// Its distance from the centre.
    size: f64,
    /// Its part in any distance.
    part: f64,
}

impl Screen {
    pub(super) fn new(rows: ArrayView2<f64>, distance: Distance) -> Self {
        let (n, p) = rows.dim();
        let center = (rows.sum_axis(ndarray::Axis(0)) / n as f64).to_vec();
        let mut reach = vec![f64::MIN_POSITIVE; p];
        for row in rows.rows() {
            for ((reach, cell), center) in reach.iter_mut().zip(cells(row)).zip(&center) {
                *reach = larger(*reach, (cell - center).abs());
            }
        }
        let factor = reach.into_iter().fold(0.0, f64::max).recip();
        let (panels, own_parts) = (Vec::new(), Vec::new());
        let mut screen = Self { distance, rows: n, center, factor, panels, own_parts };
        let (mut panels, mut sums) = (Vec::new(), Vec::new());
        screen.pack(rows, &mut panels, &mut sums);
        screen.panels = panels;
        screen.own_parts = sums.iter().map(|sums| (sums.part / 2.0) as f32).collect();
        screen.own_parts.resize(n.next_multiple_of(PANEL), f32::INFINITY);
        screen
    }

    /// Converts `rows` and lays them side by side in sets of `N`, with the sums of each.
    fn pack<const N: usize>(
        &self,
        rows: ArrayView2<f64>,
        packed: &mut Vec<[f32; N]>,
        sums: &mut Vec<Sums>,
    ) {
        let (n, p) = rows.dim();
        packed.clear();
        packed.reserve(n.div_ceil(N) * p);
        prefer_huge_pages(packed);
        sums.clear();
        for first in (0..n).step_by(N) {
            // The last set is filled up with copies of the last row.
            let set: [_; N] = std::array::from_fn(|i| cells(rows.row((first + i).min(n - 1))));
            let (mut sizes, mut totals) = ([0.0; N], [0.0; N]);
            vectorized(
                #[inline(always)]
                || {
                    for (j, center) in self.center.iter().enumerate() {
                        let mut column = [0.0; N];
                        for i in 0..N {
                            column[i] = set[i][j];
                        }
                        let mut converted = [0.0; N];
                        for i in 0..N {
                            let cell = (column[i] - center) * self.factor;
                            sizes[i] += self.distance.term(cell);
                            totals[i] += cell;
                            converted[i] = cell as f32;
                        }
                        packed.push(converted);
                    }
                },
            );
            sums.extend((0..N.min(n - first)).map(|i| match self.distance {
                Distance::Euclidean => Sums { size: sizes[i], part: sizes[i] },
                Distance::Manhattan => Sums { size: sizes[i], part: -totals[i] },
            }));
        }
    }

    /// Scores every training row for each of a batch of `queries`.
    pub(super) fn estimate(&self, queries: ArrayView2<f64>, scratch: &mut Scratch) {
        self.pack(queries, &mut scratch.query_blocks, &mut scratch.queries);
        scratch
            .scores
            .resize(queries.nrows().next_multiple_of(QUERY_BLOCK) * self.own_parts.len(), 0.0);
        let (query_blocks, scores) = (&scratch.query_blocks[..], &mut scratch.scores[..]);
        dispatch(Score { screen: self, query_blocks, scores });
    }

    /// Lists rows that include the `k` nearest to a query of the batch, and all that tie with them.
    pub(super) fn shortlist(
        &self,
        query: usize,
        k: usize,
        scratch: &mut Scratch,
        mut list: impl FnMut(usize),
    ) {
        let Scratch { queries, scores, minima, keys, .. } = scratch;
        let padded = self.own_parts.len();
        let scores = &scores[query * padded..][..padded];

        // The rows are assigned to groups in rotation. At least k rows score no more than the k-th
        // best of the groups' minima, and with many more groups than k, not many more do.
        let count =
            (3 * k).max((padded / MASK_BITS).min(16 * k)).next_multiple_of(PANEL).min(padded);
        let (scores, count) = (scores.as_chunks::<PANEL>().0, count / PANEL);
        // The scores of a panel of groups: their first members, their second members, and so on.
        let members = |panel: usize| scores[panel..].iter().step_by(count);
        minima.resize(count, [0.0; PANEL]);
        vectorized(
            #[inline(always)]
            || {
                for (panel, minima) in minima.iter_mut().enumerate() {
                    let mut least = [f32::INFINITY; PANEL];
                    for scores in members(panel) {
                        for (least, &score) in least.iter_mut().zip(scores) {
                            *least = if score < *least { score } else { *least };
                        }
                    }
                    *minima = least;
                }
            },
        );
        keys.clear();
        keys.extend(minima.as_flattened().iter().map(|least| in_order(least.to_bits() as i32)));
        let kth = f32::from_bits(in_order(*keys.select_nth_unstable(k - 1).1) as u32);

        let Some(limit) = self.limit(kth, queries[query]) else {
            return (0..self.rows).for_each(list);
        };
        for first in (0..count).flat_map(|panel| (panel..scores.len()).step_by(count * MASK_BITS)) {
            // For each group, a bit for each of its rows that is within the limit.
            let (mut masks, mut near) = vectorized(
                #[inline(always)]
                || {
                    let mut masks = [0_u32; PANEL];
                    for (member, scores) in members(first).take(MASK_BITS).enumerate() {
                        for (mask, &score) in masks.iter_mut().zip(scores) {
                            *mask |= u32::from(score <= limit).wrapping_neg() & (1 << member);
                        }
                    }
                    let mut near = 0_u32;
                    for (group, &mask) in masks.iter().enumerate() {
                        near |= u32::from(mask != 0) << group;
                    }
                    (masks, near)
                },
            );
            while near != 0 {
                let group = near.trailing_zeros() as usize;
                let mask = &mut masks[group];
                list((first + mask.trailing_zeros() as usize * count) * PANEL + group);
                *mask &= *mask - 1;
                near &= near - u32::from(*mask == 0);
            }
        }
    }

    /// The highest score that a row can have if it is no farther than one that scored `score`.
    /// There is none for a query so far out that single precision may overflow.
    fn limit(&self, score: f32, query: Sums) -> Option<f32> {
        // Rounding moves `2 score` by at most `unit (2 |t| + |q|)` for squared lengths, and
        // `unit (3 |t| + 2 |q|)` for Manhattan ones. By the triangle inequality, both are below
        // `unit (5 |q| + 4 distance)`. The last term covers underflow.
        let p = self.center.len();
        let unit = (p.min(SPAN) + p / SPAN + 8) as f64 * f64::from(f32::EPSILON) / 2.0;
        let (fixed, share) = (5.0 * unit * query.size + 1e-30, 4.0 * unit);
        let farthest = (2.0 * f64::from(score) + query.part + fixed) / (1.0 - share);
        let limit = (farthest * (1.0 + share) + fixed - query.part) / 2.0;
        (query.size < 1e30 && share < 0.1).then_some((limit as f32).next_up())
    }
}

fn cells(row: ArrayView1<'_, f64>) -> &[f64] {
    row.to_slice().expect("row-major")
}

/// Turns the bits of floats into integers that have the same order and compare faster, and back.
fn in_order(bits: i32) -> i32 {
    bits ^ (bits >> 31 & i32::MAX)
}

struct Score<'a> {
    screen: &'a Screen,
    query_blocks: &'a [[f32; QUERY_BLOCK]],
    scores: &'a mut [f32],
}

impl WithSimd for Score<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.screen.distance {
            Distance::Euclidean => self.run(simd, Distance::Euclidean),
            Distance::Manhattan => self.run(simd, Distance::Manhattan),
        }
    }
}

impl Score<'_> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S, distance: Distance) {
        let Screen { center, panels, own_parts, .. } = self.screen;
        let own_parts = S::as_simd_f32s(own_parts).0;
        let scores = S::as_mut_simd_f32s(self.scores).0;
        let (p, stride, vectors) = (center.len(), own_parts.len(), PANEL / S::F32_LANES);
        for (index, panel) in panels.chunks_exact(p).enumerate() {
            for start in (0..p).step_by(SPAN) {
                let span = start..p.min(start + SPAN);
                let query_blocks = self
                    .query_blocks
                    .chunks_exact(p)
                    .zip(scores.chunks_exact_mut(QUERY_BLOCK * stride));
                for (queries, scores) in query_blocks {
                    for pair in (0..vectors).step_by(2) {
                        let (panel, queries) = (&panel[span.clone()], &queries[span.clone()]);
                        let sums = sum_pair(simd, distance, panel, pair, queries);
                        let at = index * vectors + pair;
                        for (query, sums) in sums.into_iter().enumerate() {
                            let scores = &mut scores[query * stride + at..][..2];
                            for i in 0..2 {
                                let so_far = if start == 0 { own_parts[at + i] } else { scores[i] };
                                scores[i] = simd.add_f32s(so_far, sums[i]);
                            }
                        }
                    }
                }
            }
        }
    }
}

/// The sums that involve both a query and a row, for a block of queries and two vectors of a panel.
#[inline(always)]
fn sum_pair<S: Simd>(
    simd: S,
    distance: Distance,
    panel: &[[f32; PANEL]],
    pair: usize,
    queries: &[[f32; QUERY_BLOCK]],
) -> [[S::f32s; 2]; QUERY_BLOCK] {
    let mut sums = [[simd.splat_f32s(0.0); 2]; QUERY_BLOCK];
    for (rows, queries) in panel.iter().zip(queries) {
        let rows = &S::as_simd_f32s(rows).0[pair..pair + 2];
        for (sums, &query) in sums.iter_mut().zip(queries) {
            let query = simd.splat_f32s(query);
            for (sum, &rows) in sums.iter_mut().zip(rows) {
                *sum = match distance {
                    Distance::Euclidean => simd.negate_mul_add_e_f32s(query, rows, *sum),
                    Distance::Manhattan => simd.add_f32s(*sum, simd.max_f32s(query, rows)),
                };
            }
        }
    }
    sums
}
