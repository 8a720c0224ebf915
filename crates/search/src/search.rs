use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use ndarray::ArrayView2;
use nestcv_core::{
    Context, Dataset, Emit, Features, Learner, Model, Output, Prediction, Raw, Result, Split,
    Target, Task,
};
use nestcv_folds::Splitter;
use nestcv_metrics::Metric;

use crate::selection::{best, simplest_near};
use crate::sweep::grouped;
use crate::threshold::no_risks;
use crate::{Calibrate, Pipeline, Selection, Space, Threshold, Trial};

/// Cross-validates every candidate of a space, chooses one, and fits it on all the rows.
///
/// The winner's own score flatters it. To grade a search, nest it.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, ndarray::Array2};
/// use nestcv_folds::KFold;
/// use nestcv_learners::Ridge;
/// use nestcv_metrics::Mse;
/// use nestcv_search::{Search, Space};
///
/// let x = Array2::from_shape_fn((20, 1), |(row, _)| row as f64);
/// let data = Dataset::regression(x, (0..20).map(|row| 2.0 * row as f64))?;
/// let search = Search::new(Space::grid([100.0, 0.01].map(Ridge::new)), KFold::new(5), Mse);
/// let tuned = search.fit(&data, &Context::new())?;
/// assert_eq!(search.space().candidate(tuned.chosen).to_string(), "ridge alpha=0.01");
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Search {
    space: Arc<Space>,
    families: Arc<IndexMap<String, Vec<usize>>>,
    splitter: Arc<dyn Splitter>,
    metric: Arc<dyn Metric>,
    selection: Selection,
    calibrate: Calibrate,
    threshold: Option<Threshold>,
}

/// A finished [`Search`].
#[derive(Clone, Debug)]
pub struct Tuned {
    /// How each candidate did.
    pub trials: Vec<Trial>,
    /// The position of the chosen candidate.
    pub chosen: usize,
    /// That candidate, fitted on all the rows that the search was given.
    pub pipeline: Pipeline,
}

impl Search {
    /// A search for the best mean score over the splitter's folds.
    pub fn new(
        space: Space,
        splitter: impl Splitter + 'static,
        metric: impl Metric + 'static,
    ) -> Self {
        Self {
            families: Arc::new(families_of(&space)),
            space: Arc::new(space),
            splitter: Arc::new(splitter),
            metric: Arc::new(metric),
            selection: Selection::Best,
            calibrate: Calibrate::Never,
            threshold: None,
        }
    }

    /// The same search over other candidates.
    #[must_use]
    pub fn with_space(self, space: Space) -> Self {
        Self { families: Arc::new(families_of(&space)), space: Arc::new(space), ..self }
    }

    /// Sets the folds.
    #[must_use]
    pub fn splitter(self, splitter: impl Splitter + 'static) -> Self {
        Self { splitter: Arc::new(splitter), ..self }
    }

    /// Sets the rule for choosing.
    #[must_use]
    pub fn selection(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// Gives these candidates probabilities, from their predictions for the held-out rows of the
    /// search's own folds. Each fold is graded through a map that was not fitted to its rows.
    #[must_use]
    pub fn calibrate(self, calibrate: Calibrate) -> Self {
        Self { calibrate, ..self }
    }

    /// Predicts the positive class of two from this risk upwards. A rule is applied to each
    /// candidate's risks for the held-out rows of the search's own folds. If the metric reads
    /// labels, each fold is graded at a threshold that was not chosen on its rows.
    #[must_use]
    pub fn threshold(self, threshold: impl Into<Threshold>) -> Self {
        Self { threshold: Some(threshold.into()), ..self }
    }

    /// Refuses a [`threshold`](Self::threshold) that does not suit the target or the candidates.
    pub fn check_threshold(&self, target: &Target) -> Result<()> {
        let Some(threshold) = self.threshold else { return Ok(()) };
        threshold.check(target)?;
        if self.output() < Output::Probabilities {
            let learners = self.space.recipes.iter().map(|recipe| &recipe.learner);
            let plainest = learners.min_by_key(|learner| learner.output());
            return Err(no_risks(&plainest.expect("one of them lacks them").describe().name));
        }
        Ok(())
    }

    /// The candidates.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// Each family's name and the positions of its candidates, in order of first appearance.
    pub fn families(&self) -> impl ExactSizeIterator<Item = (&str, &[usize])> {
        self.families.iter().map(|(name, members)| (name.as_str(), members.as_slice()))
    }

    /// The one that the rule chooses from `candidates`, or the first one's failure if all failed.
    ///
    /// # Panics
    /// If there are no candidates, or `trials` did not come from this search.
    pub fn choose(&self, candidates: &[usize], trials: &[Trial]) -> Result<usize> {
        let direction = self.metric.direction();
        let chosen = best(candidates, trials, direction).and_then(|leader| match self.selection {
            Selection::Best => Some(leader),
            Selection::OneSe => {
                let family = self.families.values().find(|members| members.contains(&leader))?;
                simplest_near(leader, family, &self.space, trials, direction)
            }
        });
        chosen.ok_or_else(|| {
            let failure = trials[candidates[0]].failure.clone().expect("it has no mean");
            let first = self.space.candidate(candidates[0]);
            failure.within(format_args!("every candidate failed, such as {first}"))
        })
    }

    /// Fits a candidate on `train`, to the same bits as [`fit`](Learner::fit) does if it wins.
    /// The `trials` are those of this search on the same rows.
    pub fn refit(
        &self,
        candidate: usize,
        trials: &[Trial],
        train: &Dataset,
        cx: &Context,
    ) -> Result<Pipeline> {
        self.fit_candidate(candidate, trials, &self.divide(train)?.0, cx)
    }

    /// The candidate, with what its trial learned from the held-out rows.
    fn fit_candidate(
        &self,
        candidate: usize,
        trials: &[Trial],
        train: &Dataset,
        cx: &Context,
    ) -> Result<Pipeline> {
        let Trial { calibration, threshold, .. } = &trials[candidate];
        let pipeline = self.space.fit(candidate, train, cx)?;
        Ok(pipeline.with_calibration(calibration.clone()).with_threshold(*threshold))
    }

    fn trials(&self, train: &Dataset, splits: &[Split], cx: &Context) -> Result<Vec<Trial>> {
        let Self { metric, calibrate, threshold, .. } = self;
        let reads_risks = *calibrate != Calibrate::Never || threshold.is_some();
        if reads_risks && train.task() == Task::Classification {
            return self.space.calibrated_trials(train, splits, metric, *calibrate, *threshold, cx);
        }
        Ok(self.space.trials(train, splits, std::slice::from_ref(&self.metric), cx)?.remove(0))
    }

    fn divide(&self, train: &Dataset) -> Result<(Dataset, Vec<Split>)> {
        let splits = self.splitter.split(train.rows())?;
        self.space.check(train, &splits, std::slice::from_ref(&self.metric), self.calibrate)?;
        self.selection.check(splits.len())?;
        self.check_threshold(train.target())?;
        Ok((train.shared_between(&splits), splits))
    }
}

fn families_of(space: &Space) -> IndexMap<String, Vec<usize>> {
    let all: Vec<usize> = (0..space.recipes.len()).collect();
    grouped(&all, |index| space.recipes[index].learner.describe().name)
}

impl Learner for Search {
    type Model = Tuned;

    fn fit(&self, train: &Dataset, cx: &Context) -> Result<Tuned> {
        let (train, splits) = self.divide(train)?;
        let trials = self.trials(&train, &splits, cx)?;
        let all: Vec<usize> = (0..trials.len()).collect();
        let chosen = self.choose(&all, &trials)?;
        let pipeline = self.fit_candidate(chosen, &trials, &train, cx)?;
        Ok(Tuned { pipeline, trials, chosen })
    }

    fn sweep_features(
        grid: &[Self],
        train: &Dataset,
        x: &Features,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        for (index, search) in grid.iter().enumerate() {
            cx.check()?;
            emit(index, search.fit(train, cx).and_then(|tuned| tuned.predict_features(x)));
        }
        Ok(())
    }

    fn validate(&self, task: Task) -> Result<()> {
        self.space.validate(task)
    }

    fn output(&self) -> Output {
        match self.space.output() {
            Output::Margins if self.calibrate != Calibrate::Never => Output::Probabilities,
            output => output,
        }
    }

    fn gives_log_hazards(&self) -> bool {
        self.space.gives_log_hazards()
    }

    fn accepts(&self) -> Raw {
        self.space.accepts()
    }
}

impl Model for Tuned {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        self.pipeline.predict(x)
    }

    fn predict_features(&self, x: &Features) -> Result<Prediction> {
        self.pipeline.predict_features(&x.clone().with_columns(self.pipeline.columns().to_vec())?)
    }
}

impl fmt::Debug for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search")
            .field("space", &self.space)
            .field("metric", &self.metric.name())
            .field("selection", &self.selection)
            .field("calibrate", &self.calibrate)
            .field("threshold", &self.threshold)
            .finish_non_exhaustive()
    }
}
