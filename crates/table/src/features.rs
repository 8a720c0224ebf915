//! Which columns of a table to learn from are features, and what each of those holds.

use foldhash::HashMap;
use nestcv_core::{Column, Error, LeftOut, Result, RunSetting, limits};

use crate::guards::identifiers;
use crate::levels::{LevelRules, Levels};
use crate::message::{listed, quoted};
use crate::raw::RawTable;
use crate::roles::{ColumnRoles, Role};
use crate::typing::{self, ColumnKind};
use crate::{Reading, Reason};

/// The columns that are features, with their kinds. Their numbers and dates are converted.
pub(crate) fn choose_features(
    table: &mut RawTable,
    assigned: &ColumnRoles,
    reading: &mut Reading,
    left_out: &mut Vec<LeftOut>,
) -> Result<Vec<(usize, ColumnKind)>> {
    let mut features = Vec::new();
    for (column, &role) in assigned.roles.iter().enumerate() {
        let reason = match role {
            Role::Target | Role::Event | Role::Group | Role::Time | Role::Folds => continue,
            Role::Drop if assigned.unused_joined.contains(&column) => Reason::Joined,
            Role::Drop => Reason::Dropped,
            Role::Feature if table.is_blank(column) => {
                if table.is_unnamed(column) {
                    continue;
                }
                Reason::Empty
            }
            Role::Feature | Role::Always | Role::Confound | Role::Keep | Role::Id => {
                let kind = match typing::kind(table, column) {
                    ColumnKind::Numbers if typing::mixes_codes_and_words(table, column) => {
                        ColumnKind::Words
                    }
                    kind => kind,
                };
                let verdict = match role {
                    _ if role.is_wanted() => None,
                    Role::Id => Some(Reason::Id),
                    _ => identifiers::judge(table, column, kind, assigned.target, assigned.group),
                };
                let Some(reason) = verdict else {
                    let kind =
                        if assigned.is_categorical[column] { ColumnKind::Words } else { kind };
                    typing::convert(table, column, kind, or_no_measurement)?;
                    features.push((column, kind));
                    continue;
                };
                // A label that differs in every row hides no subjects, unless many rows lack one.
                let is_full = || table.column(column).all(|cell| !table.is_missing(cell));
                let is_plain = match reason {
                    Reason::Counter => true,
                    Reason::Identifier => is_full(),
                    _ => false,
                };
                if !is_plain {
                    left_out.push(left_out_column(table, column, false));
                }
                reason
            }
        };
        reading.left_out.push((table.names()[column].clone(), reason));
    }
    if features.is_empty() {
        let problem = "no column is left as a feature";
        if reading.left_out.is_empty() {
            return Err(Error::data(problem, "add columns to predict from"));
        }
        let left_out = listed(reading.left_out.iter().map(|(name, _)| name));
        return Err(Error::data(problem, "add columns")
            .or(format_args!("keep some of those left out: {left_out}"))
            .about(RunSetting::Keep));
    }
    Ok(features)
}

/// Numbers a column's cells in their order of appearance.
pub(crate) fn left_out_column(table: &RawTable, column: usize, is_dropped: bool) -> LeftOut {
    let mut numbers = HashMap::default();
    let mut number = |cell| {
        let next = numbers.len() as f64;
        if table.is_missing(cell) { f64::NAN } else { *numbers.entry(cell).or_insert(next) }
    };
    let cells = table.column(column).map(&mut number).collect();
    LeftOut { name: table.names()[column].clone(), cells, is_dropped }
}

fn or_no_measurement(error: Error) -> Error {
    let error = error.or("read the column as levels").about(RunSetting::Categorical);
    error.or("leave it out").about(RunSetting::Drop)
}

/// Describes a feature, and replaces its words by the indices of its levels.
pub(crate) fn encode(
    table: &mut RawTable,
    assigned: &ColumnRoles,
    column: usize,
    kind: ColumnKind,
) -> Result<Column> {
    let name = table.names()[column].clone();
    match kind {
        ColumnKind::Numbers | ColumnKind::Durations => Ok(Column::numeric(name)),
        ColumnKind::Dates => Ok(Column::date(name)),
        ColumnKind::Words => {
            let rules =
                LevelRules { as_typed: assigned.is_categorical[column], na_may_be_code: true };
            let Levels { names, indices } = Levels::of(table, column, rules)?;
            limits::LEVELS.check(names.len()).map_err(|error| {
                let error = error.within(format!("column {}", quoted(&name)));
                error
                    .with_remedy("merge rare levels")
                    .or("leave the column out")
                    .about(RunSetting::Drop)
            })?;
            let values = indices.iter().map(|index| index.map_or(f64::NAN, |index| index as f64));
            table.set_column(column, values);
            Ok(Column::categorical(name, names))
        }
    }
}
