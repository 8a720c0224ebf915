//! Puts what the libraries say in terms of the command line.

use nestcv::nested::Scheme;
use nestcv::{Error, ErrorKind, RunSetting};
use nestcv_frontend::Wording;

use crate::args::RunArgs;

/// The command line has an option for every setting.
pub(crate) const WORDING: Wording = |setting| Some(option(setting));

fn option(setting: RunSetting) -> &'static str {
    match setting {
        RunSetting::Target => "--target",
        RunSetting::Task => "--task",
        RunSetting::Positive => "--positive",
        RunSetting::Group => "--group",
        RunSetting::Time => "--time",
        RunSetting::Id => "--id",
        RunSetting::Drop => "--drop",
        RunSetting::Keep => "--keep",
        RunSetting::Always => "--always",
        RunSetting::Confounds => "--confounds",
        RunSetting::Categorical => "--categorical",
        RunSetting::Audit => "--no-audit",
        RunSetting::Out => "--out",
        RunSetting::Force => "--force",
        RunSetting::Sheet => "--sheet",
        RunSetting::Encoding => "--encoding",
        RunSetting::Decimal => "--decimal",
        RunSetting::DateOrder => "--date-order",
        RunSetting::CenturyStart => "--century-start",
        RunSetting::Missing => "--missing",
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
        RunSetting::Tune => "--tune",
        RunSetting::Interval => "--interval",
        RunSetting::Level => "--level",
        RunSetting::Permutations => "--permutations",
        RunSetting::Threshold => "--threshold",
        RunSetting::By => "--by",
        RunSetting::Importance => "--importance",
        RunSetting::Event => "--event",
        RunSetting::Horizon => "--horizon",
        RunSetting::At => "--at",
        RunSetting::Transpose => "--transpose",
        RunSetting::Join => "--join",
        RunSetting::On => "--on",
    }
}

/// An input that cannot be opened is bad input, like one that cannot be understood.
pub(crate) fn on_reading(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Io => Error::data(error.problem(), error.remedy()),
        _ => error,
    }
}

/// Words the remedies whose options depend on which others were given.
pub(crate) fn on_planning(error: Error, args: &RunArgs) -> Error {
    let has_folds = args.splits.folds.is_some();
    let blames_the_splits =
        error.kind() == ErrorKind::UnsoundDesign && error.settings().eq([RunSetting::Split]);
    let automatic = "use --split auto, which follows --group and --time";
    if blames_the_splits && has_folds {
        return error.with_remedy(format!("leave out --folds, and {automatic}"));
    }
    if blames_the_splits && args.splits.split != Scheme::Auto {
        return error.with_remedy(automatic);
    }
    error.worded(|setting| match setting {
        RunSetting::Split if has_folds => Some("--split, without --folds"),
        _ => Some(option(setting)),
    })
}
