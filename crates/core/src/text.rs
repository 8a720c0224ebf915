//! The wording that messages share across crates.

use std::borrow::Cow;

/// "1 row", "2 rows".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Escapes the characters with which a name or a label could control a terminal.
///
/// ```
/// assert_eq!(nestcv_core::printable("größe\x1b[2J"), "größe\\u{1b}[2J");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    let reorders_text = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let controls = |c: char| c.is_control() || reorders_text(c);
    if !text.contains(controls) {
        return text.into();
    }
    let escape = |c: char| if controls(c) { c.escape_default().to_string() } else { c.into() };
    text.chars().map(escape).collect()
}

/// The name of the type `T`, without its path or its parameters.
pub fn short_type_name<T: ?Sized>() -> &'static str {
    let path = std::any::type_name::<T>().split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or_default()
}
