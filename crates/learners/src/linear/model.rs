//! The model that every linear learner fits.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use nestcv_core::{Equation, Linear, Model, Output, Prediction, Result, Saved, Target};
use nestcv_numeric::linalg;
use serde::{Deserialize, Serialize};

use crate::amount::Resolved;
use crate::input::check_rows;
use crate::output::{class_margins, class_prediction, classes_seen, finite, seen_classes};

/// A fitted ridge, elastic net, logistic regression, linear SVM, PLS or LDA.
///
/// Each output is a weighted sum of the features plus an intercept. Regression has one output. So
/// has a classifier of two classes: the log-odds or the margin of the positive one. Otherwise there
/// is one for each class that had training rows or, if only two had any, for the later of those.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinearModel {
    coefficients: Array2<f64>,
    intercepts: Vec<f64>,
    /// For a classifier, whether each class of the dataset had training rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    classes_seen: Option<Vec<bool>>,
    /// Whether a classifier's outputs are not log-odds, so that it gives no probabilities.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    margins_only: bool,
    converged: bool,
    /// The weights above are for the later of two classes, as files hold them. These are for the
    /// earlier one, if that is the positive class.
    #[serde(skip)]
    negated: Option<Negated>,
    #[serde(skip)]
    resolved: Resolved,
}

#[derive(Clone, Debug, PartialEq)]
struct Negated {
    coefficients: Array2<f64>,
    intercepts: Vec<f64>,
}

impl LinearModel {
    pub(crate) const KIND: &str = "linear";

    pub(crate) fn for_values(coefficients: impl Into<Array1<f64>>, intercept: f64) -> Self {
        let coefficients = coefficients.into().insert_axis(Axis(0));
        Self::new(coefficients, vec![intercept], None)
    }

    /// Takes a row of `coefficients` and an intercept for each output, the `target` that they were
    /// fitted to, and the most that they give.
    pub(crate) fn for_classes(
        coefficients: Array2<f64>,
        intercepts: Vec<f64>,
        target: &Target,
        output: Output,
    ) -> Self {
        // One layout, so that a model predicts the same bits once saved and loaded.
        let coefficients = coefficients.as_standard_layout().into_owned();
        let mut model = Self::new(coefficients, intercepts, Some(classes_seen(target)));
        model.margins_only = output == Output::Margins;
        match target.classes() {
            Some(classes) => model.with_positive(classes.positive),
            None => model,
        }
    }

    fn new(
        coefficients: Array2<f64>,
        intercepts: Vec<f64>,
        classes_seen: Option<Vec<bool>>,
    ) -> Self {
        let resolved = Resolved::default();
        Self {
            coefficients,
            intercepts,
            classes_seen,
            margins_only: false,
            converged: true,
            negated: None,
            resolved,
        }
    }

    pub(crate) fn with_resolved(mut self, setting: &'static str, number: f64) -> Self {
        self.resolved = Resolved(vec![(setting, number)]);
        self
    }

    /// Signs the weights of a model of two classes for the class at this index. No prediction
    /// changes. Fitting does this, and so does reading a model file; [`Model::save`] alone keeps
    /// the weights for the later class.
    #[must_use]
    pub fn with_positive(mut self, class: usize) -> Self {
        self.negated = None;
        if class == 0 && self.classes_seen.as_deref() == Some(&[true, true]) {
            // Subtracted from 0, so that no weight becomes -0.
            let coefficients = 0.0 - &self.coefficients;
            let intercepts = vec![0.0 - self.intercepts[0]];
            self.negated = Some(Negated { coefficients, intercepts });
        }
        self
    }

    pub(crate) fn with_converged(self, converged: bool) -> Self {
        Self { converged, ..self }
    }

    /// With what the fit of `other` found out: whether it converged, and its relative settings.
    pub(crate) fn with_facts_of(self, other: &Self) -> Self {
        Self { converged: other.converged, resolved: other.resolved.clone(), ..self }
    }

    /// The intercept of each output. The weights are [`Model::coefficients`].
    pub fn intercepts(&self) -> &[f64] {
        self.negated.as_ref().map_or(&self.intercepts, |negated| &negated.intercepts)
    }

    pub(crate) fn load(saved: &Saved, features: usize, classes: Option<usize>) -> Result<Self> {
        let model: Self = saved.state()?;
        if model.classes_seen.as_ref().map(Vec::len) != classes {
            return Err(saved.damaged("its classes are not those of the target"));
        }
        let outputs = match model.classes_seen.as_deref().map(seen_classes).as_deref() {
            None | Some([_, _]) => 1,
            Some([]) => return Err(saved.damaged("it has seen no class")),
            Some(seen) => seen.len(),
        };
        if model.coefficients.dim() != (outputs, features) || model.intercepts.len() != outputs {
            return Err(saved.damaged(format!("it is not {outputs} by {features} coefficients")));
        }
        Ok(model)
    }
}

impl Model for LinearModel {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        check_rows(x, self.coefficients.ncols())?;
        let mut outputs = linalg::product(x, self.coefficients.t());
        outputs += &ndarray::aview1(&self.intercepts);
        finite(self.predict_sums(outputs.view()))
    }

    fn coefficients(&self) -> Option<ArrayView2<'_, f64>> {
        Some(self.negated.as_ref().map_or(&self.coefficients, |it| &it.coefficients).view())
    }

    fn linear(&self) -> Option<&dyn Linear> {
        Some(self)
    }

    fn resolved(&self, setting: &str) -> Option<f64> {
        self.resolved.get(setting)
    }

    fn save(&self) -> Result<Saved> {
        Saved::new(Self::KIND, self)
    }
}

impl Linear for LinearModel {
    fn equation(&self) -> Equation {
        Equation::new(self.coefficients.clone(), self.intercepts.clone().into())
    }

    fn predict_sums(&self, sums: ArrayView2<f64>) -> Prediction {
        let prediction = match &self.classes_seen {
            Some(seen) if self.margins_only => class_margins(sums, seen),
            Some(seen) => class_prediction(sums, seen),
            None => Prediction::from_values(sums.column(0).to_vec()),
        };
        prediction.with_converged(self.converged)
    }
}
