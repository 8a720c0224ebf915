//! Merged cells. A workbook stores their value once, though it belongs to each of them.

use std::collections::BTreeMap;

use calamine::Dimensions;
use foldhash::HashMap;

use super::formulas::FormulaResult;
use crate::raw::stored::RawCell;

#[derive(Clone)]
pub(super) struct SheetCell<'a> {
    pub(super) column: usize,
    pub(super) value: RawCell<'a>,
    pub(super) formula: Option<FormulaResult>,
}

/// The merged ranges of a sheet.
#[derive(Default)]
pub(super) struct Merges {
    /// The last line and column of each range, by its first.
    ends: HashMap<(u32, usize), (u32, usize)>,
    /// The header's line and width, once they are known.
    header: Option<(u32, usize)>,
}

impl Merges {
    pub(super) fn new(ranges: &[Dimensions]) -> Self {
        let place = |(row, column): (u32, u32)| (row.saturating_add(1), column as usize);
        let ends = ranges.iter().map(|range| (place(range.start), place(range.end))).collect();
        Self { ends, header: None }
    }

    /// Values are always filled downwards, but across only within the table: a title is one cell.
    pub(super) fn fill_across_below(&mut self, header_line: u32, width: usize) {
        self.header = Some((header_line, width));
    }

    pub(super) fn filler<'a>(&self) -> Filler<'_, 'a> {
        Filler { merges: self, open: BTreeMap::new() }
    }
}

/// Fills in the rows of one pass over a sheet.
pub(super) struct Filler<'m, 'a> {
    merges: &'m Merges,
    /// For each column that a range covers, the range's last line and its value.
    open: BTreeMap<usize, (u32, RawCell<'a>)>,
}

impl<'a> Filler<'_, 'a> {
    /// Adds to a row's own cells those that are merged with another.
    pub(super) fn fill(&mut self, line: u32, row: &mut Vec<SheetCell<'a>>) {
        self.open.retain(|_, (last_line, _)| *last_line >= line);
        // A lone cell is a heading or a footnote, however far it is stretched.
        let across = self.merges.header.filter(|&(header, _)| line > header && row.len() > 1);
        let mut next_free = 0;
        for cell in row.iter() {
            let Some(&(last_line, last)) = self.merges.ends.get(&(line, cell.column)) else {
                continue;
            };
            let last = across.map_or(cell.column, |(_, width)| last.min(width - 1));
            for column in cell.column.max(next_free)..=last {
                self.open.insert(column, (last_line, cell.value.clone()));
            }
            next_free = next_free.max(last + 1);
        }
        let own = row.len();
        for (&column, (_, value)) in &self.open {
            if row[..own].binary_search_by_key(&column, |cell| cell.column).is_err() {
                row.push(SheetCell { column, value: value.clone(), formula: None });
            }
        }
    }
}
