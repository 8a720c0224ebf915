//! A target of two columns: how long each row was followed, and whether that ended in the event.

use std::fmt::{self, Display};

use nestcv_core::{Column, Error, EventColumn, Result, RunSetting, Target};
use serde::{Deserialize, Serialize};

use crate::event_codes::{Codes, Known};
use crate::levels::{LevelRules, Levels};
use crate::message::{count, listed, quoted};
use crate::model_columns::trained_kind;
use crate::names::NameIndex;
use crate::raw::{Header, RawTable, Storage};
use crate::roles::{Role, two_roles};
use crate::source::Source;
use crate::typing::{self, ColumnKind};

/// A column of events seldom has more values than censoring and a few competing events.
const MOST_EVENT_CODES: usize = 4;

/// The times and events of a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FollowUp {
    /// Those of the rows that have both.
    pub target: Target,
    /// The place of each of those rows below the header, from 0.
    pub rows: Vec<usize>,
    /// How the events were read.
    pub events: EventReading,
}

/// How a column of events was read. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EventReading {
    /// Its name, and the values that were taken for the event and for censoring.
    pub column: EventColumn,
    /// The number of rows that had the event.
    pub events: usize,
    /// The number of rows that were censored.
    pub censored: usize,
    /// Whether the values are 1 and 2, and nothing but R's custom says that 2 is the event.
    #[serde(skip)]
    pub is_by_custom: bool,
}

impl Display for EventReading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let EventColumn { name, event, censored, .. } = &self.column;
        let name = quoted(name.as_deref().unwrap_or_default());
        write!(f, "event: {name} is {} in {}; ", listed(event), count(self.events, "row"))?;
        if self.censored == 0 {
            return f.write_str("none is censored");
        }
        write!(f, "censored: {} in {}", listed(censored), count(self.censored, "row"))
    }
}

/// Reads only a column of times and one of events, by the rules for
/// [`Roles::event`](crate::Roles::event). `positive` names the value that is the event, and
/// `in_training` is how a model's own events were read.
///
/// ```
/// use nestcv_table::{Source, read_follow_up};
///
/// let source = Source::bytes("trial.csv", "months,status\n12,dead\n30,alive\n7,\n");
/// let read = read_follow_up(&source, "months", "status", None, None)?;
/// assert_eq!(read.target.follow_up(), Some((&[12.0, 30.0][..], &[true, false][..])));
/// assert_eq!(read.events.column.event, ["dead"]);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
pub fn read_follow_up(
    source: &Source,
    time: &str,
    event: &str,
    positive: Option<&str>,
    in_training: Option<&EventColumn>,
) -> Result<FollowUp> {
    let load = || {
        let header = Header::find(source, [time, event].into_iter())?;
        let names = NameIndex::new("column", header.names());
        let time = names.find(time, RunSetting::Target)?;
        let event = names.find(event, RunSetting::Event)?;
        if time == event {
            return Err(two_roles(&header.names()[time], Role::Target, Role::Event));
        }
        let storage = |column| match column {
            _ if column == time => Storage::Value,
            _ if column == event => Storage::Spelling,
            _ => Storage::Skip,
        };
        let mut table = header.read_rows(storage, |_| false)?;
        let columns = Columns { time, event, time_in_training: None };
        let mut read = columns.read(&mut table, Known { positive, in_training })?;
        read.rows = read.rows.iter().map(|&row| table.position(row)).collect();
        Ok(read)
    };
    load().map_err(|error| error.within(source.name()))
}

/// Where the two columns are in a table.
pub(crate) struct Columns<'a> {
    pub(crate) time: usize,
    pub(crate) event: usize,
    /// How a model's own times were written.
    pub(crate) time_in_training: Option<&'a Column>,
}

impl Columns<'_> {
    /// The rows that it gives are those of the `table`.
    pub(crate) fn read(&self, table: &mut RawTable, known: Known) -> Result<FollowUp> {
        Role::Target.refuse_blank(table, self.time)?;
        Role::Event.refuse_blank(table, self.event)?;
        self.refuse_if_swapped(table)?;
        let times = self.times(table)?;
        let name = table.names()[self.event].clone();
        let rules = LevelRules { as_typed: false, na_may_be_code: false };
        let Levels { names: values, indices } = Levels::of(table, self.event, rules)?;
        let Codes { is_event, is_by_custom } = Codes::of(&name, &values, known)?;
        let events: Vec<_> = indices.iter().map(|&value| Some(is_event[value?])).collect();

        let mut column = EventColumn { name: Some(name), ..EventColumn::default() };
        for (value, is_event) in values.into_iter().zip(is_event) {
            let meaning = if is_event { &mut column.event } else { &mut column.censored };
            meaning.push(value);
        }
        self.refuse_lost_rows(table, &times, &events)?;

        let is_whole = |&row: &usize| !times[row].is_nan() && events[row].is_some();
        let rows: Vec<usize> = (0..table.rows()).filter(is_whole).collect();
        let had_event = |&row: &usize| events[row] == Some(true);
        let with_event = rows.iter().filter(|row| had_event(row)).count();
        if with_event == 0 {
            return Err(self.no_events(table, &column));
        }
        let target =
            Target::from_events(rows.iter().map(|&row| times[row]), rows.iter().map(had_event))?;
        let censored = rows.len() - with_event;
        let events = EventReading { column, events: with_event, censored, is_by_custom };
        Ok(FollowUp { target, rows, events })
    }

    fn names(&self, table: &RawTable) -> [String; 2] {
        [self.time, self.event].map(|column| quoted(&table.names()[column]))
    }

    fn refuse_if_swapped(&self, table: &RawTable) -> Result<()> {
        let (times, events) = (table.distinct_values(self.time), table.distinct_values(self.event));
        let may_be_times = typing::kind(table, self.event) != ColumnKind::Words;
        if times > MOST_EVENT_CODES || events <= MOST_EVENT_CODES || !may_be_times {
            return Ok(());
        }
        let [time, event] = self.names(table);
        let problem = format!(
            "the target {time} has {} and the event {event} has {events}, so they seem to be swapped",
            count(times, "value")
        );
        let remedy = format!("name {event} as the target and {time} as the event");
        Err(Error::setting(problem, remedy).about(RunSetting::Target).about(RunSetting::Event))
    }

    /// Each row's time, or NaN.
    fn times(&self, table: &mut RawTable) -> Result<Vec<f64>> {
        let [name, _] = self.names(table);
        let kind = match (typing::kind(table, self.time), self.time_in_training) {
            (ColumnKind::Dates, _) => {
                let problem = format!("the target {name} holds dates, and not lengths of time");
                let remedy = "give the time from the start of each row's follow-up to its event or \
                              its last contact, such as the days between two dates";
                return Err(Error::data(problem, remedy).about(RunSetting::Target));
            }
            (_, Some(column)) => trained_kind(table, self.time, column)?,
            (ColumnKind::Durations, None) => ColumnKind::Durations,
            (ColumnKind::Numbers | ColumnKind::Words, None) => ColumnKind::Numbers,
        };
        typing::convert(table, self.time, kind, or_other_times)?;
        let times: Vec<f64> = table.column(self.time).map(|cell| cell.value()).collect();

        if let Some(row) = times.iter().position(|&time| time < 0.0) {
            let problem = match times.iter().filter(|&&time| time < 0.0).count() - 1 {
                0 => "is a negative time".into(),
                more => format!("is a negative time, as in {}", count(more, "more row")),
            };
            let remedy = "count each time from the start of that row's follow-up";
            let error = table.fault(row, self.time, &problem, remedy);
            return Err(error.or("name the value as missing").about(RunSetting::Missing));
        }
        if times.iter().all(|&time| time.is_nan() || time == 0.0 || time == 1.0) {
            let problem = format!("the target {name} is only ever 0 or 1, so it holds no times");
            let remedy = "name the column that says how long each row was followed";
            return Err(Error::setting(problem, remedy).about(RunSetting::Target));
        }
        Ok(times)
    }

    /// Some tables give a time only for the event, or leave the event empty if there was none.
    /// Leaving out such rows would lose just those that did well.
    fn refuse_lost_rows(
        &self,
        table: &RawTable,
        times: &[f64],
        events: &[Option<bool>],
    ) -> Result<()> {
        let [time, event] = self.names(table);
        // How many rows have this event, and how many of those have no time.
        let tally = |kind: Option<bool>| {
            let rows = || times.iter().zip(events).filter(|(_, event)| **event == kind);
            (rows().count(), rows().filter(|(time, _)| time.is_nan()).count())
        };
        let [had_event, censored, unknown] = [Some(true), Some(false), None].map(tally);
        let mostly_lacks = |(rows, untimed): (usize, usize)| 2 * untimed > rows;
        if mostly_lacks(censored) != mostly_lacks(had_event) && censored.0.min(had_event.0) > 1 {
            let ((rows, untimed), which) = if mostly_lacks(censored) {
                (censored, "censored rows")
            } else {
                (had_event, "rows that had the event")
            };
            let problem = format!(
                "the target {time} is missing in {untimed} of the {rows} {which}, and leaving \
                 those out would bias every estimate"
            );
            let remedy = "give one column with the time of the event or else of the last contact";
            return Err(Error::data(problem, remedy).about(RunSetting::Target));
        }
        let followed = unknown.0 - unknown.1;
        if censored.0 == 0 && followed > 0 {
            let problem = format!(
                "the event {event} is missing in {} with a time, and no row is marked as censored",
                count(followed, "row")
            );
            return Err(Error::data(problem, "write 0 where there was no event")
                .or("delete the rows whose outcome is unknown"));
        }
        Ok(())
    }

    fn no_events(&self, table: &RawTable, column: &EventColumn) -> Error {
        let [_, event] = self.names(table);
        let problem = if column.event.is_empty() {
            format!("no row had the event: {event} holds only {}", listed(&column.censored))
        } else {
            format!("no row in which {event} is {} has a time", listed(&column.event))
        };
        Error::data(problem, "give rows that had the event")
            .or("name the value that is the event")
            .about(RunSetting::Positive)
    }
}

fn or_other_times(error: Error) -> Error {
    let error = error.or("name the value as missing").about(RunSetting::Missing);
    error.or("name the column that says how long each row was followed").about(RunSetting::Target)
}
