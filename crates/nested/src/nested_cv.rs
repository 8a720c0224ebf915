use std::fmt;
use std::sync::Arc;

use nestcv_core::{ColumnRole, Context, Dataset, Result, Subgroups};
use nestcv_folds::Splitter;
use nestcv_metrics::Metric;
use nestcv_search::{Selection, Space, Threshold};

use crate::audit::Wording;
use crate::explain::Shuffles;
use crate::jobs::Plan;
use crate::plan::{Scheme, Settings};
use crate::results::{IntervalMethod, NestedResult, Note};

/// Nested cross-validation: an inner loop chooses, and an outer loop grades the choice on rows
/// that it never saw. Whatever is not set follows the data.
///
/// ```
/// use nestcv_core::{Dataset, ndarray::Array2};
/// use nestcv_learners::Ridge;
/// use nestcv_metrics::Mae;
/// use nestcv_nested::NestedCv;
/// use nestcv_search::Space;
///
/// let x = Array2::from_shape_fn((60, 1), |(row, _)| row as f64);
/// let data = Dataset::regression(x, (0..60).map(|row| row as f64 + (row as f64).sin()))?;
/// let result = NestedCv::new(Space::grid([1e4, 1.0].map(Ridge::new))).metric(Mae).run(&data)?;
/// assert!(result.estimate.mean < 1.0);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone)]
pub struct NestedCv {
    settings: Settings,
}

impl NestedCv {
    /// Nested cross-validation of a search over `space`.
    pub fn new(space: Space) -> Self {
        Self { settings: Settings::new(space) }
    }

    /// The metric that is reported, and tuned unless [`tune`](Self::tune) names another. By default
    /// it is AUC for two classes, balanced accuracy for more and RMSE for values; or accuracy and
    /// MSE where rows are graded one by one.
    #[must_use]
    pub fn metric(mut self, metric: impl Metric + 'static) -> Self {
        self.settings.metric = Some(Arc::new(metric));
        self
    }

    /// The metric by which the inner loop chooses. By default it is the [`metric`](Self::metric)
    /// if that is set, and otherwise log loss for classes.
    ///
    /// If it needs probabilities, margins and votes are calibrated on the inner folds, and each
    /// model predicts its most probable class.
    #[must_use]
    pub fn tune(mut self, metric: impl Metric + 'static) -> Self {
        self.settings.tuned = Some(Arc::new(metric));
        self
    }

    /// Leaves every model's predictions as its learner gives them. One with only margins then has
    /// no probabilities, and cannot be tuned by log loss.
    #[must_use]
    pub fn uncalibrated(mut self) -> Self {
        self.settings.calibrates = false;
        self
    }

    /// Predicts the positive class of two from this risk upwards, in every fold and in the final
    /// model. A rule is applied inside each training set, to the inner loop's held-out risks.
    #[must_use]
    pub fn threshold(mut self, threshold: impl Into<Threshold>) -> Self {
        self.settings.threshold = Some(threshold.into());
        self
    }

    /// For a time to an event, the time at which predicted risks are compared with the observed. By
    /// default a round time near the middle of the follow-up. It plays no part in choosing.
    #[must_use]
    pub fn horizon(mut self, time: f64) -> Self {
        self.settings.horizon = Some(time);
        self
    }

    /// Another metric to report on the outer folds. It plays no part in choosing.
    #[must_use]
    pub fn also_report(mut self, metric: impl Metric + 'static) -> Self {
        self.settings.other_metrics.push(Arc::new(metric));
        self
    }

    /// The first of `metrics` as the [`metric`](Self::metric), and the rest to
    /// [`also_report`](Self::also_report). With none, nothing changes.
    #[must_use]
    pub fn metrics(mut self, metrics: impl IntoIterator<Item = Arc<dyn Metric>>) -> Self {
        let mut metrics = metrics.into_iter();
        self.settings.metric = metrics.next().or(self.settings.metric);
        self.settings.other_metrics.extend(metrics);
        self
    }

    /// The kind of splits in both loops.
    #[must_use]
    pub fn split(mut self, scheme: Scheme) -> Self {
        self.settings.splitting.scheme = scheme;
        self
    }

    /// The number of outer folds. By default 10, or as many as the data allows.
    #[must_use]
    pub fn outer_folds(mut self, folds: usize) -> Self {
        self.settings.splitting.outer_folds = Some(folds);
        self
    }

    /// The number of inner folds. By default 5, or as many as the data allows.
    #[must_use]
    pub fn inner_folds(mut self, folds: usize) -> Self {
        self.settings.splitting.inner_folds = Some(folds);
        self
    }

    /// Runs the outer loop this many times, on new folds each time.
    #[must_use]
    pub fn repeats(mut self, repeats: usize) -> Self {
        self.settings.splitting.repeats = repeats;
        self
    }

    /// Seeds the shuffles, as scikit-learn's `random_state` does. By default 0. A splitter of your
    /// own keeps its own seed.
    #[must_use]
    pub fn seed(mut self, seed: u32) -> Self {
        self.settings.splitting.seed = seed;
        self
    }

    /// Seeds the inner loop apart from the outer one.
    #[must_use]
    pub fn inner_seed(mut self, seed: u32) -> Self {
        self.settings.splitting.inner_seed = Some(seed);
        self
    }

    /// Leaves out this many distinct times before each test period, in both loops.
    #[must_use]
    pub fn gap(mut self, times: usize) -> Self {
        self.settings.splitting.gap = times;
        self
    }

    /// Your own splitter for the outer loop. Its splits are checked like any others.
    #[must_use]
    pub fn outer(mut self, splitter: impl Splitter + 'static) -> Self {
        self.settings.splitting.outer = Some(Arc::new(splitter));
        self
    }

    /// Your own splitter for the inner loop, applied to each outer training set and to all rows.
    #[must_use]
    pub fn inner(mut self, splitter: impl Splitter + 'static) -> Self {
        self.settings.splitting.inner = Some(Arc::new(splitter));
        self
    }

    /// The rule by which the inner loop chooses.
    #[must_use]
    pub fn selection(mut self, selection: Selection) -> Self {
        self.settings.selection = selection;
        self
    }

    /// The level of the intervals. By default 0.95.
    #[must_use]
    pub fn level(mut self, level: f64) -> Self {
        self.settings.level = level;
        self
    }

    /// How the interval around the estimate is worked out.
    #[must_use]
    pub fn interval(mut self, interval: IntervalMethod) -> Self {
        self.settings.interval = interval;
        self
    }

    /// Tests the whole procedure against this many reruns with shuffled targets.
    #[must_use]
    pub fn permutations(mut self, permutations: usize) -> Self {
        self.settings.permutations = permutations;
        self
    }

    /// Measures the [`importance`](crate::Findings::importance) of each column, by shuffling it among
    /// each outer fold's test rows. No score changes.
    #[must_use]
    pub fn importance(mut self, shuffles: Shuffles) -> Self {
        self.settings.shuffles = shuffles;
        self
    }

    /// Also scores each of these subgroups, on its rows in the outer folds. No fit changes. It can
    /// be called for several columns.
    #[must_use]
    pub fn by(mut self, subgroups: Subgroups) -> Self {
        self.settings.by.push(subgroups);
        self
    }

    /// The candidates for the columns of one `role` alone: the [always-kept](Dataset::with_always)
    /// ones, whose model the others must improve on, or the [confounds](Dataset::with_confounds).
    /// They are fitted to [`Dataset::alone`], and are by default those of the main search.
    ///
    /// The comparison is fair only if these do those columns justice. So unless the main search has
    /// a linear model, give it one here, as the facade's `spec::plain_regression` shows.
    #[must_use]
    pub fn alone(mut self, role: ColumnRole, space: Space) -> Self {
        self.settings.alone.push((role, space));
        self
    }

    /// Keeps the model that each outer fold chose and was graded on, for
    /// [`NestedResult::fold_models`]. No score changes.
    #[must_use]
    pub fn keep_fold_models(mut self) -> Self {
        self.settings.keeps_fold_models = true;
        self
    }

    /// Skips the audit, which otherwise keeps repeated rows together, refuses a table that clearly
    /// leaks and notes one that may. To overrule it for one column, use [`Dataset::with_kept`].
    #[must_use]
    pub fn unaudited(mut self) -> Self {
        self.settings.is_audited = false;
        self
    }

    /// Lets a front end name its own settings in the audit's notes, as [`Error::worded`] does in
    /// errors.
    ///
    /// [`Error::worded`]: nestcv_core::Error::worded
    #[must_use]
    pub fn wording(mut self, name: Wording) -> Self {
        self.settings.wording = name;
        self
    }

    /// Adds a remark to the result, such as how the data was read.
    #[must_use]
    pub fn note(mut self, note: Note) -> Self {
        self.settings.notes.push(note);
        self
    }

    /// Settles the defaults and checks every split of both loops. Nothing is fitted.
    pub fn plan(&self, data: &Dataset) -> Result<Plan> {
        Plan::new(&self.settings, data)
    }

    /// Plans and runs on rayon's threads. To watch or cancel a run, use [`Plan::run`].
    pub fn run(&self, data: &Dataset) -> Result<NestedResult> {
        self.plan(data)?.run(&Context::new())
    }
}

impl fmt::Debug for NestedCv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings { space, metric, selection, splitting, .. } = &self.settings;
        f.debug_struct("NestedCv")
            .field("space", space)
            .field("metric", &metric.as_ref().map(|metric| metric.name()))
            .field("selection", selection)
            .field("scheme", &splitting.scheme)
            .field("seed", &splitting.seed)
            .finish_non_exhaustive()
    }
}
