//! Kaplan-Meier curves of the rows that a model gives a low, a middle and a high risk.

use nestcv_core::{KaplanMeier, Target};
use serde::{Deserialize, Serialize};

use super::follow_up::{FollowUp, Observed};
use super::horizon::round_down;
use crate::statistics::{Sampling, Scored, Tested};

const NAMES: [&str; 3] = ["low", "middle", "high"];
/// A stored curve leaves out falls of less than this share of its whole fall.
const FINEST_FALL: f64 = 1.0 / 200.0;
/// The rows at risk are counted about this often over the follow-up.
const COUNTS_AT_RISK: f64 = 4.0;

/// The tested rows, in thirds by their risk scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RiskGroups {
    /// The time at which each group's risk is given.
    pub horizon: f64,
    /// The times at which each group's rows at risk are counted.
    pub counted_at: Vec<f64>,
    /// The groups, from the lowest risk to the highest. Equal scores can leave fewer than three.
    pub groups: Vec<RiskGroup>,
}

/// What became of the rows with similar risk scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RiskGroup {
    /// "low", "middle" or "high".
    pub name: String,
    /// Its rows, each counted once.
    pub rows: usize,
    /// The events among them.
    pub events: usize,
    /// The time by which half have had the event, if that was reached.
    pub median: Option<f64>,
    /// The Kaplan-Meier risk of an event by the horizon, if some row was followed so long.
    pub risk: Option<Scored>,
    /// Its rows at risk at each of [`RiskGroups::counted_at`].
    pub at_risk: Vec<usize>,
    /// The Kaplan-Meier curve: up to about 200 times, each with the share that survive past it.
    pub curve: Vec<[f64; 2]>,
}

impl RiskGroups {
    /// There are none unless the target is a time to an event.
    pub(super) fn of(
        truth: &Target,
        folds: &[Tested],
        horizon: f64,
        sampling: &Sampling,
    ) -> Option<Self> {
        let (times, events) = truth.follow_up()?;
        let follow_up = FollowUp { times, events };
        let mut members = [const { Vec::new() }; NAMES.len()];
        for (row, percentile) in percentiles(times.len(), folds)? {
            members[(percentile * NAMES.len() as f64) as usize].push(row);
        }

        let last = times.iter().copied().fold(0.0, f64::max);
        let step = round_down(last / COUNTS_AT_RISK);
        let mut counted_at = vec![0.0];
        while step > 0.0 && step * counted_at.len() as f64 <= last {
            counted_at.push(step * counted_at.len() as f64);
        }
        let mut groups = Vec::new();
        for (name, rows) in NAMES.into_iter().zip(members).filter(|(_, rows)| !rows.is_empty()) {
            let observed = follow_up.of(rows);
            let Observed { rows, curve, .. } = &observed;
            groups.push(RiskGroup {
                name: name.into(),
                rows: rows.len(),
                events: rows.iter().filter(|&&row| events[row]).count(),
                median: curve.median(),
                risk: observed.risk(horizon, sampling),
                at_risk: counted_at.iter().map(|&time| curve.at_risk(time)).collect(),
                curve: thinned(curve),
            });
        }
        Some(Self { horizon, counted_at, groups })
    }
}

/// Each tested row, with the rank of its risk score as a share above 0 and below 1. It is ranked
/// within its fold, since each fold's model has its own scale, and averaged over the repeats.
fn percentiles(rows: usize, folds: &[Tested]) -> Option<Vec<(usize, f64)>> {
    let (mut sums, mut counts) = (vec![0.0; rows], vec![0.0; rows]);
    for fold in folds {
        let scores = fold.prediction.risk_scores()?;
        let mut sorted = scores.to_vec();
        sorted.sort_by(f64::total_cmp);
        for (&row, &score) in fold.rows.iter().zip(scores) {
            let below = sorted.partition_point(|&other| other < score);
            let up_to = sorted.partition_point(|&other| other <= score);
            sums[row] += (below + up_to) as f64 / (2 * sorted.len()) as f64;
            counts[row] += 1.0;
        }
    }
    let tested = (0..rows).filter(|&row| counts[row] > 0.0);
    Some(tested.map(|row| (row, sums[row] / counts[row])).collect())
}

fn thinned(curve: &KaplanMeier) -> Vec<[f64; 2]> {
    let Some((last, earlier)) = curve.steps().split_last() else { return Vec::new() };
    let (least_fall, mut drawn) = (FINEST_FALL * (1.0 - last.survival), 1.0);
    let mut points = Vec::new();
    for step in earlier {
        if drawn - step.survival > least_fall {
            points.push([step.time, step.survival]);
            drawn = step.survival;
        }
    }
    points.push([last.time, last.survival]);
    points
}
