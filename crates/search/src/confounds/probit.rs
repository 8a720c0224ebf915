//! The ordered probit model (McCullagh, 1980): a row is in the bin that holds its normal score,
//! whose mean is linear in the confounds.

use std::f64::consts::{SQRT_2, TAU};

use ndarray::Array2;
use nestcv_numeric::cholesky::Cholesky;
use serde::{Deserialize, Serialize};
use statrs::function::erf::{erfc, erfc_inv};

/// A ridge penalty of next to no weight, which keeps a slope finite if the confounds settle the bin.
const RIDGE: f64 = 0.25;

/// Newton's method stops at a step that is far below the error of any estimate, or after so many.
const LAST_STEP: f64 = 2e-3;
const MOST_STEPS: usize = 30;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Probit {
    /// The scores that part each bin from the next.
    thresholds: Vec<f64>,
    /// The effect of each axis of the confounds on the score.
    slopes: Vec<f64>,
}

impl Probit {
    /// Fits `rows`, each a bin and `rank` axes, given the share of them below each threshold.
    pub(super) fn fit(rows: &[(usize, &[f64])], shares: &[f64], rank: usize) -> Self {
        let thresholds = shares.iter().copied().map(score_at).collect();
        let mut model = Self { thresholds, slopes: vec![0.0; rank] };
        if !shares.is_empty() {
            model.maximize_likelihood(rows);
        }
        model
    }

    /// The mean score of the rows with these `axes`.
    pub(super) fn effect(&self, axes: &[f64]) -> f64 {
        self.slopes.iter().zip(axes).map(|(slope, axis)| slope * axis).sum()
    }

    /// The quantiles that a bin spans among the rows with these `axes`.
    pub(super) fn quantiles(&self, bin: usize, axes: &[f64]) -> [f64; 2] {
        self.scores_around(bin, axes).map(share_below)
    }

    /// Whether a loaded one is for so many bins and axes.
    pub(super) fn is_sound(&self, bins: usize, rank: usize) -> bool {
        self.thresholds.len() + 1 == bins && self.slopes.len() == rank
    }

    /// The two ends of a bin, as standard normal scores for a row with these `axes`.
    fn scores_around(&self, bin: usize, axes: &[f64]) -> [f64; 2] {
        let effect = self.effect(axes);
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

/// The standard normal distribution function.
pub(super) fn share_below(score: f64) -> f64 {
    erfc(-score / SQRT_2) / 2.0
}

pub(super) fn score_at(share: f64) -> f64 {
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
