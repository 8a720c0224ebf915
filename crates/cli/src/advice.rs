//! Puts what the libraries say in terms of the command line.

use nestcv::nested::{Note, NoteKind};
use nestcv::{Error, ErrorKind, RunSetting};
use nestcv_table::Reading;

use crate::args::RunArgs;

/// The option behind a setting.
pub(crate) fn option(setting: RunSetting) -> &'static str {
    match setting {
        RunSetting::Target => "--target",
        RunSetting::Task => "--task",
        RunSetting::Positive => "--positive",
        RunSetting::Group => "--group",
        RunSetting::Time => "--time",
        RunSetting::Drop => "--drop",
        RunSetting::Keep => "--keep",
        RunSetting::Categorical => "--categorical",
        RunSetting::Sheet => "--sheet",
        RunSetting::Encoding => "--encoding",
        RunSetting::Decimal => "--decimal",
        RunSetting::DateOrder => "--date-order",
        RunSetting::Model => "--model",
        RunSetting::Step => "--step",
        RunSetting::Search => "--search",
        RunSetting::Selection => "--select",
        RunSetting::Split => "--split",
        RunSetting::Outer => "--outer",
        RunSetting::Inner => "--inner",
        RunSetting::Folds => "--folds",
        RunSetting::Repeats => "--repeats",
        RunSetting::Gap => "--gap",
        RunSetting::Metric => "--metric",
        RunSetting::Interval => "--interval",
        RunSetting::Level => "--level",
        RunSetting::Permutations => "--permutations",
    }
}

/// Each option, with the phrases by which the libraries speak of its setting.
const OPTIONS: [(&str, &[&str]); 17] = [
    ("--outer", &["outer loop", "outer and", "outer splits take", "fewer folds"]),
    ("--inner", &["inner loop", "inner folds", "inner splits take"]),
    ("--split", &["automatic splits", "hold-out splits", "splits take", "splitter"]),
    ("--repeats", &["repeats", "1 repeat"]),
    ("--group", &["declare groups", "the groups"]),
    ("--time", &["the times", "times alone", "time-ordered"]),
    ("--gap", &["gap"]),
    ("--metric", &["metric", "accuracy"]),
    ("--task", &["classification", "regression"]),
    ("--model", &["model", "parameter", "candidates"]),
    ("--step", &["step is called", "select:", "pca:"]),
    ("--search", &["random search"]),
    ("--select", &["standard error"]),
    ("--interval", &["interval"]),
    ("--level", &["the level"]),
    ("--permutations", &["permutations"]),
    ("--drop", &["or columns"]),
];

/// How the table was read, with the options that would change it.
pub(crate) fn account(reading: &Reading) -> String {
    reading.worded(|setting| Some(option(setting)))
}

/// An input that cannot be opened is bad input, like one that cannot be understood.
pub(crate) fn on_reading(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Io => Error::data(error.problem(), error.remedy()),
        _ => error,
    }
}

/// Names the options behind the settings that an error speaks of.
pub(crate) fn on_planning(error: Error, args: &RunArgs) -> Error {
    let message = error.to_string();
    if message.contains("both trained on and tested") || message.contains("not earlier than") {
        return error.with_remedy(match args.splits.folds {
            Some(_) => "leave out --folds, and use --split auto, which follows --group and --time",
            None => "use --split auto, which follows --group and --time",
        });
    }
    let is_meant = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    let options = OPTIONS.iter().filter(|(_, phrases)| is_meant(phrases));
    let options: Vec<_> = options.map(|&(option, _)| option).collect();
    if options.is_empty() || message.contains("--") {
        return error;
    }
    let remedy = format!("{} (see {})", error.remedy(), options.join(", "));
    error.with_remedy(remedy)
}

/// Only the user knows whether a date, which may be one of birth, orders the rows.
pub(crate) fn on_dates(reading: &Reading, args: &RunArgs) -> Option<Note> {
    let is_unordered = args.columns.time.is_none() && args.splits.folds.is_none();
    let column = reading.dates.first().filter(|_| is_unordered)?;
    let message = format!(
        "The splits ignore the dates in column \"{column}\". If the model is to predict later \
         dates, name that column in --time, or the score is too good."
    );
    Some(Note::new(NoteKind::Data, message))
}
