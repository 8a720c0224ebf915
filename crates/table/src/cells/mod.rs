//! What the text of one cell can mean: a number, a date, a duration, a word or nothing.

pub(crate) mod date;
pub(crate) mod duration;
pub(crate) mod number;
pub(crate) mod packed_dates;
pub(crate) mod word;

const MISSING: [&str; 19] = [
    "", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "?", "<NA>", "NaT", "#N/A", "#DIV/0!",
    "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!", "\\N",
];

/// Strips spaces, and the padding that fixed-width exports leave.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}'))
}

/// Among words the letter case matters: `Na` is sodium and `Nan` is a name.
pub(crate) fn is_missing_word(text: &str) -> bool {
    MISSING.contains(&text)
}

/// Among numbers and dates any case will do, and so will the lone point of SAS and Stata.
pub(crate) fn is_missing_value(text: &str) -> bool {
    text == "." || MISSING.iter().any(|marker| marker.eq_ignore_ascii_case(text))
}
