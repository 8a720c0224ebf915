//! A short cut through text in which every row is full and no cell holds a quote.

use super::decimals::Pieces;
use super::grid::{Cell, Grid, Plan, Storage};
use crate::cells::number::FIRST_INEXACT;

/// The rows and the number of lines, or `None` if anything needs the full parser.
pub(super) fn parse(text: &[u8], separator: u8, plan: &Plan) -> Option<(Grid, u32)> {
    // With no mark to assume, the separator stands in for one: no piece holds it.
    let mark = plan.marks.assumed.map_or(separator, |mark| mark.symbol() as u8);
    let Pieces { ends, mut values, mut breaks } = Pieces::of(text, separator, mark);
    let width = plan.storage.len();
    let all_values = plan.storage.iter().all(|&storage| storage == Storage::Value);
    let is_read = |value: f64| value.abs() < FIRST_INEXACT;
    let mut grid = Grid::new(plan);
    grid.reserve(plan, ends.len() / width).ok()?;
    let (mut start, mut piece, mut line) = (0, 0, 0);
    while start < text.len() {
        let mut end = start;
        line += 1;
        if !matches!(text[start], b'\n' | b'\r') {
            let ends = ends.get(piece..piece + width)?;
            end = ends[width - 1] as usize;
            let row = &mut values[piece..piece + width];
            if !(all_values && row.iter().fold(true, |all, &value| all & is_read(value))) {
                let mut blanks = 0;
                for (column, value) in row.iter_mut().enumerate() {
                    if plan.storage[column] != Storage::Value || !is_read(*value) {
                        let start = if column > 0 { ends[column - 1] as usize + 1 } else { start };
                        let cell = unquoted(&text[start..ends[column] as usize])?;
                        *value = grid.encode(plan, column, &cell);
                        blanks += usize::from(value.is_nan() && cell.is_empty());
                    }
                }
                if blanks == width {
                    return None;
                }
            }
            grid.push(plan, row, line);
            piece += width - 1;
        }
        let length = match text[end..] {
            [b'\r', b'\n', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            _ => return None,
        };
        (start, piece, breaks) = (end + length, piece + length, breaks - length);
    }
    // A break that is left over lay inside a row, which was really two short ones.
    (breaks == 0).then_some((grid, line))
}

fn unquoted(piece: &[u8]) -> Option<Cell<'_>> {
    let cell = piece.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(piece);
    let text = std::str::from_utf8(cell).ok().filter(|text| !text.contains('"'))?;
    Some(Cell::Text(text.into()))
}
