//! What only the user can judge in a table that was read.

use nestcv::nested::{NestedCv, Note, NoteKind};
use nestcv::{RunSetting, printable};
use nestcv_table::{EventReading, Loaded, Matching, NewRows, SuspectCode};

use crate::Wording;

/// Adds the subgroups of a table that was read to learn from, and the notes on it.
pub fn with_table(mut cv: NestedCv, table: &Loaded, wording: Wording) -> NestedCv {
    for subgroups in &table.subgroups {
        cv = cv.by(subgroups.clone());
    }
    let on_dates = on_dates(table, wording).map(|message| Note::new(NoteKind::Data, message));
    for note in on_dates.into_iter().chain(on_cohort(table, wording)) {
        cv = cv.note(note);
    }
    cv
}

/// The notes on any table with outcomes.
pub(crate) fn on_cohort(table: &Loaded, wording: Wording) -> Vec<Note> {
    let messages = [
        table.reading.event.as_ref().and_then(|events| on_events(events, wording)),
        table.reading.matching.as_ref().and_then(on_unmatched),
        on_suspect_codes(&table.reading.suspect_codes, wording),
    ];
    messages.into_iter().flatten().map(|message| Note::new(NoteKind::Data, message)).collect()
}

/// Only the user knows whether events of 1 and 2 follow R's custom.
pub fn on_events(events: &EventReading, wording: Wording) -> Option<String> {
    let column = events.column.name.as_deref().filter(|_| events.is_by_custom)?;
    Some(format!(
        "In column \"{}\", 2 is taken for the event and 1 for censoring, as in R's survival \
         package. If 1 is the event, name it in {}.",
        printable(column),
        wording(RunSetting::Positive)?,
    ))
}

/// Only the user knows whether samples were meant to be left out, or are misnamed.
pub fn on_unmatched(matching: &Matching) -> Option<String> {
    let is_whole = matching.only_in_first.is_empty();
    (!is_whole).then(|| format!("Not every sample is in the joined table: {matching}."))
}

/// Only the user knows whether a date, which may be one of birth, orders the rows.
fn on_dates(table: &Loaded, wording: Wording) -> Option<String> {
    let is_unordered = table.dataset.rows().times().is_none() && table.folds.is_none();
    let column = table.reading.dates.first().filter(|_| is_unordered)?;
    let time = wording(RunSetting::Time)?;
    Some(format!(
        "The splits ignore the dates in column \"{column}\". If the model is to predict later \
         dates, name that column in {time}, or the score is too good."
    ))
}

/// Only the user knows whether a number such as -999 is a value. Names the first few that may not be.
pub fn on_suspect_codes(codes: &[SuspectCode], wording: Wording) -> Option<String> {
    const MOST_NAMED: usize = 5;
    if codes.is_empty() {
        return None;
    }
    let named: Vec<_> = codes.iter().take(MOST_NAMED).map(SuspectCode::to_string).collect();
    let mut message = named.join("; ");
    if codes.len() > MOST_NAMED {
        message += &format!("; and so on, {} in all", codes.len());
    }
    let remedy = match wording(RunSetting::Missing) {
        Some(missing) => format!("name it in {missing}"),
        None => "empty those cells".into(),
    };
    Some(format!(
        "What looks like a code for a missing value is used as it stands: {message}. If it is \
         one, {remedy}."
    ))
}

/// A warning for each column of new rows that has levels which training never saw.
pub fn on_unseen_levels(new: &NewRows) -> Vec<String> {
    let warning = |(column, cells): &(String, usize)| {
        format!(
            "column \"{}\" has a level that training never saw in {cells} of {} rows; it counts as \
             none of the known levels",
            printable(column),
            new.features.nrows(),
        )
    };
    new.unseen.iter().map(warning).collect()
}
