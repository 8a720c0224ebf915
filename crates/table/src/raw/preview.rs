//! The first rows of a table, which show where its header is and what its columns hold.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::layout::Layout;
use super::schema::{Marks, Schema, Storage};
use super::stored::RawCell;
use crate::cells::number::DecimalMark;
use crate::cells::{self, number, packed_dates, word};

const PREVIEW_ROWS: usize = 200;
const PREVIEW_CELLS: usize = 400_000;

/// A column with more different cells than this in the preview is unlikely to hold classes.
const FEW_VALUES: usize = 50;

/// The folded names that the caller expects in the header.
pub(super) type Wanted = HashSet<String>;

/// The first rows that are not blank.
#[derive(Default)]
pub(super) struct Preview {
    pub(super) rows: Vec<Vec<RawCell<'static>>>,
    cells: usize,
    /// Whether the file is text, whose numbers are written with some decimal mark.
    pub(super) is_text: bool,
    /// Whether there is a reason, short of proof, to expect the comma as the decimal mark.
    pub(super) may_have_decimal_commas: bool,
}

/// The row of a preview that is taken for the header.
pub(super) struct HeaderRow {
    pub(super) row: usize,
    /// How many of the wanted names it holds.
    pub(super) names_found: usize,
}

impl Preview {
    pub(super) fn push(&mut self, row: Vec<RawCell<'static>>) {
        self.cells += row.len();
        self.rows.push(row);
    }

    pub(super) fn is_full(&self) -> bool {
        self.rows.len() >= PREVIEW_ROWS || self.cells >= PREVIEW_CELLS
    }

    /// The row with the most wanted names, or else the first well-filled row.
    pub(super) fn header(&self, wanted: &Wanted) -> HeaderRow {
        let widths: Vec<_> = self.rows.iter().map(|row| filled(row)).collect();
        let widest = widths.iter().copied().max().unwrap_or(0);
        let first_full = widths.iter().position(|&width| 2 * width > widest).unwrap_or(0);

        let mut candidates = Vec::new();
        for (row, cells) in self.rows.iter().enumerate() {
            let may_be_data = row > first_full;
            let is_title = 2 * widths[row] < widths[first_full];
            if is_title || (may_be_data && cells.iter().any(is_number)) {
                continue;
            }
            let names_found = self.names_found(row, wanted, may_be_data);
            if names_found > 0 {
                candidates.push(HeaderRow { row, names_found });
            }
        }
        // The first cell does not count, since a header leaves it empty above an index.
        let rank = |header: &HeaderRow| {
            (header.names_found, filled(&self.rows[header.row][1..]), Reverse(header.row))
        };
        let best = candidates.into_iter().max_by_key(rank);
        best.unwrap_or(HeaderRow { row: first_full, names_found: 0 })
    }

    /// In a row that may be data, a word that its column repeats is a value and not a name.
    fn names_found(&self, row: usize, wanted: &Wanted, may_be_data: bool) -> usize {
        let is_name = |(column, cell): &(usize, &RawCell)| {
            let name = cell.text();
            let uses = || self.column(*column, 0).filter(|other| other.text() == name).count();
            wanted.contains(&word::folded(&name)) && (!may_be_data || uses() == 1)
        };
        self.rows[row].iter().enumerate().filter(is_name).count()
    }

    fn column(&self, column: usize, first_row: usize) -> impl Iterator<Item = &RawCell<'static>> {
        self.rows[first_row..].iter().filter_map(move |row| row.get(column))
    }

    /// The names in a row, up to its last filled cell.
    pub(super) fn names(&self, header: usize) -> Vec<String> {
        let cells = &self.rows[header];
        let width = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let name = |(column, cell): (usize, &RawCell)| match &*cell.text() {
            "" => placeholder_name(column),
            name => word::composed(name),
        };
        cells[..width].iter().enumerate().map(name).collect()
    }

    /// Settles how each column is stored, and which decimal mark the first rows show.
    pub(super) fn schema(
        &self,
        header: usize,
        names: Vec<String>,
        asked: impl Fn(usize) -> Storage,
        layout: Layout,
        decimal: Option<DecimalMark>,
    ) -> Schema {
        let mut storage = Vec::new();
        // The marks that the columns of measurements prove, and those that the others prove.
        let (mut proofs, mut other_proofs) = (Vec::new(), Vec::new());
        for column in 0..names.len() {
            let texts = self.column(column, header + 1).filter_map(|cell| match cell {
                RawCell::Text(text) => Some(cells::trim(text)),
                RawCell::Number(_) => None,
            });
            let texts: Vec<_> = texts.filter(|text| !cells::is_missing_value(text)).collect();
            let numbers = texts.iter().filter(|text| number::is_number(text)).count();
            let is_numeric = 2 * numbers >= texts.len();
            let has_few_values = || texts.iter().collect::<HashSet<_>>().len() <= FEW_VALUES;
            if is_numeric && !texts.iter().all(|text| packed_dates::is_month_and_year(text)) {
                let proof = texts.iter().find_map(|text| number::proven_mark(text));
                match asked(column) {
                    Storage::Value | Storage::SpellingIfFew => proofs.extend(proof),
                    Storage::Spelling | Storage::ValueIfAny | Storage::Skip => {
                        other_proofs.extend(proof)
                    }
                }
            }
            storage.push(match asked(column) {
                Storage::Value | Storage::SpellingIfFew if !is_numeric => Storage::Spelling,
                Storage::SpellingIfFew if has_few_values() => Storage::Spelling,
                Storage::SpellingIfFew => Storage::Value,
                other => other,
            });
        }
        let marks = self.marks(decimal.or(commonest(&proofs)), &other_proofs);
        Schema { names, storage, layout, header, marks }
    }

    /// Columns that are not measured may hold codes such as `1.2` or lists such as `1,2`. So they
    /// count only if nothing else does, and only if they agree.
    fn marks(&self, proven: Option<DecimalMark>, other_proofs: &[DecimalMark]) -> Marks {
        let others_agree = other_proofs.iter().all(|&mark| mark == other_proofs[0]);
        let proven = proven.or(other_proofs.first().copied().filter(|_| others_agree));
        let is_in_doubt = self.may_have_decimal_commas || !others_agree;
        let assumed =
            if proven.is_some() || is_in_doubt { proven } else { Some(DecimalMark::Point) };
        Marks { proven, assumed }
    }
}

/// The mark that most columns prove, or the point if as many prove each.
fn commonest(proofs: &[DecimalMark]) -> Option<DecimalMark> {
    if proofs.is_empty() {
        return None;
    }
    let commas = proofs.iter().filter(|&&mark| mark == DecimalMark::Comma).count();
    Some(if 2 * commas > proofs.len() { DecimalMark::Comma } else { DecimalMark::Point })
}

fn filled(row: &[RawCell]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

fn is_number(cell: &RawCell) -> bool {
    number::is_number(&cell.text())
}

/// What pandas and readr call a first column that had no name.
pub(super) const INDEX_NAMES: [&str; 2] = ["Unnamed: 0", "...1"];

/// What a column with an empty header cell is called, in messages and in options.
pub(super) fn placeholder_name(column: usize) -> String {
    format!("column {}", column + 1)
}
