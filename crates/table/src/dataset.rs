//! From a table and the roles of its columns to a dataset.

use nestcv_core::{Column, Dataset, Features, Notation, Provenance, Result, Subgroups};

use crate::features::{choose_features, encode, left_out_column};
use crate::guards::stray_rows;
use crate::ids::RowIds;
use crate::levels::ranks;
use crate::raw::{Header, RawTable};
use crate::roles::{ColumnRoles, Role};
use crate::subgroups::SubgroupColumn;
use crate::typing::{self, ColumnKind};
use crate::{Reading, Roles, Source, SuspectCode, missing_codes, target, times};

/// A table that is ready to learn from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The features and the target, with any groups and times.
    pub dataset: Dataset,
    /// Each row's fold, if a column gives them: 0 for the smallest, 1 for the next, and so on.
    pub folds: Option<Vec<usize>>,
    /// Each row's place below the header, from 0. Rows with no target are counted, but absent.
    pub rows: Vec<usize>,
    /// The cells of [`Source::id`], if it names a column, or else the names of the samples of a
    /// transposed or joined table.
    pub ids: Option<RowIds>,
    /// Those of each column of [`Source::by`].
    pub subgroups: Vec<Subgroups>,
    /// How the table was read.
    pub reading: Reading,
}

/// Reads a table to learn from.
///
/// Columns that only name the rows are left out. The dataset remembers those, and the columns to
/// keep, for the audit of a run.
///
/// ```
/// use nestcv_table::{Roles, Source, read_dataset};
///
/// let source = Source::bytes("sales.csv", "area,price\n52,1.5\n70,\n95,3.1\n61,2.2\n");
/// let loaded = read_dataset(&source, &Roles::new("price"))?;
/// assert_eq!(loaded.dataset.values()?, [1.5, 3.1, 2.2]);
/// assert_eq!(loaded.rows, [0, 2, 3]);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
pub fn read_dataset(source: &Source, roles: &Roles) -> Result<Loaded> {
    load(source, roles).map_err(|error| error.within(source.name()))
}

fn load(source: &Source, roles: &Roles) -> Result<Loaded> {
    let mut header = Header::find(source, roles.named().map(|(name, _)| name))?;
    let assigned = ColumnRoles::new(roles, source, &header)?;
    if assigned.group.is_some() {
        header.allow_repeated_samples();
    }
    let codes = missing_codes::by_column(&source.missing, header.names())?;
    let may_be_feature = |column: usize| {
        assigned.roles[column] == Role::Feature || assigned.roles[column].is_wanted()
    };
    let mut table = header.read_rows(|column| assigned.storage(column), may_be_feature)?;
    let ids = assigned.id.map(|column| RowIds::of(&table, column));
    let notations = clear_missing_codes(&mut table, codes, &assigned);
    let mut by = Vec::new();
    for &column in &assigned.by {
        by.push(SubgroupColumn::read(&table, column, assigned.is_categorical[column])?);
    }
    let mut reading = Reading::of(&table, assigned.target);

    let mut left_out = Vec::new();
    for column in (0..table.width()).filter(|&column| assigned.roles[column] == Role::Drop) {
        left_out.push(left_out_column(&table, column, !assigned.unused_joined.contains(&column)));
        // A dropped column has no say in the checks below.
        table.set_column(column, std::iter::repeat_n(f64::NAN, table.rows()));
    }
    // Every row is checked, since a row of units or totals often has no target.
    stray_rows::check_labels(&table)?;
    let features = choose_features(&mut table, &assigned, &mut reading, &mut left_out)?;
    stray_rows::check_sums(&table)?;
    let is_duration = typing::kind(&table, assigned.target) == ColumnKind::Durations;
    let outcome_notation = Notation { is_duration, ..notations[assigned.target].clone() };
    let (target, rows) = match assigned.event {
        None => target::read(&mut table, &assigned, roles)?,
        Some(event) => {
            let mut read = target::read_time_to_event(&mut table, assigned.target, event, roles)?;
            read.events.column.missing_codes.clone_from(&notations[event].missing_codes);
            reading.event = Some(read.events);
            (read.target, read.rows)
        }
    };
    reading.rows = rows.len();
    reading.rows_without_target = table.rows() - rows.len();
    let positions_in_table = rows.iter().map(|&row| table.position(row)).collect();
    let ids = ids.map(|ids| ids.among(&rows));
    let subgroups = by.into_iter().map(|column| column.among(&rows)).collect::<Result<_>>()?;
    table.keep_rows(&rows);
    for column in &mut left_out {
        column.cells = rows.iter().map(|&row| column.cells[row]).collect();
    }
    reading.suspect_codes = suspect_codes(&table, &assigned, &features);

    let ranks = |column, role| ranks(&table, column, role, assigned.is_categorical[column]);
    let groups = assigned.group.map(|column| ranks(column, Role::Group)).transpose()?;
    let folds = assigned.folds.map(|column| ranks(column, Role::Folds)).transpose()?;
    let times = assigned.time.map(|column| times::times(&table, column)).transpose()?;
    let time_labels = assigned
        .time
        .zip(times.as_ref())
        .map(|(column, times)| times::labels(&table, column, times));
    let name = |column: usize| table.names()[column].clone();
    let provenance = Provenance {
        outcome: Some(name(assigned.target)),
        outcome_notation,
        event: reading.event.as_ref().map(|event| event.column.clone()),
        group: assigned.group.map(name),
        time: assigned.time.map(name),
        folds: assigned.folds.map(name),
        rows_without_outcome: reading.rows_without_outcome(),
    };
    let describe = |&(column, kind): &(usize, ColumnKind)| {
        let described = encode(&mut table, &assigned, column, kind)?;
        let is_duration = kind == ColumnKind::Durations;
        Ok(Column { notation: Notation { is_duration, ..notations[column].clone() }, ..described })
    };
    let columns: Vec<_> = features.iter().map(describe).collect::<Result<_>>()?;
    let positions: Vec<_> = features.iter().map(|&(column, _)| column).collect();
    let features = Features::from_columns(table.into_matrix(&positions), columns)?;
    reading.add_features(&features);
    let (mut kept, mut always, mut confounds) = (Vec::new(), Vec::new(), Vec::new());
    for (position, column) in positions.iter().zip(features.columns().iter()) {
        if assigned.kept.contains(position) {
            kept.push(column.name.clone());
        }
        match assigned.roles[*position] {
            Role::Always => always.push(column.name.clone()),
            Role::Confound => confounds.push(column.name.clone()),
            _ => {}
        }
    }

    let mut dataset = Dataset::new(features, target)?.with_kept(kept)?.with_left_out(left_out)?;
    dataset = dataset.with_always(always)?.with_confounds(confounds)?;
    dataset = dataset.with_repeats_tied(roles.tie_repeats).with_provenance(provenance);
    if let Some(groups) = groups {
        dataset = dataset.with_groups(groups)?;
    }
    if let Some((times, labels)) = times.zip(time_labels) {
        dataset = dataset.with_times(times)?.with_time_labels(labels)?;
    }
    Ok(Loaded { dataset, folds, rows: positions_in_table, ids, subgroups, reading })
}

/// Also returns how each column is written, which new rows must be read by too.
fn clear_missing_codes(
    table: &mut RawTable,
    codes: Vec<Vec<String>>,
    assigned: &ColumnRoles,
) -> Vec<Notation> {
    let mut notations = Vec::new();
    for (column, missing_codes) in codes.into_iter().enumerate() {
        let has_codes = match assigned.roles[column] {
            Role::Target | Role::Event | Role::Time | Role::Feature | Role::Keep => true,
            Role::Always | Role::Confound => true,
            Role::Drop => assigned.by.contains(&column),
            // Subject 999 is a subject like any other.
            Role::Group | Role::Folds | Role::Id => false,
        };
        if has_codes {
            missing_codes::clear(table, column, &missing_codes);
        }
        let points_between_thousands = typing::has_points_between_thousands(table, column);
        notations.push(Notation { points_between_thousands, missing_codes, ..Notation::default() });
    }
    notations
}

/// The values of the target and the features that look like codes for a missing one.
fn suspect_codes(
    table: &RawTable,
    assigned: &ColumnRoles,
    features: &[(usize, ColumnKind)],
) -> Vec<SuspectCode> {
    let (mut numeric, mut dates) = (vec![assigned.target], Vec::new());
    for &(column, kind) in features {
        match kind {
            ColumnKind::Numbers => numeric.push(column),
            ColumnKind::Dates => dates.extend(missing_codes::suspect_date(table, column)),
            ColumnKind::Durations | ColumnKind::Words => {}
        }
    }
    [missing_codes::suspects(table, &numeric), dates].concat()
}
