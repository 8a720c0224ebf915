//! How the rows below the header are to be read.

use nestcv_core::limits::MAGNITUDE;

use super::layout::Layout;
use super::stored::Stored;
use crate::cells::number::{self, DecimalMark};

/// What to keep of a column's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// Plain numbers as numbers, and the rest as text.
    Value,
    /// Text as it is, since `007` and `7` may be different things.
    Spelling,
    /// `Spelling` if the first rows have few values, which may then be classes.
    SpellingIfFew,
    /// `Value`, or nothing if the cells are of a type that cannot be read.
    ValueIfAny,
    /// Nothing.
    Skip,
}

impl Storage {
    /// Whether a cell that cannot be read must be an error.
    pub(super) fn is_needed(self) -> bool {
        !matches!(self, Self::ValueIfAny | Self::Skip)
    }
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
pub(super) struct Schema {
    pub(super) names: Vec<String>,
    pub(super) storage: Vec<Storage>,
    pub(super) layout: Layout,
    /// The header's place among the rows of the preview.
    pub(super) header: usize,
    pub(super) marks: Marks,
}

impl Schema {
    /// The value of a cell that can be stored as a number. A long identifier cannot: it stays text,
    /// since an `f64` would round it into its neighbours.
    #[inline]
    pub(super) fn plain_number(&self, column: usize, text: &[u8]) -> Option<Stored> {
        if !matches!(self.storage[column], Storage::Value | Storage::ValueIfAny) {
            return None;
        }
        let value = number::parse_plain(text, self.marks.assumed)?;
        let is_plain = value.abs() < number::FIRST_INEXACT
            || (value.abs() <= MAGNITUDE && !text.iter().all(u8::is_ascii_digit));
        is_plain.then(|| Stored::number(value))
    }
}
