//! The cells under a header.

use std::borrow::Cow;

use ndarray::Array2;
use nestcv_core::Error;

use super::layout::MATRIX;
use super::preview::placeholder_name;
use super::schema::{Marks, Schema};
use super::store::Store;
use super::stored::Stored;
use crate::cells::date::DateOrder;
use crate::cells::number;
use crate::message::quoted;

/// A table of at least one row.
pub(crate) struct RawTable {
    pub(super) schema: Schema,
    pub(super) store: Store,
    /// For each of the store's texts, whether it marks a missing value.
    pub(super) is_missing: Vec<bool>,
    pub(crate) sheet: Option<String>,
    pub(crate) title_rows: usize,
    /// The user's choice for dates that read both ways.
    pub(crate) date_order: Option<DateOrder>,
}

impl RawTable {
    pub(crate) fn names(&self) -> &[String] {
        &self.schema.names
    }

    pub(crate) fn is_unnamed(&self, column: usize) -> bool {
        self.schema.names[column] == placeholder_name(column)
    }

    pub(crate) fn rows(&self) -> usize {
        self.store.lines.len()
    }

    pub(crate) fn width(&self) -> usize {
        self.schema.names.len()
    }

    pub(crate) fn marks(&self) -> Marks {
        self.schema.marks
    }

    pub(crate) fn has_text(&self, column: usize) -> bool {
        self.store.has_text[column]
    }

    pub(crate) fn cell(&self, row: usize, column: usize) -> Stored {
        let (part, width, place) = self.schema.layout.locate(column);
        Stored::from_store(self.store.parts[part][row * width + place])
    }

    pub(crate) fn column(&self, column: usize) -> impl ExactSizeIterator<Item = Stored> + Clone {
        let (part, width, place) = self.schema.layout.locate(column);
        let rows = self.store.parts[part].chunks_exact(width);
        rows.map(move |row| Stored::from_store(row[place]))
    }

    /// The text of a cell that is neither empty nor stored as a number.
    pub(crate) fn text(&self, cell: Stored) -> Option<&str> {
        cell.text_index().map(|index| &*self.store.texts[index])
    }

    /// Any cell as text.
    pub(crate) fn spelling(&self, cell: Stored) -> Cow<'_, str> {
        match self.text(cell) {
            Some(text) => text.into(),
            None if cell.value().is_nan() => "".into(),
            None => cell.value().to_string().into(),
        }
    }

    /// The number that a cell is or spells.
    pub(crate) fn number(&self, cell: Stored) -> Option<f64> {
        match (self.text(cell), self.marks().assumed) {
            (Some(text), Some(mark)) => number::parse(text, mark),
            (Some(text), None) => number::parse_any(text),
            (None, _) => Some(cell.value()).filter(|value| !value.is_nan()),
        }
    }

    pub(crate) fn is_missing(&self, cell: Stored) -> bool {
        cell.text_index().map_or(cell.value().is_nan(), |index| self.is_missing[index])
    }

    /// Replaces a column's cells by numbers.
    pub(crate) fn set_column(&mut self, column: usize, values: impl IntoIterator<Item = f64>) {
        let cells = values.into_iter().map(|value| Stored::number(value).value());
        self.store.set_column(&self.schema, column, 0, cells);
        self.store.has_text[column] = false;
    }

    /// Names a cell for a message, with its row numbered as a spreadsheet shows it.
    pub(crate) fn place(&self, row: usize, column: usize) -> String {
        format!("row {}, column {}", self.store.lines[row], quoted(&self.schema.names[column]))
    }

    /// An error that quotes a cell and goes on with `problem`.
    pub(crate) fn fault(
        &self,
        row: usize,
        column: usize,
        problem: &str,
        remedy: impl Into<String>,
    ) -> Error {
        let cell = quoted(&self.spelling(self.cell(row, column)));
        Error::data(format!("{cell} {problem}"), remedy).within(self.place(row, column))
    }

    /// Keeps the given rows, which are in ascending order.
    pub(crate) fn keep_rows(&mut self, rows: &[usize]) {
        for (cells, width) in self.store.parts.iter_mut().zip(self.schema.layout.widths) {
            for (to, &from) in rows.iter().enumerate() {
                if to != from {
                    cells.copy_within(from * width..(from + 1) * width, to * width);
                }
            }
            cells.truncate(rows.len() * width);
        }
        for (to, &from) in rows.iter().enumerate() {
            self.store.lines[to] = self.store.lines[from];
        }
        self.store.lines.truncate(rows.len());
    }

    /// Some of the columns that may be features, none of them twice, packed in place so that no
    /// second matrix is needed.
    pub(crate) fn into_matrix(mut self, columns: &[usize]) -> Array2<f64> {
        let (rows, width, kept) = (self.rows(), self.schema.layout.widths[MATRIX], columns.len());
        let place = |&column: &usize| match self.schema.layout.locate(column) {
            (MATRIX, _, place) => place,
            _ => unreachable!("column {column} was set aside as no feature"),
        };
        let places: Vec<_> = columns.iter().map(place).collect();
        let mut cells = std::mem::take(&mut self.store.parts[MATRIX]);
        if !places.iter().copied().eq(0..width) {
            let runs: Vec<_> = places.chunk_by(|a, b| a + 1 == *b).collect();
            let mut buffer = Vec::with_capacity(kept);
            for row in 0..rows {
                buffer.clear();
                for run in &runs {
                    buffer.extend_from_slice(&cells[row * width + run[0]..][..run.len()]);
                }
                cells[row * kept..][..kept].copy_from_slice(&buffer);
            }
        }
        cells.truncate(rows * kept);
        cells.shrink_to_fit();
        Array2::from_shape_vec((rows, kept), cells).expect("every row has every column")
    }
}
