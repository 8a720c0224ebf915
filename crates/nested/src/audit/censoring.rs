//! A time to an event whose two columns were given other roles: the event as classes to predict from
//! the follow-up time, the time as an amount to predict from the event, or the time as the rows' order.

use ndarray::{ArrayView1, aview1};
use nestcv_core::{Target, event_by_name, positive_by_name};

use super::association::{Association, CONVINCING};
use super::evidence::Evidence;
use super::finding::{Finding, Kind};
use super::follow_up_findings::{Censored, Mistake};
use super::outcome_names::{Name, Says};
use super::values::ByValue;

/// Censoring, and up to three competing events.
const MOST_EVENT_CODES: usize = 4;
const FEWEST_TIMES: usize = 5;

/// In standard errors. Where both names already point to a time and an event, chance is allowed
/// once in 20; where only one does, it must be [`CONVINCING`].
const SUPPORTING: f64 = 2.0;

pub(super) fn judge(evidence: &Evidence) -> Vec<Finding> {
    let Some(outcome) = &evidence.data.provenance().outcome else { return Vec::new() };
    match evidence.data.target() {
        Target::Classes { labels, classes } if are_event_codes(&classes.names) => {
            let labels: Vec<f64> = labels.iter().map(|&label| label as f64).collect();
            let events = Events::new(evidence, outcome, aview1(&labels), Some(&classes.names));
            events.map_or_else(Vec::new, |events| times_beside(evidence, &events))
        }
        Target::Values(values) => match Times::new(evidence, outcome, aview1(values)) {
            Some(times) => events_beside(evidence, &times),
            None => Vec::new(),
        },
        Target::Classes { .. } | Target::Survival { .. } => Vec::new(),
    }
}

/// The follow-up times of a target that may be an event.
fn times_beside(evidence: &Evidence, events: &Events) -> Vec<Finding> {
    let data = evidence.data;
    let mut findings = Vec::new();
    for j in evidence.unvouched() {
        let column = evidence.column(j);
        if column.levels.is_none()
            && !column.is_date
            && let Some(times) = Times::new(evidence, &column.name, evidence.cells(j))
        {
            findings.extend(pair(&times, events, Mistake::TimeIsFeature));
        }
    }

    let Some(name) = &data.provenance().time else { return findings };
    let number = |row| data.time_label(row)?.parse().ok();
    let Some(cells) = (0..data.nrows()).map(number).collect::<Option<Vec<f64>>>() else {
        return findings;
    };
    if let Some(times) = Times::new(evidence, name, aview1(&cells))
        && let Some(mut finding) = pair(&times, events, Mistake::TimeOrdersRows)
    {
        // A log is kept in order of time, and a panel has groups. Both may well record events.
        let may_be_series = cells.is_sorted() || data.rows().groups().is_some();
        finding.is_clear &= times.says == Says::Plainly || !may_be_series;
        findings.push(finding);
    }
    findings
}

/// The events of a target that may be a follow-up time.
fn events_beside(evidence: &Evidence, times: &Times) -> Vec<Finding> {
    let mut findings = Vec::new();
    for j in evidence.unvouched().filter(|&j| evidence.is_discrete(j)) {
        let column = evidence.column(j);
        let levels = column.levels.as_deref();
        if let Some(events) = Events::new(evidence, &column.name, evidence.cells(j), levels) {
            findings.extend(pair(times, &events, Mistake::EventIsFeature));
        }
    }
    for column in evidence.data.left_out().iter().filter(|column| column.is_dropped) {
        if let Some(events) = Events::new(evidence, &column.name, aview1(&column.cells), None) {
            let finding = pair(times, &events, Mistake::EventIsDropped);
            findings.extend(finding.map(|finding| Finding { is_clear: false, ..finding }));
        }
    }
    findings
}

/// Weighs the two names, and what the cells add to them.
fn pair(times: &Times, events: &Events, mistake: Mistake) -> Option<Finding> {
    let errors = events.strongest_difference_in(times);
    let is_clear = match (times.says, events.says) {
        _ if events.marks_end_of_study(times) => true,
        (Says::No, _) | (Says::Perhaps, Says::No) => return None,
        (Says::Plainly, Says::No) => match mistake {
            // Any feature that matters makes a difference to the times.
            Mistake::EventIsFeature | Mistake::EventIsDropped => return None,
            Mistake::TimeIsFeature | Mistake::TimeOrdersRows if errors >= CONVINCING => false,
            Mistake::TimeIsFeature | Mistake::TimeOrdersRows => return None,
        },
        (Says::Plainly, _) | (Says::Perhaps, Says::Plainly) => true,
        (Says::Perhaps, Says::Perhaps) => errors >= SUPPORTING || events.are_numbers,
    };
    let (time, event) = (times.name.into(), events.name.into());
    Some(Finding { kind: Kind::Censored(Censored { time, event, mistake }), is_clear })
}

/// A column whose name and numbers could be those of follow-up times.
struct Times<'a> {
    name: &'a str,
    says: Says,
    cells: ArrayView1<'a, f64>,
    longest: f64,
}

impl<'a> Times<'a> {
    fn new(evidence: &Evidence, name: &'a str, cells: ArrayView1<'a, f64>) -> Option<Self> {
        let says = Name::new(name).says_follow_up();
        if says == Says::No {
            return None;
        }
        let by_value = ByValue::new(cells, evidence.sample());
        let (shortest, longest) = (cells[*by_value.rows.first()?], cells[*by_value.rows.last()?]);
        // Follow-up starts from nothing, as calendar years and time stamps do not.
        let are_lengths = shortest >= 0.0 && 2.0 * shortest <= longest;
        (are_lengths && by_value.values() >= FEWEST_TIMES).then_some(Self {
            name,
            says,
            cells,
            longest,
        })
    }
}

/// A column whose values could be the codes of an event.
struct Events<'a> {
    name: &'a str,
    says: Says,
    are_numbers: bool,
    by_value: ByValue,
}

impl<'a> Events<'a> {
    fn new(
        evidence: &Evidence,
        name: &'a str,
        cells: ArrayView1<f64>,
        levels: Option<&[String]>,
    ) -> Option<Self> {
        let has_few_values = |by_value: &ByValue| by_value.values() <= MOST_EVENT_CODES;
        if !has_few_values(&ByValue::new(cells, &evidence.peek))
            || !levels.is_none_or(are_event_codes)
        {
            return None;
        }
        let by_value = ByValue::new(cells, evidence.sample());
        let mut says = Name::new(name).says_event();
        if levels.is_some_and(speak_of_events) {
            says = if says == Says::No { Says::Perhaps } else { Says::Plainly };
        }
        let are_numbers = levels.is_none_or(|levels| levels.iter().all(|level| is_number(level)));
        let is_event = has_few_values(&by_value) && by_value.values() >= 2;
        is_event.then_some(Self { name, says, are_numbers, by_value })
    }

    /// How far the times of any one code lie from the rest, in standard errors.
    fn strongest_difference_in(&self, times: &Times) -> f64 {
        let mut strongest = 0.0_f64;
        for code in 0..self.by_value.values() {
            let mut pairs = Vec::new();
            for (other, rows) in self.by_value.sets().enumerate() {
                pairs.extend(rows.iter().map(|&row| [f64::from(other == code), times.cells[row]]));
            }
            strongest = strongest.max(Association::of_ranks(pairs.into_iter()).errors());
        }
        strongest
    }

    /// Whether one of two codes has nearly all its rows at the longest time, and the other few, as
    /// when a study of fixed length ends.
    fn marks_end_of_study(&self, times: &Times) -> bool {
        let share_at_end = |rows: &[usize]| {
            let at_end = rows.iter().filter(|&&row| times.cells[row] == times.longest).count();
            at_end as f64 / rows.len() as f64
        };
        let mut shares: Vec<f64> = self.by_value.sets().map(share_at_end).collect();
        shares.sort_by(|a, b| b.total_cmp(a));
        shares.len() == 2
            && self.by_value.sets().all(|rows| rows.len() >= 10)
            && shares[0] >= 0.9
            && shares[1] <= 0.1
    }
}

/// Numbers, initials, answers such as "yes", or words such as "dead". "Good" and "bad" are not.
fn are_event_codes(levels: &[String]) -> bool {
    let are_answers = match levels {
        [first, second] => positive_by_name([first, second]).is_some(),
        _ => false,
    };
    let are_codes = levels.iter().all(|level| is_number(level) || level.len() == 1);
    levels.len() <= MOST_EVENT_CODES && (are_answers || are_codes || speak_of_events(levels))
}

fn speak_of_events(levels: &[String]) -> bool {
    levels.iter().any(|level| event_by_name([level, ""]) == Some(0))
}

fn is_number(level: &str) -> bool {
    level.parse::<f64>().is_ok()
}
