use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use nestcv_core::{
    AnyLearner, Classes, Column, CumulativeHazard, Equation, Error, Features, IntoMatrix, Learner,
    Mapping, Model, Prediction, Result, Task,
};
use serde::{Deserialize, Serialize};

use crate::censoring::with_censoring;
use crate::profile::other_columns;
use crate::threshold::cut;
use crate::{Calibration, Profile, Training};

/// A fitted candidate: its steps, and then its model. Clones share both.
#[derive(Clone)]
pub struct Pipeline {
    /// The columns that go into each step, and last into the model.
    columns: Vec<Arc<[Column]>>,
    classes: Option<Classes>,
    mappings: Arc<[Box<dyn Mapping>]>,
    /// What fitted the model, unless that was loaded.
    learner: Option<AnyLearner>,
    model: Arc<dyn Model>,
    calibration: Option<Calibration>,
    threshold: Option<f64>,
    censoring: Option<Arc<CumulativeHazard>>,
    profile: Option<Arc<Profile>>,
    training: Option<Arc<Training>>,
}

/// A mapping, and the columns that it gives.
type FittedStep = (Box<dyn Mapping>, Arc<[Column]>);

/// The features that a fitted candidate relies on, when it leaves some out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsedFeatures {
    /// Those that were selected and, in a linear model, have a coefficient that is not zero.
    pub names: Vec<String>,
    /// How many there were to choose from.
    pub offered: usize,
}

impl Pipeline {
    /// Joins fitted parts. Each step comes with the columns that it gives. Only classification has
    /// `classes`.
    pub fn new(
        columns: Arc<[Column]>,
        classes: Option<Classes>,
        steps: Vec<FittedStep>,
        model: Box<dyn Model>,
    ) -> Self {
        let (mappings, outputs): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
        let columns = [columns].into_iter().chain(outputs).collect();
        Self {
            columns,
            classes,
            mappings: mappings.into(),
            learner: None,
            model: model.into(),
            calibration: None,
            threshold: None,
            censoring: None,
            profile: None,
            training: None,
        }
    }

    pub(crate) fn with_learner(self, learner: AnyLearner) -> Self {
        Self { learner: Some(learner), ..self }
    }

    /// Sets what turns the model's scores into probabilities, or removes it.
    #[must_use]
    pub fn with_calibration(self, calibration: Option<Calibration>) -> Self {
        Self { calibration, ..self }
    }

    /// What turns the model's margins or votes into probabilities, if anything does.
    pub fn calibration(&self) -> Option<&Calibration> {
        self.calibration.as_ref()
    }

    /// Sets the least risk at which a row is predicted to be of the positive class, or removes it.
    /// Only a model with probabilities for two classes can then predict.
    #[must_use]
    pub fn with_threshold(self, threshold: Option<f64>) -> Self {
        Self { threshold, ..self }
    }

    /// The least risk at which a row is predicted to be of the positive class, if one was set.
    pub fn threshold(&self) -> Option<f64> {
        self.threshold
    }

    /// Sets how the training rows [were censored](Prediction::with_censoring), which makes it a
    /// model of survival, or removes that.
    #[must_use]
    pub fn with_censoring(self, censoring: Option<Arc<CumulativeHazard>>) -> Self {
        Self { censoring, ..self }
    }

    /// How the training rows were censored, for a model of survival.
    pub fn censoring(&self) -> Option<&Arc<CumulativeHazard>> {
        self.censoring.as_ref()
    }

    /// What it predicts.
    pub fn task(&self) -> Task {
        if self.classes.is_some() {
            Task::Classification
        } else if self.censoring.is_some() {
            Task::Survival
        } else {
            Task::Regression
        }
    }

    /// Remembers what the training rows were like. The final model of a nested run does.
    #[must_use]
    pub fn with_profile(self, profile: Profile) -> Self {
        Self { profile: Some(Arc::new(profile)), ..self }
    }

    /// What the training rows were like, if it remembers.
    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_deref()
    }

    /// Remembers its outcome, its scores and a summary of its training rows, for a later validation.
    /// The final model of a nested run does.
    #[must_use]
    pub fn with_training(self, training: Training) -> Self {
        Self { training: Some(Arc::new(training)), ..self }
    }

    /// What it was trained on and how it was graded, if it remembers.
    pub fn training(&self) -> Option<&Training> {
        self.training.as_deref()
    }

    /// Refuses rows that are plainly not like the training rows, as [`Profile::check`] does. With no
    /// profile, it accepts any. Predicting does not make this check.
    pub fn check(&self, x: &Features) -> Result<()> {
        self.profile().map_or(Ok(()), |profile| profile.check(x))
    }

    /// Predicts each row of `x`, which has the [`columns`](Self::columns) of the training data.
    pub fn predict(&self, x: impl IntoMatrix) -> Result<Prediction> {
        self.predict_features(&Features::from_columns(x.into_matrix()?, self.columns[0].clone())?)
    }

    /// Predicts each row's class as its own label: a `String`, or any type that the names of the
    /// classes parse as, such as the `bool` or integer that they were given as.
    pub fn predict_labels<L: FromStr>(&self, x: impl IntoMatrix) -> Result<Vec<L>> {
        let Some(Classes { names, .. }) = &self.classes else {
            return Err(Error::setting("the model predicts numbers, not classes", "use `predict`"));
        };
        let prediction = self.predict(x)?;
        let no_class = || Error::fit("the model gave no class", "predict the index of a class");
        let mut labels = Vec::new();
        for &class in prediction.labels().ok_or_else(no_class)? {
            let name = names.get(class).ok_or_else(no_class)?;
            let Ok(label) = name.parse() else {
                let problem =
                    format!("the class {name:?} cannot be read as {}", std::any::type_name::<L>());
                return Err(Error::setting(problem, "ask for the labels as `String`"));
            };
            labels.push(label);
        }
        Ok(labels)
    }

    /// As [`predict`](Self::predict), without copying the cells.
    pub fn predict_features(&self, x: &Features) -> Result<Prediction> {
        if x.columns() == &self.columns[0] {
            return self.predict_from(0, x.clone());
        }
        // New rows need not say again which columns are always kept, or are confounds.
        let roles = self.columns().iter().map(|column| column.role).collect();
        let x = (x.ncols() == self.columns().len()).then(|| x.with_roles(roles));
        let Some(x) = x.filter(|x| x.columns() == &self.columns[0]) else {
            return Err(other_columns());
        };
        self.predict_from(0, x)
    }

    /// Predicts from what the first `steps` steps gave.
    pub(crate) fn predict_from(&self, steps: usize, mut x: Features) -> Result<Prediction> {
        for mapping in &self.mappings[steps..] {
            x = mapping.apply(&x)?;
        }
        self.finish(self.model.predict_features(&x)?)
    }

    /// Applies what follows the model to its prediction.
    pub(crate) fn finish(&self, mut prediction: Prediction) -> Result<Prediction> {
        if let Some(calibration) = self.calibration.as_ref().filter(|_| prediction.is_finite()) {
            prediction = calibration.apply(prediction)?;
        }
        if !prediction.is_finite() {
            let remedy = "look for missing cells, and values far outside the training data";
            return Err(Error::data("the prediction is not finite", remedy));
        }
        if let Some(threshold) = self.threshold {
            let positive = self.classes.as_ref().map_or(0, |classes| classes.positive);
            let rows = 0..prediction.len();
            prediction = cut(prediction, rows, positive, threshold)?;
        }
        Ok(with_censoring(prediction, self.censoring()))
    }

    /// The columns that it takes.
    pub fn columns(&self) -> &[Column] {
        &self.columns[0]
    }

    /// The columns that the steps give the model, which its coefficients refer to.
    pub fn model_columns(&self) -> &[Column] {
        &self.columns[self.mappings.len()]
    }

    /// The classes that predicted labels are indices into; only classification has any.
    pub fn classes(&self) -> Option<&Classes> {
        self.classes.as_ref()
    }

    /// The fitted steps, in order.
    pub fn mappings(&self) -> &[Box<dyn Mapping>] {
        &self.mappings
    }

    /// The model that follows the steps.
    pub fn model(&self) -> &dyn Model {
        &*self.model
    }

    /// The [`model`](Self::model) as its own type, if that is `M`. It takes what the steps give,
    /// and knows nothing of a [`calibration`](Self::calibration).
    pub fn model_as<M: Model>(&self) -> Option<&M> {
        self.model.downcast_ref()
    }

    /// The learner that fitted the model, if its type is `L`. A loaded pipeline has none.
    pub fn learner_as<L: Learner>(&self) -> Option<&L> {
        self.learner.as_ref()?.downcast_ref()
    }

    /// Whether the learner that fitted it says that its risk scores are log hazard ratios.
    pub fn gives_log_hazards(&self) -> bool {
        self.learner.as_ref().is_some_and(Learner::gives_log_hazards)
    }

    /// For a linear model, its equation in the columns of the table. If a step
    /// [cannot be undone](Mapping::on_input), it is in those that the last such step gives, which
    /// come with it.
    pub fn equation(&self) -> Option<(Equation, Option<&[Column]>)> {
        let mut equation = self.model.linear()?.equation();
        for (step, mapping) in self.mappings.iter().enumerate().rev() {
            match mapping.on_input(&equation) {
                Some(on_input) => equation = on_input,
                None => return Some((equation, Some(&self.columns[step + 1]))),
            }
        }
        Some((equation, None))
    }

    /// The features that it relies on, unless it keeps all that it was offered. Always-kept ones
    /// are no choice of its own, so they are neither named nor counted.
    pub fn used_features(&self) -> Option<UsedFeatures> {
        let selects = self.mappings.iter().position(|mapping| mapping.kept().is_some());
        let first = selects.unwrap_or(self.mappings.len());
        // Follow the selected columns until a step, such as PCA, makes new ones out of them.
        let remakes = |&step: &usize| {
            self.mappings[step].kept().is_none() && self.columns[step] != self.columns[step + 1]
        };
        let remade = (first..self.mappings.len()).find(remakes);
        let columns = &self.columns[remade.unwrap_or(self.mappings.len())];
        let weights = self.model.coefficients().filter(|_| remade.is_none());
        let counts = |&j: &usize| weights.is_none_or(|w| w.column(j).iter().any(|&w| w != 0.0));
        let is_chosen = |&j: &usize| columns[j].role.is_ordinary();
        let used: Vec<usize> = (0..columns.len()).filter(is_chosen).filter(counts).collect();
        let offered = self.columns[first].iter().filter(|it| it.role.is_ordinary()).count();
        let names = used.iter().map(|&j| columns[j].name.clone());
        (used.len() < offered).then(|| UsedFeatures { names: names.collect(), offered })
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pipeline({} columns, {} steps)", self.columns().len(), self.mappings.len())
    }
}
