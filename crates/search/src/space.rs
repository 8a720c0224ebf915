use std::fmt;

use nestcv_core::{
    AnyLearner, AnyStep, ColumnRole, Context, Dataset, Description, Error, Features, Learner,
    Mapping, Output, Param, Raw, Result, RunSetting, Target, Task, Transform, Value, limits,
};
use nestcv_metrics::Metric;

use crate::censoring::censoring_of;
use crate::confounds::{ConfoundRemoval, without_confounds};
use crate::{Calibrate, Candidate, Pipeline};

/// The candidates of a search, in order: each is a learner, after any number of steps.
///
/// A step is fitted once a fold for all the candidates that it was put before, across families.
///
/// ```
/// use nestcv_learners::{Knn, Svc};
/// use nestcv_prep::{SelectBest, Standardize};
/// use nestcv_search::Space;
///
/// let space = Space::grid(Svc::rbf().grid(&[1.0, 10.0], &[0.01]))
///     .or(Space::grid([1, 5, 15].map(Knn::new)))
///     .after_each([5, 20].map(SelectBest::new))
///     .after(Standardize);
/// assert_eq!(space.len(), 10);
/// assert_eq!(space.candidate(9).steps, ["standardize", "select"]);
/// ```
#[derive(Clone, Default)]
pub struct Space {
    pub(crate) recipes: Vec<Recipe>,
    /// The number of candidates asked for, when it is over the limit and none was made.
    refused_count: usize,
}

/// How one candidate is fitted.
#[derive(Clone)]
pub(crate) struct Recipe {
    pub(crate) steps: Vec<AnyStep>,
    pub(crate) learner: AnyLearner,
    /// The names of the steps that the learner fits for itself.
    pub(crate) own_steps: Vec<String>,
    /// Whether it was drawn at random, and is not a point of a grid.
    pub(crate) is_drawn: bool,
}

impl Recipe {
    pub(crate) fn after(&self, step: &AnyStep) -> Self {
        let mut recipe = self.clone();
        recipe.steps.insert(0, step.clone());
        recipe
    }

    /// The kinds of raw cell that every part either accepts or is spared by an earlier step.
    fn accepts(&self) -> Raw {
        let mut accepted = self.learner.accepts();
        for step in self.steps.iter().rev() {
            let refused_later = Raw::ALL.without(step.removes()).without(accepted);
            accepted = step.accepts().without(refused_later);
        }
        accepted
    }
}

impl Space {
    /// One candidate for each learner. They share work through [`Learner::sweep`].
    pub fn grid<L: Learner>(learners: impl IntoIterator<Item = L>) -> Self {
        let learners = AnyLearner::grid(up_to_limit(learners));
        let count = learners.len();
        let alone = |learner| Recipe { steps: vec![], learner, own_steps: vec![], is_drawn: false };
        Self::of(count, learners.into_iter().map(alone))
    }

    /// For learners that are pipelines themselves, names the steps inside each candidate in turn.
    /// Results list them after its other steps.
    #[must_use]
    pub fn with_own_steps(mut self, names: impl IntoIterator<Item = Vec<String>>) -> Self {
        for (recipe, names) in self.recipes.iter_mut().zip(names) {
            recipe.own_steps = names;
        }
        self
    }

    /// These candidates and then `other`'s, to compete in the same inner loop.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        let count = self.len().saturating_add(other.len());
        Self::of(count, self.recipes.into_iter().chain(other.recipes))
    }

    /// Puts a step before every candidate. The step added last runs first; to list steps in the
    /// order in which they run, use [`after_all`](Self::after_all).
    #[must_use]
    pub fn after(self, step: impl Transform) -> Self {
        self.after_each([step])
    }

    /// Tries every candidate after each setting of a step, the step changing slowest.
    #[must_use]
    pub fn after_each<T: Transform>(self, settings: impl IntoIterator<Item = T>) -> Self {
        self.after_grid(&AnyStep::grid(up_to_limit(settings)))
    }

    pub(crate) fn after_grid(&self, steps: &[AnyStep]) -> Self {
        let all_after = |step| self.recipes.iter().map(move |recipe| recipe.after(step));
        Self::of(self.len().saturating_mul(steps.len()), steps.iter().flat_map(all_after))
    }

    /// The candidates at `indices`, in that order. They still share work.
    ///
    /// # Panics
    /// If an index is out of range.
    #[must_use]
    pub fn pick(self, indices: &[usize]) -> Self {
        if self.refused_count > 0 {
            return self;
        }
        Self::of(indices.len(), indices.iter().map(|&index| self.recipes[index].clone()))
    }

    /// Leaves `recipes` unmade if there are too many, for [`validate`](Self::validate) to refuse.
    pub(crate) fn of(count: usize, recipes: impl Iterator<Item = Recipe>) -> Self {
        match limits::CANDIDATES.check(count) {
            Ok(()) => Self { recipes: recipes.collect(), refused_count: 0 },
            Err(_) => Self { recipes: Vec::new(), refused_count: count },
        }
    }

    /// The number of candidates.
    pub fn len(&self) -> usize {
        self.recipes.len() + self.refused_count
    }

    /// Whether there are no candidates.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The candidate at `index`.
    ///
    /// # Panics
    /// If the index is out of range.
    pub fn candidate(&self, index: usize) -> Candidate {
        let Recipe { steps, learner, own_steps, .. } = &self.recipes[index];
        let step_names = steps.iter().map(|step| step.describe().name);
        Candidate {
            model: learner.describe().name,
            params: self.params(index).into_iter().map(|param| (param.name, param.value)).collect(),
            steps: step_names.chain(own_steps.iter().cloned()).collect(),
        }
    }

    /// Every candidate as results show it: any class weights are by the labels of `target`. Weights
    /// that do not suit its classes are refused.
    pub fn candidates(&self, target: &Target) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for index in 0..self.recipes.len() {
            let mut candidate = self.candidate(index);
            if let Target::Classes { classes, .. } = target {
                for Param { name, per_class, .. } in self.params(index) {
                    let Some(weights) = per_class else { continue };
                    let blamed =
                        |error: Error| error.within(&candidate.model).about(RunSetting::Model);
                    let by_label = weights.by_label(classes).map_err(blamed)?;
                    candidate.params.insert(name, Value::Text(by_label.to_string()));
                }
            }
            candidates.push(candidate);
        }
        Ok(candidates)
    }

    /// The parameters of the candidate at `index`, with their ranges and orders of simplicity.
    ///
    /// # Panics
    /// If the index is out of range.
    pub fn params(&self, index: usize) -> Vec<Param> {
        let Recipe { steps, learner, .. } = &self.recipes[index];
        let (mut params, mut earlier) = (Vec::new(), Vec::new());
        for step in steps {
            let step = step.describe();
            let prefix = match earlier.iter().filter(|&name| *name == step.name).count() {
                0 => step.name.clone(),
                times => format!("{}{}", step.name, times + 1),
            };
            let prefixed =
                |param: Param| Param { name: format!("{prefix}.{}", param.name), ..param };
            params.extend(step.params.into_iter().map(prefixed));
            earlier.push(step.name);
        }
        params.extend(learner.describe().params);
        if learner.undescribed_id().is_some() && self.len() > 1 {
            params.push(Param::new("candidate", format!("#{index}")));
        }
        params
    }

    /// The steps of the candidate at `index` and then its learner, as they describe themselves.
    ///
    /// # Panics
    /// If the index is out of range.
    pub fn descriptions(&self, index: usize) -> Vec<Description> {
        let Recipe { steps, learner, .. } = &self.recipes[index];
        steps.iter().map(AnyStep::describe).chain([learner.describe()]).collect()
    }

    /// A random number for each use of a learner or step that has fields but does not describe
    /// them. Nothing else tells such a space from another, and only its clones share the numbers.
    pub fn undescribed_ids(&self) -> Vec<u64> {
        let mut ids = Vec::new();
        for Recipe { steps, learner, .. } in &self.recipes {
            ids.extend(steps.iter().filter_map(AnyStep::undescribed_id));
            ids.extend(learner.undescribed_id());
        }
        ids
    }

    /// Refuses an empty or oversized space, and settings that are invalid or do not suit `task`.
    pub fn validate(&self, task: Task) -> Result<()> {
        limits::CANDIDATES.check(self.len()).map_err(|error| error.about(RunSetting::Model))?;
        if self.is_empty() {
            return Err(Error::setting("the grid is empty", "give at least one candidate"));
        }
        for Recipe { steps, learner, .. } in &self.recipes {
            for step in steps {
                let named = |error: Error| error.within(step.describe().name);
                step.validate(task).map_err(|error| named(error).about(RunSetting::Step))?;
            }
            let named = |error: Error| error.within(learner.describe().name);
            learner.validate(task).map_err(|error| named(error).about(RunSetting::Model))?;
        }
        Ok(())
    }

    /// Refuses a metric that needs more than some candidate's predictions hold.
    pub fn supports(&self, metric: &dyn Metric) -> Result<()> {
        self.supports_with(metric, Calibrate::Never)
    }

    /// As [`supports`](Self::supports), for a search that may turn margins into probabilities.
    pub fn supports_with(&self, metric: &dyn Metric, calibrate: Calibrate) -> Result<()> {
        let least = match calibrate {
            Calibrate::Never => metric.needs(),
            Calibrate::Margins | Calibrate::MarginsAndVotes => metric.needs().min(Output::Margins),
        };
        let learners = self.recipes.iter().map(|recipe| &recipe.learner);
        let mut lacking = learners.filter(|learner| learner.output() < least);
        let Some(learner) = lacking.next() else { return Ok(()) };
        let (needed, works) = match learner.output() {
            Output::Plain => ("scores for each class", "balanced_accuracy or accuracy"),
            _ => ("probabilities", "roc_auc or accuracy"),
        };
        let model = learner.describe().name;
        let problem = format!("{} needs {needed}, which {model} does not give", metric.name());
        let error = Error::setting(problem, format!("use {works}")).about(RunSetting::Metric);
        Err(error.or(format_args!("leave {model} out")).about(RunSetting::Model))
    }

    /// The most that every candidate's predictions hold.
    pub(crate) fn output(&self) -> Output {
        let outputs = self.recipes.iter().map(|recipe| recipe.learner.output());
        outputs.min().unwrap_or(Output::Probabilities)
    }

    /// Whether every candidate's risk scores [are log hazard ratios](Learner::gives_log_hazards).
    pub fn gives_log_hazards(&self) -> bool {
        self.recipes.iter().all(|recipe| recipe.learner.gives_log_hazards())
    }

    /// The kinds of raw cell that every candidate can deal with.
    pub fn accepts(&self) -> Raw {
        let refused = self.recipes.iter().map(|recipe| Raw::ALL.without(recipe.accepts()));
        refused.fold(Raw::ALL, Raw::without)
    }

    /// Refuses features with a kind of raw cell that some candidate does not [accept](Self::accepts).
    /// Confounds may have any, as no candidate sees them.
    pub fn check_cells(&self, x: &Features) -> Result<()> {
        without_confounds(x).require(self.accepts())
    }

    /// Fits the candidate at `index`, steps and all, after removing any confounds.
    ///
    /// # Panics
    /// If the index is out of range.
    pub fn fit(&self, index: usize, train: &Dataset, cx: &Context) -> Result<Pipeline> {
        let Recipe { steps, learner, .. } = &self.recipes[index];
        let fit = || {
            let mut prepared = train.clone();
            let mut mappings: Vec<(Box<dyn Mapping>, _)> = Vec::new();
            if train.features().has(ColumnRole::Confound) {
                let (removal, adjusted) = ConfoundRemoval::fit(train.features(), cx)?;
                prepared = train.with_features(adjusted)?;
                mappings.push((Box::new(removal), prepared.features().columns().clone()));
            }
            for step in steps {
                let mapping = step.fit(&prepared, cx)?;
                prepared = prepared.with_features(mapping.apply(prepared.features())?)?;
                mappings.push((mapping, prepared.features().columns().clone()));
            }
            let model = learner.fit(&prepared, cx)?;
            let (columns, classes) = (train.features().columns(), train.target().classes());
            let pipeline = Pipeline::new(columns.clone(), classes.cloned(), mappings, model);
            Ok(pipeline.with_learner(learner.clone()).with_censoring(censoring_of(train.target())))
        };
        cx.check()?;
        let pipeline = fit().map_err(|error: Error| error.within(self.candidate(index)));
        cx.advance(1);
        pipeline
    }
}

/// Stops one past the limit, so that an endless iterator is refused and not collected.
pub(crate) fn up_to_limit<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().take(limits::CANDIDATES.most + 1).collect()
}

impl fmt::Debug for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries((0..self.recipes.len()).map(|index| self.candidate(index))).finish()
    }
}
