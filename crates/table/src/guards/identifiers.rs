//! Columns that name rows or subjects. A model learns the order of the rows from the first kind,
//! and recognises its test subjects by the second.

use std::hash::BuildHasher;

use foldhash::fast::{FixedState, RandomState};
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use nestcv_core::{Error, Result, RunSetting};
use rayon::prelude::*;

use crate::Reason;
use crate::cells::{number, word};
use crate::message::quoted;
use crate::raw::{RawTable, Stored};
use crate::typing::ColumnKind;

const ID_WORDS: [&str; 8] = ["id", "pid", "ptid", "uid", "uuid", "guid", "identifier", "mrn"];
const SUBJECTS: [&str; 17] = [
    "patient",
    "pat",
    "subject",
    "subj",
    "usubj",
    "participant",
    "person",
    "individual",
    "animal",
    "mouse",
    "donor",
    "student",
    "respondent",
    "customer",
    "client",
    "user",
    "household",
];
const RECORDS: [&str; 7] = ["row", "record", "sample", "case", "obs", "serial", "specimen"];
const NUMBERINGS: [&str; 9] = ["", "id", "no", "nr", "num", "number", "code", "name", "names"];

/// What pandas and R call an index that had no name.
const UNNAMED: [&str; 3] = ["Unnamed: 0", "__index_level_0__", "...1"];

/// Why the column is no feature, if it is not. An identifier that repeats is an error unless
/// the `group` column keeps each subject's rows together, because leaving it out would not.
pub(crate) fn judge(
    table: &RawTable,
    column: usize,
    kind: ColumnKind,
    group: Option<usize>,
) -> Result<Option<Reason>> {
    let name = &table.names()[column];
    if (column == 0 && table.is_unnamed(column)) || UNNAMED.contains(&name.as_str()) {
        return Ok(Some(Reason::Unnamed));
    }
    if kind == ColumnKind::Numbers && is_counter(table, column) {
        return Ok(Some(Reason::Counter));
    }
    let present = || table.column(column).filter(|&cell| !table.is_missing(cell));
    let is_fraction = |cell| table.number(cell).is_some_and(|value| !number::is_whole(value));
    let words = words(name);
    let names_subjects = names_one_of(&words, &SUBJECTS)
        || [words.first(), words.last()].iter().flatten().any(|word| ID_WORDS.contains(&&***word));
    let may_identify = match kind {
        ColumnKind::Words => true,
        ColumnKind::Dates => false,
        ColumnKind::Numbers => {
            (names_subjects || names_one_of(&words, &RECORDS)) && !present().any(is_fraction)
        }
    };
    if !may_identify {
        return Ok(None);
    }

    let spellings: Vec<_> = present().collect::<IndexSet<_, RandomState>>().into_iter().collect();
    let key =
        |&cell: &Stored| FixedState::default().hash_one(word::level_key(&table.spelling(cell)));
    let keys: Vec<_> = spellings.par_iter().map(key).collect();
    let (rows, values) = (present().count(), keys.into_iter().collect::<HashSet<_>>().len());
    // In a long list of names, a few are alike by chance.
    let namesakes = if names_subjects { 0 } else { rows / 100 };
    if values + namesakes >= rows && rows > 2 {
        return Ok(Some(Reason::Identifier));
    }
    // A name is evidence, so with it fewer values and more rows for each are enough.
    let rows_each = rows.div_ceil(values.max(1));
    let repeats = if names_subjects {
        (values >= 10 && rows_each <= 5 * values) || (values >= 5 && rows_each <= values)
    } else {
        values >= 15 && rows_each <= (values / 4).min(10)
    };
    if !repeats || 2 * rows < table.rows() {
        return Ok(None);
    }
    if group.is_some_and(|group| !names_subjects || lies_within(table, column, group)) {
        return Ok(names_subjects.then_some(Reason::Identifier));
    }
    let name = quoted(name);
    Err(Error::design(
        format!(
            "column {name} looks like an identifier that repeats ({values} values in {rows} \
             rows), so a model could be tested on subjects that it was trained on"
        ),
        "keep each subject's rows together",
    )
    .about(RunSetting::Group)
    .or("leave the column out")
    .about(RunSetting::Drop)
    .or("use it as a feature")
    .about(RunSetting::Keep))
}

/// Whether the rows of each subject are all in one group.
fn lies_within(table: &RawTable, column: usize, group: usize) -> bool {
    let key = |cell| word::level_key(&table.spelling(cell));
    let pairs: HashSet<_> = table.column(column).zip(table.column(group)).collect();
    let mut group_of = HashMap::default();
    let mut known = pairs.into_iter().filter(|&(subject, _)| !table.is_missing(subject));
    known.all(|(subject, group)| *group_of.entry(key(subject)).or_insert(key(group)) == key(group))
}

/// Whole numbers that go up by one, or that fill their range too well to be all different by
/// chance, as a counter does after rows are shuffled or filtered.
fn is_counter(table: &RawTable, column: usize) -> bool {
    let rows = table.rows();
    let (mut seen, mut low, mut high) = (HashSet::default(), f64::INFINITY, f64::NEG_INFINITY);
    let mut in_order = true;
    for cell in table.column(column) {
        let Some(value) = table.number(cell).filter(|&value| number::is_whole(value)) else {
            return false;
        };
        in_order &= seen.is_empty() || value == high + 1.0;
        (low, high) = (low.min(value), high.max(value));
        if high - low >= 2.0 * rows as f64 || !seen.insert(Stored::number(value)) {
            return false;
        }
    }
    rows >= if in_order { 6 } else { 40 }
}

/// Whether the words are one of `things`, alone or as in `patient no` and `patientid`.
fn names_one_of(words: &[String], things: &[&str]) -> bool {
    let name = words.concat();
    let mut endings = things.iter().filter_map(|thing| name.strip_prefix(thing));
    endings.any(|ending| NUMBERINGS.contains(&ending))
}

/// The words of `visit_id`, `Visit ID` or `visitId`, in lower case.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for c in name.chars() {
        if previous.is_lowercase() && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        previous = c;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
