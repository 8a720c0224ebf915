//! The design check: before any fit, every split of both loops must be free of leaks and must
//! leave the metrics defined. Defaults are settled by trying them against this check.

use std::slice;
use std::sync::Arc;

use nestcv_core::{Dataset, Error, ErrorKind, Result, Rows, Split, Target, Task, limits};
use nestcv_folds::Splitter;
use nestcv_metrics::{Accuracy, BalancedAccuracy, Metric, Mse, Rmse, RocAuc};
use rayon::prelude::*;

use crate::scheme::{INNER_FOLDS, OUTER_FOLDS, Splitting};
use crate::{IntervalMethod, NestedCv, Scheme};

/// Splitters and metrics that passed the check.
pub(crate) struct Sound {
    pub(crate) outer: Arc<dyn Splitter>,
    pub(crate) inner: Arc<dyn Splitter>,
    /// The numbers of outer and inner folds that the splitters were made with.
    pub(crate) counts: (usize, usize),
    /// The tuned metric first.
    pub(crate) metrics: Vec<Arc<dyn Metric>>,
    pub(crate) splits: Vec<Split>,
    /// The number of inner splits in each outer training set, and last in all the rows.
    pub(crate) inner_splits: Vec<usize>,
}

/// Why a design was refused.
pub(crate) struct Flaw {
    pub(crate) error: Error,
    cause: Cause,
}

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    /// A leak, a limit or a bad setting: the error already has the remedy.
    Explained,
    /// A test set is one row or one group, which only a mean of per-row losses can grade.
    LoneUnit,
    /// The rows do not stretch to this many folds.
    TooFewRows,
}

impl Cause {
    fn of(self, error: Error) -> Flaw {
        Flaw { error, cause: self }
    }
}

/// The design with the most folds that `cv` and `data` allow, or why there is none.
pub(crate) fn settle(cv: &NestedCv, data: &Dataset) -> Result<Sound> {
    cv.splitting.validate(data.rows())?;
    let with_tuned =
        |tuned| [tuned].into_iter().chain(cv.other_metrics.clone()).collect::<Vec<_>>();
    let mut metrics = with_tuned(cv.metric.clone().unwrap_or_else(|| default_metric(cv, data)));
    for metric in &metrics {
        metric.check(data.target())?;
        cv.space.supports(metric)?;
    }
    let attempt = |metrics: &[_]| {
        Check { data, metrics, candidates: cv.space.len() }.most_folds(&cv.splitting, false)
    };
    let mut outcome = attempt(&metrics);
    if cv.metric.is_none() && outcome.as_ref().is_err_and(|flaw| flaw.cause == Cause::LoneUnit) {
        metrics = with_tuned(row_mean_metric(data.task()));
        outcome = attempt(&metrics);
    }
    let check = Check { data, metrics: &metrics, candidates: cv.space.len() };
    outcome.map_err(|flaw| check.explain(flaw, &cv.splitting))
}

fn default_metric(cv: &NestedCv, data: &Dataset) -> Arc<dyn Metric> {
    match data.target().classes() {
        _ if cv.interval == IntervalMethod::Bates => row_mean_metric(data.task()),
        Some(classes) if classes.names.len() == 2 && cv.space.supports(&RocAuc).is_ok() => {
            Arc::new(RocAuc)
        }
        Some(_) => Arc::new(BalancedAccuracy),
        None => Arc::new(Rmse),
    }
}

fn row_mean_metric(task: Task) -> Arc<dyn Metric> {
    match task {
        Task::Classification => Arc::new(Accuracy),
        Task::Regression => Arc::new(Mse),
    }
}

struct Check<'a> {
    data: &'a Dataset,
    metrics: &'a [Arc<dyn Metric>],
    candidates: usize,
}

impl Check<'_> {
    /// Counts down from the default numbers of folds. Given numbers shrink only if `shrink_given`.
    fn most_folds(&self, splitting: &Splitting, shrink_given: bool) -> Result<Sound, Flaw> {
        // One forward split is a split, but one fold of a partition is not.
        let forward = splitting.scheme == Scheme::Auto && self.data.rows().times().is_some();
        let fewest = if forward { 1 } else { 2 };
        let counts = |counted: bool, given: Option<usize>, default: usize| match given {
            Some(folds) if shrink_given => fewest..=folds.clamp(fewest, default),
            Some(folds) => folds..=folds,
            None if counted => fewest..=default,
            None => default..=default,
        };
        let outer_counts =
            counts(splitting.counts_outer_folds(), splitting.outer_folds, OUTER_FOLDS);
        let inner_counts =
            counts(splitting.counts_inner_folds(), splitting.inner_folds, INNER_FOLDS);
        let (rows, target) = (self.data.rows(), self.data.target());
        first_sound(outer_counts.rev(), |outer_folds| {
            let outer = splitting.outer(outer_folds, rows);
            let splits = checked_splits("outer", &outer, rows, target, self.metrics)?;
            first_sound(inner_counts.clone().rev(), |inner_folds| {
                let inner = splitting.inner(inner_folds, rows);
                Ok(Sound {
                    inner_splits: self.inner_loops(&inner, &splits)?,
                    counts: (outer_folds, inner_folds),
                    metrics: self.metrics.to_vec(),
                    splits: splits.clone(),
                    outer: outer.clone(),
                    inner,
                })
            })
        })
    }

    /// Checks the search in each outer training set and the final one, and counts their splits.
    fn inner_loops(&self, inner: &dyn Splitter, splits: &[Split]) -> Result<Vec<usize>, Flaw> {
        let all: Vec<usize> = (0..self.data.nrows()).collect();
        let search = |rows: &[usize]| check_search(self.data, rows, inner, &self.metrics[0]);
        let last = search(&all)?;
        let fits = last.saturating_mul(splits.len() + 1).saturating_mul(self.candidates);
        limits::FITS.check(fits).map_err(|error| Cause::Explained.of(error))?;
        let counts: Vec<_> = splits.par_iter().map(|split| search(&split.train)).collect();
        let place = |(index, count): (usize, Result<usize, Flaw>)| {
            count.map_err(|flaw| flaw.cause.of(flaw.error.within(format!("outer fold {index}"))))
        };
        counts.into_iter().enumerate().map(place).chain([Ok(last)]).collect()
    }

    /// The flaw's error, with a setting that is known to work as its remedy.
    fn explain(&self, Flaw { error, cause }: Flaw, splitting: &Splitting) -> Error {
        if cause == Cause::Explained {
            return error;
        }
        let counted = splitting.counts_outer_folds() && splitting.counts_inner_folds();
        let automatic =
            Splitting { scheme: Scheme::Auto, outer: None, inner: None, ..splitting.clone() };
        let folds = |splitting, kind| {
            let (outer, inner) = self.most_folds(splitting, true).ok()?.counts;
            Some(format!("{outer} outer and {inner} inner folds{kind}"))
        };
        let folds = (counted.then(|| folds(splitting, "")).flatten())
            .or_else(|| folds(&automatic, " with automatic splits"));
        let (outer_folds, inner_folds) = (None, None);
        let hold_out = Splitting { scheme: Scheme::HoldOut, outer_folds, inner_folds, ..automatic };
        let hold_out = || self.most_folds(&hold_out, false).ok().map(|_| "hold-out splits".into());
        let folds = folds.or_else(hold_out);
        let row_mean = [row_mean_metric(self.data.task())];
        let metric = Check { metrics: &row_mean, ..*self }.most_folds(splitting, false).ok();
        let metric = metric.map(|_| format!("the metric {}", row_mean[0].name()));
        let remedies: Vec<String> = folds.into_iter().chain(metric).collect();
        if remedies.is_empty() {
            return error.with_remedy(too_little_data(self.data.rows()));
        }
        error.with_remedy(format!("use {}", remedies.join(", or ")))
    }
}

fn too_little_data(rows: &Rows) -> &'static str {
    match (rows.groups(), rows.times()) {
        (Some(_), Some(_)) => {
            "declare groups alone to predict new subjects, or times alone to predict the same \
             subjects' future"
        }
        (_, Some(_)) => "no number of folds works, so give more distinct times or a smaller gap",
        (Some(_), _) => "no number of folds works, so give more groups",
        _ => "no number of folds works, so give more rows",
    }
}

/// The first attempt that passes, or else the last one's flaw.
fn first_sound(
    counts: impl Iterator<Item = usize>,
    attempt: impl Fn(usize) -> Result<Sound, Flaw>,
) -> Result<Sound, Flaw> {
    let mut last = None;
    for count in counts {
        match attempt(count) {
            Err(flaw) if flaw.cause != Cause::Explained => last = Some(flaw),
            settled => return settled,
        }
    }
    Err(last.expect("there is a count to try"))
}

/// The outer splits of `data`, if they are sound and the tuned metric can grade them.
pub(crate) fn outer_splits(sound: &Sound, data: &Dataset) -> Option<Vec<Split>> {
    checked_splits("outer", &sound.outer, data.rows(), data.target(), &sound.metrics[..1]).ok()
}

/// Checks a search on the given rows of `data`, and counts its splits.
pub(crate) fn check_search(
    data: &Dataset,
    rows: &[usize],
    inner: &dyn Splitter,
    metric: &Arc<dyn Metric>,
) -> Result<usize, Flaw> {
    let (target, rows) = (data.target().subset(rows), data.rows().subset(rows));
    Ok(checked_splits("inner", inner, &rows, &target, slice::from_ref(metric))?.len())
}

fn checked_splits(
    name: &str,
    splitter: &dyn Splitter,
    rows: &Rows,
    target: &Target,
    metrics: &[Arc<dyn Metric>],
) -> Result<Vec<Split>, Flaw> {
    let splits = splitter.split(rows).map_err(|error| {
        let explained =
            matches!(error.kind(), ErrorKind::LimitExceeded | ErrorKind::InvalidSetting);
        let cause = if explained { Cause::Explained } else { Cause::TooFewRows };
        cause.of(error.within(format_args!("the {name} loop")))
    })?;
    if splits.is_empty() {
        let problem = format!("the {name} splitter gave no splits");
        return Err(Cause::Explained.of(Error::design(problem, "give at least one")));
    }
    let placed = |index: usize, error: Error| error.within(format_args!("{name} fold {index}"));
    // Leaks come first: no change of metric or count should be offered as their remedy.
    for (index, split) in splits.iter().enumerate() {
        split.check(rows).map_err(|error| Cause::Explained.of(placed(index, error)))?;
    }
    for (index, Split { test, .. }) in splits.iter().enumerate() {
        let truth = target.subset(test);
        if let Some(error) = metrics.iter().find_map(|metric| ungradable(metric, &truth)) {
            let one_group = |groups: &[usize]| test.iter().all(|&r| groups[r] == groups[test[0]]);
            let lone = test.len() == 1 || rows.groups().is_some_and(one_group);
            let cause = if lone { Cause::LoneUnit } else { Cause::TooFewRows };
            return Err(cause.of(placed(index, error)));
        }
    }
    Ok(splits)
}

fn ungradable(metric: &dyn Metric, truth: &Target) -> Option<Error> {
    if truth.len() == 1 && !metric.is_row_mean() {
        let problem = format!("{} has no meaning on a single test row", metric.name());
        return Some(Error::design(problem, "use a mean of per-row losses"));
    }
    metric.check(truth).err().map(|error| Error::design(error.problem(), error.remedy()))
}
