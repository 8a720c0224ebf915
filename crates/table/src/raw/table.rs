//! The cells under a header.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use foldhash::{HashMap, HashSet};
use ndarray::Array2;
use nestcv_core::Error;

use super::layout::{Layout, MATRIX};
use super::preview::{INDEX_NAMES, placeholder_name};
use super::schema::{Marks, Schema, Storage};
use super::store::Store;
use super::stored::{RawCell, Stored};
use crate::cells::date::DateOrder;
use crate::cells::number::DecimalMark;
use crate::cells::{self, number};
use crate::matching::Matching;
use crate::message::quoted;

/// The rows below a header.
pub(crate) struct RawTable {
    schema: Schema,
    store: Store,
    /// For each of the store's texts, whether it marks a missing value.
    is_missing: Vec<bool>,
    /// The name of the sample on each line, if the table is transposed or joined.
    samples: HashMap<u32, String>,
    pub(super) is_transposed: bool,
    /// The columns of a transposed file that describe its features, and so are no samples.
    pub(crate) annotations: Vec<String>,
    pub(crate) matching: Option<Matching>,
    pub(crate) sheet: Option<String>,
    pub(crate) title_rows: usize,
    /// The user's choice for dates that read both ways.
    pub(crate) date_order: Option<DateOrder>,
    /// The user's choice for years of two digits.
    pub(crate) century_start: Option<i16>,
}

impl RawTable {
    pub(super) fn new(schema: Schema, store: Store) -> Self {
        let is_missing = store.texts.iter().map(|text| cells::is_missing_value(text)).collect();
        Self {
            schema,
            store,
            is_missing,
            samples: HashMap::default(),
            is_transposed: false,
            annotations: Vec::new(),
            matching: None,
            sheet: None,
            title_rows: 0,
            date_order: None,
            century_start: None,
        }
    }

    /// Other cells from the same file.
    pub(super) fn with_cells(self, schema: Schema, store: Store) -> Self {
        let Self { schema, store, is_missing, .. } = Self::new(schema, store);
        Self { schema, store, is_missing, ..self }
    }

    /// One column of text that comes from no file. Its rows are numbered from 0.
    pub(crate) fn of_column(name: &str, cells: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let schema = Schema {
            names: vec![name.to_owned()],
            storage: vec![Storage::Spelling],
            layout: Layout::new([false].into_iter()),
            header: 0,
            marks: Marks { proven: None, assumed: Some(DecimalMark::Point) },
        };
        let mut store = Store::new(&schema);
        for (row, text) in cells.into_iter().enumerate() {
            let cell = store.encode(&schema, 0, &RawCell::Text(text.as_ref().into()));
            store.push(&schema, &[cell], row as u32);
        }
        Self::new(schema, store)
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.schema.names
    }

    pub(crate) fn is_unnamed(&self, column: usize) -> bool {
        self.schema.names[column] == placeholder_name(column)
    }

    /// Whether the column is an index that had no name, as pandas and R save one.
    pub(crate) fn is_unnamed_index(&self, column: usize) -> bool {
        let is_nameless = |column: usize| {
            let name = &self.schema.names[column];
            let is_numbered = |prefix| name.strip_prefix(prefix).is_some_and(number::is_number);
            self.is_unnamed(column) || is_numbered("Unnamed: ") || is_numbered("...")
        };
        let name = &self.schema.names[column];
        name.starts_with("__index_level_")
            || INDEX_NAMES.contains(&name.as_str())
            || (0..=column).rev().all(is_nameless)
    }

    /// A row's number as a spreadsheet shows it.
    pub(crate) fn line(&self, row: usize) -> usize {
        self.store.lines[row] as usize
    }

    /// The numbers of the rows that would be absent if these were left out too.
    pub(super) fn lines_without(&self, rows: &[usize]) -> Vec<u32> {
        let mut lines = self.store.empty_rows.clone();
        lines.extend(rows.iter().map(|&row| self.store.lines[row]));
        lines.sort_unstable();
        lines
    }

    /// Has messages call each row by the name of its sample, since no one number finds it.
    pub(super) fn name_rows(&mut self, names: Vec<String>) {
        self.samples = self.store.lines.iter().copied().zip(names).collect();
    }

    /// Names a row for a message.
    pub(crate) fn row_name(&self, row: usize) -> String {
        let line = self.store.lines[row];
        match self.samples.get(&line).filter(|name| !name.is_empty()) {
            Some(name) => format!("sample {}", quoted(name)),
            None if self.is_transposed => format!("the sample in column {line}"),
            None => format!("row {line}"),
        }
    }

    /// A row's place below the header, from 0. Rows of empty cells count, as they do in pandas.
    pub(crate) fn position(&self, row: usize) -> usize {
        row + self.store.empty_rows.partition_point(|&line| line < self.store.lines[row])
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

    /// The cells of a column that are not missing.
    pub(crate) fn present(&self, column: usize) -> impl Iterator<Item = Stored> {
        self.column(column).filter(|&cell| !self.is_missing(cell))
    }

    /// The number of different ones among them.
    pub(crate) fn distinct_values(&self, column: usize) -> usize {
        self.present(column).collect::<HashSet<_>>().len()
    }

    /// Whether every cell of a column is missing.
    pub(crate) fn is_blank(&self, column: usize) -> bool {
        self.present(column).next().is_none()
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

    /// A whole column as text.
    pub(crate) fn spellings(&self, column: usize) -> Vec<String> {
        self.column(column).map(|cell| self.spelling(cell).into_owned()).collect()
    }

    /// A cell as a format would give it.
    pub(super) fn raw_cell(&self, row: usize, column: usize) -> RawCell<'_> {
        let cell = self.cell(row, column);
        self.text(cell).map_or(RawCell::Number(cell.value()), |text| RawCell::Text(text.into()))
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

    /// The smallest and largest number of each of these columns.
    pub(crate) fn extremes(&self, columns: &[usize]) -> Vec<RangeInclusive<f64>> {
        let of_parts = [0, 1].map(|part| self.store.extremes(&self.schema, part));
        let of_column = |&column: &usize| {
            let (part, _, place) = self.schema.layout.locate(column);
            let (mut low, mut high) = of_parts[part][place].clone().into_inner();
            if self.has_text(column) {
                for value in self.column(column).filter_map(|cell| self.number(cell)) {
                    (low, high) = (low.min(value), high.max(value));
                }
            }
            low..=high
        };
        columns.iter().map(of_column).collect()
    }

    /// Empties some of a column's cells.
    pub(crate) fn clear_cells(&mut self, column: usize, is_cleared: impl Fn(Stored) -> bool) {
        let kept = |cell| if is_cleared(cell) { Stored::number(f64::NAN) } else { cell };
        let cells: Vec<_> = self.column(column).map(|cell| kept(cell).value()).collect();
        self.store.set_column(&self.schema, column, 0, cells);
    }

    /// Names a cell for a message.
    pub(crate) fn place(&self, row: usize, column: usize) -> String {
        let (row, name) = (self.row_name(row), quoted(&self.schema.names[column]));
        if self.is_transposed { format!("{row}, {name}") } else { format!("{row}, column {name}") }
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
