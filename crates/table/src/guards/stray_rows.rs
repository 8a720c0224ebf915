//! Rows that are not data: totals below the table, and the header over again.

use nestcv_core::{Error, Result};

use crate::cells::word;
use crate::raw::{RawTable, Stored};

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
pub(crate) fn check_labels(table: &RawTable) -> Result<()> {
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
pub(crate) fn check_sums(table: &RawTable) -> Result<()> {
    let last = table.rows() - 1;
    let verdicts =
        (0..table.width()).filter_map(|column| Some((column, ends_in_sum(table, column)?)));
    let (sums, others): (Vec<_>, Vec<_>) = verdicts.partition(|&(_, is_sum)| is_sum);
    // In a short table, one column can add up by chance.
    let enough = if last < 10 { 2 } else { 1 };
    if sums.len() < enough || sums.len() <= others.len() {
        return Ok(());
    }
    let error = Error::data("this is the sum of the cells above, so the row holds totals", DELETE);
    Err(error.within(table.place(last, sums[0].0)))
}

/// Whether the last cell is the sum of the others, if they are enough to tell.
fn ends_in_sum(table: &RawTable, column: usize) -> Option<bool> {
    let last = table.rows() - 1;
    let total = Some(table.cell(last, column).value()).filter(|total| !total.is_nan())?;
    let (mut sum, mut terms) = (0.0, 0);
    for term in table.column(column).take(last).map(Stored::value).filter(|it| it.abs() > 0.0) {
        // A value no larger than the terms could be one more of them.
        if term.abs() >= total.abs() {
            return Some(false);
        }
        (sum, terms) = (sum + term, terms + 1);
    }
    (terms >= 3).then_some((total - sum).abs() <= 1e-4 * total.abs())
}
