//! A subgroup's calibration.

use nestcv_core::Target;

use crate::risks::{Agreement, Case, NoSlope, log_odds};
use crate::statistics::{Sampling, Tested};

/// A fold that tests more of a subgroup's events trains on fewer, and so gives all its rows lower
/// risks. That lowers the slope of the pooled risks by about the square of its standard error, or
/// one over its information. At this much information, the bias is under a third of that error,
/// and the upper bound allows for it.
const LEAST_INFORMATION: f64 = 10.0;

/// The agreement of the positive class's risks, if there are two classes and risks.
pub(super) fn agreement(
    truth: &Target,
    tested: &[Tested],
    is_in_one_fold: bool,
    sampling: &Sampling,
) -> Option<Agreement> {
    let classes = truth.classes().filter(|classes| classes.names.len() == 2)?;
    let cases = Case::all(truth, tested, classes.positive).filter(|cases| !cases.is_empty())?;
    let mut agreement = Agreement::of(&cases, sampling);
    let repeats = cases.len() as f64 / truth.len() as f64;
    let information = information(&cases) / repeats.max(1.0);
    if !is_in_one_fold && let Some(slope) = &mut agreement.slope {
        if information < LEAST_INFORMATION {
            (agreement.slope, agreement.why_no_slope) = (None, Some(NoSlope::FewRows));
        } else if let Some([_, upper]) = &mut slope.interval {
            *upper += 1.0 / information;
        }
    }
    Some(agreement)
}

/// Fisher's information on the slope, were the risks right.
fn information(cases: &[Case]) -> f64 {
    let (mut weights, mut sum, mut squares) = (0.0, 0.0, 0.0);
    for &Case { risk, .. } in cases.iter().filter(|case| !case.is_certain()) {
        let (weight, log_odds) = (risk * (1.0 - risk), log_odds(risk));
        weights += weight;
        sum += weight * log_odds;
        squares += weight * log_odds * log_odds;
    }
    squares - sum * sum / weights
}
