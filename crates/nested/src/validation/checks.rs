//! What would make the score of a new table wrong: other labels, other units, or rows that the
//! model was trained on.

use std::sync::Arc;

use nestcv_core::{Dataset, Error, Result, RunSetting, Target, Task, count, printable};
use nestcv_search::{ColumnSummary, Pipeline, TableSummary, Training};

use crate::results::{ColumnShift, Note, NoteKind, Shift};
use crate::text::shift::clause;

/// The most columns or labels that a message names.
const MOST_NAMED: usize = 5;

/// Populations seldom differ by this many standard deviations. Pounds for kilograms give about 3,
/// and 1 and 2 for 0 and 1 give 2 or more.
const SUSPECT_DIFFERENCE: f64 = 1.5;
/// And chance does not give this many standard errors.
const SUSPECT_ERRORS: f64 = 5.0;

/// The dataset with its labels as indices into the model's classes, matched by name.
pub(super) fn in_terms_of(model: &Pipeline, data: &Dataset) -> Result<Dataset> {
    if **data.features().columns() != *model.columns() {
        let remedy = "give the model's columns, with the same names and levels and in order";
        return Err(Error::data("the columns are not those that the model knows", remedy));
    }
    if data.task() != model.task() {
        return Err(other_task(model.task(), data.task()));
    }
    let (Target::Classes { labels, classes: given }, Some(known)) =
        (data.target(), model.classes())
    else {
        return Ok(data.clone());
    };
    let matched = |name: &String| known.names.iter().position(|other| other == name);
    let class_of: Vec<Option<usize>> = given.names.iter().map(matched).collect();
    let mut matched_labels = Vec::with_capacity(labels.len());
    for &label in labels {
        let Some(class) = class_of[label] else {
            let known = some_of(known.names.iter().map(|name| quoted(name)), ", ");
            let name = quoted(&given.names[label]);
            let problem =
                format!("the outcome is {name} in some rows, but the classes are {known}");
            let remedy = "spell the outcomes as in training, or leave those rows out";
            return Err(Error::data(problem, remedy));
        };
        matched_labels.push(class);
    }
    data.with_target(Target::Classes { labels: matched_labels, classes: Arc::new(known.clone()) })
}

fn other_task(predicted: Task, given: Task) -> Error {
    let [predicted, given] = [predicted, given].map(|task| match task {
        Task::Classification => "classes",
        Task::Regression => "numbers",
        Task::Survival => "times to an event",
    });
    let problem = format!("the model predicts {predicted}, but the outcome holds {given}");
    Error::data(problem, "give the outcome that it was trained on").about(RunSetting::Target)
}

/// Refuses numbers of another order of magnitude than in training, unless the user vouches for them.
pub(super) fn refuse_other_units(model: &Pipeline, data: &Dataset, kept: &[String]) -> Result<()> {
    let outcome = data.provenance().outcome.as_deref().unwrap_or("outcome");
    let is_same = |one: &str, other: &str| one.to_lowercase() == other.to_lowercase();
    let names = || model.columns().iter().map(|column| column.name.as_str()).chain([outcome]);
    if let Some(name) = kept.iter().find(|kept| !names().any(|name| is_same(name, kept))) {
        let problem = format!("the model has no column called {}", quoted(name));
        return Err(Error::setting(problem, "check the name").about(RunSetting::Keep));
    }

    let mut unlike = Vec::new();
    if let Some(how) = model.training().and_then(|it| it.other_unit_of_outcome(data.target())) {
        unlike.push((outcome, how));
    }
    for (index, how) in model.profile().iter().flat_map(|it| it.other_units(data.features())) {
        unlike.push((&model.columns()[index].name, how));
    }
    unlike.retain(|(name, _)| !kept.iter().any(|kept| is_same(name, kept)));
    let found: Vec<_> =
        unlike.iter().map(|(name, how)| format!("column {} {how}", quoted(name))).collect();
    if found.is_empty() {
        return Ok(());
    }
    let problem = format!("the units seem to differ: {}", some_of(found.into_iter(), "; "));
    Err(Error::data(problem, "give each column the unit and decimal mark that it had in training")
        .or("if the rows truly differ so much, vouch for the column")
        .about(RunSetting::Keep))
}

/// How a table stands to that of training.
pub(super) struct Likeness {
    pub(super) shift: Option<Shift>,
    pub(super) rows_seen: usize,
    pub(super) notes: Vec<Note>,
}

impl Likeness {
    pub(super) fn of(data: &Dataset, training: Option<&Training>) -> Self {
        let table = TableSummary::of(data);
        let mut notes = on_unusable_cells(data, &table, training);
        notes.extend(on_missing_outcomes(data));
        let Some(training) = training else {
            let message = "The model keeps no record of its training rows, so this table cannot \
                           be compared with them. Make sure that the units are the same, and that \
                           none of these rows trained it.";
            notes.push(Note::new(NoteKind::Data, message));
            return Self { shift: None, rows_seen: 0, notes };
        };
        let shift = Shift::new(&training.table, &table, data);
        let rows_seen = training.rows_seen_in(data);
        notes.splice(..0, on_seen_rows(rows_seen, data.nrows()));
        notes.extend(on_large_shifts(&shift, data.nrows()));
        notes.extend(on_groups(training, data));
        Self { shift: Some(shift), rows_seen, notes }
    }
}

/// Says so if the model was trained on some of these rows.
fn on_seen_rows(seen: usize, rows: usize) -> Option<Note> {
    let which = match seen {
        0 => return None,
        _ if seen == rows => "these very rows".into(),
        _ => format!("about {seen} of these {rows} rows"),
    };
    let message = format!(
        "The model was trained on {which}, so the scores flatter it and are no validation. Give \
         rows that it never saw, or report the nested estimate of its run."
    );
    Some(Note::new(NoteKind::PossibleLeak, message))
}

/// Says so if over a tenth of the rows were left out, which can bias the rest.
fn on_missing_outcomes(data: &Dataset) -> Option<Note> {
    let absent = data.provenance().rows_without_outcome;
    let all = data.nrows() + absent;
    let message = format!(
        "The outcome is missing in {absent} of {all} rows, which are left out. If they differ from \
         the rest, as those with a short follow-up do, the scores and the calibration are biased."
    );
    (10 * absent > all).then(|| Note::new(NoteKind::Data, message))
}

/// Says so if the intervals do not allow for groups that the model's own run did.
fn on_groups(training: &Training, data: &Dataset) -> Option<Note> {
    let column = training.group.as_deref().filter(|_| data.rows().groups().is_none())?;
    let message = format!(
        "The model's run kept rows together by {}, but the intervals here take the rows as \
         independent. If several are of one subject, declare the groups.",
        quoted(column)
    );
    Some(Note::new(NoteKind::Data, message))
}

/// Names the features whose cells tell the model nothing: a caution if most of what it had in
/// training is lost, and otherwise a note on any levels that it never saw.
fn on_unusable_cells(data: &Dataset, new: &TableSummary, training: Option<&Training>) -> Vec<Note> {
    let (mut lost, mut partly_unseen) = (Vec::new(), Vec::new());
    for (index, column) in data.features().columns().iter().enumerate() {
        let missing = new.columns[index].missing();
        let unseen = match &new.columns[index] {
            ColumnSummary::Levels { shares, .. } => (1.0 - missing) * shares[shares.len() - 1],
            ColumnSummary::Numbers { .. } => 0.0,
        };
        let (what, share) = if missing > unseen {
            ("is empty", missing)
        } else {
            ("has a level that training never saw", unseen)
        };
        let finding = |what: &str, share: f64| {
            let (name, rows) = (quoted(&column.name), (share * new.rows as f64).round());
            format!("{name} {what} in {rows} of {}", count(new.rows, "row"))
        };
        let usable_before = training.map_or(1.0, |it| 1.0 - it.table.columns[index].missing());
        if 1.0 - missing - unseen < usable_before / 2.0 {
            let levels = column.levels.as_ref().filter(|_| unseen >= missing);
            let known = levels.map(|all| some_of(all.iter().map(|level| quoted(level)), ", "));
            let known = known.map(|known| format!(" (its levels were {known})"));
            lost.push(finding(what, share) + &known.unwrap_or_default());
        } else if unseen > 0.0 {
            partly_unseen.push(finding("has a level that training never saw", unseen));
        }
    }
    let mut notes = Vec::new();
    if !lost.is_empty() {
        let message = format!(
            "Column {}. The model can make no use of such cells. If they are only written in \
             another way than in training, the scores are wrong.",
            some_of(lost.into_iter(), "; ")
        );
        notes.push(Note::new(NoteKind::UnlikeTraining, message));
    }
    if !partly_unseen.is_empty() {
        let columns = some_of(partly_unseen.into_iter(), "; ");
        let message = format!("Column {columns}. Such a cell counts as none of the known levels.");
        notes.push(Note::new(NoteKind::Data, message));
    }
    notes
}

/// Names the columns that differ by more than populations usually do.
fn on_large_shifts(shift: &Shift, rows: usize) -> Option<Note> {
    let error = (1.0 / rows as f64 + 1.0 / shift.training_rows as f64).sqrt();
    let is_suspect = |it: &&ColumnShift| {
        // Later dates are expected, and empty columns and unseen levels have a note of their own.
        let is_unseen = it.level.is_some() && it.level == it.column.levels.as_ref().map(Vec::len);
        let is_explained =
            it.column.is_date || it.new.missing() == 1.0 || is_unseen || is_same_size(it);
        !is_explained && it.size() >= SUSPECT_DIFFERENCE.max(SUSPECT_ERRORS * error)
    };
    let clauses: Vec<String> = shift.columns().filter(is_suspect).map(clause).collect();
    if clauses.is_empty() {
        return None;
    }
    let message = format!(
        "These rows differ greatly from those of training: {}. If that comes from another unit or \
         coding, and not from another population, the scores are wrong.",
        some_of(clauses.into_iter(), "; ")
    );
    Some(Note::new(NoteKind::UnlikeTraining, message))
}

/// No unit or coding changes a mean by only a few per cent, as a later calendar year does.
fn is_same_size(shift: &ColumnShift) -> bool {
    match (&shift.training, &shift.new) {
        (ColumnSummary::Numbers { mean: before, .. }, ColumnSummary::Numbers { mean, .. }) => {
            (mean - before).abs() < 0.05 * before.abs()
        }
        _ => false,
    }
}

/// The first few items, and the number of the rest.
fn some_of(mut items: impl Iterator<Item = String>, separator: &str) -> String {
    let first = items.by_ref().take(MOST_NAMED).collect::<Vec<_>>().join(separator);
    match items.count() {
        0 => first,
        rest => format!("{first}{separator}and {rest} more"),
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", printable(name))
}
