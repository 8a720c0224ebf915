use std::collections::BTreeMap;

use nestcv_numeric::sparse;

use super::{Cost, Effort, ParamSpec, Settings};
use crate::{AnyLearner, ColumnRole, Dataset, Error, Learner, Model, Result, Saved, Task, Value};

/// Restores a saved model, given its number of features and, for a classifier, of classes. It
/// checks the state throughout, so that a damaged file gives an error and never a panic later.
pub type LoadModel = fn(&Saved, usize, Option<usize>) -> Result<Box<dyn Model>>;

/// All that the rest of nestcv knows about one family of built-in learners.
#[derive(Debug)]
pub struct Family {
    /// The name that users type.
    pub name: &'static str,
    /// What it can predict.
    pub tasks: &'static [Task],
    /// Its parameters. The first is the one that it cannot be tuned without.
    pub params: &'static [ParamSpec],
    /// Makes a candidate from each of the settings.
    pub make: fn(&[Settings]) -> Result<Vec<AnyLearner>>,
    /// The preprocessing that it needs.
    pub needs: Needs,
    /// What is tried when the first parameter is not given, the simplest candidate first.
    pub default_grids: fn(&Shape, Effort) -> Vec<DefaultGrid>,
    /// The cost of sweeping candidates that differ in cheap parameters only, on training rows of
    /// this shape.
    pub cost: fn(&Shape, &[Settings]) -> Result<Cost>,
    /// Whether it is tried when no family is named, if the table can afford it.
    pub competes: fn(&Shape) -> Competes,
    /// The [kind](Saved::kind) of its saved models.
    pub saved_as: &'static str,
    /// Restores one of those.
    pub load: LoadModel,
}

/// The preprocessing that a family needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// Imputing, one-hot encoding and standardising.
    ScaledNumbers,
    /// None: it takes missing cells, categories and any scale as they are.
    Nothing,
}

/// Whether a family is among the defaults for some table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Competes {
    /// It is.
    Yes,
    /// It usually is, but not here, for the reason given.
    NotHere(&'static str),
    /// It is tried only when it is named.
    OnRequest,
}

/// One of a family's default grids.
///
/// Its penalties and widths are multiples of what each fit measures on its own training rows, so
/// that they suit data of any scale without looking outside the fold.
#[derive(Clone, Debug)]
pub struct DefaultGrid {
    /// The values, as a user would type them after the family's name.
    pub text: String,
    /// Whether the grid is meant for a candidate, once typed values have replaced its own.
    pub is_for: fn(&Settings) -> bool,
}

impl DefaultGrid {
    /// A grid that goes with any typed values.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_for: |_| true }
    }
}

/// All that the defaults may know of a dataset: never a cell or a label.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// What is predicted.
    pub task: Task,
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
    /// The number of columns after one-hot encoding.
    pub encoded_columns: usize,
    /// The most cells that a row then stores, if it is sparse. For a table that is sparse from the
    /// start it is a guess, one in a hundred, since a count would depend on the cells.
    pub sparse_row: Option<usize>,
    /// The levels of the categorical column that has most, if there is any.
    pub most_levels: Option<usize>,
    /// The number of classes, or 0 if the target has none.
    pub classes: usize,
}

impl Shape {
    /// The shape of `data`, whose confounds are no features.
    pub fn of(data: &Dataset) -> Self {
        let columns = data.features().columns().iter();
        let columns: Vec<_> = columns.filter(|it| it.role != ColumnRole::Confound).collect();
        let levels = columns.iter().map(|column| column.levels.as_ref());
        let encoded_columns = levels.clone().map(|levels| levels.map_or(1, Vec::len)).sum();
        let stored = if data.features().is_sparse() { columns.len() / 100 } else { columns.len() };
        Self {
            task: data.task(),
            rows: data.nrows(),
            columns: columns.len(),
            encoded_columns,
            sparse_row: sparse::pays(stored, encoded_columns).then_some(stored),
            most_levels: levels.flatten().map(Vec::len).max(),
            classes: data.target().classes().map_or(0, |classes| classes.names.len()),
        }
    }

    /// The shape of a training set that has this share of the rows.
    #[must_use]
    pub fn with_share_of_rows(self, share: f64) -> Self {
        Self { rows: (share * self.rows as f64).ceil() as usize, ..self }
    }

    /// The shape after a step that gives this many columns of numbers.
    #[must_use]
    pub fn with_columns(self, columns: usize) -> Self {
        let sparse_row = self.sparse_row.filter(|&stored| sparse::pays(stored, columns));
        Self { columns, encoded_columns: columns, sparse_row, most_levels: None, ..self }
    }

    /// The number of scores that a model adds up for a row: one for each class, if more than two.
    pub fn outputs(&self) -> f64 {
        if self.classes > 2 { self.classes as f64 } else { 1.0 }
    }

    /// For a sparse table, the cost of a learner that makes so many `passes` over its stored cells.
    pub fn sparse_cost(&self, passes: f64) -> Option<Cost> {
        let (rows, width) = (self.rows as f64, self.encoded_columns as f64);
        let stored = rows * self.sparse_row? as f64;
        Some(Cost {
            seconds: self.outputs() * passes * 1e-9 * (stored + 8.0 * rows + 20.0 * width),
            bytes: 64.0 * stored + self.outputs() * (100.0 * rows + 500.0 * width),
        })
    }

    /// The cells that are stored after one-hot encoding.
    pub fn stored_cells(&self) -> f64 {
        self.rows as f64 * self.sparse_row.unwrap_or(self.encoded_columns) as f64
    }

    /// Rows times columns, after one-hot encoding.
    pub fn encoded_cells(&self) -> f64 {
        self.rows as f64 * self.encoded_columns as f64
    }
}

impl Family {
    /// The cost of sweeping all these candidates on training rows of this shape.
    pub fn cost_of(&self, shape: &Shape, all: &[Settings]) -> Result<Cost> {
        let mut sharing: BTreeMap<_, Vec<Settings>> = BTreeMap::new();
        for settings in all {
            sharing.entry(settings.costly_values(self.params)).or_default().push(settings.clone());
        }
        let mut total = Cost::default();
        for alike in sharing.values() {
            total = total.then((self.cost)(shape, alike)?);
        }
        Ok(total)
    }

    /// A candidate for each of the settings, all sharing work.
    pub fn candidates(&self, all: &[Settings]) -> Result<Vec<AnyLearner>> {
        self.make_checked(all).map_err(|error| error.within(self.name))
    }

    fn make_checked(&self, all: &[Settings]) -> Result<Vec<AnyLearner>> {
        for settings in all {
            settings.check_names(self.params)?;
        }
        let learners = (self.make)(all)?;
        for (settings, learner) in all.iter().zip(&learners) {
            check_units(settings, learner)?;
        }
        Ok(learners)
    }
}

/// A learner knows what its amounts are relative to, so a different unit must not pass for it.
fn check_units(settings: &Settings, learner: &AnyLearner) -> Result<()> {
    for param in learner.describe().params {
        let (Value::Relative(_, unit), Some(given)) = (&param.value, settings.value(&param.name))
        else {
            continue;
        };
        if let Value::Relative(_, given_unit) | Value::Text(given_unit) = given
            && given_unit != unit
        {
            let problem = format!("{} cannot be {:?} here", param.name, given.to_string());
            return Err(Error::setting(problem, format!("use a number, or a multiple of {unit}")));
        }
    }
    Ok(())
}
