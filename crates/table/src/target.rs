//! The target column, and whether it holds classes or values.

use foldhash::HashSet;
use nestcv_core::{Error, Result, RunSetting, Target, Task};

use crate::cells::number;
use crate::event_codes::Known;
use crate::follow_up::{self, FollowUp};
use crate::levels::{LevelRules, Levels, Lookup};
use crate::message::{listed, quoted};
use crate::raw::{RawTable, Stored};
use crate::roles::{ColumnRoles, Role, Roles};
use crate::typing::{self, ColumnKind};

/// Up to this many whole numbers could be the codes of classes as well as counts or scores.
const MOST_CODES: usize = 20;

/// The target of the rows that have one, and those rows.
pub(crate) fn read(
    table: &mut RawTable,
    assigned: &ColumnRoles,
    roles: &Roles,
) -> Result<(Target, Vec<usize>)> {
    let column = assigned.target;
    let name = format!("the target {}", quoted(&table.names()[column]));
    Role::Target.refuse_blank(table, column)?;
    let as_typed = assigned.is_categorical[column];
    let kind = typing::kind(table, column);
    let task = match roles.task {
        Some(task) => task,
        None if as_typed || kind == ColumnKind::Words => Task::Classification,
        None if matches!(kind, ColumnKind::Dates | ColumnKind::Durations) => Task::Regression,
        None if table.has_text(column) => {
            task_of(typing::numbers(table, column, or_as_classes)?.into_iter(), &name)?
        }
        None => task_of(table.column(column).map(Stored::value), &name)?,
    };

    let (target, rows) = match task {
        Task::Regression => {
            let kind = if kind == ColumnKind::Words { ColumnKind::Numbers } else { kind };
            typing::convert(table, column, kind, or_as_classes)?;
            let (mut rows, mut values) = (Vec::new(), Vec::new());
            for (row, cell) in table.column(column).enumerate() {
                if !cell.value().is_nan() {
                    rows.push(row);
                    values.push(cell.value());
                }
            }
            (Target::from_values(values)?, rows)
        }
        Task::Survival => {
            let problem = format!("{name} does not say which of its times ended in the event");
            return Err(
                Error::setting(problem, "name the column that does").about(RunSetting::Event)
            );
        }
        Task::Classification => {
            let levels =
                Levels::of(table, column, LevelRules { as_typed, na_may_be_code: as_typed })?;
            if let [only] = &levels.names[..] {
                let problem = format!("{name} is {} in every row", quoted(only));
                return Err(Error::data(problem, "give rows of at least two classes"));
            }
            let labels = levels.indices.into_iter().enumerate();
            let (rows, labels) = labels.filter_map(|(row, label)| Some((row, label?))).unzip();
            (Target::from_indices(labels, levels.names).map_err(|error| error.within(&name))?, rows)
        }
    };
    match &roles.positive {
        Some(positive) => Ok((with_positive(target, positive, &name)?, rows)),
        None => Ok((target, rows)),
    }
}

/// The target of a table with a column of events.
pub(crate) fn read_time_to_event(
    table: &mut RawTable,
    time: usize,
    event: usize,
    roles: &Roles,
) -> Result<FollowUp> {
    if let Some(task) = roles.task.filter(|&task| task != Task::Survival) {
        let problem = format!("the task is {task}, but a column of events makes it survival");
        let error = Error::setting(problem, "name no task").about(RunSetting::Task);
        return Err(error.or("name no event").about(RunSetting::Event));
    }
    let known = Known { positive: roles.positive.as_deref(), in_training: None };
    follow_up::Columns { time, event, time_in_training: None }.read(table, known)
}

fn or_as_classes(error: Error) -> Error {
    error.or("if these are classes, set the task to classification").about(RunSetting::Task)
}

fn task_of(values: impl Iterator<Item = f64>, name: &str) -> Result<Task> {
    let (mut distinct, mut rows) = (HashSet::default(), 0);
    for value in values.filter(|value| !value.is_nan()) {
        rows += 1;
        distinct.insert(Stored::number(value));
        if distinct.len() > MOST_CODES {
            return Ok(Task::Regression);
        }
    }
    let count = distinct.len();
    if count <= 2 {
        Ok(Task::Classification)
    } else if count == rows || !distinct.iter().all(|cell| number::is_whole(cell.value())) {
        Ok(Task::Regression)
    } else {
        Err(Error::setting(
            format!("{name} has {count} different whole numbers, which may be classes or amounts"),
            "set the task to classification or regression",
        )
        .about(RunSetting::Task))
    }
}

fn with_positive(target: Target, positive: &str, name: &str) -> Result<Target> {
    let classes = match &target {
        Target::Classes { classes, .. } => classes,
        Target::Values(_) | Target::Survival { .. } => {
            let problem = format!("{name} is read as amounts, so it has no positive class");
            return Err(Error::setting(problem, "name none")
                .about(RunSetting::Positive)
                .or("set the task to classification")
                .about(RunSetting::Task));
        }
    };
    let Some(class) = Lookup::new(&classes.names).get(positive) else {
        let problem = format!("{name} has no class {}", quoted(positive));
        let remedy = format!("name one of {} as positive", listed(&classes.names));
        return Err(Error::setting(problem, remedy).about(RunSetting::Positive));
    };
    let class = classes.names[class].clone();
    target.with_positive(class)
}
