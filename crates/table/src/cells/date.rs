//! Dates and times, read as days since 1 January 1970.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

/// Which comes first in a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
}

impl DateOrder {
    pub(crate) const BOTH: [Self; 2] = [Self::DayFirst, Self::MonthFirst];

    fn formats(self) -> [&'static str; 6] {
        match self {
            Self::DayFirst => {
                ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y"]
            }
            Self::MonthFirst => {
                ["%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y", "%m/%d/%y", "%m.%d.%y", "%m-%d-%y"]
            }
        }
    }
}

const UNAMBIGUOUS_DATES: [&str; 19] = [
    "%Y/%m/%d",
    "%Y-%m-%d",
    "%Y.%m.%d",
    "%Y年%m月%d日",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d-%B-%Y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%Y-%m",
    "%Y/%m",
    "%m/%Y",
    "%b %Y",
    "%B %Y",
    "%b-%Y",
];

const TIMES: [&str; 6] =
    ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S %p", "%H:%M:%S%.f UTC", "%H:%M:%S%.f %z"];

/// Two-digit years from here to 68 could be births or maturities, so they are not guessed.
const FIRST_UNCLEAR_YEAR: i16 = 2041;

/// Reads a date, with or without a time of day. A time with no offset counts as UTC.
pub(crate) fn parse(text: &str, order: DateOrder) -> Option<f64> {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    if !(6..=64).contains(&text.len()) || !(3..text.len()).contains(&digits) {
        return None;
    }
    if let Ok(iso) = Pieces::parse(text) {
        return days(iso.date(), iso.time().unwrap_or_default(), iso.to_numeric_offset());
    }
    order.formats().iter().chain(&UNAMBIGUOUS_DATES).find_map(|format| parse_as(text, format))
}

pub(crate) fn is_date(text: &str) -> bool {
    DateOrder::BOTH.iter().any(|&order| parse(text, order).is_some())
}

fn parse_as(text: &str, format: &str) -> Option<f64> {
    let (parts, end) = BrokenDownTime::parse_prefix(format, text).ok()?;
    let years = if format.ends_with("%y") { 1969..FIRST_UNCLEAR_YEAR } else { 1000..3000 };
    let year = parts.year().filter(|year| years.contains(year))?;
    let date = Date::new(year, parts.month()?, parts.day().unwrap_or(1)).ok()?;
    let rest = text.get(end..)?;
    if rest.is_empty() {
        return days(date, Time::midnight(), None);
    }
    let rest = rest.strip_prefix([' ', ',', 'T'])?.trim_start();
    let clock = TIMES.iter().find_map(|format| BrokenDownTime::parse(format, rest).ok())?;
    days(date, clock.to_time().ok()?, clock.offset())
}

fn days(date: Date, time: Time, offset: Option<Offset>) -> Option<f64> {
    let instant = offset.unwrap_or(Offset::UTC).to_timestamp(date.to_datetime(time)).ok()?;
    Some(instant.duration_since(Timestamp::UNIX_EPOCH).as_secs_f64() / 86_400.0)
}

/// Writes a workbook's or Parquet file's date as a CSV file would hold it, so that every format
/// is typed by the same rules.
pub(crate) fn to_iso(date: Date, time: Time) -> String {
    if time == Time::midnight() { date.to_string() } else { date.to_datetime(time).to_string() }
}
