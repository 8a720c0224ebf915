//! The training rows as Cox's loss reads them.

use std::ops::Range;

use nestcv_core::{CumulativeHazard, Dataset, Error, Features, Moments, Result};

use super::baseline::Baseline;
use super::ties::TiedTimes;
use crate::input::check_sparse_training;
use crate::linear::path::PartialLikelihood;

/// A cumulative hazard is held below this, which leaves no survivor at any ordinary risk.
const LARGEST_HAZARD: f64 = 1e300;

/// The rows that were at risk at some event, the latest first.
///
/// Those censored before the first event say nothing. They are left out, so that a column that
/// varies only among them is seen to be constant.
pub(super) struct Cohort {
    pub(super) features: Features,
    pub(super) moments: Moments,
    /// The number of training rows, by which the loss is divided. It counts those left out too.
    pub(super) all_rows: f64,
    /// For each time with an event, the latest first, the rows that had one.
    event_rows: Vec<Range<usize>>,
    event_times: Vec<f64>,
    /// The longest that any row was followed.
    last_time: f64,
}

impl Cohort {
    pub(super) fn new(train: &Dataset) -> Result<Self> {
        check_sparse_training(train)?;
        let (times, events) = train.follow_up()?;
        // A row that is censored at the time of an event is still at risk, so it comes first.
        let mut order: Vec<usize> = (0..times.len()).collect();
        order.sort_by(|&a, &b| times[b].total_cmp(&times[a]).then(events[a].cmp(&events[b])));

        let (mut event_rows, mut event_times) = (Vec::new(), Vec::new());
        let mut start = 0;
        for alike in order.chunk_by(|&a, &b| times[a] == times[b] && events[a] == events[b]) {
            if events[alike[0]] {
                event_rows.push(start..start + alike.len());
                event_times.push(times[alike[0]]);
            }
            start += alike.len();
        }
        let Some(first_events) = event_rows.last() else {
            let problem = format!("none of the {} training rows had an event", times.len());
            return Err(Error::data(problem, "give more rows with events, or use fewer folds"));
        };

        let features = train.features().subset(&order[..first_events.end]);
        let moments =
            if features.nrows() == train.nrows() { train.moments() } else { features.moments() };
        let (all_rows, last_time) = (times.len() as f64, times[order[0]]);
        Ok(Self { features, moments, all_rows, event_rows, event_times, last_time })
    }

    pub(super) fn likelihood(&self, ties: TiedTimes) -> PartialLikelihood {
        PartialLikelihood::new(self.features.nrows(), &self.event_rows, ties == TiedTimes::Efron)
    }

    /// The baseline hazard, given each row's risk score.
    pub(super) fn baseline(
        &self,
        likelihood: &PartialLikelihood,
        scores: &[f64],
    ) -> Result<Baseline> {
        // It is that of a row with a middling event. One wild cell can put the mean row so far from
        // all others that its hazard would overflow.
        let score = scores[self.event_rows[self.event_rows.len() / 2].start];
        let mut values = likelihood.hazards(scores, score);
        values.reverse();
        let mut sum = 0.0;
        for value in &mut values {
            sum += *value;
            *value = sum.min(LARGEST_HAZARD);
        }
        let mut times: Vec<f64> = self.event_times.iter().rev().copied().collect();
        // The curve is known, and level, for as long as any row was followed.
        if self.last_time > self.event_times[0] {
            times.push(self.last_time);
            values.push(sum.min(LARGEST_HAZARD));
        }
        Ok(Baseline { score, hazard: CumulativeHazard::new(times, values)? })
    }
}
