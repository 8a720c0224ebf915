//! One date, with or without a time of day, read as days since 1 January 1970.

use std::ops::Range;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time, Weekday, datetime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

/// Which comes first in a date such as `01/02/03`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// 1 February 2003.
    DayFirst,
    /// 2 January 2003.
    MonthFirst,
    /// 3 February 2001.
    YearFirst,
}

impl DateOrder {
    /// Each order, by the name that users give it.
    pub const NAMED: [(&str, Self); 3] = [
        ("day-first", Self::DayFirst),
        ("month-first", Self::MonthFirst),
        ("year-first", Self::YearFirst),
    ];

    pub(crate) const ALL: [Self; 3] = [Self::DayFirst, Self::MonthFirst, Self::YearFirst];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMED.iter().find(|(_, order)| *order == self).expect("each is named").0
    }

    fn formats(self) -> &'static [&'static str] {
        match self {
            Self::DayFirst => {
                &["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y"]
            }
            Self::MonthFirst => {
                &["%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y", "%m/%d/%y", "%m.%d.%y", "%m-%d-%y"]
            }
            Self::YearFirst => &["%y/%m/%d", "%y.%m.%d", "%y-%m-%d"],
        }
    }
}

/// Formats that give the same date whichever the order.
#[rustfmt::skip]
const PLAIN_FORMATS: [&str; 32] = [
    "%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d", "%Y年%m月%d日", "%Y-%b-%d", "%Y %b %d",
    "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%B-%Y", "%d%b%Y", "%d-%b-%y", "%d %b %y",
    "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y",
    "%Y-%m", "%Y/%m", "%YM%m", "%Y年%m月", "%Y %b", "%Y %B", "%Y-%b", "%Y-%B",
    "%m/%Y", "%m-%Y", "%b %Y", "%B %Y", "%b-%Y", "%B-%Y", SHORT_MONTH,
];

/// How a spreadsheet shows a month: `Dec-22`.
const SHORT_MONTH: &str = "%b-%y";

const CLOCK_FORMATS: [&str; 6] =
    ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S %p", "%H:%M:%S%.f UTC", "%H:%M:%S%.f %z"];

/// Two-digit years lie in the century from this year on, unless the user names another.
const CENTURY_START: i16 = 1969;

/// These could as well be births a century earlier, so they are not guessed.
const UNCLEAR_YEARS: Range<i16> = 2041..2069;

pub(crate) const EPOCH: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);

/// What a cell means as a date.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    /// Since 1970, in UTC. A time with no offset counts as UTC.
    pub(crate) days: f64,
    /// The date as it is written.
    pub(crate) date: Date,
    pub(crate) century_is_unclear: bool,
}

impl Moment {
    fn new(date: Date, time: Time, offset: Option<Offset>) -> Self {
        let offset = SignedDuration::from_secs(offset.map_or(0, Offset::seconds).into());
        let since_epoch = date.to_datetime(time).duration_since(EPOCH) - offset;
        Self { days: since_epoch.as_secs_f64() / 86_400.0, date, century_is_unclear: false }
    }
}

/// Days since 1970 as `2024-01-31`, followed by the time of day unless that is midnight.
pub(crate) fn iso(days: f64) -> String {
    let since_epoch = SignedDuration::from_millis((days * 86_400_000.0).round() as i64);
    let moment = EPOCH.saturating_add(since_epoch);
    if moment.time() == Time::midnight() {
        return moment.date().to_string();
    }
    format!("{} {}", moment.date(), moment.time())
}

/// Reads a date that does not depend on an order, such as `2024-01-31` or `1970 Q1`.
pub(crate) fn parse_plain(text: &str, century_start: Option<i16>) -> Option<Moment> {
    if !may_be_date(text) {
        return None;
    }
    if let Ok(iso) = Pieces::parse(text) {
        let time = iso.time().unwrap_or_default();
        return Some(Moment::new(iso.date(), time, iso.to_numeric_offset()));
    }
    if starts_with_two_short_numbers(text) {
        return None;
    }
    if let Some(date) = start_of_period(text) {
        return Some(Moment::new(date, Time::midnight(), None));
    }
    PLAIN_FORMATS.iter().find_map(|format| parse_as(text, format, century_start))
}

/// Reads a date of three numbers, such as `01/02/2024`, in the given order.
pub(crate) fn parse_in_order(
    text: &str,
    order: DateOrder,
    century_start: Option<i16>,
) -> Option<Moment> {
    // A day or a month may have one digit, but a year has two.
    let starts_with_two_digits = text.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
    if !may_be_date(text) || (order == DateOrder::YearFirst && !starts_with_two_digits) {
        return None;
    }
    order.formats().iter().find_map(|format| parse_as(text, format, century_start))
}

pub(crate) fn is_date(text: &str) -> bool {
    parse_plain(text, None).is_some()
        || DateOrder::ALL.iter().any(|&order| parse_in_order(text, order, None).is_some())
}

/// Reads a month such as `Dec-22`, and no other date.
pub(crate) fn parse_short_month(text: &str) -> Option<Date> {
    Some(parse_as(text, SHORT_MONTH, None)?.date)
}

/// Such a date needs an order, so no plain format is worth trying.
fn starts_with_two_short_numbers(text: &str) -> bool {
    let is_short = |field: &str| field.len() <= 2 && field.parse::<u8>().is_ok();
    text.split(['/', '.', '-']).take(2).all(is_short)
}

fn may_be_date(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    (6..=64).contains(&text.len()) && (2..text.len()).contains(&digits)
}

fn parse_as(text: &str, format: &str, century_start: Option<i16>) -> Option<Moment> {
    let (parts, end) = BrokenDownTime::parse_prefix(format, text).ok()?;
    let has_short_year = format.contains("%y");
    let mut year = parts.year().filter(|&year| is_year(year))?;
    if has_short_year {
        let start = century_start.unwrap_or(CENTURY_START).clamp(0, 9900);
        year = start + (year - start).rem_euclid(100);
    }
    let date = Date::new(year, parts.month()?, parts.day().unwrap_or(1)).ok()?;

    let rest = text.get(end..)?;
    let mut moment = Moment::new(date, Time::midnight(), None);
    if !rest.is_empty() {
        let rest = rest.strip_prefix([' ', ',', 'T', ':'])?.trim_start();
        let clock =
            CLOCK_FORMATS.iter().find_map(|format| BrokenDownTime::parse(format, rest).ok())?;
        moment = Moment::new(date, clock.to_time().ok()?, clock.offset());
    }
    moment.century_is_unclear =
        has_short_year && century_start.is_none() && UNCLEAR_YEARS.contains(&year);
    Some(moment)
}

/// Databases write the year 9999 for a date that has not come.
fn is_year(year: i16) -> bool {
    (1000..3000).contains(&year) || year == 9999
}

/// The first day of a quarter or a week: `1970 Q1`, `Q1-1970` or `2024-W05`.
fn start_of_period(text: &str) -> Option<Date> {
    const SEPARATORS: [char; 5] = [' ', '-', '/', '.', ':'];
    let (year, period) = if text.starts_with(char::is_alphabetic) {
        let (period, year) = text.split_at_checked(text.len().checked_sub(4)?)?;
        (year, period.trim_end_matches(SEPARATORS))
    } else {
        let (year, period) = text.split_at_checked(4)?;
        (year, period.trim_start_matches(SEPARATORS))
    };
    let year = year.parse().ok().filter(|&year| is_year(year))?;
    let (letter, number) = period.split_at_checked(1)?;
    match (letter, number.parse::<i8>().ok()?) {
        ("Q" | "q", quarter @ 1..=4) => Date::new(year, 3 * quarter - 2, 1).ok(),
        ("W" | "w", week @ 0..=53) => {
            // The first week is the one that has 4 January in it.
            let first_monday = Date::new(year, 1, 5).ok()?.nth_weekday(-1, Weekday::Monday).ok()?;
            first_monday.checked_add(SignedDuration::from_hours(168 * (i64::from(week) - 1))).ok()
        }
        _ => None,
    }
}

/// Writes a workbook's or Parquet file's date as a CSV file would hold it, so that every format
/// is typed by the same rules.
pub(crate) fn to_iso(date: Date, time: Time) -> String {
    if time == Time::midnight() { date.to_string() } else { date.to_datetime(time).to_string() }
}
