//! Turns a standard error into bounds that a score could really have, and into the p-value that
//! goes with them.

use std::ops::RangeInclusive;

use nestcv_core::Target;
use nestcv_metrics::{Direction, Metric};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::influence::Influences;

/// With more degrees of freedom than this, Student's distribution is the normal one.
const MANY: f64 = 1000.0;
/// A score that is more skewed than this has an outlier, which has already taken it too far out.
const MOST_SKEW: f64 = 0.3;

/// All that an interval is made from, whatever its level.
#[derive(Clone, Debug)]
pub(super) struct Spread {
    /// Where the lower and the upper bound are measured from. They differ if the score is below chance.
    pub(super) centres: [f64; 2],
    /// A bias that the score may have, with the sign of its correction. One bound allows for it.
    pub(super) doubt: f64,
    /// The score that is reported. The interval always holds it.
    pub(super) reported: f64,
    pub(super) error: f64,
    /// How many times that error counts below the score, and above it.
    pub(super) stretches: [f64; 2],
    pub(super) freedom: f64,
    /// The skewness of the score.
    pub(super) skew: f64,
    /// The lowest and the highest influence of a unit.
    pub(super) extremes: [f64; 2],
    /// The furthest that one more row could lower the score, and raise it.
    pub(super) steps: [f64; 2],
    pub(super) range: RangeInclusive<f64>,
    /// Whether the bounds are only cut off at the ends of the range.
    pub(super) is_symmetric: bool,
}

impl Spread {
    /// A normal error, with no limits.
    pub(super) fn normal(centre: f64, error: f64) -> Self {
        Self {
            centres: [centre; 2],
            doubt: 0.0,
            extremes: [0.0; 2],
            reported: centre,
            error,
            stretches: [1.0; 2],
            freedom: f64::INFINITY,
            skew: 0.0,
            steps: [0.0; 2],
            range: f64::NEG_INFINITY..=f64::INFINITY,
            is_symmetric: false,
        }
    }

    /// A spread with no limits, whose variance is that of the influences and an `added` share of
    /// it. There is none without two units to compare.
    pub(super) fn new(influences: &Influences, added: f64) -> Option<Self> {
        let variance = influences.moment(2);
        (influences.freedom >= 1.0 && variance.is_finite()).then(|| Self {
            freedom: influences.freedom,
            ..Self::normal(influences.score, (variance * (1.0 + added)).sqrt())
        })
    }

    /// Lets a score below chance count as chance. Cross-validation gives such scores to models that
    /// know nothing, since what a test set has too much of, its training set lacks.
    pub(super) fn allow_for_chance(&mut self, metric: &dyn Metric, truth: &Target) {
        let Some(chance) = metric.chance(truth) else { return };
        let [lower, upper] = &mut self.centres;
        match metric.direction() {
            Direction::Maximize => *upper = upper.max(chance),
            Direction::Minimize => *lower = lower.min(chance),
        }
    }

    /// Whether the score would be the same on any sample, as a constant's AUC is.
    pub(super) fn is_fixed(&self) -> bool {
        self.error <= 1e-12 * self.centres[1].abs()
    }

    /// The interval of this level.
    pub(super) fn bounds(&self, level: f64) -> [f64; 2] {
        let tail = (1.0 - level) / 2.0;
        self.bounds_at(match self.student() {
            Some(student) => -student.inverse_cdf(tail),
            None => -Normal::standard().inverse_cdf(tail),
        })
    }

    /// One minus the lowest level at which the interval holds `value`. So an interval leaves a
    /// value out exactly when its p-value is significant.
    pub(super) fn p_value(&self, value: f64) -> f64 {
        let holds = |quantile: f64| {
            let [lower, upper] = self.bounds_at(quantile);
            lower <= value && value <= upper
        };
        if holds(0.0) { 1.0 } else { 2.0 * self.tail(least_quantile(holds)) }
    }

    fn student(&self) -> Option<StudentsT> {
        StudentsT::new(0.0, 1.0, self.freedom).ok().filter(|_| self.freedom <= MANY)
    }

    fn tail(&self, quantile: f64) -> f64 {
        let tail = match self.student() {
            Some(student) => student.sf(quantile),
            None => Normal::standard().sf(quantile),
        };
        tail.max(f64::MIN_POSITIVE)
    }

    fn bounds_at(&self, quantile: f64) -> [f64; 2] {
        let (low, high) = self.range.clone().into_inner();
        let from = (self.centres[0] + self.doubt.min(0.0)).clamp(low, high);
        let to = (self.centres[1] + self.doubt.max(0.0)).clamp(low, high);
        let tail = self.tail(quantile);
        // A sample can miss a kind of row of which it should have had a few: at 95%, three.
        let pull = |step: f64, room: f64| {
            if (high - low).is_finite() {
                return bounded_pull(step, room, tail);
            }
            let distance = -(2.0 * tail).ln() * step;
            if room.is_finite() && room > 0.0 {
                room * -(-distance / room).exp_m1()
            } else {
                distance
            }
        };
        let lowest = from - pull(self.steps[0], from - low);
        let highest = to + pull(self.steps[1], high - to);
        let lower = self.around(from, quantile * self.stretches[0])[0].min(lowest).max(low);
        let upper = self.around(to, quantile * self.stretches[1])[1].max(highest).min(high);
        [lower.min(self.reported), upper.max(self.reported)]
    }

    fn around(&self, centre: f64, quantile: f64) -> [f64; 2] {
        let reach = quantile * self.error;
        if self.is_symmetric {
            return [centre - reach, centre + reach];
        }
        // A studentised mean needs more room on the side of its long tail. The more skew a sample
        // shows, the more of its population's it is likely to hide, hence the square.
        let lengthened =
            |skew: f64| reach * (1.0 + (quantile * skew.clamp(0.0, MOST_SKEW)).powi(2));
        let [down, up] = [-self.skew, self.skew].map(lengthened);
        let (low, high) = self.range.clone().into_inner();
        match (low.is_finite(), high.is_finite()) {
            (true, true) => {
                let span = high - low;
                let shares = wilson((centre - low) / span, reach / span);
                let [lower, upper] = shares.map(|share| low + span * share);
                // Wilson's bounds are too short where one or two units keep a score from its limit.
                let [pulled_down, pulled_up] = self.extremes.map(|extreme| quantile * extreme);
                [lower.min(centre - pulled_up), upper.max(centre - pulled_down)]
            }
            (true, false) => logarithmic(centre - low, reach, up).map(|distance| low + distance),
            (false, true) => {
                let [near, far] = logarithmic(high - centre, reach, down);
                [high - far, high - near]
            }
            (false, false) => [centre - down, centre + up],
        }
    }
}

/// Bounds for a distance from a limit, which reach towards it and away from it on a logarithmic
/// scale.
fn logarithmic(distance: f64, towards: f64, away: f64) -> [f64; 2] {
    if distance <= 0.0 {
        return [0.0, away];
    }
    [-towards, away].map(|reach| distance * (reach / distance).min(100.0).exp())
}

/// Where a condition that is false at 0 becomes true for good, by bisection.
fn least_quantile(is_enough: impl Fn(f64) -> bool) -> f64 {
    let (mut short, mut enough) = (0.0, 1.0);
    while !is_enough(enough) && enough < 1e9 {
        (short, enough) = (enough, 2.0 * enough);
    }
    for _ in 0..40 {
        let middle = (short + enough) / 2.0;
        if is_enough(middle) { enough = middle } else { short = middle }
    }
    enough
}

/// The exact bound of Clopper and Pearson for a sample that has none of some kind of row, given that
/// one such row would move the score by `step` of the `room` that is left.
fn bounded_pull(step: f64, room: f64, tail: f64) -> f64 {
    if step >= room {
        return room;
    }
    let rows = room / step - 1.0;
    // Below a level of 50% the pull fades, so that the interval closes and a p-value can reach 1.
    let chance = if tail < 0.25 { tail } else { 3.0 * tail - 0.5 };
    room * (1.0 - chance.powf(1.0 / rows))
}

/// Wilson's interval for a share, on the sample size at which the plain one would have this reach.
fn wilson(share: f64, reach: f64) -> [f64; 2] {
    let variance = share * (1.0 - share);
    if variance <= 0.0 {
        return [share - reach, share + reach];
    }
    let g = reach * reach / variance;
    let half = (g * variance + g * g / 4.0).sqrt();
    [-half, half].map(|offset| (share + g / 2.0 + offset) / (1.0 + g))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_has_the_p_value_of_its_level_far_out_in_the_tails() {
        for freedom in [1.0, 2.5, 9.0, 59.0, 333.3, 1000.0, 1001.0] {
            for p_value in [0.9, 0.5, 0.05, 1e-3, 1e-6] {
                let spread = Spread { freedom, ..Spread::normal(0.0, 1.0) };
                let found = spread.p_value(spread.bounds(1.0 - p_value)[1]);
                assert!((found / p_value - 1.0).abs() < 1e-6, "{freedom}, {p_value}: {found}");
            }
        }
    }
}
