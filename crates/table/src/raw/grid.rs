//! The one matrix that every format is read into, and that becomes the features in place.

use std::borrow::Cow;

use indexmap::IndexSet;
use nestcv_core::limits::{CELLS, MAGNITUDE};
use nestcv_core::{Error, ErrorKind, Result, prefer_huge_pages};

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

/// A cell of the matrix: a number, NaN if it is empty, or a NaN whose spare bits point at a text.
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

    pub(super) fn from_matrix(value: f64) -> Self {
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
    /// [`Stored`] cells, row after row.
    pub(super) cells: Vec<f64>,
    /// Each row's number as a spreadsheet shows it, for messages.
    pub(super) lines: Vec<u32>,
    pub(super) texts: IndexSet<Box<str>, foldhash::fast::RandomState>,
    /// For each column, whether any of its cells points at a text.
    pub(super) has_text: Vec<bool>,
}

impl Grid {
    pub(super) fn new(plan: &Plan) -> Self {
        let has_text = vec![false; plan.names.len()];
        Self { cells: Vec::new(), lines: Vec::new(), texts: IndexSet::default(), has_text }
    }

    /// Makes room for more rows, or refuses a table that is over the limit or the memory.
    pub(super) fn reserve(&mut self, rows: usize) -> Result<()> {
        let more = rows.saturating_mul(self.has_text.len());
        CELLS.check(more.saturating_add(self.cells.len()))?;
        let room = self.cells.capacity();
        self.cells.try_reserve(more).and_then(|()| self.lines.try_reserve(rows)).map_err(|_| {
            Error::new(ErrorKind::LimitExceeded, "the table does not fit in memory", CELLS.remedy)
        })?;
        if self.cells.capacity() > room {
            prefer_huge_pages(&mut self.cells);
        }
        Ok(())
    }

    /// What to put in the matrix for this cell.
    pub(super) fn encode(&mut self, plan: &Plan, column: usize, cell: &Cell) -> f64 {
        let stored = match (plan.storage[column], cell) {
            (Storage::Skip, _) => Stored::number(f64::NAN),
            (_, &Cell::Number(value)) if value.abs() > MAGNITUDE => {
                self.intern(column, &format!("{value:e}"))
            }
            (_, &Cell::Number(value)) => Stored::number(value),
            (_, Cell::Text(text)) => match cells::trim(text) {
                "" => Stored::number(f64::NAN),
                text => plan
                    .plain_number(column, text.as_bytes())
                    .unwrap_or_else(|| self.intern(column, text)),
            },
        };
        stored.value()
    }

    fn intern(&mut self, column: usize, text: &str) -> Stored {
        self.has_text[column] = true;
        let known = self.texts.get_index_of(text);
        Stored::text(known.unwrap_or_else(|| self.texts.insert_full(text.into()).0))
    }

    /// Adds rows that were read apart, whose numbering starts after `lines_before`.
    pub(super) fn append(&mut self, mut rows: Grid, lines_before: u32) -> Result<()> {
        self.reserve(rows.lines.len())?;
        let indices: Vec<_> =
            rows.texts.into_iter().map(|it| self.texts.insert_full(it).0).collect();
        let width = self.has_text.len();
        for column in (0..width).filter(|&column| rows.has_text[column]) {
            self.has_text[column] = true;
            for cell in rows.cells[column..].iter_mut().step_by(width) {
                if let Some(index) = Stored::from_matrix(*cell).text_index() {
                    *cell = Stored::text(indices[index]).value();
                }
            }
        }
        self.cells.extend_from_slice(&rows.cells);
        self.lines.extend(rows.lines.iter().map(|line| line.saturating_add(lines_before)));
        Ok(())
    }
}
