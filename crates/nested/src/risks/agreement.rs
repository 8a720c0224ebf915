//! Calibration in three numbers.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::case::{Case, distinct_rows};
use super::recalibration::{self, Coefficient, Point, log_odds, moments};
use crate::statistics::{Sampling, Scored, hull};

/// The folds' models differ in their intercepts by about this many log-odds, merely because their
/// shares of events differ. Risks that vary less than that give the slope of those differences,
/// which is large and negative: a fold that tests more events trains on fewer.
pub(super) const LEAST_SPREAD_OVER_FOLDS: f64 = 0.05;
/// One model's risks that vary less than this differ by rounding.
const LEAST_SPREAD: f64 = 1e-9;
/// Risks that add up to less than this count as 0. The variance of a ratio to them could overflow.
const LEAST_EXPECTED: f64 = 1e-50;

/// How well risks agree with outcomes, as Van Calster and others (2019) measure it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Agreement {
    /// The calibration slope: the `b` of the logistic regression logit P(event) = a + b logit(risk).
    /// Ideally 1; less if the risks are too extreme, more if they are too timid. At a horizon, it is
    /// the coefficient of log(−log(1 − risk)) in a Cox regression.
    pub slope: Option<Scored>,
    /// Why there is no slope.
    pub why_no_slope: Option<NoSlope>,
    /// Calibration in the large: the `a` of that regression with `b` fixed at 1. Ideally 0; more if
    /// the risks are too low. It takes both outcomes.
    pub intercept: Option<Scored>,
    /// The number of events over the sum of the risks, unless that is 0. Ideally 1.
    pub observed_over_expected: Option<Scored>,
    /// The rows with a risk of exactly 0 or 1. Such a risk has no log-odds, so the slope and the
    /// intercept leave it out.
    pub certain_rows: usize,
    /// Those of them that had the other outcome.
    pub certain_and_wrong: usize,
}

/// Why a calibration slope cannot be estimated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NoSlope {
    /// The rows whose risks lie between 0 and 1 do not have both outcomes.
    OneOutcome,
    /// The risks are all but equal.
    ConstantRisks,
    /// Some risk parts the events from the other rows, so the likelihood has no maximum.
    Separation,
    /// The rows of a subgroup are so few that the differences between the folds' models would bias it.
    FewRows,
}

impl Agreement {
    pub(crate) fn of(cases: &[Case], sampling: &Sampling) -> Self {
        let (certain, uncertain): (Vec<Case>, Vec<Case>) =
            cases.iter().partition(|case| case.is_certain());
        let point = |case: &Case| Point { log_odds: log_odds(case.risk), outcome: case.outcome() };
        let points: Vec<Point> = uncertain.iter().map(point).collect();
        let scored = |coefficient: Coefficient| coefficient.scored(&uncertain, sampling);
        let outcomes: Vec<f64> = cases.iter().map(Case::outcome).collect();

        let obstacle = obstacle_to_slope(&uncertain, &points);
        let slope = match obstacle {
            Some(why) => Err(why),
            // Only outcomes that all but separate keep the fit from settling.
            None => recalibration::slope(&points).ok_or(NoSlope::Separation),
        };
        let intercept = match obstacle {
            Some(NoSlope::OneOutcome) => None,
            _ => recalibration::intercept(&points),
        };
        Self {
            why_no_slope: slope.as_ref().err().copied(),
            slope: slope.ok().map(scored),
            intercept: intercept.map(scored),
            observed_over_expected: observed_over_expected(cases, &outcomes, sampling),
            certain_rows: distinct_rows(&certain),
            certain_and_wrong: distinct_rows(
                certain.iter().filter(|case| case.risk != case.outcome()),
            ),
        }
    }
}

fn obstacle_to_slope(cases: &[Case], points: &[Point]) -> Option<NoSlope> {
    // The range of the risks of the other rows, and of the events.
    let (mut lowest, mut highest) = ([f64::MAX; 2], [f64::MIN; 2]);
    for case in cases {
        let outcome = usize::from(case.is_event);
        lowest[outcome] = lowest[outcome].min(case.risk);
        highest[outcome] = highest[outcome].max(case.risk);
    }
    if lowest.contains(&f64::MAX) {
        return Some(NoSlope::OneOutcome);
    }
    if is_constant(cases, moments(points).1) {
        return Some(NoSlope::ConstantRisks);
    }
    (highest[0] <= lowest[1] || highest[1] <= lowest[0]).then_some(NoSlope::Separation)
}

/// Whether risks with this `spread` of their log-odds are all but equal.
pub(super) fn is_constant(cases: &[Case], spread: f64) -> bool {
    let has_folds = cases.iter().any(|case| case.fold != cases[0].fold);
    let least_spread = if has_folds { LEAST_SPREAD_OVER_FOLDS } else { LEAST_SPREAD };
    spread < least_spread || is_constant_in_each_fold(cases)
}

/// Whether no fold's model tells its rows apart, though some had several to tell apart.
fn is_constant_in_each_fold(cases: &[Case]) -> bool {
    let mut first_risks = HashMap::new();
    let is_like_first =
        |case: &Case| *first_risks.entry(case.fold).or_insert(case.risk) == case.risk;
    cases.iter().all(is_like_first) && first_risks.len() < cases.len()
}

pub(super) fn observed_over_expected(
    cases: &[Case],
    outcomes: &[f64],
    sampling: &Sampling,
) -> Option<Scored> {
    let observed: f64 = outcomes.iter().sum();
    let expected: f64 = cases.iter().map(|case| case.risk).sum();
    if expected < LEAST_EXPECTED {
        return None;
    }
    let ratio = observed / expected;
    let influence =
        |(case, outcome): (&Case, &f64)| (case.row, (outcome - ratio * case.risk) / expected);
    let influences: Vec<_> = cases.iter().zip(outcomes).map(influence).collect();
    let mut scored = sampling.statistic(ratio, &influences, 0.0..=f64::INFINITY);

    // Rows that are all predicted well show no variance, and nor do rows with no events. By the
    // rule of three, as many others could still hold a few surprises.
    let repeats = cases.len() as f64 / distinct_rows(cases) as f64;
    let reach = -(1.0 - sampling.level()).ln() * repeats / expected;
    if let Some(interval) = &mut scored.interval {
        *interval = hull(*interval, [ratio * ratio / (ratio + reach), ratio + reach]);
    }
    Some(scored)
}
