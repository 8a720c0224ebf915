//! A short cut through text in which every row is full and no quote needs unescaping. It reads each
//! number where it lies, without first looking for the end of its cell.

use memchr::{memchr, memchr3};

use super::grid::{Cell, Grid, Plan, Storage};
use crate::DecimalMark;
use crate::cells::number::FIRST_INEXACT;

/// The rows and the number of lines, or `None` if anything needs the full parser.
pub(super) fn parse(mut text: &[u8], separator: u8, plan: &Plan) -> Option<(Grid, u32)> {
    let mut grid = Grid::new(plan);
    grid.cells.reserve(text.len() / 8);
    let has_points = plan.marks.assumed == Some(DecimalMark::Point);
    let last = plan.storage.len() - 1;
    let mut line = 0;
    while !text.is_empty() {
        line += 1;
        if let Some(rest) = after_end(text, None) {
            text = rest;
            continue;
        }
        let mut is_blank = true;
        for (column, &storage) in plan.storage.iter().enumerate() {
            let after_end = |rest| after_end(rest, (column < last).then_some(separator));
            if has_points
                && storage == Storage::Value
                && let Some((value, rest)) = leading_number(text)
                && let Some(rest) = after_end(rest)
            {
                grid.cells.push(value);
                (text, is_blank) = (rest, false);
            } else {
                let (cell, rest) = leading_cell(text, separator)?;
                let value = grid.encode(plan, column, &cell);
                grid.cells.push(value);
                (text, is_blank) = (after_end(rest)?, is_blank && cell.is_empty());
            }
        }
        if is_blank {
            return None;
        }
        grid.lines.push(line);
    }
    Some((grid, line))
}

/// What follows the separator that starts `text`, or the line end if no separator is due.
#[inline(always)]
fn after_end(text: &[u8], separator: Option<u8>) -> Option<&[u8]> {
    match (separator, text) {
        (Some(separator), [first, rest @ ..]) if *first == separator => Some(rest),
        (None, [b'\r', b'\n', rest @ ..] | [b'\r' | b'\n', rest @ ..]) => Some(rest),
        _ => None,
    }
}

#[inline(always)]
fn leading_number(text: &[u8]) -> Option<(f64, &[u8])> {
    // Signs are as good as random, so they are applied without a branch.
    let is_negative = *text.first()? == b'-';
    let digits = &text[usize::from(is_negative)..];
    if !digits.first()?.is_ascii_digit() {
        return None;
    }
    let (size, length) = fast_float2::parse_partial::<f64, _>(digits).ok()?;
    let value = f64::from_bits(size.to_bits() | u64::from(is_negative) << 63);
    // Adding zero turns -0 into 0, as `Stored` requires.
    (size < FIRST_INEXACT).then(|| (value + 0.0, &digits[length..]))
}

fn leading_cell(text: &[u8], separator: u8) -> Option<(Cell<'_>, &[u8])> {
    let (cell, rest) = match text {
        [b'"', quoted @ ..] => {
            let end = memchr(b'"', quoted)?;
            (&quoted[..end], &quoted[end + 1..])
        }
        _ => text.split_at(memchr3(separator, b'\n', b'\r', text)?),
    };
    Some((Cell::Text(std::str::from_utf8(cell).ok()?.into()), rest))
}
