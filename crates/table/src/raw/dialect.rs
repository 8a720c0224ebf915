//! Which separator a text file has, and whether its header leaves out the column of row names.

use foldhash::{HashMap, HashSet};

use super::chunks::whole_rows;
use super::records::Records;
use super::stored::RawCell;
use crate::cells::{date, duration, number};

/// In order of preference, since cells often hold commas and seldom tabs.
const SEPARATORS: [u8; 4] = [b'\t', b';', b',', b'|'];

/// The separator of a first line such as `sep=;`, which Excel understands.
pub(super) fn declared_separator(head: &[u8]) -> Option<u8> {
    let line = head.strip_prefix(b"\"").unwrap_or(head);
    let (keyword, rest) = line.split_at_checked(4)?;
    let separator = *rest.first().filter(|byte| b"\t;,| :^~".contains(byte))?;
    keyword.eq_ignore_ascii_case(b"sep=").then_some(separator)
}

/// The separator under which the most rows have one and the same number of cells. Unlike the
/// scores of dialect sniffers, this count is not misled by a title above decimal commas.
pub(super) fn likeliest_separator(head: &[u8], at_end: bool) -> u8 {
    let agreeing_rows = |separator: u8| {
        let mut head = head.to_vec();
        let (end, _) = whole_rows(&mut head, separator, at_end);
        let mut rows = Records::new(&head[..end], separator);
        let mut widths = HashMap::<usize, usize>::default();
        while rows.advance() {
            *widths.entry(rows.record.len()).or_default() += 1;
        }
        widths.into_iter().filter(|&(width, _)| width > 1).map(|(_, rows)| rows).max()
    };
    let present = SEPARATORS.into_iter().filter(|separator| head.contains(separator));
    present.rev().max_by_key(|&separator| agreeing_rows(separator)).unwrap_or(b',')
}

/// Whether the header is one name short because each row starts with its own name, as R's
/// `write.table` has it. A separator within a cell also adds one, and must not pass for that.
pub(super) fn has_row_names(
    header: &[RawCell],
    rows: &[Vec<RawCell>],
    separator: u8,
    starts_with_quote: bool,
) -> bool {
    let width = header.len();
    if !rows.iter().all(|row| row.len() == width + 1)
        || rows.iter().all(|row| row[width].is_empty())
    {
        return false;
    }
    let names: HashSet<_> = rows.iter().map(|row| row[0].text()).collect();
    let is_measurement = |name: &str| number::parse_any(name).is_some_and(|n| !number::is_whole(n));
    if names.len() < rows.len() || names.iter().any(|name| name.is_empty() || is_measurement(name))
    {
        return false;
    }
    match separator {
        // Commas also stand in numbers and names.
        b',' => starts_with_quote,
        b' ' => !rows.iter().any(|row| splits_date_from_time(row)),
        _ => true,
    }
}

/// R leaves unquoted the space between a date and its time.
fn splits_date_from_time(row: &[RawCell]) -> bool {
    row.array_windows()
        .any(|[a, b]| duration::parse(&b.text()).is_some() && date::is_date(&a.text()))
}
