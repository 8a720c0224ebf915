//! Codes for a missing value, such as -999: those that the user names, and those that show.

use std::fmt::{self, Display};

use foldhash::HashSet;
use nestcv_core::{Result, RunSetting};

use crate::cells::number;
use crate::cells::{self, word};
use crate::message::{count, quoted};
use crate::names::NameIndex;
use crate::raw::RawTable;

/// 1 January 9999, in days since 1970. Databases write that year for a date that has not come.
const YEAR_9999: f64 = 2_932_532.0;

/// Fewer cells than this do not show what is usual for a column.
const FEWEST_CELLS: usize = 10;

/// Each column's codes. An entry is a code for every column, or `COLUMN=CODE` for one.
pub(crate) fn by_column(entries: &[String], header: &[String]) -> Result<Vec<Vec<String>>> {
    let mut codes = vec![Vec::new(); header.len()];
    if entries.is_empty() {
        return Ok(codes);
    }
    let names = NameIndex::new("column", header);
    for entry in entries {
        let (columns, code) = match entry.rsplit_once('=') {
            Some((name, code)) if !name.is_empty() => {
                let column = names.find(name, RunSetting::Missing)?;
                (column..column + 1, code)
            }
            _ => (0..header.len(), entry.as_str()),
        };
        for column in columns {
            codes[column].push(cells::trim(code).to_owned());
        }
    }
    Ok(codes)
}

/// Empties the cells that hold one of the `codes`, however the number or the word is spelled.
pub(crate) fn clear(table: &mut RawTable, column: usize, codes: &[String]) {
    if codes.is_empty() {
        return;
    }
    let numbers: Vec<_> = codes.iter().filter_map(|code| number::parse_any(code)).collect();
    let words: Vec<_> = codes.iter().map(|code| word::folded(code)).collect();
    let mut coded: HashSet<_> = table.column(column).collect();
    coded.retain(|&cell| {
        table.number(cell).is_some_and(|value| numbers.contains(&value))
            || table.text(cell).is_some_and(|text| words.contains(&word::folded(text)))
    });
    table.clear_cells(column, |cell| coded.contains(&cell));
}

/// A value that is used as it stands, though it looks like a code for a missing one. It displays
/// as a clause that says where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SuspectCode {
    /// The column's name.
    pub column: String,
    /// The value, in words if it is a date.
    pub code: String,
    /// How many cells hold it.
    pub cells: usize,
    /// The first of their rows, as a spreadsheet numbers it.
    pub first_row: usize,
    /// What a message calls that row.
    row_name: String,
}

impl Display for SuspectCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "column {} has {} in {}", quoted(&self.column), self.code, self.row_name)?;
        if self.cells > 1 {
            write!(f, " and {}", count(self.cells - 1, "other row"))?;
        }
        Ok(())
    }
}

/// Looks at the two ends of each of these columns of numbers.
pub(crate) fn suspects(table: &RawTable, columns: &[usize]) -> Vec<SuspectCode> {
    let mut found = Vec::new();
    for (&column, ends) in columns.iter().zip(table.extremes(columns)) {
        for end in [ends.start().min(0.0), ends.end().max(0.0)] {
            if is_conventional(end) {
                let values = table.column(column).filter_map(|cell| table.number(cell));
                if stands_apart(end, values) {
                    found.push(suspect(table, column, end, end.to_string()));
                }
            }
        }
    }
    found
}

/// Looks for the year 9999 in a column of dates.
pub(crate) fn suspect_date(table: &RawTable, column: usize) -> Option<SuspectCode> {
    let mut days = table.column(column).map(|cell| cell.value());
    let code = days.find(|&days| days >= YEAR_9999)?;
    Some(suspect(table, column, code, "a date in the year 9999".into()))
}

fn suspect(table: &RawTable, column: usize, value: f64, code: String) -> SuspectCode {
    let is_code = |&row: &usize| table.number(table.cell(row, column)) == Some(value);
    let rows: Vec<_> = (0..table.rows()).filter(is_code).collect();
    let column = table.names()[column].clone();
    SuspectCode {
        column,
        code,
        cells: rows.len(),
        first_row: table.line(rows[0]),
        row_name: table.row_name(rows[0]),
    }
}

/// The codes that surveys and instruments use: 9, 99, 999.9, 998, 88, 777 and so on, of either sign.
fn is_conventional(value: f64) -> bool {
    if !(9.0..1e12).contains(&value.abs()) {
        return false;
    }
    let text = value.abs().to_string();
    let all = |digit| text.chars().all(|c| c == digit);
    text.trim_matches(['9', '.']).is_empty()
        || matches!(text.trim_start_matches('9'), "7" | "8")
        || all('7')
        || all('8')
}

/// Whether a `code` at one end of the `values` is unlike the rest of them.
fn stands_apart(code: f64, values: impl Iterator<Item = f64>) -> bool {
    // Turn a negative code into the upper end.
    let (sign, code) = (code.signum(), code.abs());
    // Codes come in families, such as 97, 98 and 99.
    let is_code = |&value: &f64| value == code || (value >= code - 2.0 && number::is_whole(value));
    let (codes, rest): (Vec<f64>, Vec<f64>) = values.map(|value| sign * value).partition(is_code);
    if rest.len() < FEWEST_CELLS {
        return false;
    }
    let lowest_code = codes.iter().copied().fold(code, f64::min);
    let low = rest.iter().copied().fold(f64::INFINITY, f64::min);
    let high = rest.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let (gap, range) = (lowest_code - high, high - low);
    let fractions = rest.iter().filter(|&&value| !number::is_whole(value)).count();

    let is_the_only_negative = sign < 0.0 && high <= 0.0 && range > 0.0;
    let is_whole_among_fractions =
        number::is_whole(code) && 10 * fractions > 9 * rest.len() && gap > range / 20.0;
    // The longer the code, the less likely it is to be the largest value by chance.
    let is_far = if code >= 777.0 {
        gap >= range / 4.0
    } else {
        gap >= range && gap >= 2.0 && code >= 1.5 * high
    };
    // A count that ends at 9 thins out before it, while a scale of 1 to 5 does not.
    let cells_at_high = rest.iter().filter(|&&value| value == high).count();
    let is_tail_of_count = code < 10.0 && cells_at_high < 5 && codes.len() <= cells_at_high;
    is_the_only_negative || is_whole_among_fractions || (is_far && range > 0.0 && !is_tail_of_count)
}
