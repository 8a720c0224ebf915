//! The findings as tables of typed columns, for a front end to write out.
//!
//! ```
//! use nestcv_core::Prediction;
//! use nestcv_nested::tables::{self, Cells};
//!
//! let table = tables::predictions(&[&Prediction::from_values(vec![2.5])], None);
//! assert_eq!(table["prediction"], Cells::Numbers(vec![Some(2.5)]));
//! ```

mod features;
pub mod risks;
pub mod validation;

use indexmap::IndexMap;
use ndarray::ArrayView2;
use nestcv_core::{Classes, Prediction, Target};
use nestcv_search::Trial;

pub use self::features::features;
use super::{Estimate, Findings, Fold};
use crate::statistics::Scored;

/// Columns of one length, in order, by name.
pub type Columns = IndexMap<String, Cells>;

/// The cells of one column. Their kind tells a front end how to show them in its own terms.
#[derive(Clone, Debug, PartialEq)]
pub enum Cells {
    /// Positions of rows in the dataset.
    Rows(Vec<usize>),
    /// Indices into the list of classes.
    Classes(Vec<usize>),
    /// Indices into [`Findings::candidates`].
    Candidates(Vec<usize>),
    /// Whole numbers.
    Integers(Vec<Option<usize>>),
    /// Values of a metric, or differences between them.
    Scores(Vec<Option<f64>>),
    /// Any other numbers.
    Numbers(Vec<Option<f64>>),
    /// Yes or no.
    Flags(Vec<bool>),
    /// Text, which may be the user's own.
    Text(Vec<Option<String>>),
}

/// A row for each metric, the headline first.
pub fn metrics(findings: &Findings) -> Columns {
    estimates(findings.estimates().collect())
}

fn estimates(rows: Vec<&Estimate>) -> Columns {
    let mut table = Builder::new(&rows);
    table.add("metric", Cells::Text, |row| Some(row.metric.clone()));
    table.add("mean", Cells::Scores, |row| Some(row.mean));
    table.add_interval(|row| row.interval);
    if rows.iter().any(|row| row.positive.is_some()) {
        table.add("positive", Cells::Text, |row| row.positive.clone());
    }
    table.columns
}

/// A row for each family and each baseline, with its own nested score.
pub fn families(findings: &Findings) -> Columns {
    let Findings { families, baseline, no_change, .. } = findings;
    let rows: Vec<_> = families.iter().chain(baseline).chain(no_change).collect();
    let mut table = Builder::new(&rows);
    table.add("model", Cells::Text, |row| Some(row.model.clone()));
    table.add("mean", Cells::Scores, |row| Some(row.mean));
    table.add_interval(|row| row.interval);
    table.columns
}

/// A row for each paired comparison.
pub fn comparisons(findings: &Findings) -> Columns {
    let mut table = Builder::new(&findings.comparisons);
    table.add("first", Cells::Text, |row| Some(row.first.clone()));
    table.add("second", Cells::Text, |row| Some(row.second.clone()));
    table.add("difference", Cells::Scores, |row| Some(row.difference));
    table.add_interval(|row| row.interval);
    table.add("p_value", Cells::Numbers, |row| row.p_value);
    table.add("adjusted_p_value", Cells::Numbers, |row| row.adjusted_p_value);
    table.columns
}

/// A row for each outer fold.
pub fn folds(findings: &Findings) -> Columns {
    let mut table = Builder::new(&findings.folds);
    table.add_place(|fold| Some(fold));
    table.add("score", Cells::Scores, |fold| Some(fold.score));
    if findings.design.threshold.is_some() {
        table.add("threshold", Cells::Numbers, |fold| fold.threshold);
    }
    table.add("train_rows", Cells::Integers, |fold| Some(fold.train_rows));
    table.add("test_rows", Cells::Integers, |fold| Some(fold.test.len()));
    table.add("candidate", Cells::Candidates, |fold| fold.candidate);
    table.columns
}

/// Which searches a table of [`trials`] covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Searches {
    /// That of each outer fold.
    Outer,
    /// The one on all rows.
    Final,
    /// Both, in that order.
    All,
}

struct TrialRow<'a> {
    /// Absent for the final search.
    fold: Option<&'a Fold>,
    candidate: usize,
    trial: &'a Trial,
}

/// A row for each candidate in each of the searches, with its score in each inner fold. If
/// those are not by the headline metric, the last column names theirs.
pub fn trials(findings: &Findings, searches: Searches) -> Columns {
    let mut rows = Vec::new();
    for fold in findings.folds.iter().map(Some).chain([None]) {
        let search = if fold.is_some() { Searches::Outer } else { Searches::Final };
        if searches == search || searches == Searches::All {
            let trials = fold.map_or(&findings.flat.trials, |fold| &fold.trials);
            for (candidate, trial) in trials.iter().enumerate() {
                rows.push(TrialRow { fold, candidate, trial });
            }
        }
    }
    let mut table = Builder::new(&rows);
    if searches == Searches::All {
        table.add("search", Cells::Text, |row| {
            Some(if row.fold.is_some() { "outer" } else { "final" }.into())
        });
    }
    if searches != Searches::Final {
        table.add_place(|row| row.fold);
    }
    table.add("candidate", Cells::Candidates, |row| row.candidate);
    table.add("chosen", Cells::Flags, |row| {
        row.candidate == row.fold.map_or(findings.flat.candidate, |fold| fold.candidate)
    });
    table.add("converged", Cells::Flags, |row| !row.trial.unconverged);
    table.add("failure", Cells::Text, |row| Some(row.trial.failure.as_ref()?.problem().into()));
    table.add("mean", Cells::Scores, |row| row.trial.mean());
    let inner_folds = rows.iter().map(|row| row.trial.scores.len()).max().unwrap_or(0);
    for fold in 0..inner_folds {
        table.add(format!("score_{fold}"), Cells::Scores, |row| *row.trial.scores.get(fold)?);
    }
    if let Some(tuned) = &findings.design.tuned {
        table.add("metric", Cells::Text, |_| Some(tuned.name.clone()));
    }
    table.columns
}

/// A row for each test row of each outer fold, with its truth, its [`predictions`] and any
/// threshold.
pub fn out_of_fold(findings: &Findings) -> Columns {
    let mut rows = Vec::new();
    for fold in &findings.folds {
        rows.extend(fold.test.iter().map(|&row| (fold, row)));
    }
    let mut table = Builder::new(&rows);
    table.add("row", Cells::Rows, |&(_, row)| row);
    table.add_place(|&(fold, _)| Some(fold));
    let target = &findings.data.target;
    table.add_truth(target, |&(_, row)| row);
    let parts: Vec<_> = findings.folds.iter().map(|fold| &fold.prediction).collect();
    table.columns.extend(predictions(&parts, target.classes()));
    if findings.design.threshold.is_some() {
        table.add("threshold", Cells::Numbers, |&(fold, _)| fold.threshold);
    }
    table.columns
}

/// A row for each row of each prediction: the class, value or risk score, and then a column a class
/// for each kind of score that any of them has.
///
/// # Panics
/// If there are `classes`, and a prediction is not of those.
pub fn predictions(parts: &[&Prediction], classes: Option<&Classes>) -> Columns {
    let mut rows = Vec::new();
    for &part in parts {
        rows.extend((0..part.len()).map(|row| (part, row)));
    }
    let mut table = Builder::new(&rows);
    if parts.iter().any(|part| part.risk_scores().is_some()) {
        table.add("risk", Cells::Numbers, |&(part, row)| Some(part.risk_scores()?[row]));
        return table.columns;
    }
    let Some(classes) = classes else {
        table.add("prediction", Cells::Numbers, |&(part, row)| Some(part.values()?[row]));
        return table.columns;
    };
    table.add("prediction", Cells::Classes, |&(part, row)| part.labels().expect("classes")[row]);
    let mut add_scores = |kind: &str, scores: fn(&Prediction) -> Option<ArrayView2<f64>>| {
        if parts.iter().any(|part| scores(part).is_some()) {
            for (class, name) in classes.names.iter().enumerate() {
                let title = format!("{kind}_{name}");
                table.add(title, Cells::Numbers, |&(part, row)| Some(scores(part)?[[row, class]]));
            }
        }
    };
    add_scores("probability", Prediction::probabilities);
    add_scores("margin", Prediction::margins);
    table.columns
}

/// Makes a table, column by column, from one item for each row.
struct Builder<'a, Row> {
    rows: &'a [Row],
    columns: Columns,
}

impl<'a, Row> Builder<'a, Row> {
    fn new(rows: &'a [Row]) -> Self {
        Self { rows, columns: Columns::new() }
    }

    fn add<T>(
        &mut self,
        name: impl Into<String>,
        kind: fn(Vec<T>) -> Cells,
        cell: impl Fn(&Row) -> T,
    ) {
        self.columns.insert(name.into(), kind(self.rows.iter().map(cell).collect()));
    }

    fn add_interval(&mut self, interval: impl Fn(&Row) -> Option<[f64; 2]>) {
        self.add("low", Cells::Scores, |row| Some(interval(row)?[0]));
        self.add("high", Cells::Scores, |row| Some(interval(row)?[1]));
    }

    fn add_truth(&mut self, target: &Target, row: impl Fn(&Row) -> usize) {
        match target {
            Target::Classes { labels, .. } => {
                self.add("truth", Cells::Classes, |it| labels[row(it)])
            }
            Target::Values(values) => self.add("truth", Cells::Numbers, |it| Some(values[row(it)])),
            Target::Survival { times, events } => {
                self.add("time", Cells::Numbers, |it| Some(times[row(it)]));
                self.add("event", Cells::Integers, |it| Some(events[row(it)].into()));
            }
        }
    }

    /// A figure under `name`, and its bounds under `low` and `high` after a `prefix`.
    fn add_scored<'s>(
        &mut self,
        name: &str,
        prefix: &str,
        scored: impl Fn(&Row) -> Option<&'s Scored>,
    ) {
        self.add(name, Cells::Numbers, |row| Some(scored(row)?.score));
        self.add(format!("{prefix}low"), Cells::Numbers, |row| Some(scored(row)?.interval?[0]));
        self.add(format!("{prefix}high"), Cells::Numbers, |row| Some(scored(row)?.interval?[1]));
    }

    fn add_place(&mut self, fold: impl Fn(&Row) -> Option<&Fold>) {
        self.add("repeat", Cells::Integers, |row| Some(fold(row)?.repeat));
        self.add("fold", Cells::Integers, |row| Some(fold(row)?.fold));
    }
}
