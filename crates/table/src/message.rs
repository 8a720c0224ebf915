//! The wording that messages share.

use std::io;

pub(crate) use nestcv_core::count;
use nestcv_core::{Error, ErrorKind, printable};

const LONGEST_QUOTE: usize = 80;
const LONGEST_LIST: usize = 6;

/// A user's text, short and safe enough for a terminal.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("\"{}...\"", printable(&text[..end])),
        None => format!("\"{}\"", printable(text)),
    }
}

/// The first few of a user's names, quoted.
pub(crate) fn listed(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    joined(names.into_iter().map(|name| quoted(name.as_ref())))
}

/// The first few items, and the number of the rest.
pub(crate) fn joined(mut items: impl Iterator<Item = String>) -> String {
    let first = items.by_ref().take(LONGEST_LIST).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => first,
        rest => format!("{first} and {rest} more"),
    }
}

pub(crate) fn unreadable(error: io::Error) -> Error {
    if matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput) {
        let problem = format!("the file is damaged or cut short ({error})");
        return Error::data(problem, "copy it or compress it again");
    }
    let problem = format!("the file cannot be read ({error})");
    Error::new(ErrorKind::Io, problem, "check its path and permissions")
}
