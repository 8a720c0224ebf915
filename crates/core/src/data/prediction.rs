use std::hint::select_unpredictable;
use std::sync::Arc;

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::{CumulativeHazard, Error, Result, SurvivalCurves, Target};

/// The most that a model says about each row. Later kinds serve wherever earlier ones do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Output {
    /// A class, or for regression a value.
    Plain,
    /// Also scores that rank the rows, such as distances from a boundary. For survival, risk scores.
    Margins,
    /// Also the probability of each class, or of surviving past any time.
    Probabilities,
}

/// What a model says about some rows.
///
/// Probabilities and margins have a column for every class of the whole dataset, whether or not
/// the model saw it in training. With two classes, the margins of a row are `[-m, m]`.
///
/// ```
/// use nestcv_core::{Prediction, ndarray::array};
///
/// let prediction = Prediction::from_probabilities(array![[0.2, 0.8], [0.5, 0.5]]);
/// assert_eq!(prediction.labels(), Some(&[1, 0][..]));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    #[serde(flatten)]
    best: Best,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    probabilities: Option<Array2<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    margins: Option<Array2<f64>>,
    /// Whether the margins rank the rows even with more than two classes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    ranks_by_margins: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    curves: Option<SurvivalCurves>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    censoring: Option<Arc<CumulativeHazard>>,
    converged: bool,
    #[serde(skip)]
    key: Option<Arc<u64>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Best {
    Labels(Vec<usize>),
    Values(Vec<f64>),
    RiskScores(Vec<f64>),
}

impl Prediction {
    fn new(best: Best) -> Self {
        Self {
            best,
            probabilities: None,
            margins: None,
            ranks_by_margins: false,
            curves: None,
            censoring: None,
            converged: true,
            key: None,
        }
    }

    /// A number for each row.
    pub fn from_values(values: Vec<f64>) -> Self {
        Self::new(Best::Values(values))
    }

    /// A class index for each row.
    pub fn from_labels(labels: Vec<usize>) -> Self {
        Self::new(Best::Labels(labels))
    }

    /// A risk score for each row, which is higher where the event is expected sooner.
    ///
    /// ```
    /// use nestcv_core::{CumulativeHazard, Prediction, SurvivalCurves};
    ///
    /// let (scores, baseline) = (vec![0.0, 1.5], CumulativeHazard::new(vec![3.0], vec![0.2])?);
    /// let curves = SurvivalCurves::proportional(baseline.into(), scores.clone());
    /// let survival = Prediction::from_risk_scores(scores).with_curves(curves).survival_at(4.0);
    /// assert!(survival.is_some_and(|survival| survival[1] < survival[0]));
    /// # Ok::<(), nestcv_core::Error>(())
    /// ```
    pub fn from_risk_scores(scores: Vec<f64>) -> Self {
        Self::new(Best::RiskScores(scores))
    }

    /// Predicts each row's most probable class, the lowest on a tie.
    pub fn from_probabilities(probabilities: Array2<f64>) -> Self {
        Self::from_labels(most_probable(&probabilities)).with_probabilities(probabilities)
    }

    /// Puts in probabilities that were made from its own scores, and if it `relabels`, predicts the
    /// most probable class. The rows [rank](Self::ranking) as before: with more than two classes,
    /// the old probabilities are kept for that as margins.
    #[must_use]
    pub fn calibrated(mut self, probabilities: Array2<f64>, relabels: bool) -> Self {
        if relabels {
            self.best = Best::Labels(most_probable(&probabilities));
        }
        if probabilities.ncols() > 2 && self.probabilities.is_some() {
            self.margins = self.probabilities.take();
        }
        self.ranks_by_margins = probabilities.ncols() > 2;
        self.with_probabilities(probabilities)
    }

    /// Replaces the labels, leaving the scores as they are.
    #[must_use]
    pub fn with_labels(self, labels: Vec<usize>) -> Self {
        Self { best: Best::Labels(labels), ..self }
    }

    /// Adds probabilities, leaving the labels as they are.
    #[must_use]
    pub fn with_probabilities(self, probabilities: Array2<f64>) -> Self {
        Self { probabilities: Some(probabilities), ..self }
    }

    /// Adds margins, which are higher for likelier classes.
    #[must_use]
    pub fn with_margins(self, margins: Array2<f64>) -> Self {
        Self { margins: Some(margins), ..self }
    }

    /// Adds each row's survival curve to its risk score.
    #[must_use]
    pub fn with_curves(self, curves: SurvivalCurves) -> Self {
        Self { curves: Some(curves), ..self }
    }

    /// Adds how the training rows [were censored](crate::KaplanMeier::of_censoring), by which Uno's
    /// C weighs its pairs. A search and a pipeline add it, so a learner need not.
    #[must_use]
    pub fn with_censoring(self, censoring: Arc<CumulativeHazard>) -> Self {
        Self { censoring: Some(censoring), ..self }
    }

    /// Records whether the solver behind this prediction reached its tolerance.
    #[must_use]
    pub fn with_converged(self, converged: bool) -> Self {
        Self { converged, ..self }
    }

    /// Adds a key by which a metric can look up what a learner keeps for it, such as a fitted model
    /// that lives outside Rust. The key is not stored. It is shared, so that the learner can tell
    /// from its count when the last copy of the prediction is gone.
    #[must_use]
    pub fn with_key(self, key: Arc<u64>) -> Self {
        Self { key: Some(key), ..self }
    }

    /// The [key](Self::with_key), if it has one.
    pub fn key(&self) -> Option<u64> {
        self.key.as_deref().copied()
    }

    /// Each row's class index, for classification.
    pub fn labels(&self) -> Option<&[usize]> {
        match &self.best {
            Best::Labels(labels) => Some(labels),
            Best::Values(_) | Best::RiskScores(_) => None,
        }
    }

    /// Each row's value, for regression.
    pub fn values(&self) -> Option<&[f64]> {
        match &self.best {
            Best::Labels(_) | Best::RiskScores(_) => None,
            Best::Values(values) => Some(values),
        }
    }

    /// Each row's risk score, for survival.
    pub fn risk_scores(&self) -> Option<&[f64]> {
        match &self.best {
            Best::Labels(_) | Best::Values(_) => None,
            Best::RiskScores(scores) => Some(scores),
        }
    }

    /// Each row's survival curve, if the model gives them.
    pub fn curves(&self) -> Option<&SurvivalCurves> {
        self.curves.as_ref()
    }

    /// Each row's probability of having had no event by `time`, if there are curves.
    pub fn survival_at(&self, time: f64) -> Option<Vec<f64>> {
        let curves = self.curves()?;
        Some((0..curves.len()).map(|row| curves.at(row, time)).collect())
    }

    /// How the training rows [were censored](Self::with_censoring), if that is known.
    pub fn censoring(&self) -> Option<&Arc<CumulativeHazard>> {
        self.censoring.as_ref()
    }

    /// Probabilities, rows by classes.
    pub fn probabilities(&self) -> Option<ArrayView2<'_, f64>> {
        self.probabilities.as_ref().map(|scores| scores.view())
    }

    /// Margins, rows by classes.
    pub fn margins(&self) -> Option<ArrayView2<'_, f64>> {
        self.margins.as_ref().map(|scores| scores.view())
    }

    /// The scores that rank rows best. With two classes margins come first, because extreme
    /// probabilities round to ties; with more, probabilities do, unless they were
    /// [calibrated](Self::calibrated).
    pub fn ranking(&self) -> Option<ArrayView2<'_, f64>> {
        let first = self.margins().filter(|margins| margins.ncols() == 2 || self.ranks_by_margins);
        first.or(self.probabilities()).or(self.margins())
    }

    /// Whether the solver reached its tolerance.
    pub fn converged(&self) -> bool {
        self.converged
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match &self.best {
            Best::Labels(labels) => labels.len(),
            Best::Values(numbers) | Best::RiskScores(numbers) => numbers.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether every number in it is finite.
    pub fn is_finite(&self) -> bool {
        // With no early exit, this is vector code.
        let finite = |all, number: &f64| all & number.is_finite();
        self.values().or(self.risk_scores()).unwrap_or_default().iter().fold(true, finite)
            && self.curves().is_none_or(SurvivalCurves::is_finite)
            && self.probabilities.iter().chain(&self.margins).all(|all| all.fold(true, finite))
    }

    /// Refuses a prediction that is not finite, or does not fit `truth` in kind, rows or classes.
    pub fn check(&self, truth: &Target) -> Result<()> {
        let classes = truth.classes().map_or(0, |classes| classes.names.len());
        let mut scores = self.probabilities.iter().chain(&self.margins);
        let is_for_task = match truth {
            Target::Classes { .. } => matches!(self.best, Best::Labels(_)),
            Target::Values(_) => matches!(self.best, Best::Values(_)),
            Target::Survival { .. } => matches!(self.best, Best::RiskScores(_)),
        };
        let (problem, remedy) = if !is_for_task {
            (format!("the prediction is not for {}", truth.task()), "use a model for this task")
        } else if self.len() != truth.len() {
            let problem = format!("there are {} predictions for {} rows", self.len(), truth.len());
            (problem, "predict each row once")
        } else if self.labels().unwrap_or_default().iter().any(|&label| label >= classes)
            || scores.any(|scores| scores.dim() != (truth.len(), classes))
        {
            let problem = format!("the prediction does not fit the {classes} classes");
            (problem, "give indices into the whole class list, and a score column for each class")
        } else if self.curves().is_some_and(|curves| curves.len() != truth.len()) {
            ("the survival curves are not those of the rows".into(), "give one for each row")
        } else if !self.is_finite() {
            ("the prediction is not finite".into(), "standardise the features or raise the penalty")
        } else {
            return Ok(());
        };
        Err(Error::data(problem, remedy))
    }
}

fn most_probable(probabilities: &Array2<f64>) -> Vec<usize> {
    let mut labels = Vec::with_capacity(probabilities.nrows());
    for row in probabilities.rows() {
        // Choosing between numbers, and not between branches, leaves nothing to mispredict.
        let (mut best, mut highest) = (0, f64::NEG_INFINITY);
        for (class, &probability) in row.iter().enumerate() {
            best = select_unpredictable(probability > highest, class, best);
            highest = highest.max(probability);
        }
        labels.push(best);
    }
    labels
}
