//! The calibration curve, in bins and smoothed. Both take cases in order of risk.

use serde::{Deserialize, Serialize};

use super::case::Case;
use crate::statistics::Scored;

const MOST_BINS: usize = 10;
/// With fewer rows than this in a bin, its interval spans most of the plot.
const ROWS_IN_A_BIN: usize = 20;
/// The share of the cases that each point of the smooth curve is fitted to, as in R's `lowess`.
const SPAN: f64 = 2.0 / 3.0;
/// The smooth curve is worked out at this many even steps of risk, and as many of rank.
const STEPS: usize = 16;

/// Rows with similar risks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RiskBin {
    /// Its share of all predictions.
    pub share: f64,
    /// Its mean risk.
    pub risk: f64,
    /// Its share of events.
    pub observed: Scored,
}

/// A point of the smooth calibration curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CurvePoint {
    /// A risk that some row was given.
    pub risk: f64,
    /// The share of events among rows with about that risk.
    pub observed: f64,
}

/// The number of bins that suits this many rows.
pub(super) fn bin_count(rows: usize) -> usize {
    (rows / ROWS_IN_A_BIN).clamp(2, MOST_BINS)
}

/// Even parts of the cases. Equal risks stay in one bin, so there may be fewer than `count`.
/// A part of which nothing is `observed` is left out.
pub(super) fn bins(
    sorted: &[Case],
    count: usize,
    observed: impl Fn(&[Case]) -> Option<Scored>,
) -> Vec<RiskBin> {
    let (mut bins, mut start) = (Vec::new(), 0);
    for bin in 1..=count {
        let highest = sorted[(bin * sorted.len()).div_ceil(count) - 1].risk;
        let end = sorted.partition_point(|case| case.risk <= highest);
        let cases = &sorted[start..end];
        if !cases.is_empty()
            && let Some(observed) = observed(cases)
        {
            let size = cases.len() as f64;
            let risk = cases.iter().map(|case| case.risk).sum::<f64>() / size;
            bins.push(RiskBin { share: size / sorted.len() as f64, risk, observed });
        }
        start = end;
    }
    bins
}

/// Cleveland's (1979) locally weighted regression of the outcome on the risk, without the steps
/// that resist outliers: to those, every rare event is one. It leaves off the hundredth of the cases
/// at each end, whose risks may reach far beyond the rest.
pub(super) fn smooth(sorted: &[Case]) -> Vec<CurvePoint> {
    let last = sorted.len() - 1;
    let range = sorted[last].risk - sorted[0].risk;
    let neighbours = ((SPAN * sorted.len() as f64 + 1e-7) as usize).max(1);
    let (mut curve, mut start) = (Vec::new(), 0);
    for risk in spread_over(&sorted[last / 100..=last - last / 100]) {
        while start + neighbours <= last
            && risk - sorted[start].risk > sorted[start + neighbours].risk - risk
        {
            start += 1;
        }
        let reach = (risk - sorted[start].risk).max(sorted[start + neighbours - 1].risk - risk);
        // Cases that tie with the farthest neighbour count too.
        let end = sorted.partition_point(|case| case.risk - risk <= reach);
        let observed = local_line(&sorted[start..end], risk, reach, range);
        curve.push(CurvePoint { risk, observed: observed.clamp(0.0, 1.0) });
    }
    curve
}

/// Some of the cases' risks, in order.
fn spread_over(sorted: &[Case]) -> Vec<f64> {
    let last = sorted.len() - 1;
    let (lowest, highest) = (sorted[0].risk, sorted[last].risk);
    let mut risks = Vec::new();
    for step in 0..=STEPS {
        let even = lowest + (highest - lowest) * step as f64 / STEPS as f64;
        risks.push(sorted[sorted.partition_point(|case| case.risk < even).min(last)].risk);
        risks.push(sorted[last * step / STEPS].risk);
    }
    risks.sort_by(f64::total_cmp);
    risks.dedup();
    risks
}

/// The height at `risk` of a line through the cases, weighted by their nearness to it. If they lie
/// within a thousandth of the `range` of all risks, the line is level.
fn local_line(cases: &[Case], risk: f64, reach: f64, range: f64) -> f64 {
    let per_reach = 1.0 / reach.max(f64::MIN_POSITIVE);
    let [mut total, mut sum_x, mut sum_xx, mut sum_y, mut sum_xy] = [0.0; 5];
    for case in cases {
        let (x, y) = (case.risk - risk, case.outcome());
        let distance = x.abs() * per_reach;
        let nearness = 1.0 - distance * distance * distance;
        let weight = nearness * nearness * nearness;
        total += weight;
        sum_x += weight * x;
        sum_xx += weight * x * x;
        sum_y += weight * y;
        sum_xy += weight * x * y;
    }
    let (mean_x, mean_y) = (sum_x / total, sum_y / total);
    let variance = sum_xx / total - mean_x * mean_x;
    if variance <= (1e-3 * range).powi(2) {
        return mean_y;
    }
    mean_y - mean_x * (sum_xy / total - mean_x * mean_y) / variance
}
