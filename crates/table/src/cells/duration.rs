//! Durations and times of day, read as days whatever the file's own unit.

use jiff::fmt::strtime::BrokenDownTime;

const SECONDS_PER_DAY: f64 = 86_400.0;

/// Reads `10:30`, `10:30 PM`, `-26:03:04.5`, `5 days` or `1 days 02:03:04`.
pub(crate) fn parse(text: &str) -> Option<f64> {
    if let Some((days, rest)) = text.split_once(" day") {
        let days = f64::from(days.parse::<i32>().ok()?);
        let rest = rest.trim_start_matches('s').trim_start_matches([',', ' ', '+']);
        let seconds = if rest.is_empty() { 0.0 } else { clock_seconds(rest)? };
        return Some((days * SECONDS_PER_DAY + seconds) / SECONDS_PER_DAY);
    }
    let seconds = match text.strip_prefix('-') {
        Some(rest) => -clock_seconds(rest)?,
        None => clock_seconds(text)?,
    };
    Some(seconds / SECONDS_PER_DAY)
}

/// Whether hours, minutes and seconds are all there. `1:10` could be minutes, or a ratio.
pub(crate) fn has_seconds(text: &str) -> bool {
    text.matches(':').count() == 2
}

fn clock_seconds(text: &str) -> Option<f64> {
    let (hours, rest) = text.split_once(':')?;
    if text.ends_with(['M', 'm']) {
        let formats = ["%I:%M %p", "%I:%M:%S %p"];
        let clock = formats.iter().find_map(|format| BrokenDownTime::parse(format, text).ok())?;
        let time = clock.to_time().ok()?;
        return Some(time.duration_since(jiff::civil::Time::midnight()).as_secs_f64());
    }
    let hours = f64::from(hours.parse::<u32>().ok()?);
    let (minutes, seconds) = match rest.split_once(':') {
        Some((minutes, seconds)) => (sixtieths(minutes)?, sixtieths(seconds)?),
        None if hours <= 24.0 && rest.len() == 2 => (sixtieths(rest)?, 0.0),
        None => return None,
    };
    Some(3600.0 * hours + 60.0 * minutes + seconds)
}

/// Minutes or seconds: two digits, and perhaps a fraction.
fn sixtieths(text: &str) -> Option<f64> {
    let is_well_formed = text.find('.').unwrap_or(text.len()) == 2
        && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    text.parse().ok().filter(|&value| is_well_formed && value < 60.0)
}

/// Writes a workbook's or Parquet file's duration as a CSV file would hold it, so that every
/// format is typed by the same rules.
pub(crate) fn to_text(nanoseconds: i128) -> String {
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let length = nanoseconds.unsigned_abs();
    let (seconds, fraction) = (length / 1_000_000_000, length % 1_000_000_000);
    let clock = format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if fraction == 0 {
        return clock;
    }
    format!("{clock}.{fraction:09}").trim_end_matches('0').to_owned()
}
