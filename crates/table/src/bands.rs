//! Numbers in a column that a model knows only in bands, such as `<=20`, `20-50` and `>50`.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use crate::cells::number;
use crate::raw::RawTable;

/// More levels than this are names, such as the numbers of parts.
const MOST_BANDS: usize = 50;

/// Gives each unseen number of a column the level whose band holds it, and says whether any got one.
/// `indices` has each cell's index into `levels`, or one past the last.
pub(crate) fn place_numbers(
    table: &RawTable,
    column: usize,
    levels: &[String],
    indices: &mut [f64],
) -> bool {
    let unseen = levels.len() as f64;
    let mut numbers = Vec::new();
    for (row, cell) in table.column(column).enumerate().filter(|&(row, _)| indices[row] == unseen) {
        numbers.extend(table.number(cell).map(|number| (row, number)));
    }
    // The bands themselves may have been numbered.
    let may_be_code = |number: f64| number::is_whole(number) && (0.0..=unseen).contains(&number);
    if numbers.iter().all(|&(_, number)| may_be_code(number)) || levels.len() > MOST_BANDS {
        return false;
    }
    let bands: Vec<_> = levels
        .iter()
        .enumerate()
        .filter_map(|(level, name)| Some((level, Band::of(name)?)))
        .collect();
    if bands.len() < 2 {
        return false;
    }
    let mut has_placed = false;
    for (row, number) in numbers {
        let mut holders: Vec<_> =
            bands.iter().filter(|(_, band)| band.ends.contains(&number)).collect();
        if holders.len() > 1 {
            holders.retain(|(_, band)| band.has_plain_ends);
        }
        if let [&(level, _)] = holders[..] {
            indices[row] = level as f64;
            has_placed = true;
        }
    }
    has_placed
}

struct Band {
    ends: (Bound<f64>, Bound<f64>),
    /// `<=20` says that it holds 20. Beside it, `20-50` does not.
    has_plain_ends: bool,
}

impl Band {
    fn of(name: &str) -> Option<Self> {
        let name = name.replace(' ', "").replace('≤', "<=").replace('≥', ">=").replace('–', "-");
        let number = |text: &str| text.parse::<f64>().ok();
        let ends = if let Some(rest) = name.strip_prefix("<=") {
            (Unbounded, Included(number(rest)?))
        } else if let Some(rest) = name.strip_prefix('<') {
            (Unbounded, Excluded(number(rest)?))
        } else if let Some(rest) = name.strip_prefix(">=").or(name.strip_suffix('+')) {
            (Included(number(rest)?), Unbounded)
        } else if let Some(rest) = name.strip_prefix('>') {
            (Excluded(number(rest)?), Unbounded)
        } else if let Some(inside) = name.strip_prefix(['(', '[']) {
            // As the `cut` of R and of pandas write them.
            let (low, high) = inside.strip_suffix([')', ']'])?.split_once(',')?;
            let end = |text, is_in| {
                Some(if is_in { Included(number(text)?) } else { Excluded(number(text)?) })
            };
            (end(low, name.starts_with('['))?, end(high, name.ends_with(']'))?)
        } else {
            let (low, high) = name.split_once("to").or(name.split_once('-'))?;
            let (low, high) = (number(low)?, number(high)?);
            let ends = (Included(low), Included(high));
            return (low < high).then_some(Self { ends, has_plain_ends: false });
        };
        Some(Self { ends, has_plain_ends: true })
    }
}
