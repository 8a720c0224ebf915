//! Columns that only label the rows, and so are no features. Whether any column hides subjects is
//! for the audit of a run to measure.

use std::hash::BuildHasher;

use foldhash::fast::{FixedState, RandomState};
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use nestcv_core::names_an_identifier;
use rayon::prelude::*;

use crate::Reason;
use crate::cells::{number, word};
use crate::raw::{RawTable, Stored};
use crate::typing::ColumnKind;

/// Why the column is no feature, if it is not.
pub(crate) fn judge(
    table: &RawTable,
    column: usize,
    kind: ColumnKind,
    target: usize,
    group: Option<usize>,
) -> Option<Reason> {
    let name = &table.names()[column];
    if table.is_unnamed_index(column) {
        return Some(Reason::Unnamed);
    }
    let is_named = names_an_identifier(name);
    if kind == ColumnKind::Numbers && is_counter(table, column) {
        // Under an ordinary name, such as `week`, a counter that predicts may be a real feature.
        return (is_named || !has_trend(table, target)).then_some(Reason::Counter);
    }
    let is_fraction = |cell| table.number(cell).is_some_and(|value| !number::is_whole(value));
    let may_identify = match kind {
        ColumnKind::Words => true,
        ColumnKind::Dates | ColumnKind::Durations => false,
        ColumnKind::Numbers => is_named && !table.present(column).any(is_fraction),
    };
    if !may_identify {
        return None;
    }

    let spellings: Vec<_> =
        table.present(column).collect::<IndexSet<_, RandomState>>().into_iter().collect();
    let key =
        |&cell: &Stored| FixedState::default().hash_one(word::level_key(&table.spelling(cell)));
    let keys: Vec<_> = spellings.par_iter().map(key).collect();
    let (rows, values) =
        (table.present(column).count(), keys.into_iter().collect::<HashSet<_>>().len());
    // In a long list of names, a few are alike by chance.
    let names_rows = values + rows / 100 >= rows && rows > 2;
    // No test row can have a value that was trained on.
    let names_group_members = is_named && group.is_some_and(|it| lies_within(table, column, it));
    (names_rows || names_group_members).then_some(Reason::Identifier)
}

/// Whether the rows of each value are all in one group.
fn lies_within(table: &RawTable, column: usize, group: usize) -> bool {
    let key = |cell| word::level_key(&table.spelling(cell));
    let pairs: HashSet<_> = table.column(column).zip(table.column(group)).collect();
    let mut group_of = HashMap::default();
    let mut known = pairs.into_iter().filter(|&(subject, _)| !table.is_missing(subject));
    known.all(|(subject, group)| *group_of.entry(key(subject)).or_insert(key(group)) == key(group))
}

/// Whether each cell is its row's number, counted from 0 or 1, where it is not blank.
fn is_counter(table: &RawTable, column: usize) -> bool {
    let counts_from = |start: usize| {
        let mut cells = table.column(column).zip(start..);
        cells.all(|(cell, row)| table.is_missing(cell) || table.number(cell) == Some(row as f64))
    };
    table.rows() >= 6 && (counts_from(0) || counts_from(1))
}

/// Whether the target drifts along the rows: its correlation with their numbers is beyond three
/// standard errors, or in a short table above 0.7. Words count by their order of appearance.
/// A table that is merely sorted by class has no trend.
fn has_trend(table: &RawTable, target: usize) -> bool {
    let mut levels: IndexSet<Stored, RandomState> = IndexSet::default();
    let mut points = Vec::new();
    for (row, cell) in table.column(target).enumerate() {
        if !table.is_missing(cell) {
            let value = table.number(cell).unwrap_or_else(|| levels.insert_full(cell).0 as f64);
            points.push([row as f64, value]);
        }
    }
    let runs = || points.chunk_by(|a, b| a[1] == b[1]);
    let classes: HashSet<u64> = runs().map(|run| run[0][1].to_bits()).collect();
    if runs().count() == classes.len() && 3 * classes.len() <= points.len() {
        return false;
    }
    let count = points.len() as f64;
    let mean = [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / count);
    let product = |a: usize, b: usize| -> f64 {
        points.iter().map(|point| (point[a] - mean[a]) * (point[b] - mean[b])).sum()
    };
    let correlation = product(0, 1) / (product(0, 0) * product(1, 1)).sqrt();
    correlation.abs() > (3.0 / count.sqrt()).min(0.7)
}
