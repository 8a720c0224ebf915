//! Removes the confounds from a feature that is discrete, skewed or has missing cells.
//!
//! The feature is taken as a rising function of a normal score that is linear in the confounds,
//! which is an ordered probit model (McCullagh, 1980) of its values in narrow bins. A cell's bin
//! then spans some quantiles of the rows that have its confounds. A quantile drawn evenly from those
//! is independent of the confounds (Dunn and Smyth, 1996). The cell becomes the value at that
//! quantile of all the training rows, so a feature that the confounds do not affect stays as it was,
//! to within its bin.

use std::f64::consts::{SQRT_2, TAU};

use ndarray::{Array2, ArrayView2};
use nestcv_numeric::cholesky::Cholesky;
use nestcv_numeric::slices::row;
use serde::{Deserialize, Serialize};
use statrs::function::erf::{erfc, erfc_inv};

/// The width of a bin in normal scores. Drawing within it adds about 1% to a feature's variance.
const BIN_WIDTH: f64 = 0.25;

/// A ridge penalty of next to no weight, which keeps a slope finite if the confounds settle the bin.
const RIDGE: f64 = 0.25;

/// Newton's method stops at a step that is far below the error of any estimate, or after so many.
const LAST_STEP: f64 = 2e-3;
const MOST_STEPS: usize = 30;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ordinal {
    bins: Vec<Bin>,
    /// The scores that part each bin from the next.
    thresholds: Vec<f64>,
    /// The effect of each axis of the confounds on the score.
    slopes: Vec<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Bin {
    lowest: f64,
    highest: f64,
    /// The share of the training rows that are in this bin or an earlier one.
    cumulative: f64,
}

impl Ordinal {
    /// Fits the training rows whose cells are not missing.
    pub(super) fn fit(cells: &[f64], axes: ArrayView2<f64>) -> Self {
        let mut sorted: Vec<f64> = cells.iter().copied().filter(|cell| !cell.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let bins = bins_of(&sorted);
        let thresholds =
            bins[..bins.len() - 1].iter().map(|bin| score_at(bin.cumulative)).collect();
        let mut model = Self { bins, thresholds, slopes: vec![0.0; axes.ncols()] };
        if model.bins.len() > 1 {
            let known = cells.iter().enumerate().filter(|(_, cell)| !cell.is_nan());
            let rows: Vec<_> =
                known.map(|(i, &cell)| (model.bin_of(cell), row(&axes, i))).collect();
            model.maximize_likelihood(&rows);
        }
        model
    }

    /// What a cell becomes, given its row's `axes` and a `draw` between 0 and 1. A missing cell
    /// could be at any quantile. Left missing, it could give the confounds away too.
    pub(super) fn adjust(&self, cell: f64, axes: &[f64], draw: f64) -> f64 {
        let mut quantile = draw;
        if !cell.is_nan() {
            let [low, high] = self.scores_around(self.bin_of(cell), axes).map(share_below);
            quantile = low + draw * (high - low);
        }
        let at =
            self.bins.partition_point(|bin| bin.cumulative < quantile).min(self.bins.len() - 1);
        let Bin { lowest, highest, cumulative } = self.bins[at];
        let before = if at == 0 { 0.0 } else { self.bins[at - 1].cumulative };
        lowest + (highest - lowest) * (quantile - before) / (cumulative - before)
    }

    /// Whether a loaded one can be applied to rows with this many axes.
    pub(super) fn is_sound(&self, rank: usize) -> bool {
        self.slopes.len() == rank
            && self.bins.len() == self.thresholds.len() + 1
            && self.bins[0].cumulative > 0.0
            && self.bins.is_sorted_by(|a, b| a.highest < b.lowest && a.cumulative < b.cumulative)
    }

    /// The bin that holds a value, or else the nearest one.
    fn bin_of(&self, value: f64) -> usize {
        let at = self.bins.partition_point(|bin| bin.highest < value).min(self.bins.len() - 1);
        let is_nearer_last =
            at > 0 && value - self.bins[at - 1].highest < self.bins[at].lowest - value;
        at - usize::from(is_nearer_last)
    }

    /// The two ends of a bin, as standard normal scores for a row with these `axes`.
    fn scores_around(&self, bin: usize, axes: &[f64]) -> [f64; 2] {
        let effect: f64 = self.slopes.iter().zip(axes).map(|(slope, axis)| slope * axis).sum();
        let low = if bin == 0 { f64::NEG_INFINITY } else { self.thresholds[bin - 1] };
        let high = self.thresholds.get(bin).copied().unwrap_or(f64::INFINITY);
        [low - effect, high - effect]
    }

    /// Newton's method, with steps halved until they gain. The likelihood is concave (Pratt, 1981).
    fn maximize_likelihood(&mut self, rows: &[(usize, &[f64])]) {
        let (mut here, mut factor) = (self.expansion(rows), Cholesky::default());
        for _ in 0..MOST_STEPS {
            factor.clear();
            if factor.extend(here.curvature.view()).is_err() {
                return;
            }
            let mut step = here.gradient.clone();
            factor.solve(&mut step);
            loop {
                let moved = self.moved_by(&step);
                let is_in_order = moved.thresholds.is_sorted_by(|a, b| a < b);
                if !step.iter().any(|by| by.abs() > LAST_STEP && by.is_finite()) {
                    if is_in_order && step.iter().all(|by| by.is_finite()) {
                        *self = moved;
                    }
                    return;
                }
                let there = is_in_order.then(|| moved.expansion(rows));
                if let Some(there) = there.filter(|it| it.likelihood >= here.likelihood) {
                    (*self, here) = (moved, there);
                    break;
                }
                step.iter_mut().for_each(|by| *by /= 2.0);
            }
        }
    }

    fn moved_by(&self, step: &[f64]) -> Self {
        let mut moved = self.clone();
        for (value, by) in moved.thresholds.iter_mut().chain(&mut moved.slopes).zip(step) {
            *value += by;
        }
        moved
    }

    fn expansion(&self, rows: &[(usize, &[f64])]) -> Expansion {
        let (first_slope, size) =
            (self.thresholds.len(), self.thresholds.len() + self.slopes.len());
        let (mut gradient, mut curvature) = (vec![0.0; size], Array2::zeros((size, size)));
        let mut likelihood = 0.0;
        for &(bin, axes) in rows {
            let [low, high] = self.scores_around(bin, axes);
            let chance = chance_between(low, high);
            likelihood += chance.ln();

            // The derivatives of the row's log likelihood by its two scores. Second ones are negated.
            let (by_low, by_high) = (-density(low) / chance, density(high) / chance);
            let bend = |score: f64, by: f64| if by == 0.0 { 0.0 } else { by * (by + score) };
            let (at_low, at_high, across) =
                (bend(low, by_low), bend(high, by_high), by_low * by_high);

            let below = bin.checked_sub(1).map(|threshold| (threshold, by_low, at_low));
            let above = (bin < first_slope).then_some((bin, by_high, at_high));
            for (threshold, slope, bend) in below.into_iter().chain(above) {
                gradient[threshold] += slope;
                curvature[[threshold, threshold]] += bend;
                for (i, axis) in (first_slope..).zip(axes) {
                    curvature[[i, threshold]] -= (bend + across) * axis;
                }
            }
            if below.is_some() && above.is_some() {
                curvature[[bin, bin - 1]] += across;
            }
            for (i, axis) in (first_slope..).zip(axes) {
                gradient[i] -= (by_low + by_high) * axis;
                for (j, other) in (first_slope..=i).zip(axes) {
                    curvature[[i, j]] += (at_low + at_high + 2.0 * across) * axis * other;
                }
            }
        }
        for (i, slope) in (first_slope..).zip(&self.slopes) {
            likelihood -= RIDGE * slope * slope / 2.0;
            gradient[i] -= RIDGE * slope;
            curvature[[i, i]] += RIDGE;
        }
        Expansion { likelihood, gradient, curvature }
    }
}

/// The penalised log likelihood, with its derivatives by the thresholds and then the slopes.
struct Expansion {
    likelihood: f64,
    gradient: Vec<f64>,
    /// The lower triangle of the negated Hessian.
    curvature: Array2<f64>,
}

/// Bins of about equal width in normal scores. Equal values share one, and a common value has its own.
fn bins_of(sorted: &[f64]) -> Vec<Bin> {
    let rows = sorted.len() as f64;
    let (mut bins, mut before, mut limit) = (Vec::<Bin>::new(), 0.0, 0.0);
    for equal in sorted.chunk_by(|a, b| a == b) {
        let cumulative = (before + equal.len() as f64) / rows;
        match bins.last_mut() {
            Some(bin) if cumulative <= limit => {
                (bin.highest, bin.cumulative) = (equal[0], cumulative)
            }
            _ => {
                bins.push(Bin { lowest: equal[0], highest: equal[0], cumulative });
                limit = share_below(score_at(before.max(0.5) / rows) + BIN_WIDTH);
            }
        }
        before += equal.len() as f64;
    }
    if bins.is_empty() {
        bins.push(Bin { lowest: 0.0, highest: 0.0, cumulative: 1.0 });
    }
    bins
}

/// The standard normal distribution function.
fn share_below(score: f64) -> f64 {
    erfc(-score / SQRT_2) / 2.0
}

fn score_at(share: f64) -> f64 {
    -SQRT_2 * erfc_inv(2.0 * share)
}

fn density(score: f64) -> f64 {
    (-score * score / 2.0).exp() / TAU.sqrt()
}

/// Worked out in the lower tail, where shares keep their digits.
fn chance_between(low: f64, high: f64) -> f64 {
    let (low, high) = if low > 0.0 { (-high, -low) } else { (low, high) };
    (share_below(high) - share_below(low)).max(f64::MIN_POSITIVE)
}
