//! The share of some rows that have had their event by a given time.

use nestcv_core::KaplanMeier;

use crate::statistics::{Sampling, Scored};

/// The times and events of a whole table.
#[derive(Clone, Copy)]
pub(super) struct FollowUp<'a> {
    pub(super) times: &'a [f64],
    pub(super) events: &'a [bool],
}

impl FollowUp<'_> {
    pub(super) fn has_event_by(self, row: usize, time: f64) -> bool {
        self.events[row] && self.times[row] <= time
    }

    pub(super) fn curve(self, rows: &[usize]) -> KaplanMeier {
        let times: Vec<f64> = rows.iter().map(|&row| self.times[row]).collect();
        let events: Vec<bool> = rows.iter().map(|&row| self.events[row]).collect();
        KaplanMeier::new(&times, &events)
    }

    /// For each row, what stands in for its outcome at `horizon`: the pseudo-value of Andersen and
    /// others (2003), by the infinitesimal jackknife. Their mean is the Kaplan-Meier risk, and their
    /// variance gives Greenwood's. If no row is censored before then, each is 1 or 0.
    pub(super) fn pseudo_outcomes(self, rows: &[usize], horizon: f64) -> Vec<f64> {
        let curve = self.curve(rows);
        let survival = curve.at(horizon);
        if survival == 0.0 {
            return vec![1.0; rows.len()];
        }
        let mut outcomes = Vec::with_capacity(rows.len());
        for &row in rows {
            let until = self.times[row].min(horizon);
            let passed = curve.steps().partition_point(|step| step.time <= until);
            let mut influence = 0.0;
            if let Some(step) = curve.steps()[..passed].last() {
                influence -= step.greenwood;
                if self.has_event_by(row, horizon) {
                    influence += 1.0 / (step.at_risk - step.events) as f64;
                }
            }
            outcomes.push(1.0 - survival + rows.len() as f64 * survival * influence);
        }
        outcomes
    }

    /// The Kaplan-Meier risk of `rows` at `horizon`, unless none of them was followed so long.
    pub(super) fn observed_risk(
        self,
        rows: &[usize],
        horizon: f64,
        sampling: &Sampling,
    ) -> Option<Scored> {
        let curve = self.curve(rows);
        if curve.at_risk(horizon) == 0 && curve.at(horizon) > 0.0 {
            return None;
        }
        let outcomes = rows.iter().copied().zip(self.pseudo_outcomes(rows, horizon));
        Some(sampling.share(1.0 - curve.at(horizon), &outcomes.collect::<Vec<_>>()))
    }
}
