//! The cells that every format is read into, and that become the features in place.

use std::ops::RangeInclusive;

use indexmap::IndexSet;
use nestcv_core::limits::{CELLS, MAGNITUDE};
use nestcv_core::{Error, ErrorKind, Result};
use nestcv_numeric::prefer_huge_pages;

use super::schema::{Schema, Storage};
use super::stored::{RawCell, Stored};
use crate::cells;

pub(super) struct Store {
    /// [`Stored`] cells, row after row, in the parts of the schema's layout.
    pub(super) parts: [Vec<f64>; 2],
    /// Each row's number as a spreadsheet shows it, for messages.
    pub(super) lines: Vec<u32>,
    /// The numbers of the rows that are not stored: empty ones, and those that a join left out.
    pub(super) empty_rows: Vec<u32>,
    pub(super) texts: IndexSet<Box<str>, foldhash::fast::RandomState>,
    /// For each column, whether any of its cells points at a text.
    pub(super) has_text: Vec<bool>,
}

impl Store {
    pub(super) fn new(schema: &Schema) -> Self {
        let has_text = vec![false; schema.names.len()];
        Self {
            parts: Default::default(),
            lines: Vec::new(),
            empty_rows: Vec::new(),
            texts: IndexSet::default(),
            has_text,
        }
    }

    /// A row for each of these `lines`, from the `cell` at each row and column.
    pub(super) fn of_cells<'a>(
        schema: &Schema,
        lines: &[u32],
        cell: impl Fn(usize, usize) -> RawCell<'a>,
    ) -> Result<Self> {
        let mut store = Self::new(schema);
        store.reserve(schema, lines.len())?;
        let mut encoded = vec![f64::NAN; schema.names.len()];
        for (row, &line) in lines.iter().enumerate() {
            for (column, stored) in encoded.iter_mut().enumerate() {
                *stored = store.encode(schema, column, &cell(row, column));
            }
            store.push(schema, &encoded, line);
        }
        Ok(store)
    }

    /// Makes room for more rows, or refuses a table that is over the limit or the memory.
    pub(super) fn reserve(&mut self, schema: &Schema, rows: usize) -> Result<()> {
        CELLS.check(rows.saturating_add(self.lines.len()).saturating_mul(schema.names.len()))?;
        let too_large = |_| {
            Error::new(ErrorKind::LimitExceeded, "the table does not fit in memory", CELLS.remedy)
        };
        for (cells, width) in self.parts.iter_mut().zip(schema.layout.widths) {
            let room = cells.capacity();
            cells.try_reserve(rows * width).map_err(too_large)?;
            if cells.capacity() > room {
                prefer_huge_pages(cells);
            }
        }
        self.lines.try_reserve(rows).map_err(too_large)
    }

    /// Adds a row of encoded cells.
    pub(super) fn push(&mut self, schema: &Schema, row: &[f64], line: u32) {
        for (part, run) in &schema.layout.runs {
            self.parts[*part].extend_from_slice(&row[run.clone()]);
        }
        self.lines.push(line);
    }

    fn column_mut(
        &mut self,
        schema: &Schema,
        column: usize,
        first_row: usize,
    ) -> impl Iterator<Item = &mut f64> {
        let (part, width, place) = schema.layout.locate(column);
        self.parts[part][first_row * width..]
            .chunks_exact_mut(width)
            .map(move |row| &mut row[place])
    }

    /// Replaces cells of a column, from `first_row` on, by encoded ones.
    pub(super) fn set_column(
        &mut self,
        schema: &Schema,
        column: usize,
        first_row: usize,
        cells: impl IntoIterator<Item = f64>,
    ) {
        for (to, from) in self.column_mut(schema, column, first_row).zip(cells) {
            *to = from;
        }
    }

    /// The smallest and largest number in each column of a part, found in one pass over its rows.
    pub(super) fn extremes(&self, schema: &Schema, part: usize) -> Vec<RangeInclusive<f64>> {
        let width = schema.layout.widths[part];
        let (mut lows, mut highs) = (vec![f64::INFINITY; width], vec![f64::NEG_INFINITY; width]);
        for row in self.parts[part].chunks_exact(width.max(1)) {
            for ((&cell, low), high) in row.iter().zip(&mut lows).zip(&mut highs) {
                // Empty cells and texts are NaN, which is neither smaller nor larger.
                *low = if cell < *low { cell } else { *low };
                *high = if cell > *high { cell } else { *high };
            }
        }
        lows.into_iter().zip(highs).map(|(low, high)| low..=high).collect()
    }

    /// What to put in the store for this cell.
    #[inline(always)]
    pub(super) fn encode(&mut self, schema: &Schema, column: usize, cell: &RawCell) -> f64 {
        let stored = match (schema.storage[column], cell) {
            (Storage::Skip, _) => Stored::number(f64::NAN),
            (_, &RawCell::Number(value)) if value.abs() > MAGNITUDE => {
                self.encode_text(schema, column, &format!("{value:e}"))
            }
            (_, &RawCell::Number(value)) => Stored::number(value),
            (_, RawCell::Text(text)) => self.encode_text(schema, column, cells::trim(text)),
        };
        stored.value()
    }

    fn encode_text(&mut self, schema: &Schema, column: usize, text: &str) -> Stored {
        if text.is_empty() {
            return Stored::number(f64::NAN);
        }
        if let Some(number) = schema.plain_number(column, text.as_bytes()) {
            return number;
        }
        self.has_text[column] = true;
        let known = self.texts.get_index_of(text);
        Stored::text(known.unwrap_or_else(|| self.texts.insert_full(text.into()).0))
    }

    /// Adds rows that were read apart, whose numbering starts after `lines_before`.
    pub(super) fn append(
        &mut self,
        schema: &Schema,
        mut rows: Store,
        lines_before: u32,
    ) -> Result<()> {
        self.reserve(schema, rows.lines.len())?;
        let indices: Vec<_> =
            rows.texts.drain(..).map(|text| self.texts.insert_full(text).0).collect();
        for column in 0..schema.names.len() {
            if !rows.has_text[column] {
                continue;
            }
            self.has_text[column] = true;
            for cell in rows.column_mut(schema, column, 0) {
                if let Some(index) = Stored::from_store(*cell).text_index() {
                    *cell = Stored::text(indices[index]).value();
                }
            }
        }
        for (cells, more) in self.parts.iter_mut().zip(&rows.parts) {
            cells.extend(more);
        }
        let renumbered = |line: &u32| line.saturating_add(lines_before);
        self.lines.extend(rows.lines.iter().map(renumbered));
        self.empty_rows.extend(rows.empty_rows.iter().map(renumbered));
        Ok(())
    }
}
