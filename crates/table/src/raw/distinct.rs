//! The different cells of a column, so that each is read once.

use std::borrow::Cow;

use foldhash::HashMap;
use nestcv_core::Error;

use super::table::RawTable;

/// A column's cells that are not missing, each once, in the order in which they first come.
pub(crate) struct DistinctCells<'a> {
    pub(crate) table: &'a RawTable,
    column: usize,
    pub(crate) texts: Vec<Cow<'a, str>>,
    pub(crate) first_rows: Vec<usize>,
    /// Which of them each row has.
    of_rows: Vec<Option<u32>>,
}

impl<'a> DistinctCells<'a> {
    pub(crate) fn of(table: &'a RawTable, column: usize) -> Self {
        let (mut texts, mut first_rows, mut of_rows) = (Vec::new(), Vec::new(), Vec::new());
        let mut places = HashMap::default();
        for (row, cell) in table.column(column).enumerate() {
            if table.is_missing(cell) {
                of_rows.push(None);
                continue;
            }
            let place = places.entry(cell).or_insert_with(|| {
                texts.push(table.spelling(cell));
                first_rows.push(row);
                texts.len() as u32 - 1
            });
            of_rows.push(Some(*place));
        }
        Self { table, column, texts, first_rows, of_rows }
    }

    /// Gives each row the value of its cell, or NaN if that is missing.
    pub(crate) fn spread(&self, values: &[f64]) -> Vec<f64> {
        self.of_rows
            .iter()
            .map(|cell| cell.map_or(f64::NAN, |cell| values[cell as usize]))
            .collect()
    }

    /// An error about the first row that has this cell.
    pub(crate) fn fault(&self, cell: usize, problem: &str, remedy: impl Into<String>) -> Error {
        self.table.fault(self.first_rows[cell], self.column, problem, remedy)
    }
}
