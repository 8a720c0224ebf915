//! The cells that every format is read into, and that become the features in place.

use std::borrow::Cow;

use indexmap::IndexSet;
use nestcv_core::limits::{CELLS, MAGNITUDE};
use nestcv_core::{Error, ErrorKind, Result, prefer_huge_pages};

use super::layout::Layout;
use crate::DecimalMark;
use crate::cells::{self, number};

/// A cell as a format gives it. An empty cell is empty text.
#[derive(Clone, Debug)]
pub(super) enum Cell<'a> {
    Number(f64),
    Text(Cow<'a, str>),
}

impl Cell<'_> {
    pub(super) const EMPTY: Cell<'static> = Cell::Text(Cow::Borrowed(""));

    pub(super) fn text(&self) -> Cow<'_, str> {
        match self {
            Cell::Number(value) => value.to_string().into(),
            Cell::Text(text) => cells::trim(text).into(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        matches!(self, Cell::Text(text) if cells::trim(text).is_empty())
    }
}

/// A cell of the grid: a number, NaN if it is empty, or a NaN whose spare bits point at a text.
/// So a table of numbers is already its own feature matrix, and an odd cell costs no second pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stored(u64);

impl Stored {
    const EMPTY: u64 = 0x7ff8 << 48;
    const FIRST_TEXT: u64 = 0x7ffc << 48;

    /// Equal numbers give equal cells, and so do all NaNs.
    pub(crate) fn number(value: f64) -> Self {
        Self(if value.is_nan() { Self::EMPTY } else { (value + 0.0).to_bits() })
    }

    fn text(index: usize) -> Self {
        Self(Self::FIRST_TEXT + index as u64)
    }

    pub(super) fn from_grid(value: f64) -> Self {
        Self(value.to_bits())
    }

    /// The number, or NaN for anything else.
    pub(crate) fn value(self) -> f64 {
        f64::from_bits(self.0)
    }

    pub(super) fn text_index(self) -> Option<usize> {
        (self.0 >> 48 == Self::FIRST_TEXT >> 48).then(|| (self.0 - Self::FIRST_TEXT) as usize)
    }
}

/// What to keep of a column's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// Plain numbers as numbers, and the rest as text.
    Value,
    /// Text as it is, since `007` and `7` may be different things.
    Spelling,
    /// `Spelling` if the first rows have few values, which may then be classes.
    SpellingIfFew,
    /// Nothing.
    Skip,
}

/// What is known of the decimal mark of the table as a whole.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Marks {
    /// The mark that the user gave, or that the first rows show.
    pub(crate) proven: Option<DecimalMark>,
    /// The proven mark, or else the point if nothing speaks against it.
    pub(crate) assumed: Option<DecimalMark>,
}

/// How to read the rows below the header.
pub(super) struct Plan {
    pub(super) names: Vec<String>,
    pub(super) storage: Vec<Storage>,
    pub(super) layout: Layout,
    /// The header's place among the rows of the sample.
    pub(super) header: usize,
    pub(super) marks: Marks,
}

impl Plan {
    /// The value of a cell whose spelling has nothing more to say. That of a long identifier has,
    /// since it would be rounded into its neighbours.
    #[inline]
    pub(super) fn plain_number(&self, column: usize, text: &[u8]) -> Option<Stored> {
        if self.storage[column] != Storage::Value {
            return None;
        }
        let value = number::parse_plain(text, self.marks.assumed)?;
        let is_plain = value.abs() < number::FIRST_INEXACT
            || (value.abs() <= MAGNITUDE && !text.iter().all(u8::is_ascii_digit));
        is_plain.then(|| Stored::number(value))
    }
}

pub(super) struct Grid {
    /// [`Stored`] cells, row after row, in the parts of the plan's layout.
    pub(super) parts: [Vec<f64>; 2],
    /// Each row's number as a spreadsheet shows it, for messages.
    pub(super) lines: Vec<u32>,
    pub(super) texts: IndexSet<Box<str>, foldhash::fast::RandomState>,
    /// For each column, whether any of its cells points at a text.
    pub(super) has_text: Vec<bool>,
}

impl Grid {
    pub(super) fn new(plan: &Plan) -> Self {
        let has_text = vec![false; plan.names.len()];
        Self { parts: Default::default(), lines: Vec::new(), texts: IndexSet::default(), has_text }
    }

    /// Makes room for more rows, or refuses a table that is over the limit or the memory.
    pub(super) fn reserve(&mut self, plan: &Plan, rows: usize) -> Result<()> {
        CELLS.check(rows.saturating_add(self.lines.len()).saturating_mul(plan.names.len()))?;
        let too_large = |_| {
            Error::new(ErrorKind::LimitExceeded, "the table does not fit in memory", CELLS.remedy)
        };
        for (cells, width) in self.parts.iter_mut().zip(plan.layout.widths) {
            let room = cells.capacity();
            cells.try_reserve(rows * width).map_err(too_large)?;
            if cells.capacity() > room {
                prefer_huge_pages(cells);
            }
        }
        self.lines.try_reserve(rows).map_err(too_large)
    }

    /// Adds a row of encoded cells.
    pub(super) fn push(&mut self, plan: &Plan, row: &[f64], line: u32) {
        for (part, run) in &plan.layout.runs {
            self.parts[*part].extend_from_slice(&row[run.clone()]);
        }
        self.lines.push(line);
    }

    fn column_mut(
        &mut self,
        plan: &Plan,
        column: usize,
        first_row: usize,
    ) -> impl Iterator<Item = &mut f64> {
        let (part, width, place) = plan.layout.locate(column);
        self.parts[part][first_row * width..]
            .chunks_exact_mut(width)
            .map(move |row| &mut row[place])
    }

    /// Replaces cells of a column, from `first_row` on, by encoded ones.
    pub(super) fn set_column(
        &mut self,
        plan: &Plan,
        column: usize,
        first_row: usize,
        cells: impl IntoIterator<Item = f64>,
    ) {
        self.column_mut(plan, column, first_row).zip(cells).for_each(|(to, from)| *to = from);
    }

    /// What to put in the grid for this cell.
    #[inline(always)]
    pub(super) fn encode(&mut self, plan: &Plan, column: usize, cell: &Cell) -> f64 {
        match (plan.storage[column], cell) {
            (Storage::Skip, _) => Stored::number(f64::NAN),
            (_, &Cell::Number(value)) if value.abs() > MAGNITUDE => {
                self.encode_text(plan, column, &format!("{value:e}"))
            }
            (_, &Cell::Number(value)) => Stored::number(value),
            (_, Cell::Text(text)) => self.encode_text(plan, column, cells::trim(text)),
        }
        .value()
    }

    fn encode_text(&mut self, plan: &Plan, column: usize, text: &str) -> Stored {
        if text.is_empty() {
            return Stored::number(f64::NAN);
        }
        if let Some(number) = plan.plain_number(column, text.as_bytes()) {
            return number;
        }
        self.has_text[column] = true;
        let known = self.texts.get_index_of(text);
        Stored::text(known.unwrap_or_else(|| self.texts.insert_full(text.into()).0))
    }

    /// Adds rows that were read apart, whose numbering starts after `lines_before`.
    pub(super) fn append(&mut self, plan: &Plan, mut rows: Grid, lines_before: u32) -> Result<()> {
        self.reserve(plan, rows.lines.len())?;
        let indices: Vec<_> = rows.texts.drain(..).map(|it| self.texts.insert_full(it).0).collect();
        for column in 0..plan.names.len() {
            if !rows.has_text[column] {
                continue;
            }
            self.has_text[column] = true;
            for cell in rows.column_mut(plan, column, 0) {
                if let Some(index) = Stored::from_grid(*cell).text_index() {
                    *cell = Stored::text(indices[index]).value();
                }
            }
        }
        self.parts.iter_mut().zip(&rows.parts).for_each(|(cells, more)| cells.extend(more));
        self.lines.extend(rows.lines.iter().map(|line| line.saturating_add(lines_before)));
        Ok(())
    }
}
