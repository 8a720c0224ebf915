//! The partial likelihood of Cox (1972) among the scored rows, with tied times as Breslow has them.

use crate::{Prediction, Target};

/// The mean over the events of the log of how much likelier the risk scores make it that this row,
/// of all those at risk, had the event, than equal scores would.
pub(crate) fn gain_per_event(truth: &Target, prediction: &Prediction) -> f64 {
    let (times, events) = truth.follow_up().expect("the truth was checked");
    let scores = prediction.risk_scores().expect("the prediction was checked");
    let mut latest_first: Vec<(f64, usize)> = times.iter().copied().zip(0..).collect();
    latest_first.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));

    // The hazards of the rows at risk are summed relative to the highest, so that none overflows.
    let (mut highest, mut hazards, mut at_risk) = (f64::NEG_INFINITY, 0.0, 0);
    let mut gain = 0.0;
    for tied in latest_first.chunk_by(|a, b| a.0 == b.0) {
        for &(_, row) in tied {
            if scores[row] > highest {
                hazards *= (highest - scores[row]).exp();
                highest = scores[row];
            }
            hazards += (scores[row] - highest).exp();
        }
        at_risk += tied.len();
        for &(_, row) in tied.iter().filter(|&&(_, row)| events[row]) {
            gain += scores[row] - highest - (hazards / at_risk as f64).ln();
        }
    }
    gain / truth.event_count() as f64
}
