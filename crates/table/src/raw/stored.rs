//! One cell, as a format gives it and as it is stored.

use std::borrow::Cow;

use crate::cells;

/// A cell as a format gives it. An empty cell is empty text.
#[derive(Clone, Debug)]
pub(super) enum RawCell<'a> {
    Number(f64),
    Text(Cow<'a, str>),
}

impl RawCell<'_> {
    pub(super) const EMPTY: RawCell<'static> = RawCell::Text(Cow::Borrowed(""));

    pub(super) fn text(&self) -> Cow<'_, str> {
        match self {
            RawCell::Number(value) => value.to_string().into(),
            RawCell::Text(text) => cells::trim(text).into(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        matches!(self, RawCell::Text(text) if cells::trim(text).is_empty())
    }
}

/// A cell of the store: a number, NaN if it is empty, or a NaN whose spare bits point at a text.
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

    pub(super) fn text(index: usize) -> Self {
        Self(Self::FIRST_TEXT + index as u64)
    }

    pub(super) fn from_store(value: f64) -> Self {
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
