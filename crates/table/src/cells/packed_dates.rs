//! Dates that look like numbers, such as `032021`, `03.2021` and `31012024`.
//!
//! A spreadsheet may have dropped their leading and trailing zeros.

use std::ops::RangeInclusive;

/// Any four digits could be a year, so only these count as a sign of a date.
const LIKELY_YEARS: RangeInclusive<u32> = 1900..=2100;

/// A column's numbers with separators put in, which may or may not make them dates.
pub(crate) struct Unpacked {
    pub(crate) texts: Vec<String>,
    pub(crate) year_is_last: bool,
}

/// Finds the one shape that all of the cells have, unless it is one that sorts as numbers do.
pub(crate) fn unpack(cells: &[impl AsRef<str>]) -> Option<Unpacked> {
    let cells: Vec<&str> = cells.iter().map(AsRef::as_ref).collect();
    let year_last = |texts| Some(Unpacked { texts, year_is_last: true });
    let has_length = |length| cells.iter().any(|cell| cell.len() == length);

    if let Some(periods) = each(&cells, period_and_year) {
        return year_last(months_or_weeks(&periods));
    }
    if let Some(texts) = each(&cells, |cell| three_fields(cell, 8)) {
        return year_last(texts);
    }
    if let Some(periods) = each(&cells, year_and_period) {
        // Periods of one width are in order already: 202109 comes before 202110.
        let shortest = cells.iter().map(|cell| cell.len()).min()?;
        let is_padded = cells.iter().any(|cell| cell[4..].trim_start_matches('.').starts_with('0'));
        // A decimal year such as 2021.25 has no trailing zero, and no more than a month's number.
        let may_be_decimal = cells.iter().any(|cell| cell.contains('.'))
            && periods.iter().any(|period| period.number > 12)
            && !cells.iter().any(|cell| cell.ends_with('0'));
        if !has_length(shortest + 1) || is_padded || may_be_decimal {
            return None;
        }
        return Some(Unpacked { texts: months_or_weeks(&periods), year_is_last: false });
    }
    // With a year of two digits, a count within a narrow range would fit by chance.
    let start_varies = cells.iter().any(|cell| cell.get(..2) != cells[0].get(..2));
    if let Some(texts) = each(&cells, |cell| three_fields(cell, 6))
        && has_length(6)
        && start_varies
    {
        return Some(Unpacked { texts, year_is_last: false });
    }
    if cells.iter().any(|cell| cell.starts_with('0')) {
        return year_last(each(&cells, month_and_short_year)?);
    }
    None
}

/// Whether all cells start with a day and a month, in either order, but are no whole dates: `31.01`
/// with no year, or `310120241530` with a time. Unless they `are_dates` for sure, that takes a
/// leading zero or a year, which plain numbers lack.
pub(crate) fn may_be_day_first(cells: &[impl AsRef<str>], are_dates: bool) -> bool {
    let mut has_sign = are_dates;
    let mut fits = |cell: &str| {
        let (first, second) = match cell.split_once('.') {
            Some((first, second)) => (first, second.trim_end_matches('.')),
            None if matches!(cell.len(), 12 | 14) && cell.is_ascii() => {
                digits(&cell[4..8], 4..=4).filter(|year| LIKELY_YEARS.contains(year))?;
                has_sign = true;
                (&cell[..2], &cell[2..4])
            }
            None => return None,
        };
        has_sign |= first.len() == 2 && first.starts_with('0');
        let (first, second) = (digits(first, 1..=2)?, digits(second, 1..=2)?);
        ((1..=12).contains(&first.min(second)) && first.max(second) <= 31).then_some(())
    };
    cells.iter().all(|cell| fits(cell.as_ref()).is_some()) && has_sign
}

/// Whether the cell is like `03.2021`, whose point is then no proof of a decimal mark.
pub(crate) fn is_month_and_year(cell: &str) -> bool {
    cell.split_once('.').is_some_and(|(_, year)| year.len() == 4) && period_and_year(cell).is_some()
}

fn each<T>(cells: &[&str], read: impl Fn(&str) -> Option<T>) -> Option<Vec<T>> {
    cells.iter().map(|cell| read(cell)).collect()
}

/// A month or a week of a year.
struct Period {
    year: u32,
    number: u32,
}

impl Period {
    fn new(year: &str, number: &str) -> Option<Self> {
        let year = digits(year, 4..=4).filter(|year| LIKELY_YEARS.contains(year))?;
        Some(Self { year, number: digits(number, 1..=2).filter(|&number| number <= 53)? })
    }
}

fn months_or_weeks(periods: &[Period]) -> Vec<String> {
    let letter = if periods.iter().any(|period| period.number > 12) { "W" } else { "" };
    periods.iter().map(|Period { year, number }| format!("{year}-{letter}{number:02}")).collect()
}

/// `032021`, `03.2021`, or `10.202` for October 2020.
fn period_and_year(cell: &str) -> Option<Period> {
    let (number, year) = match cell.split_once(['.', ',']) {
        Some((number, year)) if year.len() == 3 => return Period::new(&format!("{year}0"), number),
        Some((number, "2")) => (number, "2000"),
        Some(parts) => parts,
        None => cell.split_at_checked(cell.len().checked_sub(4)?)?,
    };
    Period::new(year, number)
}

/// `20213` or `2021.3`.
fn year_and_period(cell: &str) -> Option<Period> {
    let (year, number) = cell.split_at_checked(4)?;
    Period::new(year, number.strip_prefix('.').unwrap_or(number))
}

/// `0321` or `03.21`.
fn month_and_short_year(cell: &str) -> Option<String> {
    let (month, year) = cell.split_at_checked(2)?;
    let year = digits(year.strip_prefix('.').unwrap_or(year), 2..=2)?;
    let century = if year < 69 { 2000 } else { 1900 };
    Some(format!("{}-{:02}", century + year, digits(month, 2..=2)?))
}

/// `310124` or `31012024`, which has `width` digits once any leading zero is back.
fn three_fields(cell: &str, width: usize) -> Option<String> {
    let cell = format!("{:0width$}", digits(cell, width - 1..=width)?);
    let last = &cell[4..];
    if width == 8 && !LIKELY_YEARS.contains(&last.parse().ok()?) {
        return None;
    }
    Some(format!("{}/{}/{last}", &cell[..2], &cell[2..4]))
}

fn digits(text: &str, lengths: RangeInclusive<usize>) -> Option<u32> {
    let fits = lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    if fits { text.parse().ok() } else { None }
}
