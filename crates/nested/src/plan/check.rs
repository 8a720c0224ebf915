//! The design check: before any fit, every split of both loops must be free of leaks and must
//! leave the metrics defined.

use std::slice;
use std::sync::Arc;

use nestcv_core::{Dataset, Error, ErrorKind, Rows, RunSetting, Split, Target};
use nestcv_folds::Splitter;
use nestcv_metrics::Metric;

use super::few_events;
use crate::rows::is_one_unit;

/// Why a design was refused.
pub(super) struct Flaw {
    pub(super) error: Error,
    pub(super) cause: Cause,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    /// A limit, a bad setting, or a leak in the user's own splitter: the error has the remedy.
    Explained,
    /// This kind of splits parts a group or trains on the future.
    WrongKind,
    /// A test set is one row or one group, which only a mean of per-row losses can grade.
    LoneUnit,
    /// The rows do not stretch to this many folds.
    TooFewRows,
}

impl Cause {
    pub(super) fn of(self, error: Error) -> Flaw {
        Flaw { error, cause: self }
    }
}

#[derive(Clone, Copy)]
enum Loop {
    Outer,
    Inner,
}

impl Loop {
    fn name(self) -> &'static str {
        match self {
            Self::Outer => "outer",
            Self::Inner => "inner",
        }
    }

    fn setting(self) -> RunSetting {
        match self {
            Self::Outer => RunSetting::Outer,
            Self::Inner => RunSetting::Inner,
        }
    }
}

/// The outer splits of `data`, if they are sound and the metrics can grade them.
pub(super) fn outer_splits(
    data: &Dataset,
    outer: &dyn Splitter,
    metrics: &[Arc<dyn Metric>],
) -> Result<Vec<Split>, Flaw> {
    checked_splits(Loop::Outer, outer, data.rows(), data.target(), metrics)
}

/// The splits of a search on the given rows of `data`, if they are sound and the metric can grade
/// them. They are positions among those rows.
pub(super) fn inner_splits(
    data: &Dataset,
    rows: &[usize],
    inner: &dyn Splitter,
    metric: &Arc<dyn Metric>,
) -> Result<Vec<Split>, Flaw> {
    let (target, rows) = (data.target().subset(rows), data.rows().subset(rows));
    checked_splits(Loop::Inner, inner, &rows, &target, slice::from_ref(metric))
}

/// Checks that the `splits` of a search test both of two classes, as a threshold's rule needs.
pub(super) fn tests_both_classes(target: &Target, splits: &[Split]) -> Result<(), Flaw> {
    let tested: Vec<usize> = splits.iter().flat_map(|split| &split.test).copied().collect();
    if let [0, _] | [_, 0] = target.subset(&tested).class_counts()[..] {
        let problem = "the inner folds do not test both classes, so no threshold can be chosen";
        return Err(Cause::TooFewRows.of(Error::design(problem, "use fewer folds")));
    }
    Ok(())
}

fn checked_splits(
    which: Loop,
    splitter: &dyn Splitter,
    rows: &Rows,
    target: &Target,
    metrics: &[Arc<dyn Metric>],
) -> Result<Vec<Split>, Flaw> {
    let name = which.name();
    let splits = splitter.split(rows).map_err(|error| splitter_flaw(which, error))?;
    if splits.is_empty() {
        let error =
            Error::design(format!("the {name} splitter gave no splits"), "give at least one");
        return Err(Cause::Explained.of(error.about(which.setting())));
    }
    let placed = |index: usize, error: Error| error.within(format_args!("{name} fold {index}"));
    // Leaks come first: no change of metric or count should be offered as their remedy.
    for (index, split) in splits.iter().enumerate() {
        if let Err(error) = split.check(rows) {
            return Err(Cause::Explained.of(placed(index, error).about(which.setting())));
        }
    }
    for (index, Split { train, test, .. }) in splits.iter().enumerate() {
        if let Some(error) = few_events::untrainable(target, train) {
            return Err(Cause::TooFewRows.of(placed(index, error)));
        }
        let truth = target.subset(test);
        if let Some(error) = metrics.iter().find_map(|metric| ungradable(metric, &truth)) {
            let cause = if is_one_unit(test, rows) { Cause::LoneUnit } else { Cause::TooFewRows };
            return Err(cause.of(placed(index, error)));
        }
    }
    Ok(splits)
}

/// A splitter does not know which loop it serves, so that is added to its error here.
fn splitter_flaw(which: Loop, error: Error) -> Flaw {
    let error = error.within(format_args!("the {} loop", which.name()));
    let blames_the_kind = error.settings().any(|setting| setting == RunSetting::Split);
    match error.kind() {
        ErrorKind::LimitExceeded | ErrorKind::InvalidSetting if blames_the_kind => {
            Cause::Explained.of(error)
        }
        ErrorKind::LimitExceeded | ErrorKind::InvalidSetting => {
            Cause::Explained.of(error.about(which.setting()))
        }
        _ if blames_the_kind => Cause::WrongKind.of(error),
        _ => Cause::TooFewRows.of(error),
    }
}

fn ungradable(metric: &dyn Metric, truth: &Target) -> Option<Error> {
    if truth.len() == 1 && !metric.is_row_mean() {
        let problem = format!("{} has no meaning on a single test row", metric.name());
        return Some(
            Error::design(problem, "use a mean of per-row losses").about(RunSetting::Metric),
        );
    }
    metric.check(truth).err().map(|error| Error::design(error.problem(), error.remedy()))
}
