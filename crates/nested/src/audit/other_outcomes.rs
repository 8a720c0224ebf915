//! Features that are outcomes themselves, in a run on the time to an event. Such tables often have
//! several endpoints, a cause of death, or the dates that the time was worked out from.

use ndarray::ArrayView1;
use rayon::prelude::*;

use super::association::{Association, CONVINCING};
use super::evidence::Evidence;
use super::finding::{Finding, Kind};
use super::follow_up_findings::{OtherOutcome, Sign};
use super::outcome_names::{Name, Says};
use super::values::ByValue;

/// A rule that holds in every row counts only if chance would break it in this many.
const FEWEST_EXCEPTIONS: f64 = 14.0;
/// Pairs of columns are tried only among this many.
const MOST_PAIRED: usize = 100;

pub(super) fn judge(evidence: &Evidence) -> Vec<Finding> {
    let Some((times, events)) = evidence.data.target().follow_up() else { return Vec::new() };
    let rule = Rule { evidence, times, events };
    let columns: Vec<usize> = evidence.unvouched().collect();
    let signs: Vec<_> = columns.par_iter().map(|&j| rule.sign_of(j)).collect();

    let (mut found, mut others) = (Vec::new(), Vec::new());
    for (j, sign) in columns.into_iter().zip(signs) {
        match sign {
            Some((sign, is_clear)) => found.push((j, sign, is_clear)),
            None => others.push(j),
        }
    }
    let is_second_time = |sign: &Sign| matches!(sign, Sign::EqualsTime(_));
    let second_times: Vec<usize> =
        found.iter().filter(|(_, sign, _)| is_second_time(sign)).map(|&(j, ..)| j).collect();
    for &j in &others {
        if let Some(&time) = second_times.iter().find(|&&time| rule.is_event_of(j, time)) {
            found.push((j, Sign::EventOf(evidence.column(time).name.clone()), true));
        }
    }
    found.extend(rule.difference_among(others).map(|(j, sign)| (j, sign, true)));

    // Where there is a second time, a doubtful flag is most likely its event.
    let finding = |(j, sign, is_clear): (usize, Sign, bool)| Finding {
        kind: Kind::OtherOutcome(OtherOutcome { column: evidence.column(j).name.clone(), sign }),
        is_clear: is_clear || !second_times.is_empty(),
    };
    found.into_iter().map(finding).collect()
}

struct Rule<'a> {
    evidence: &'a Evidence<'a>,
    times: &'a [f64],
    events: &'a [bool],
}

impl Rule<'_> {
    /// What gives column `j` away, and whether that is clear.
    fn sign_of(&self, j: usize) -> Option<(Sign, bool)> {
        let (column, cells) = (self.evidence.column(j), self.evidence.cells(j));
        let name = Name::new(&column.name);
        if column.levels.is_none()
            && let Some(sign) = self.of_time(cells, &name)
        {
            return Some((sign, true));
        }
        if let Some(time) = self.first_measured(cells) {
            return Some((Sign::MeasuredAfter(time), true));
        }
        let is_flag = self.evidence.is_discrete(j)
            && ByValue::new(cells, &self.evidence.glance).values() <= 4;
        let says =
            if is_flag { name.says_event() } else { name.says_event().max(name.says_follow_up()) };
        if says == Says::Plainly || (says == Says::Perhaps && is_flag) {
            let goes_with_outcome = self.errors_from_chance(cells) >= CONVINCING;
            if goes_with_outcome || says == Says::Plainly {
                return Some((Sign::Named, goes_with_outcome && says == Says::Plainly));
            }
        }
        (is_flag && self.implies_event(cells)).then_some((Sign::ImpliesEvent, false))
    }

    fn of_time(&self, cells: ArrayView1<f64>, name: &Name) -> Option<Sign> {
        let is_ever_equal = self.evidence.glance.iter().any(|&row| cells[row] == self.times[row]);
        if !is_ever_equal && !name.says_time() {
            return None;
        }

        let rows: Vec<usize> =
            self.evidence.sample().iter().copied().filter(|&row| !cells[row].is_nan()).collect();
        let mut sorted: Vec<f64> = rows.iter().map(|&row| self.times[row]).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let (mut found, mut by_chance) = (Comparisons::default(), Comparisons::default());
        for &row in &rows {
            found.add(cells[row], &self.times[row..=row]);
            by_chance.add(cells[row], &sorted);
        }
        let share = found.equal / rows.len() as f64;
        if share >= 0.2 && found.equal >= 4.0 * by_chance.equal + 5.0 {
            return Some(Sign::EqualsTime(share));
        }
        // A few exceptions are errors of entry.
        let is_never = |found: f64, by_chance: f64| {
            by_chance >= FEWEST_EXCEPTIONS && found <= by_chance / 50.0
        };
        let is_bound =
            is_never(found.above, by_chance.above) || is_never(found.below, by_chance.below);
        (name.says_time() && is_bound).then_some(Sign::BoundsTime)
    }

    /// The shortest time of a row that has a value, if too many had their event before it for chance.
    /// A column that is measured during the follow-up is missing in all who did not get that far.
    fn first_measured(&self, cells: ArrayView1<f64>) -> Option<f64> {
        if self.evidence.glance.iter().all(|&row| !cells[row].is_nan()) {
            return None;
        }
        let sample = self.evidence.sample();
        let measured = || sample.iter().filter(|&&row| !cells[row].is_nan());
        let first = measured().map(|&row| self.times[row]).reduce(f64::min)?;
        let is_earlier_event = |&&row: &&usize| self.events[row] && self.times[row] < first;
        let earlier_events = sample.iter().filter(is_earlier_event).count();
        let share = measured().count() as f64 / sample.len() as f64;
        (share * earlier_events as f64 >= FEWEST_EXCEPTIONS).then_some(first)
    }

    /// Whether column `j` has two values, which say where column `time` differs from the target.
    /// An earlier endpoint has a time of its own only in the rows that reached it.
    fn is_event_of(&self, j: usize, time: usize) -> bool {
        let evidence = self.evidence;
        let (flags, times) = (evidence.cells(j), evidence.cells(time));
        if !evidence.is_discrete(j) || ByValue::new(flags, &evidence.glance).values() != 2 {
            return false;
        }
        let pair = |&row: &usize| [flags[row], f64::from(times[row] == self.times[row])];
        let association = Association::of_values(evidence.sample().iter().map(pair));
        association.correlation.abs() >= 0.7 && association.errors() >= CONVINCING
    }

    /// The first of `columns` from which another can be taken to leave the time, in any unit.
    fn difference_among(&self, mut columns: Vec<usize>) -> Option<(usize, Sign)> {
        let evidence = self.evidence;
        let is_wide = columns.len() > MOST_PAIRED;
        columns.retain(|&j| {
            evidence.column(j).levels.is_none() && (!is_wide || evidence.column(j).is_date)
        });
        columns.truncate(MOST_PAIRED);
        for &end in &columns {
            for &start in &columns {
                let (ends, starts) = (evidence.cells(end), evidence.cells(start));
                let gives_time = |rows: &[usize], least: f64| {
                    let pairs = rows.iter().map(|&row| [ends[row] - starts[row], self.times[row]]);
                    let association = Association::of_values(pairs);
                    association.correlation >= 0.995 && association.errors() >= least
                };
                if gives_time(&evidence.peek, 0.0) && gives_time(evidence.sample(), CONVINCING) {
                    return Some((end, Sign::GivesTimeWith(evidence.column(start).name.clone())));
                }
            }
        }
        None
    }

    fn events_in(&self, rows: &[usize]) -> usize {
        rows.iter().filter(|&&row| self.events[row]).count()
    }

    /// Whether there are two values, and one of them goes only with events.
    fn implies_event(&self, cells: ArrayView1<f64>) -> bool {
        let is_all_events = |rows: &[usize]| self.events_in(rows) == rows.len();
        let glance = ByValue::new(cells, &self.evidence.glance);
        if glance.values() > 2 || !glance.sets().any(is_all_events) {
            return false;
        }
        let sample = self.evidence.sample();
        let censored_share = 1.0 - self.events_in(sample) as f64 / sample.len() as f64;
        let is_beyond_chance =
            |rows: &[usize]| censored_share * rows.len() as f64 >= FEWEST_EXCEPTIONS;
        let by_value = ByValue::new(cells, sample);
        by_value.values() == 2
            && by_value.sets().any(|rows| is_all_events(rows) && is_beyond_chance(rows))
    }

    /// How far the cells, or their being missing, go with the event or the time.
    fn errors_from_chance(&self, cells: ArrayView1<f64>) -> f64 {
        let rows = || self.evidence.sample().iter().copied();
        let event = |row: usize| f64::from(self.events[row]);
        let associations = [
            Association::of_ranks(rows().map(|row| [cells[row], event(row)])),
            Association::of_ranks(rows().map(|row| [cells[row], self.times[row]])),
            Association::of_values(rows().map(|row| [f64::from(cells[row].is_nan()), event(row)])),
        ];
        associations.into_iter().map(Association::errors).fold(0.0, f64::max)
    }
}

/// In how many rows a cell is above, at and below the time.
#[derive(Default)]
struct Comparisons {
    above: f64,
    equal: f64,
    below: f64,
}

impl Comparisons {
    /// Adds one row, as the mean over some `times` in rising order.
    fn add(&mut self, cell: f64, times: &[f64]) {
        let shorter = times.partition_point(|&time| time < cell);
        let no_longer = times.partition_point(|&time| time <= cell);
        let all = times.len() as f64;
        self.above += shorter as f64 / all;
        self.equal += (no_longer - shorter) as f64 / all;
        self.below += (times.len() - no_longer) as f64 / all;
    }
}
