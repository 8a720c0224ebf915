//! A table with outcomes, read as a model's training rows were, so that the model can be scored.

use std::sync::Arc;

use indexmap::IndexMap;
use nestcv_core::{
    Classes, Column, Dataset, Error, EventColumn, Provenance, Result, RunSetting, Target,
};

use crate::dataset::Loaded;
use crate::event_codes::Known;
use crate::follow_up;
use crate::guards::stray_rows;
use crate::ids::RowIds;
use crate::levels::ranks;
use crate::message::{count, joined, listed, quoted};
use crate::model_columns::{ModelColumns, level_indices, trained_kind};
use crate::names::NameIndex;
use crate::raw::{Header, RawTable, Storage};
use crate::roles::{Role, two_roles};
use crate::subgroups::SubgroupColumn;
use crate::typing::{self, ColumnKind};
use crate::{Reading, Source, missing_codes};

/// The groups of training are looked for in a new table only if it has this many.
const FEWEST_GROUPS: usize = 10;

/// What a model knows of its table, and what the user says about a new one.
#[derive(Clone, Debug)]
pub struct Cohort<'a> {
    /// The model's features.
    pub columns: &'a [Column],
    /// The model's classes; none for regression or survival.
    pub classes: Option<&'a Classes>,
    /// The name of the outcome in the new table, and how it was written in training.
    pub outcome: Column,
    /// The column of events, if the outcome is the time to one.
    pub event: Option<String>,
    /// The value there that is the event, or several with commas between them.
    pub positive: Option<String>,
    /// How the events were written in training. The same values in the same column mean the same.
    pub event_in_training: Option<&'a EventColumn>,
    /// The column that says which rows belong together.
    pub group: Option<String>,
    /// The column that did so in training. It stands in for `group` if the table has it with at
    /// least 10 values. Fewer are sites, of which the rows are the sample.
    pub group_in_training: Option<String>,
    /// Columns of groups or subgroups whose cells are levels exactly as they are typed.
    pub categorical: Vec<String>,
}

impl<'a> Cohort<'a> {
    /// Independent rows, with their outcome in the column of this name.
    pub fn new(columns: &'a [Column], classes: Option<&'a Classes>, outcome: &str) -> Self {
        let outcome = Column::numeric(outcome);
        Self {
            columns,
            classes,
            outcome,
            event: None,
            positive: None,
            event_in_training: None,
            group: None,
            group_in_training: None,
            categorical: Vec::new(),
        }
    }
}

/// Reads the columns that a model was trained on, as [`read_features`](crate::read_features) does,
/// and their outcome. Its labels are matched to the model's classes by name. Rows that have none
/// are left out and counted.
///
/// ```
/// use nestcv_core::{Classes, Column};
/// use nestcv_table::{Cohort, Source, read_cohort};
///
/// let columns = [Column::numeric("age")];
/// let classes = Classes { names: vec!["ill".into(), "well".into()], positive: 0 };
/// let source = Source::bytes("new.csv", "state,age\nWell,31\n,58\nwell,47\n");
/// let loaded = read_cohort(&source, &Cohort::new(&columns, Some(&classes), "state"))?;
/// assert_eq!(loaded.dataset.labels()?, [1, 1]);
/// assert_eq!(loaded.rows, [0, 2]);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
pub fn read_cohort(source: &Source, cohort: &Cohort) -> Result<Loaded> {
    load(source, cohort).map_err(|error| error.within(source.name()))
}

fn load(source: &Source, cohort: &Cohort) -> Result<Loaded> {
    let expected = cohort.columns.iter().chain([&cohort.outcome]).map(|it| it.name.as_str());
    let expected = expected.chain(cohort.event.as_deref()).chain(cohort.group.as_deref());
    let mut header = Header::find(source, expected)?;
    let model = ModelColumns::find(&mut header, cohort.columns)?;
    let places = Places::find(&header, source, cohort, &model)?;
    if places.group.or(places.group_in_training).is_some() {
        header.allow_repeated_samples();
    }
    if cohort.outcome.notation.points_between_thousands {
        header.expect_decimal_commas();
    }
    let codes = missing_codes::by_column(&source.missing, header.names())?;
    let features = model.storage(header.names())?;
    let storage = |column| places.storage(column, features[column], cohort);
    let mut table = header.read_rows(storage, |column| features[column] != Storage::Skip)?;

    let ids = places.id.map(|column| RowIds::of(&table, column));
    model.clear_missing_codes(&mut table, &codes);
    missing_codes::clear(&mut table, places.outcome, &cohort.outcome.notation.missing_codes);
    missing_codes::clear(&mut table, places.outcome, &codes[places.outcome]);
    if let Some(event) = places.event {
        let remembered = cohort.event_in_training.map(|column| &column.missing_codes[..]);
        missing_codes::clear(&mut table, event, remembered.unwrap_or_default());
        missing_codes::clear(&mut table, event, &codes[event]);
    }
    let mut by = Vec::new();
    for &column in &places.by {
        if Some(column) != places.group.or(places.group_in_training) {
            missing_codes::clear(&mut table, column, &codes[column]);
        }
        by.push(SubgroupColumn::read(&table, column, places.categorical.contains(&column))?);
    }

    stray_rows::check_labels(&table)?;
    let (target, rows, event) = match places.event {
        None => {
            let (target, rows) = read_outcome(&mut table, places.outcome, cohort)?;
            (target, rows, None)
        }
        Some(event) => {
            let (time, time_in_training) = (places.outcome, Some(&cohort.outcome));
            let known = Known {
                positive: cohort.positive.as_deref(),
                in_training: cohort.event_in_training,
            };
            let read =
                follow_up::Columns { time, event, time_in_training }.read(&mut table, known)?;
            (read.target, read.rows, Some(read.events))
        }
    };
    let mut reading = Reading {
        event,
        rows: rows.len(),
        rows_without_target: table.rows() - rows.len(),
        ..Reading::of(&table, places.outcome)
    };
    let positions = rows.iter().map(|&row| table.position(row)).collect();
    table.keep_rows(&rows);

    // The groups come first, since their column may also be a feature, which is then converted.
    let as_typed = |column| places.categorical.contains(&column);
    let has_many_values = |&column: &usize| table.distinct_values(column) >= FEWEST_GROUPS;
    let group = places.group.or(places.group_in_training.filter(has_many_values));
    let groups = group.map(|column| ranks(&table, column, Role::Group, as_typed(column)));
    let groups = groups.transpose()?;
    let mut numeric = model.convert_numbers(&mut table)?;
    stray_rows::check_sums(&table)?;
    if cohort.classes.is_none() {
        numeric.push(places.outcome);
    }
    reading.suspect_codes = missing_codes::suspects(&table, &numeric);
    let provenance = Provenance {
        outcome: Some(reading.target.clone()),
        event: reading.event.as_ref().map(|event| event.column.clone()),
        group: group.map(|column| table.names()[column].clone()),
        rows_without_outcome: reading.rows_without_outcome(),
        ..Provenance::default()
    };
    reading.banded = model.encode_levels(&mut table).banded;
    let features = model.features(table)?;
    reading.add_features(&features);

    let mut dataset = Dataset::new(features, target)?.with_provenance(provenance);
    if let Some(groups) = groups {
        dataset = dataset.with_groups(groups)?;
    }
    Ok(Loaded {
        dataset,
        folds: None,
        rows: positions,
        ids: ids.map(|ids| ids.among(&rows)),
        subgroups: by.into_iter().map(|column| column.among(&rows)).collect::<Result<_>>()?,
        reading,
    })
}

/// Where the columns that the user names are in the header.
struct Places {
    outcome: usize,
    event: Option<usize>,
    group: Option<usize>,
    group_in_training: Option<usize>,
    id: Option<usize>,
    by: Vec<usize>,
    categorical: Vec<usize>,
}

impl Places {
    fn find(
        table: &Header,
        source: &Source,
        cohort: &Cohort,
        model: &ModelColumns,
    ) -> Result<Self> {
        let header = table.names();
        let names = NameIndex::new("column", header);
        let find = |name: &str, what: &str, setting| {
            let Some(column) = names.get(name)? else {
                let problem = format!("there is no column {} for {what}", quoted(name));
                let nearest = listed(names.nearest(name));
                let remedy = format!("the nearest names are {nearest}, so name its column");
                return Err(Error::setting(problem, remedy).about(setting));
            };
            if model.places.contains(&column) {
                let problem =
                    format!("column {} is a feature of the model", quoted(&header[column]));
                return Err(
                    Error::setting(problem, format!("name the column of {what}")).about(setting)
                );
            }
            Ok(column)
        };
        let outcome = find(&cohort.outcome.name, "the outcome", RunSetting::Target)?;
        let event = cohort.event.as_ref().map(|name| find(name, "the event", RunSetting::Event));
        let event = event.transpose()?;
        let group = names.find_all(cohort.group.as_slice(), RunSetting::Group)?.pop();
        if group == Some(outcome) {
            return Err(two_roles(&header[outcome], Role::Target, Role::Group));
        }
        if event == Some(outcome) {
            return Err(two_roles(&header[outcome], Role::Target, Role::Event));
        }
        if let Some(event) = event.filter(|&event| group == Some(event)) {
            return Err(two_roles(&header[event], Role::Event, Role::Group));
        }
        let group_in_training = match &cohort.group_in_training {
            Some(name) if group.is_none() => names.get(name)?,
            _ => None,
        };
        Ok(Self {
            outcome,
            event,
            group,
            group_in_training: group_in_training.filter(|&column| column != outcome),
            id: table.id()?,
            by: names.find_all(&source.by, RunSetting::By)?,
            categorical: names.find_all(&cohort.categorical, RunSetting::Categorical)?,
        })
    }

    /// What to keep of a column, given what the model needs of it.
    fn storage(&self, column: usize, as_feature: Storage, cohort: &Cohort) -> Storage {
        if column == self.outcome && cohort.classes.is_none() {
            return Storage::Value;
        }
        let named = [Some(self.outcome), self.event, self.group, self.group_in_training, self.id];
        if named.contains(&Some(column)) || self.by.contains(&column) {
            Storage::Spelling
        } else {
            as_feature
        }
    }
}

/// The outcome of the rows that have one, and those rows.
fn read_outcome(
    table: &mut RawTable,
    column: usize,
    cohort: &Cohort,
) -> Result<(Target, Vec<usize>)> {
    let cells = match cohort.classes {
        Some(classes) => {
            let labels = level_indices(table, column, &classes.names);
            refuse_unknown_labels(table, column, &labels, classes)?;
            labels
        }
        None => {
            let kind = match typing::kind(table, column) {
                ColumnKind::Dates => ColumnKind::Dates,
                _ => trained_kind(table, column, &cohort.outcome)?,
            };
            typing::convert(table, column, kind, or_another_outcome)?;
            table.column(column).map(|cell| cell.value()).collect()
        }
    };
    let rows: Vec<usize> = (0..cells.len()).filter(|&row| !cells[row].is_nan()).collect();
    if rows.is_empty() {
        let problem = format!("the outcome {} has no values", quoted(&table.names()[column]));
        let error = Error::data(problem, "fill it in").or("name another column");
        return Err(error.about(RunSetting::Target));
    }
    let present = rows.iter().map(|&row| cells[row]);
    let target = match cohort.classes {
        Some(classes) => {
            let labels = present.map(|label| label as usize).collect();
            Target::Classes { labels, classes: Arc::new(classes.clone()) }
        }
        None => Target::from_values(present)?,
    };
    Ok((target, rows))
}

fn or_another_outcome(error: Error) -> Error {
    error.or("name the column of numbers that the model predicts").about(RunSetting::Target)
}

/// Such a row could only be scored as an error, and most often its label is just spelled otherwise.
fn refuse_unknown_labels(
    table: &RawTable,
    column: usize,
    labels: &[f64],
    classes: &Classes,
) -> Result<()> {
    let mut unknown = IndexMap::<_, usize>::new();
    for (cell, &label) in table.column(column).zip(labels) {
        if label == classes.names.len() as f64 {
            *unknown.entry(table.spelling(cell)).or_default() += 1;
        }
    }
    if unknown.is_empty() {
        return Ok(());
    }
    let tallies =
        unknown.iter().map(|(label, &rows)| format!("{} in {}", quoted(label), count(rows, "row")));
    let problem = format!(
        "the outcome {} is {}, but the model's classes are {}",
        quoted(&table.names()[column]),
        joined(tallies),
        listed(&classes.names)
    );
    Err(Error::data(problem, "spell the outcomes as in training")
        .or("leave out the rows of a class that the model never saw by naming it as missing")
        .about(RunSetting::Missing))
}
