//! The target column, and whether it holds classes or values.

use foldhash::HashSet;
use nestcv_core::{Error, Result, Target, Task};

use crate::Roles;
use crate::cells::number;
use crate::levels::{Levels, Lookup, Rules};
use crate::message::{listed, quoted};
use crate::raw::{Stored, Table};
use crate::roles::Cast;
use crate::typing::{self, Kind};

/// Up to this many whole numbers could be the codes of classes as well as counts or scores.
const MOST_CODES: usize = 20;

/// The target of the rows that have one, and those rows.
pub(crate) fn read(table: &mut Table, cast: &Cast, roles: &Roles) -> Result<(Target, Vec<usize>)> {
    let column = cast.target;
    let name = format!("the target {}", quoted(&table.names()[column]));
    if table.column(column).all(|cell| table.is_missing(cell)) {
        return Err(Error::data(format!("{name} has no values"), "fill it in, or check --target"));
    }
    let as_typed = cast.is_categorical[column];
    let kind = typing::kind(table, column);
    let task = match roles.task {
        Some(task) => task,
        None if as_typed || kind == Kind::Words => Task::Classification,
        None if kind == Kind::Dates => Task::Regression,
        None if table.has_text(column) => {
            task_of(typing::numbers(table, column, AS_CLASSES)?.into_iter(), &name)?
        }
        None => task_of(table.column(column).map(Stored::value), &name)?,
    };

    let (target, rows) = match task {
        Task::Regression => {
            let kind = if kind == Kind::Words { Kind::Numbers } else { kind };
            typing::convert(table, column, kind, AS_CLASSES)?;
            let values = table.column(column).map(Stored::value).enumerate();
            let mut present = (Vec::with_capacity(values.len()), Vec::with_capacity(values.len()));
            present.extend(values.filter(|(_, value)| !value.is_nan()));
            let (rows, values) = present;
            (Target::from_values(values)?, rows)
        }
        Task::Classification => {
            let levels = Levels::of(table, column, Rules { as_typed, na_may_be_code: as_typed })?;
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

const AS_CLASSES: &str = ", or give --task classification if these are classes";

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
            "give --task classification or --task regression",
        ))
    }
}

fn with_positive(target: Target, positive: &str, name: &str) -> Result<Target> {
    let Some(classes) = target.classes() else {
        let problem = format!("{name} is read as amounts, so it has no positive class");
        return Err(Error::setting(problem, "leave out --positive, or give --task classification"));
    };
    let Some(class) = Lookup::new(&classes.names).get(positive) else {
        let problem = format!("{name} has no class {}", quoted(positive));
        return Err(Error::setting(
            problem,
            format!("give --positive one of {}", listed(&classes.names)),
        ));
    };
    let class = classes.names[class].clone();
    target.with_positive(class)
}
