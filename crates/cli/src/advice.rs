//! Puts the libraries' errors in terms of the command line.

use nestcv::prelude::Scheme;
use nestcv::{Error, ErrorKind};

use crate::args::RunArgs;

/// What the libraries call a setting, and the options that change it.
const OPTIONS: [(&str, &str); 21] = [
    ("folds", "--outer, --inner"),
    ("splits", "--split"),
    ("splitter", "--split"),
    ("repeats", "--repeats"),
    ("groups", "--group"),
    ("times", "--time"),
    ("gap", "--gap"),
    ("metric", "--metric"),
    ("accuracy", "--metric"),
    ("classification", "--task"),
    ("regression", "--task"),
    ("model", "--model"),
    ("parameter", "--model"),
    ("candidates", "--model"),
    ("random", "--search"),
    ("step", "--step"),
    ("standard error", "--select"),
    ("interval", "--interval"),
    ("level", "--level"),
    ("permutations", "--permutations"),
    ("columns", "--drop"),
];

/// An input that cannot be opened is bad input, like one that cannot be understood.
pub(crate) fn on_reading(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Io => Error::data(error.problem(), error.remedy()),
        _ => error,
    }
}

/// Names the options behind the settings that an error speaks of.
pub(crate) fn on_planning(error: Error, RunArgs { columns, splits, .. }: &RunArgs) -> Error {
    let is_bound = columns.group.is_some() || columns.time.is_some();
    if is_bound && error.remedy().ends_with("choice of splitter to nestcv") {
        return error.with_remedy(match (&splits.folds, splits.split) {
            (Some(_), Scheme::Auto) => "leave out --folds, or make its column follow them",
            _ => "use --split auto, which follows --group and --time",
        });
    }
    let message = error.to_string();
    let mut options: Vec<_> =
        OPTIONS.iter().filter(|(term, _)| mentions(&message, term)).map(|entry| entry.1).collect();
    options.dedup();
    if options.is_empty() || message.contains("--") {
        return error;
    }
    let remedy = format!("{} (see {})", error.remedy(), options.join(", "));
    error.with_remedy(remedy)
}

/// Whether `term` is in `message` as whole words.
fn mentions(message: &str, term: &str) -> bool {
    format!(" {} ", message.replace([',', ';', ':'], " ")).contains(&format!(" {term} "))
}
