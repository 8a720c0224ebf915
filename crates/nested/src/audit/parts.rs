//! A time to an event has two parts, and a column may give either away without the other.

use nestcv_core::{Dataset, Result, Target};

use super::finding::{Finding, Kind};
use super::follow_up_findings::{OtherOutcome, Sign};
use super::outcome_names::Name;

/// With fewer events than this, the times of all rows are looked at.
const FEWEST_EVENTS: usize = 20;

#[derive(Clone, Copy)]
enum Part {
    Time,
    Event,
}

/// One part as the target of a table of its own, for the usual rules to look at.
pub(super) struct View {
    part: Part,
    pub(super) data: Dataset,
    /// The position of each of its rows in the whole table.
    pub(super) rows: Vec<usize>,
}

impl View {
    /// Those of a time to an event. Any other target has none.
    pub(super) fn all(data: &Dataset) -> Vec<Self> {
        let Some((times, events)) = data.target().follow_up() else { return Vec::new() };
        let all_rows = Vec::from_iter(0..data.nrows());
        // The date of entry may well tell when a row was censored, and that flatters no score.
        let mut timed: Vec<usize> = all_rows.iter().copied().filter(|&row| events[row]).collect();
        if timed.len() < FEWEST_EVENTS {
            timed.clone_from(&all_rows);
        }
        let of_times = Target::from_values(timed.iter().map(|&row| times[row]));
        let views = [
            Self::new(Part::Event, data, all_rows, Target::from_labels(events)),
            Self::new(Part::Time, data, timed, of_times),
        ];
        // Where every row has the event, there is nothing to give away about it.
        views.into_iter().flatten().collect()
    }

    fn new(part: Part, data: &Dataset, rows: Vec<usize>, target: Result<Target>) -> Result<Self> {
        Ok(Self { part, data: data.subset(&rows).with_target(target?)?, rows })
    }

    /// What a finding about this view's target says about the whole.
    pub(super) fn restated(&self, Finding { kind, is_clear }: Finding) -> Option<Finding> {
        let (Kind::Copy { column } | Kind::NearlyPerfect { column, .. }) = kind else {
            return None;
        };
        let (sign, is_clear) = match self.part {
            Part::Time => (Sign::TellsTime, is_clear || Name::new(&column).says_time()),
            // Not even a perfect predictor knows who will be censored.
            Part::Event => (Sign::TellsEvent, true),
        };
        // With nothing else to predict from, the user has plainly chosen this column.
        let is_clear = is_clear && self.data.contents().ncols() > 1;
        Some(Finding { kind: Kind::OtherOutcome(OtherOutcome { column, sign }), is_clear })
    }
}
