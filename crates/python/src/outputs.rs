//! Predictions, to and from Python's `Outputs`.

use nestcv::Prediction;
use numpy::{PyArray2, ToPyArray};
use pyo3::prelude::*;

use crate::arrays::{Answers, Cells, answer_array, positions};
use crate::sources::Sources;

/// Python's `Outputs`.
#[derive(FromPyObject)]
pub(crate) struct Outputs<'py> {
    answers: Answers<'py>,
    probabilities: Option<Cells<'py>>,
    margins: Option<Cells<'py>>,
    source: Option<Py<PyAny>>,
    converged: bool,
}

impl Outputs<'_> {
    pub(crate) fn into_prediction(self, sources: &Sources) -> Prediction {
        let mut prediction = match self.answers {
            Answers::Labels(labels) => Prediction::from_labels(positions(&labels)),
            Answers::Values(values) => Prediction::from_values(values.as_array().to_vec()),
        };
        if let Some(probabilities) = self.probabilities {
            prediction = prediction.with_probabilities(probabilities.as_array().to_owned());
        }
        if let Some(margins) = self.margins {
            prediction = prediction.with_margins(margins.as_array().to_owned());
        }
        if let Some(source) = self.source {
            prediction = prediction.with_key(sources.keep(source));
        }
        prediction.with_converged(self.converged)
    }
}

/// The arguments of Python's `Outputs`, by name.
#[derive(IntoPyObject)]
pub(crate) struct Fields<'py> {
    answers: Bound<'py, PyAny>,
    probabilities: Option<Bound<'py, PyArray2<f64>>>,
    margins: Option<Bound<'py, PyArray2<f64>>>,
    source: Option<Py<PyAny>>,
}

impl<'py> Fields<'py> {
    pub(crate) fn of(py: Python<'py>, prediction: &Prediction, sources: &Sources) -> Self {
        Self {
            answers: answer_array(py, prediction.labels(), prediction.values()),
            probabilities: prediction.probabilities().map(|scores| scores.to_pyarray(py)),
            margins: prediction.margins().map(|scores| scores.to_pyarray(py)),
            source: prediction.key().and_then(|key| sources.find(py, key)),
        }
    }
}
