//! The calibration slope is that of the outer folds' models. The final search may take a far
//! stronger penalty than most folds did, and halving the log-odds doubles the slope.

use nestcv_core::Target;

use super::Agreement;
use super::agreement::LEAST_SPREAD_OVER_FOLDS;
use super::case::Case;
use super::recalibration::log_odds;
use crate::statistics::{Tested, hull, sample_variance};

/// Fewer risks than this say too little about their spread.
const FEWEST_RISKS: usize = 8;

impl Agreement {
    /// Widens the slope's interval to hold what it would be if the log-odds were so many times
    /// less spread.
    pub(crate) fn allow_for(&mut self, shrinkage: f64) {
        if let Some(interval) = self.slope.as_mut().and_then(|slope| slope.interval.as_mut()) {
            *interval = hull(*interval, interval.map(|bound| bound * shrinkage));
        }
    }
}

/// How many times less the log-odds of a class are spread in the folds that chose the final
/// model's settings, and so are `alike`, than in `all`.
pub(crate) fn shrinkage(
    truth: &Target,
    all: &[Tested],
    alike: &[Tested],
    class: usize,
) -> Option<f64> {
    Some(spread(truth, all, class)? / spread(truth, alike, class)?)
}

/// The standard deviation of the log-odds of a class.
fn spread(truth: &Target, folds: &[Tested], class: usize) -> Option<f64> {
    let cases = Case::all(truth, folds, class)?;
    let log_odds: Vec<f64> =
        cases.iter().map(|case| log_odds(case.risk)).filter(|value| value.is_finite()).collect();
    (log_odds.len() >= FEWEST_RISKS)
        .then(|| sample_variance(&log_odds).sqrt().max(LEAST_SPREAD_OVER_FOLDS))
}
