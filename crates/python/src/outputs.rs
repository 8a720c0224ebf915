//! Predictions, to and from Python's `Outputs`.

use nestcv::{Prediction, Result, SurvivalCurves};
use numpy::{PyArray2, ToPyArray};
use pyo3::prelude::*;

use crate::arrays::{Answers, Cells, Numbers, index_array, positions};
use crate::sources::Sources;

/// Python's `Outputs`.
#[derive(FromPyObject)]
pub(crate) struct Outputs<'py> {
    answers: Answers<'py>,
    probabilities: Option<Cells<'py>>,
    margins: Option<Cells<'py>>,
    source: Option<Py<PyAny>>,
    converged: bool,
    are_risk_scores: bool,
    curves: Option<Curves<'py>>,
}

/// Python's `Curves`.
#[derive(FromPyObject)]
struct Curves<'py> {
    times: Numbers<'py>,
    probabilities: Cells<'py>,
}

impl Outputs<'_> {
    pub(crate) fn into_prediction(self, sources: &Sources) -> Result<Prediction> {
        let mut prediction = match self.answers {
            Answers::Labels(labels) => Prediction::from_labels(positions(&labels)),
            Answers::Values(scores) if self.are_risk_scores => {
                Prediction::from_risk_scores(scores.as_array().to_vec())
            }
            Answers::Values(values) => Prediction::from_values(values.as_array().to_vec()),
        };
        if let Some(probabilities) = self.probabilities {
            prediction = prediction.with_probabilities(probabilities.as_array().to_owned());
        }
        if let Some(margins) = self.margins {
            prediction = prediction.with_margins(margins.as_array().to_owned());
        }
        if let Some(Curves { times, probabilities }) = self.curves {
            let times = times.as_array().to_vec();
            let curves = SurvivalCurves::from_probabilities(&times, probabilities.as_array())?;
            prediction = prediction.with_curves(curves);
        }
        if let Some(source) = self.source {
            prediction = prediction.with_key(sources.keep(source));
        }
        Ok(prediction.with_converged(self.converged))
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
        let answers = match prediction.labels() {
            Some(labels) => index_array(py, labels),
            None => {
                let numbers = prediction.values().or(prediction.risk_scores());
                numbers.unwrap_or_default().to_pyarray(py).into_any()
            }
        };
        Self {
            answers,
            probabilities: prediction.probabilities().map(|scores| scores.to_pyarray(py)),
            margins: prediction.margins().map(|scores| scores.to_pyarray(py)),
            source: prediction.key().and_then(|key| sources.find(py, key)),
        }
    }
}
