//! Notices a table that has its samples in columns.

use foldhash::HashSet;
use nestcv_core::{Error, Result, RunSetting};

use super::part::Part;
use super::preview::Wanted;
use super::stored::RawCell;
use crate::cells::{self, number, word};
use crate::message::{listed, quoted};
use crate::names::NameIndex;

/// With fewer columns than this, serial names are as likely to be those of features.
const FEWEST_SAMPLES: usize = 6;

/// Refuses a table whose first column has more of the wanted names than its top row does, or that
/// has none of them and the look of an expression matrix.
pub(super) fn refuse_samples_in_columns(part: &mut Part, wanted: &Wanted) -> Result<()> {
    let is_wanted = |name: &&String| wanted.contains(&word::folded(name));
    let top = part.preview.names(part.top_row());
    let in_top_row = top.iter().filter(is_wanted).count();
    // A row of classes can pass for the header, but then it repeats its names.
    let has_repeats = part.names.iter().collect::<HashSet<_>>().len() < part.names.len();
    let in_header =
        if has_repeats { in_top_row } else { part.names.iter().filter(is_wanted).count() };
    if 2 * in_header > wanted.len() || !may_have_row_labels(part) {
        return Ok(());
    }
    // A table that cannot be read gets its own error later.
    let Ok(labels) = part.first_column() else { return Ok(()) };
    let in_first_column: Vec<_> = labels.iter().filter(is_wanted).collect();
    if in_first_column.len() > in_header {
        return Err(looks_transposed(&format!("a row is named {}", quoted(in_first_column[0]))));
    }
    if in_header == 0 && is_matrix(part, &top, labels.len()) {
        let asked = wanted.iter().min().map_or("", String::as_str);
        let nearest = listed(NameIndex::new("column", &top).nearest(asked));
        let sign = format!("there is no column named {} (nearest: {nearest})", quoted(asked));
        return Err(looks_transposed(&sign)
            .or("take the outcomes from a second table")
            .about(RunSetting::Join));
    }
    Ok(())
}

pub(super) fn looks_transposed(sign: &str) -> Error {
    let problem = format!("{sign}, and the table looks transposed, with its samples in columns");
    Error::data(problem, "transpose it").about(RunSetting::Transpose)
}

/// Whether the first cells of the first rows are mostly different, as the names of features are.
fn may_have_row_labels(part: &Part) -> bool {
    let rows = &part.preview.rows[part.top_row() + 1..];
    let labels: HashSet<_> = rows.iter().filter_map(|row| row.first()).map(RawCell::text).collect();
    2 * labels.len() > rows.len()
}

/// Named rows of nothing but numbers, under serial names such as `S1` and `GSM2041`, and more of
/// them than there are columns.
fn is_matrix(part: &Part, top: &[String], rows: usize) -> bool {
    let first_rows = &part.preview.rows[part.top_row() + 1..];
    let is_number =
        |cell: &RawCell| number::is_number(&cell.text()) || cells::is_missing_value(&cell.text());
    let is_named_numbers =
        |row: &Vec<RawCell>| !is_number(&row[0]) && row[1..].iter().all(is_number);
    top.len() > FEWEST_SAMPLES
        && rows > top.len()
        && top[1..].iter().all(|name| name.contains(|c: char| c.is_ascii_digit()))
        && !first_rows.is_empty()
        && first_rows.iter().all(is_named_numbers)
}
