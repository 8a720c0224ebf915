//! The share of some rows that have had their event by a given time.

use nestcv_core::KaplanMeier;

use crate::statistics::{Sampling, Scored};

/// The times and events of a whole table.
#[derive(Clone, Copy)]
pub(super) struct FollowUp<'a> {
    pub(super) times: &'a [f64],
    pub(super) events: &'a [bool],
}

impl<'a> FollowUp<'a> {
    pub(super) fn has_event_by(self, row: usize, time: f64) -> bool {
        self.events[row] && self.times[row] <= time
    }

    pub(super) fn of(self, rows: Vec<usize>) -> Observed<'a> {
        let times: Vec<f64> = rows.iter().map(|&row| self.times[row]).collect();
        let events: Vec<bool> = rows.iter().map(|&row| self.events[row]).collect();
        Observed { follow_up: self, rows, curve: KaplanMeier::new(&times, &events) }
    }
}

/// Some rows, and their Kaplan-Meier curve.
pub(super) struct Observed<'a> {
    follow_up: FollowUp<'a>,
    pub(super) rows: Vec<usize>,
    pub(super) curve: KaplanMeier,
}

impl Observed<'_> {
    /// For each row, what stands in for its outcome at `horizon`: the pseudo-value of Andersen and
    /// others (2003), by the infinitesimal jackknife. Their mean is the Kaplan-Meier risk, and their
    /// variance gives Greenwood's. If no row is censored before then, each is 1 or 0.
    pub(super) fn pseudo_outcomes(&self, horizon: f64) -> Vec<f64> {
        let Self { follow_up, rows, curve } = self;
        let survival = curve.at(horizon);
        if survival == 0.0 {
            return vec![1.0; rows.len()];
        }
        let mut outcomes = Vec::with_capacity(rows.len());
        for &row in rows {
            let until = follow_up.times[row].min(horizon);
            let passed = curve.steps().partition_point(|step| step.time <= until);
            let mut influence = 0.0;
            if let Some(step) = curve.steps()[..passed].last() {
                influence -= step.greenwood;
                if follow_up.has_event_by(row, horizon) {
                    influence += 1.0 / (step.at_risk - step.events) as f64;
                }
            }
            outcomes.push(1.0 - survival + rows.len() as f64 * survival * influence);
        }
        outcomes
    }

    /// The Kaplan-Meier risk at `horizon`, unless no row was followed so long.
    pub(super) fn risk(&self, horizon: f64, sampling: &Sampling) -> Option<Scored> {
        if !self.reaches(horizon) {
            return None;
        }
        let outcomes = self.rows.iter().copied().zip(self.pseudo_outcomes(horizon));
        Some(sampling.share(1.0 - self.curve.at(horizon), &outcomes.collect::<Vec<_>>()))
    }

    /// Whether the curve is known at this time.
    pub(super) fn reaches(&self, time: f64) -> bool {
        self.curve.at_risk(time) > 0 || self.curve.at(time) <= 0.0
    }
}
