//! The first rows of a table, which show where its header is and what its columns hold.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::grid::{Cell, Marks, Plan, Storage};
use super::layout::Layout;
use crate::DecimalMark;
use crate::cells::{self, number, word};

const SAMPLE_ROWS: usize = 200;
const SAMPLE_CELLS: usize = 400_000;

/// A column with more different cells than this in the sample is unlikely to hold classes.
const FEW_VALUES: usize = 50;

/// The folded names that the caller expects in the header.
pub(super) type Wanted = HashSet<String>;

/// The first rows that are not blank.
#[derive(Default)]
pub(super) struct Sample {
    pub(super) rows: Vec<Vec<Cell<'static>>>,
    cells: usize,
    /// Semicolons are what spreadsheets write where the comma is the decimal mark.
    pub(super) has_semicolons: bool,
}

impl Sample {
    pub(super) fn push(&mut self, row: Vec<Cell<'static>>) {
        self.cells += row.len();
        self.rows.push(row);
    }

    pub(super) fn is_full(&self) -> bool {
        self.rows.len() >= SAMPLE_ROWS || self.cells >= SAMPLE_CELLS
    }

    /// The row with the most wanted names and their number, or else the first well-filled row.
    pub(super) fn header(&self, wanted: &Wanted) -> (usize, usize) {
        let filled: Vec<_> = self.rows.iter().map(|row| filled(row)).collect();
        let most = filled.iter().copied().max().unwrap_or(0);
        let first_full = filled.iter().position(|&count| 2 * count > most).unwrap_or(0);
        (0..self.rows.len())
            .filter(|&row| row <= first_full || !self.rows[row].iter().any(is_number))
            .map(|row| (row, self.names_found(row, wanted, row > first_full)))
            .filter(|&(row, found)| found > 0 && 2 * filled[row] >= most.min(filled[first_full]))
            // The first cell does not count, since a header leaves it empty above an index.
            .max_by_key(|&(row, found)| (found, self::filled(&self.rows[row][1..]), Reverse(row)))
            .unwrap_or((first_full, 0))
    }

    /// In a row that may be data, a word that its column repeats is a value and not a name.
    fn names_found(&self, row: usize, wanted: &Wanted, may_be_data: bool) -> usize {
        let is_name = |(column, cell): &(usize, &Cell)| {
            let name = cell.text();
            let uses = || self.column(*column, 0).filter(|other| other.text() == name).count();
            wanted.contains(&word::folded(&name)) && (!may_be_data || uses() == 1)
        };
        self.rows[row].iter().enumerate().filter(is_name).count()
    }

    fn column(&self, column: usize, first_row: usize) -> impl Iterator<Item = &Cell<'static>> {
        self.rows[first_row..].iter().filter_map(move |row| row.get(column))
    }

    /// The names in a row, up to its last filled cell.
    pub(super) fn names(&self, header: usize) -> Vec<String> {
        let cells = &self.rows[header];
        let width = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let name = |(column, cell): (usize, &Cell)| match &*cell.text() {
            "" => placeholder_name(column),
            name => word::composed(name),
        };
        cells[..width].iter().enumerate().map(name).collect()
    }

    pub(super) fn plan(
        self,
        header: usize,
        names: Vec<String>,
        asked: impl Fn(usize) -> Storage,
        layout: Layout,
        decimal: Option<DecimalMark>,
    ) -> Plan {
        let (mut storage, mut proofs) = (Vec::new(), Vec::new());
        for column in 0..names.len() {
            let texts = self.column(column, header + 1).filter_map(|cell| match cell {
                Cell::Text(text) => Some(cells::trim(text)),
                Cell::Number(_) => None,
            });
            let texts: Vec<_> = texts.filter(|text| !cells::is_missing_value(text)).collect();
            let numbers = texts.iter().filter(|text| number::is_number(text)).count();
            let is_numeric = 2 * numbers >= texts.len();
            let has_few_values = || texts.iter().collect::<HashSet<_>>().len() <= FEW_VALUES;
            if is_numeric && matches!(asked(column), Storage::Value | Storage::SpellingIfFew) {
                proofs.extend(texts.iter().find_map(|text| number::proven_mark(text)));
            }
            storage.push(match asked(column) {
                Storage::Value | Storage::SpellingIfFew if !is_numeric => Storage::Spelling,
                Storage::SpellingIfFew if has_few_values() => Storage::Spelling,
                Storage::SpellingIfFew => Storage::Value,
                other => other,
            });
        }
        let votes = |mark| proofs.iter().filter(|&&proof| proof == mark).count();
        let shown = [DecimalMark::Comma, DecimalMark::Point].into_iter();
        let shown = shown.filter(|&mark| votes(mark) > 0).max_by_key(|&mark| votes(mark));
        let proven = decimal.or(shown);
        let assumed = proven.or((!self.has_semicolons).then_some(DecimalMark::Point));
        Plan { names, storage, layout, header, marks: Marks { proven, assumed } }
    }
}

fn filled(row: &[Cell]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

fn is_number(cell: &Cell) -> bool {
    number::is_number(&cell.text())
}

/// What a column with an empty header cell is called, in messages and in options.
pub(super) fn placeholder_name(column: usize) -> String {
    format!("column {}", column + 1)
}
