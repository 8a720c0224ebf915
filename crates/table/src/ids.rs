//! The column that is carried through to the predictions.

use crate::raw::RawTable;

/// A column that names the rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowIds {
    /// Its name, as the header spells it.
    pub name: String,
    /// Its cell in each row that is used, as it is written.
    pub cells: Vec<String>,
}

impl RowIds {
    pub(crate) fn of(table: &RawTable, column: usize) -> Self {
        Self { name: table.names()[column].clone(), cells: table.spellings(column) }
    }

    /// Those of some different rows.
    pub(crate) fn among(mut self, rows: &[usize]) -> Self {
        let cells = rows.iter().map(|&row| std::mem::take(&mut self.cells[row])).collect();
        Self { name: self.name, cells }
    }
}
