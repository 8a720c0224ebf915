//! An account of how a table was read.

use std::fmt::{self, Display};

use nestcv_core::{Features, RunSetting};
use serde::{Deserialize, Serialize};

use crate::follow_up::EventReading;
use crate::matching::Matching;
use crate::message::{count, joined, listed, quoted};
use crate::missing_codes::SuspectCode;
use crate::raw::RawTable;

/// How the rows and columns were read. It displays as a few lines that are safe for a terminal.
///
/// The serialised form is the same for one table in any format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reading {
    /// The sheet, if the file is a workbook.
    #[serde(skip)]
    pub sheet: Option<String>,
    /// The rows above the header that were passed over, not counting blank ones.
    #[serde(skip)]
    pub title_rows: usize,
    /// The rows that are used.
    pub rows: usize,
    /// The target's name, as the header spells it.
    pub target: String,
    /// The events, if the target is the time to one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub event: Option<EventReading>,
    /// The number of numeric features.
    pub numeric: usize,
    /// The categorical features, each with its number of levels.
    pub categorical: Vec<(String, usize)>,
    /// The features whose numbers were put in the bands that a model knows them by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub banded: Vec<String>,
    /// The features that were read from dates.
    pub dates: Vec<String>,
    /// The features that were read from durations or times of day.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub durations: Vec<String>,
    /// The numbers that look like codes for missing values. They are for the caller to show.
    #[serde(skip)]
    pub suspect_codes: Vec<SuspectCode>,
    /// The columns that have no role and are not features.
    pub left_out: Vec<(String, Reason)>,
    /// The features that have missing cells, each with their number.
    pub missing: Vec<(String, usize)>,
    /// The rows that were left out for having no target, or no event.
    pub rows_without_target: usize,
    /// The columns of a transposed table that describe its features, and so are no samples.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub annotations: Vec<String>,
    /// How the samples were matched, if a table was joined.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matching: Option<Matching>,
}

/// Why a column is not a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    /// The user dropped it.
    Dropped,
    /// It has no values.
    Empty,
    /// It comes first and has no name, as row labels do.
    Unnamed,
    /// It counts the rows.
    Counter,
    /// It names rows or subjects.
    Identifier,
    /// The user named it as the rows' ID.
    Id,
    /// It is in the joined table, and has no role.
    Joined,
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dropped => "dropped",
            Self::Empty => "empty",
            Self::Unnamed => "no name",
            Self::Counter => "a row counter",
            Self::Identifier => "an identifier",
            Self::Id => "the ID",
            Self::Joined => "in the joined table",
        })
    }
}

impl Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, |_| None)
    }
}

impl Reading {
    /// What is known once the cells are read.
    pub(crate) fn of(table: &RawTable, target: usize) -> Self {
        Self {
            sheet: table.sheet.clone(),
            title_rows: table.title_rows,
            target: table.names()[target].clone(),
            annotations: table.annotations.clone(),
            matching: table.matching.clone(),
            ..Self::default()
        }
    }

    /// Adds what kinds of column the features are, and which have missing cells.
    pub fn add_features(&mut self, features: &Features) {
        if features.raw().missing {
            for (column, &present) in features.columns().iter().zip(&features.moments().count) {
                let missing = features.nrows() - present as usize;
                self.missing.extend((missing > 0).then(|| (column.name.clone(), missing)));
            }
        }
        for column in features.columns().iter() {
            match &column.levels {
                Some(levels) => self.categorical.push((column.name.clone(), levels.len())),
                None if column.is_date => self.dates.push(column.name.clone()),
                None if column.notation.is_duration => self.durations.push(column.name.clone()),
                None => self.numeric += 1,
            }
        }
    }

    /// The rows that have no target, or that the joined table lacks.
    pub(crate) fn rows_without_outcome(&self) -> usize {
        self.rows_without_target + self.matching.as_ref().map_or(0, |it| it.only_in_first.len())
    }

    /// The lines that it displays as, with a front end's own names for settings.
    pub fn worded(&self, name: impl Fn(RunSetting) -> Option<&'static str>) -> String {
        fmt::from_fn(|f| self.write(f, &name)).to_string()
    }

    fn write(
        &self,
        f: &mut fmt::Formatter<'_>,
        name: impl Fn(RunSetting) -> Option<&'static str>,
    ) -> fmt::Result {
        write!(f, "Read {}", count(self.rows, "row"))?;
        if let Some(sheet) = &self.sheet {
            write!(f, " of sheet {}", quoted(sheet))?;
        }
        if self.title_rows > 0 {
            write!(f, " below {}", count(self.title_rows, "title row"))?;
        }
        let others = self.categorical.len() + self.dates.len() + self.durations.len();
        let features = count(self.numeric + others, "feature");
        write!(f, ": target {} and {features}, {} numeric", quoted(&self.target), self.numeric)?;

        if let Some(matching) = &self.matching {
            write!(f, "\n  joined: {matching}")?;
        }
        if !self.annotations.is_empty() {
            write!(f, "\n  no samples, since they hold words: {}", listed(&self.annotations))?;
        }
        if let Some(event) = &self.event {
            write!(f, "\n  {event}")?;
        }
        if !self.categorical.is_empty() {
            let levels = annotated(&self.categorical, |&levels| count(levels, "level"));
            write!(f, "\n  categorical: {levels}")?;
        }
        if !self.banded.is_empty() {
            write!(f, "\n  numbers, put in the model's bands: {}", listed(&self.banded))?;
        }
        if !self.dates.is_empty() {
            write!(f, "\n  dates, as days: {}", listed(&self.dates))?;
        }
        if !self.durations.is_empty() {
            write!(f, "\n  durations or times of day, as days: {}", listed(&self.durations))?;
        }
        if !self.left_out.is_empty() {
            write!(f, "\n  left out: {}", annotated(&self.left_out, Reason::to_string))?;
            let is_guess = |reason| !matches!(reason, Reason::Dropped | Reason::Empty | Reason::Id);
            if self.left_out.iter().any(|&(_, reason)| is_guess(reason)) {
                let keep = name(RunSetting::Keep).unwrap_or("keeping a column");
                write!(f, "; {keep} overrules this")?;
            }
        }
        if !self.missing.is_empty() {
            write!(f, "\n  missing cells: {}", annotated(&self.missing, usize::to_string))?;
        }
        if self.rows_without_target > 0 {
            let absent = if self.event.is_some() { "no time or no event" } else { "no target" };
            write!(f, "\n  {absent}: {} left out", count(self.rows_without_target, "row"))?;
        }
        Ok(())
    }
}

fn annotated<T>(columns: &[(String, T)], note: impl Fn(&T) -> String) -> String {
    joined(columns.iter().map(|(name, fact)| format!("{} ({})", quoted(name), note(fact))))
}
