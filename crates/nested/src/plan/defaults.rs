//! Settles the metric and the numbers of folds by trying them against the design check. When the
//! user's own settings fail it, the same trials find a remedy that is known to work.

use std::ops::RangeInclusive;
use std::sync::Arc;

use nestcv_core::{Dataset, Error, Result, RunSetting, Split, limits};
use nestcv_folds::Splitter;
use nestcv_metrics::Metric;
use rayon::prelude::*;

use super::check::{Cause, Flaw, inner_splits, outer_splits, tests_both_classes};
use super::scoring::{self, changed_metric, row_mean_metric, usual_metric};
use super::settings::Settings;
use super::splitting::{INNER_FOLDS, OUTER_FOLDS, Scheme, Splitting};
use super::{few_events, lone_class};
use crate::results::Note;

/// The splitters and metrics of both loops, which have passed the design check.
pub(crate) struct Loops {
    pub(crate) outer: Arc<dyn Splitter>,
    pub(crate) inner: Arc<dyn Splitter>,
    /// The numbers of folds that the splitters were made with.
    pub(crate) outer_folds: usize,
    pub(crate) inner_folds: usize,
    /// The reported metrics, the headline first.
    pub(crate) metrics: Vec<Arc<dyn Metric>>,
    /// Why the headline is not the usual metric, if the design changed it.
    pub(super) metric_note: Option<Note>,
    /// The outer splits.
    pub(crate) splits: Vec<Split>,
    pub(crate) inner_splits: InnerSplits,
}

/// The number of splits in each search.
pub(crate) struct InnerSplits {
    pub(crate) by_outer_fold: Vec<usize>,
    pub(crate) on_all_rows: usize,
}

impl Loops {
    /// The loops with the most folds that the settings and the data allow, or why there are none.
    pub(super) fn settle(settings: &Settings, data: &Dataset) -> Result<Self> {
        let splitting = &settings.splitting;
        splitting.validate(data.rows())?;
        let target = data.target();
        let mut note = None;
        let headline = match &settings.metric {
            Some(metric) => metric.clone(),
            None => usual_metric(settings, target),
        };
        let mut metrics = vec![headline];
        metrics.extend(settings.other_metrics.iter().cloned());
        for metric in &metrics {
            scoring::check(metric, settings, target)?;
        }
        let tuned = settings.tuned.as_ref();
        if let Some(metric) = tuned {
            scoring::check_tuned(metric, settings, target)?;
        }

        let chooses_threshold = settings.threshold.is_some_and(|rule| rule.fixed().is_none());
        let candidates = settings.space.len();
        let mut planner = Planner { data, metrics, tuned, chooses_threshold, candidates };
        let mut outcome = planner.most_folds(splitting, Given::Keep);
        let tests_lone_units = outcome.as_ref().is_err_and(|flaw| flaw.cause == Cause::LoneUnit);
        if tests_lone_units
            && settings.metric.is_none()
            && let Some(row_mean) = row_mean_metric(target)
        {
            let reason = match data.rows().groups() {
                Some(_) => "some test set is a single group with only one class or one row",
                None => "some test set is a single row",
            };
            note = Some(changed_metric(&row_mean, &planner.metrics[0], reason));
            planner.metrics[0] = row_mean;
            outcome = planner.most_folds(splitting, Given::Keep);
        }
        let loops = outcome.map_err(|flaw| planner.explain(flaw, splitting))?;
        Ok(Self { metric_note: note, ..loops })
    }

    /// The metric of the estimate, the families, the baselines and the tests.
    pub(crate) fn headline(&self) -> &Arc<dyn Metric> {
        &self.metrics[0]
    }

    /// The outer splits of the same rows with a shuffled target, if the headline can grade them.
    pub(crate) fn splits_of_shuffled(&self, data: &Dataset) -> Option<Vec<Split>> {
        outer_splits(data, &self.outer, &self.metrics[..1]).ok()
    }
}

/// What may become of a number of folds that the user gave.
#[derive(Clone, Copy)]
enum Given {
    /// It is the only one that is tried.
    Keep,
    /// Fewer are tried too, in search of a remedy.
    Lower,
}

struct Planner<'a> {
    data: &'a Dataset,
    metrics: Vec<Arc<dyn Metric>>,
    /// The metric that the user chose to tune. Without one the inner folds must suit the headline,
    /// and then they suit log loss too.
    tuned: Option<&'a Arc<dyn Metric>>,
    chooses_threshold: bool,
    candidates: usize,
}

impl Planner<'_> {
    /// Counts down from the given or default numbers of folds, until the check passes.
    fn most_folds(&self, splitting: &Splitting, rule: Given) -> Result<Loops, Flaw> {
        let rows = self.data.rows();
        // One forward split is a split, but one fold of a partition is not.
        let is_forward = splitting.scheme == Scheme::Auto && rows.times().is_some();
        let fewest = if is_forward { 1 } else { 2 };
        let counts = |is_counted: bool, given: Option<usize>, default: usize| match (given, rule) {
            (Some(folds), Given::Lower) => fewest..=folds.clamp(fewest, default),
            (Some(folds), Given::Keep) => folds..=folds,
            (None, _) if is_counted => fewest..=default,
            (None, _) => default..=default,
        };
        let [outer, inner] = [OUTER_FOLDS, INNER_FOLDS]
            .map(|usual| few_events::first_choice_of_folds(self.data.target(), usual));
        let outer_counts = counts(splitting.counts_outer_folds(), splitting.outer_folds, outer);
        let inner_counts = counts(splitting.counts_inner_folds(), splitting.inner_folds, inner);
        highest_that_passes(outer_counts, |outer_folds| {
            let outer = splitting.outer(outer_folds, rows);
            let splits = outer_splits(self.data, &outer, &self.metrics)?;
            let (inner, inner_folds, inner_splits) =
                highest_that_passes(inner_counts.clone(), |folds| {
                    let inner = splitting.inner(folds, rows);
                    let counts = self.check_searches(&inner, &splits)?;
                    Ok((inner, folds, counts))
                })?;
            Ok(Loops {
                metrics: self.metrics.clone(),
                metric_note: None,
                outer,
                inner,
                outer_folds,
                inner_folds,
                splits,
                inner_splits,
            })
        })
    }

    /// Checks the search on all rows, and that in each outer training set.
    fn check_searches(&self, inner: &dyn Splitter, splits: &[Split]) -> Result<InnerSplits, Flaw> {
        let metric = self.tuned.unwrap_or(&self.metrics[0]);
        let check = |rows: &[usize]| {
            let splits = inner_splits(self.data, rows, inner, metric)?;
            if self.chooses_threshold {
                tests_both_classes(&self.data.target().subset(rows), &splits)?;
            }
            Ok(splits.len())
        };
        let on_all_rows = check(&Vec::from_iter(0..self.data.nrows()))?;
        let fits = on_all_rows.saturating_mul(splits.len() + 1).saturating_mul(self.candidates);
        if let Err(error) = limits::FITS.check(fits) {
            let settings =
                [RunSetting::Model, RunSetting::Outer, RunSetting::Inner, RunSetting::Repeats];
            return Err(Cause::Explained.of(settings.into_iter().fold(error, Error::about)));
        }
        let outcomes: Vec<_> = splits.par_iter().map(|split| check(&split.train)).collect();
        let mut by_outer_fold = Vec::new();
        for (index, outcome) in outcomes.into_iter().enumerate() {
            let placed =
                |flaw: Flaw| flaw.cause.of(flaw.error.within(format!("outer fold {index}")));
            by_outer_fold.push(outcome.map_err(placed)?);
        }
        Ok(InnerSplits { by_outer_fold, on_all_rows })
    }

    /// The flaw's error, with settings that are known to work as its remedies.
    fn explain(&self, Flaw { error, cause }: Flaw, splitting: &Splitting) -> Error {
        if cause == Cause::Explained {
            return error;
        }
        let with_splits = self.with_working_splits(error.clone(), cause, splitting);
        let row_mean = row_mean_metric(self.data.target()).filter(|metric| {
            let with_row_mean = Planner { metrics: vec![metric.clone()], ..*self };
            with_row_mean.most_folds(splitting, Given::Keep).is_ok()
        });
        let other_metric = row_mean.as_ref().map(|metric| metric.name());
        if cause != Cause::WrongKind
            && let Some(error) =
                lone_class::refusal(self.data.target(), &self.metrics, other_metric)
        {
            return error;
        }
        match (with_splits, other_metric) {
            (Some(error), Some(name)) => {
                error.or(format!("the metric {name}")).about(RunSetting::Metric)
            }
            (Some(error), None) => error,
            (None, Some(name)) => {
                error.with_remedy(format!("use the metric {name}")).about(RunSetting::Metric)
            }
            (None, None) if self.works_with_fixed_threshold(splitting) => {
                error.with_remedy("give the threshold as a number").about(RunSetting::Threshold)
            }
            (None, None) => with_too_little_data(error, self.data, splitting),
        }
    }

    fn works_with_fixed_threshold(&self, splitting: &Splitting) -> bool {
        let fixed = Planner { metrics: self.metrics.clone(), chooses_threshold: false, ..*self };
        self.chooses_threshold && fixed.most_folds(splitting, Given::Keep).is_ok()
    }

    /// Gives the error the least change of splits that works: fewer folds, else automatic splits,
    /// else a hold-out set.
    fn with_working_splits(&self, error: Error, cause: Cause, given: &Splitting) -> Option<Error> {
        if given.counts_outer_folds()
            && given.counts_inner_folds()
            && let Ok(loops) = self.most_folds(given, Given::Lower)
        {
            let (outer, inner) = (loops.outer_folds, loops.inner_folds);
            let error = error.with_remedy(format!("use {outer} outer and {inner} inner folds"));
            return Some(error.about(RunSetting::Outer).about(RunSetting::Inner));
        }
        let automatic =
            Splitting { scheme: Scheme::Auto, outer: None, inner: None, ..given.clone() };
        if let Ok(loops) = self.most_folds(&automatic, Given::Lower) {
            if cause == Cause::WrongKind {
                return Some(error.with_remedy("use automatic splits").about(RunSetting::Split));
            }
            let (outer, inner) = (loops.outer_folds, loops.inner_folds);
            let remedy = format!("use {outer} outer and {inner} inner folds with automatic splits");
            let settings = [RunSetting::Outer, RunSetting::Inner, RunSetting::Split];
            return Some(settings.into_iter().fold(error.with_remedy(remedy), Error::about));
        }
        if given.groups_are_copies {
            // A hold-out set would part the copies.
            return None;
        }
        let hold_out = Splitting {
            scheme: Scheme::HoldOut,
            outer_folds: None,
            inner_folds: None,
            ..automatic
        };
        self.most_folds(&hold_out, Given::Keep).ok()?;
        Some(error.with_remedy("use hold-out splits").about(RunSetting::Split))
    }
}

fn with_too_little_data(error: Error, data: &Dataset, splitting: &Splitting) -> Error {
    if let Some(remedy) = few_events::remedy(data.target()) {
        return error.with_remedy(remedy);
    }
    match (data.rows().groups(), data.rows().times()) {
        _ if splitting.groups_are_copies => error.with_remedy(
            "no number of folds works with repeated rows kept together, so give more different rows",
        ),
        (Some(_), Some(_)) => error
            .with_remedy("declare groups alone to predict new subjects")
            .about(RunSetting::Group)
            .or("times alone to predict the same subjects' future")
            .about(RunSetting::Time),
        (None, Some(_)) => error
            .with_remedy("no number of folds works, so give more distinct times or a smaller gap")
            .about(RunSetting::Gap),
        (Some(_), None) => error.with_remedy("no number of folds works, so give more groups"),
        (None, None) => error.with_remedy("no number of folds works, so give more rows"),
    }
}

/// Tries each count from the highest down. If none passes, the flaw is that of the last one tried.
fn highest_that_passes<T>(
    counts: RangeInclusive<usize>,
    attempt: impl Fn(usize) -> Result<T, Flaw>,
) -> Result<T, Flaw> {
    let mut last = None;
    for count in counts.rev() {
        match attempt(count) {
            Err(flaw) if flaw.cause != Cause::Explained => last = Some(flaw),
            settled => return settled,
        }
    }
    Err(last.expect("there is a count to try"))
}
