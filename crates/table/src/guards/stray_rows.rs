//! Rows that are not data: totals below the table, and the header over again.

use nestcv_core::{Error, Result};

use crate::cells::word;
use crate::raw::{Stored, Table};

const SUMMARIES: [&str; 12] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "mean",
    "average",
    "totale",
    "totaal",
    "summe",
    "gesamt",
    "合计",
];

/// How many rows at the foot of a table may be summaries.
const FOOT_ROWS: usize = 3;

const DELETE: &str = "delete the row";

/// Refuses a row that repeats the header, or that is labelled as a summary.
pub(crate) fn check_labels(table: &Table) -> Result<()> {
    let worded: Vec<_> = (0..table.width()).filter(|&column| table.has_text(column)).collect();
    let text = |row, column| table.text(table.cell(row, column));
    let named: Vec<_> = worded.iter().filter(|&&column| !table.is_unnamed(column)).collect();
    let is_header = |&row: &usize| {
        named.iter().all(|&&column| text(row, column) == Some(&table.names()[column]))
    };
    if 2 * named.len() > table.width()
        && let Some(row) = (0..table.rows()).find(is_header)
    {
        return Err(table.fault(row, *named[0], "is part of a second header row", DELETE));
    }

    for row in table.rows().saturating_sub(FOOT_ROWS).max(2)..table.rows() {
        // A label stands first in its row, and unlike a level it is there only once.
        let is_filled = |&column: &usize| !table.is_missing(table.cell(row, column));
        let Some(column) = (0..table.width()).find(is_filled) else { continue };
        let label = word::folded(text(row, column).unwrap_or_default());
        let uses = || table.column(column).filter(|&cell| cell == table.cell(row, column)).count();
        if SUMMARIES.contains(&label.trim_end_matches(':')) && uses() == 1 {
            return Err(table.fault(row, column, "marks a row of totals, not of data", DELETE));
        }
    }
    Ok(())
}

/// Refuses a last row that holds the sums of most numeric columns.
pub(crate) fn check_sums(table: &Table) -> Result<()> {
    let last = table.rows() - 1;
    let mut above = vec![Sum::default(); table.width()];
    for row in 0..last {
        above.iter_mut().zip(table.row(row)).for_each(|(sum, cell)| sum.add(cell.value()));
    }
    let totals = table.row(last).map(Stored::value).zip(above).enumerate();
    let totals = totals.filter(|(_, (total, sum))| !total.is_nan() && sum.terms >= 3);
    let (sums, others): (Vec<_>, Vec<_>) = totals.partition(|(_, (total, sum))| sum.is(*total));
    // In a short table, one column can add up by chance.
    let enough = if last < 10 { 2 } else { 1 };
    if sums.len() < enough || sums.len() <= others.len() {
        return Ok(());
    }
    let error = Error::data("this is the sum of the cells above, so the row holds totals", DELETE);
    Err(error.within(table.place(last, sums[0].0)))
}

#[derive(Clone, Default)]
struct Sum {
    total: f64,
    largest: f64,
    /// The terms that are neither missing nor zero.
    terms: usize,
}

impl Sum {
    fn add(&mut self, term: f64) {
        let size = if term.is_nan() { 0.0 } else { term.abs() };
        self.total += size.copysign(term);
        self.largest = self.largest.max(size);
        self.terms += usize::from(size > 0.0);
    }

    /// A value no larger than the terms could be one more of them.
    fn is(&self, value: f64) -> bool {
        value.abs() > self.largest && (value - self.total).abs() <= 1e-4 * self.total.abs()
    }
}
