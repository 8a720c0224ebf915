//! The elastic net penalty, and its `alpha` and `l1_ratio` settings.

use nestcv_core::{Error, Param, Result, Side};

use crate::amount::Amount;

/// Without an L1 term no alpha zeroes the coefficients, so `max` is taken at this ratio.
const STAND_IN_RATIO: f64 = 1e-3;

/// Charges `l1 |w| + l2 w² / 2` for each coefficient `w`, against a loss that is summed over rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Penalty {
    pub(crate) l1: f64,
    pub(crate) l2: f64,
}

impl Penalty {
    pub(super) const NONE: Self = Self { l1: 0.0, l2: 0.0 };

    pub(crate) fn mixed(strength: f64, l1_ratio: f64) -> Self {
        // This zeroes every coefficient as surely as infinity does, and keeps the sums finite.
        let strength = strength.min(1e300);
        Self { l1: strength * l1_ratio, l2: strength * (1.0 - l1_ratio) }
    }

    /// Numbers the candidates' penalties, and puts the strongest first.
    pub(crate) fn in_order(penalties: impl Iterator<Item = Self>) -> Vec<(usize, Self)> {
        let mut path: Vec<_> = penalties.enumerate().collect();
        path.sort_by(|(_, a), (_, b)| b.l1.total_cmp(&a.l1).then(b.l2.total_cmp(&a.l2)));
        path
    }
}

/// `alpha` as a number, given the `steepest` slope at 0 of a loss that is summed over these `rows`.
pub(crate) fn resolve_alpha(alpha: Amount, l1_ratio: f64, steepest: f64, rows: f64) -> f64 {
    let ratio = if l1_ratio > 0.0 { l1_ratio } else { STAND_IN_RATIO };
    alpha.resolve(|| (steepest / ratio / rows).min(f64::MAX))
}

pub(crate) fn alpha_param(alpha: Amount, l1_ratio: f64) -> Param {
    // Past `max` an L1 term leaves no coefficient.
    let (most, words) = match alpha {
        Amount::Absolute(_) => (f64::INFINITY, "a strength of {}"),
        Amount::Relative(_) if l1_ratio > 0.0 => {
            (1.0, "a strength of {} times that which removes every predictor")
        }
        Amount::Relative(_) => {
            (1.0, "a strength of {} times that which all but removes every predictor")
        }
    };
    let param = Param::new("alpha", alpha.value("max"));
    param.within(0.0..=most).worded(words).simpler_when(Side::Higher)
}

pub(crate) fn validate_l1_ratio(l1_ratio: f64) -> Result<()> {
    if (0.0..=1.0).contains(&l1_ratio) {
        return Ok(());
    }
    Err(Error::setting(format!("l1_ratio is {l1_ratio}"), "use a number from 0 to 1"))
}

pub(crate) fn l1_ratio_param(l1_ratio: f64) -> Param {
    let words = match l1_ratio {
        0.0 => "a ridge penalty",
        1.0 => "a lasso penalty",
        _ => "an elastic-net penalty whose lasso share was {}",
    };
    Param::new("l1_ratio", l1_ratio).simpler_when(Side::Higher).within(0.0..=1.0).worded(words)
}

/// Whether two mixes of penalties are close enough that each is a good start for the other.
pub(crate) fn similar_mix(one: f64, other: f64) -> bool {
    (20.0 * one).ceil() == (20.0 * other).ceil()
}
