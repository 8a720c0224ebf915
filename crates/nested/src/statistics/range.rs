//! The range rules, which turn a standard error into bounds that a score could really have. They
//! are this project's own, and were settled by the coverage study.

use std::ops::RangeInclusive;

/// The squared coefficient of variation of the squares of normal errors.
const NORMAL_VARIATION: f64 = 2.0;
/// How fast an upper bound grows with variation beyond that.
const SKEW_WEIGHT: f64 = 5.0;
/// A row unlike any that was tested may have this many times the typical error.
const SURPRISE: f64 = 4.5;

/// A mean, its standard error, and the quantile by which to multiply that.
#[derive(Clone, Copy)]
pub(super) struct Spread {
    pub(super) mean: f64,
    pub(super) error: f64,
    pub(super) quantile: f64,
}

impl Spread {
    pub(super) fn symmetric(&self) -> [f64; 2] {
        [-1.0, 1.0].map(|sign| self.mean + sign * self.quantile * self.error)
    }

    /// Bounds that stay inside `range`: Wilson's if it has two ends, on an effective sample of at
    /// most `units`, or `units_if_flat` if the scores show no variation; and on a logarithmic
    /// scale if it has one.
    pub(super) fn in_range(
        &self,
        range: RangeInclusive<f64>,
        units: f64,
        units_if_flat: f64,
    ) -> [f64; 2] {
        let (low, high) = range.into_inner();
        let mean = self.mean.clamp(low, high);
        let stretched = |distance: f64| {
            let reach = self.quantile * self.error;
            if distance > 0.0 {
                [-1.0, 1.0].map(|sign| distance * (sign * (reach / distance).min(100.0)).exp())
            } else {
                [0.0, reach]
            }
        };
        match (low.is_finite(), high.is_finite()) {
            (true, true) if units == 0.0 => [low, high],
            (true, true) => {
                let (share, error) = ((mean - low) / (high - low), self.error / (high - low));
                let variance = share * (1.0 - share);
                let varies = error > 1e-9 && variance > 0.0;
                let size =
                    if varies { units.min(variance / (error * error)) } else { units_if_flat };
                let g = self.quantile * self.quantile / size;
                let bound = |sign: f64| {
                    (share + g / 2.0 + sign * (g * variance + g * g / 4.0).sqrt()) / (1.0 + g)
                };
                let [lower, upper] = [-1.0, 1.0].map(|sign| low + (high - low) * bound(sign));
                [lower.clamp(low, mean), upper.clamp(mean, high)]
            }
            (true, false) => stretched(mean - low).map(|distance| low + distance),
            (false, true) => {
                let [near, far] = stretched(high - mean);
                [high - far, high - near]
            }
            (false, false) => self.symmetric(),
        }
    }
}

/// What the tested rows cannot have shown of a loss with no upper limit.
pub(super) struct Tail {
    rows: f64,
    inflation: f64,
    /// The largest share of the population that they could all have missed: about 3/n at 95%.
    unseen: f64,
}

impl Tail {
    /// `inflation` is how many times the variance of an independent mean the errors allow for.
    pub(super) fn new(rows: f64, units: f64, inflation: f64, level: f64) -> Self {
        // The rows of a group are worth more than one row, and less than their number.
        Self { rows, inflation, unseen: 1.0 - (1.0 - level).powf(1.0 / (rows * units).sqrt()) }
    }

    /// What a loss may shrink to in the final model, however little the folds vary. They train on
    /// fewer rows, which costs a share of the order of 1/n.
    pub(super) fn shrunk(&self, loss: f64) -> f64 {
        loss * (1.0 - self.unseen).powi(3)
    }

    /// Bounds for a mean loss, given that each unseen row may lose as much as `surprise`.
    pub(super) fn of_loss(&self, loss: Spread, surprise: f64) -> [f64; 2] {
        let bounds = loss.in_range(0.0..=f64::INFINITY, self.rows, self.rows);
        hull(bounds, [self.shrunk(loss.mean), loss.mean + self.unseen * surprise])
    }

    /// Bounds for the mean of this power of the absolute errors.
    ///
    /// Losses that vary more than the squares of normal errors are also more skewed, and their
    /// mean then falls short more often than it overshoots. As in an Edgeworth expansion, the
    /// allowance for that goes with the square of the quantile.
    pub(super) fn of_errors(&self, loss: Spread, power: i32) -> [f64; 2] {
        let [lower, upper] = self.of_loss(loss, SURPRISE.powi(power) * loss.mean);
        let relative = (loss.error / loss.mean.max(f64::MIN_POSITIVE)).min(10.0);
        let excess = (relative.powi(2) / self.inflation - NORMAL_VARIATION / self.rows).max(0.0);
        [lower, upper * (1.0 + SKEW_WEIGHT * loss.quantile.powi(2) * excess)]
    }
}

/// The smallest interval that holds both.
pub(crate) fn hull([low, high]: [f64; 2], [other_low, other_high]: [f64; 2]) -> [f64; 2] {
    [low.min(other_low), high.max(other_high)]
}
