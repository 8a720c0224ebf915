//! The calibration of survival curves at one time, as McLernon and others (2023) assess it.

use nestcv_core::{Error, Result, RunSetting, Target};

use super::agreement::{is_constant, observed_over_expected};
use super::case::{Case, distinct_rows};
use super::follow_up::FollowUp;
use super::hazard_slope::{self, Subject};
use super::{Agreement, ClassRisks, NoSlope, RiskGroups, Risks, curve};
use crate::statistics::{Sampling, Tested};
use crate::text::risks::time;

/// Refuses a horizon at which the table shows nothing.
pub(crate) fn check_horizon(horizon: f64, truth: &Target) -> Result<()> {
    let refuse = |problem: String, remedy: String| {
        Err(Error::setting(problem, remedy).about(RunSetting::Horizon))
    };
    let Some((times, events)) = truth.follow_up() else {
        let problem = format!("a horizon is for a time to an event, and this is {}", truth.task());
        return refuse(problem, "leave it out".into());
    };
    let first_event = event_times(times, events).fold(f64::INFINITY, f64::min);
    let last = times.iter().copied().fold(0.0, f64::max);
    if (first_event..=last).contains(&horizon) {
        return Ok(());
    }
    let problem = if horizon > last {
        format!("no row was followed until the horizon of {horizon}")
    } else {
        format!("no event has happened by the horizon of {horizon}")
    };
    let (first_event, last) = (time(first_event), time(last));
    refuse(problem, format!("give a time from {first_event} to {last}, in the unit of the target"))
}

/// The calibration and the risk groups of a time to an event, at the default horizon if none is
/// given. Other targets have neither.
pub(crate) fn assess_survival(
    truth: &Target,
    folds: &[Tested],
    horizon: Option<f64>,
    sampling: &Sampling,
) -> (Option<Risks>, Option<RiskGroups>) {
    let Some(horizon) = horizon.or_else(|| default_horizon(truth, folds)) else {
        return (None, None);
    };
    (
        Risks::at_horizon(truth, folds, horizon, sampling),
        RiskGroups::of(truth, folds, horizon, sampling),
    )
}

/// A round time by which about half of the rows have ended or half of the events have happened,
/// whichever is later. Every fold's curves reach it.
fn default_horizon(truth: &Target, folds: &[Tested]) -> Option<f64> {
    let (times, events) = truth.follow_up()?;
    let median = |mut times: Vec<f64>| {
        times.sort_by(f64::total_cmp);
        times.get(times.len() / 2).copied()
    };
    let middle = median(event_times(times, events).collect())?.max(median(times.to_vec())?);
    let exact = middle.min(curves_end(folds).unwrap_or(middle));
    let round = round_down(exact);
    Some(if event_times(times, events).any(|time| time <= round) { round } else { exact })
}

/// The last time for which every fold has curves.
fn curves_end(folds: &[Tested]) -> Option<f64> {
    let ends = folds.iter().map(|fold| fold.prediction.curves()?.last_time());
    ends.collect::<Option<Vec<f64>>>()?.into_iter().reduce(f64::min)
}

fn event_times(times: &[f64], events: &[bool]) -> impl Iterator<Item = f64> {
    times.iter().zip(events).filter(|&(_, &event)| event).map(|(&time, _)| time)
}

/// Keeps one significant digit, or two if the first is 1.
pub(super) fn round_down(time: f64) -> f64 {
    let written = format!("{time:e}");
    let Some((digits, exponent)) = written.split_once('e') else { return time };
    let kept = if digits.starts_with("1.") { &digits[..3] } else { &digits[..1] };
    format!("{kept}e{exponent}").parse().unwrap_or(time)
}

impl Risks {
    /// Assesses the risks of an event by `horizon`, if every fold's curves and some row reach it.
    fn at_horizon(
        truth: &Target,
        folds: &[Tested],
        horizon: f64,
        sampling: &Sampling,
    ) -> Option<Self> {
        let (times, events) = truth.follow_up()?;
        let follow_up = FollowUp { times, events };
        if curves_end(folds)? < horizon {
            return None;
        }
        let mut cases = Vec::new();
        for (fold, Tested { rows, prediction, .. }) in folds.iter().enumerate() {
            for (&row, survival) in rows.iter().zip(prediction.survival_at(horizon)?) {
                let is_event = follow_up.has_event_by(row, horizon);
                cases.push(Case { row, fold, risk: 1.0 - survival, is_event });
            }
        }
        cases.sort_unstable_by(|a, b| a.risk.total_cmp(&b.risk));
        let all = follow_up.of(rows_of(&cases));
        if !all.reaches(horizon) {
            return None;
        }
        let outcomes = all.pseudo_outcomes(horizon);
        let agreement = agreement(&cases, &outcomes, follow_up, horizon, sampling);

        let rows = distinct_rows(&cases);
        let observed = |cases: &[Case]| follow_up.of(rows_of(cases)).risk(horizon, sampling);
        let is_flat = agreement.why_no_slope == Some(NoSlope::ConstantRisks);
        let event = ClassRisks {
            class: "event".into(),
            rows,
            events: distinct_rows(cases.iter().filter(|case| case.is_event)),
            agreement,
            bins: curve::bins(&cases, if is_flat { 1 } else { curve::bin_count(rows) }, observed),
            smooth_curve: Vec::new(),
            among_events: None,
            among_others: None,
        };
        Some(Self {
            level: sampling.level(),
            horizon: Some(horizon),
            classes: vec![event],
            decision_curve: Vec::new(),
            threshold: None,
        })
    }
}

fn rows_of(cases: &[Case]) -> Vec<usize> {
    cases.iter().map(|case| case.row).collect()
}

fn agreement(
    cases: &[Case],
    outcomes: &[f64],
    follow_up: FollowUp,
    horizon: f64,
    sampling: &Sampling,
) -> Agreement {
    let (certain, uncertain): (Vec<Case>, Vec<Case>) = cases.iter().partition(|it| it.is_certain());
    let subject = |case: &Case| Subject {
        time: follow_up.times[case.row].min(horizon),
        is_event: case.is_event,
        score: (-(-case.risk).ln_1p()).ln(),
    };
    let subjects: Vec<Subject> = uncertain.iter().map(subject).collect();
    let slope = if !uncertain.iter().any(|case| case.is_event) {
        Err(NoSlope::OneOutcome)
    } else if is_constant(&uncertain, hazard_slope::spread(&subjects)) {
        Err(NoSlope::ConstantRisks)
    } else {
        hazard_slope::slope(&subjects).ok_or(NoSlope::Separation)
    };
    let is_wrong = |case: &&Case| {
        let has_survived = !case.is_event && follow_up.times[case.row] >= horizon;
        if case.risk == 0.0 { case.is_event } else { has_survived }
    };
    Agreement {
        why_no_slope: slope.as_ref().err().copied(),
        slope: slope.ok().map(|slope| slope.scored(&uncertain, sampling)),
        intercept: None,
        observed_over_expected: observed_over_expected(cases, outcomes, sampling),
        certain_rows: distinct_rows(&certain),
        certain_and_wrong: distinct_rows(certain.iter().filter(is_wrong)),
    }
}
