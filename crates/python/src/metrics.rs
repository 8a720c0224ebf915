//! Metrics by name, and scorers written in Python.

use std::sync::Arc;

use nestcv::metrics::{Direction, FnMetric, Metric, NAMES, by_name};
use nestcv::{Error, ErrorKind, Output, Prediction, Target};
use pyo3::prelude::*;

use crate::arrays::target_array;
use crate::outputs::Fields;
use crate::session::{Caller, raise};

/// What Python gives back for a step that may fail without ending the run.
#[derive(FromPyObject)]
pub(crate) enum Attempt<T> {
    Failed(String),
    Done(T),
}

/// Python's `Needs`.
pub(crate) fn output(needs: u8) -> Output {
    match needs {
        0 => Output::Plain,
        1 => Output::Margins,
        _ => Output::Probabilities,
    }
}

/// The name of each built-in metric, with what it needs as one of Python's `Needs`.
#[pyfunction]
pub(crate) fn built_in_metrics() -> PyResult<Vec<(&'static str, u8)>> {
    let mut all = Vec::new();
    for &name in NAMES {
        let needs = match by_name(name).map_err(raise)?.needs() {
            Output::Plain => 0,
            Output::Margins => 1,
            Output::Probabilities => 2,
        };
        all.push((name, needs));
    }
    Ok(all)
}

/// Python's `Metric`.
#[derive(FromPyObject)]
pub(crate) struct MetricSpec {
    name: String,
    is_loss: bool,
    needs: u8,
    bounds: (f64, f64),
    depends_on_positive: bool,
    /// The native metric called `name` has none.
    score: Option<Py<PyAny>>,
}

pub(crate) fn metrics(specs: Vec<MetricSpec>, caller: &Caller) -> PyResult<Vec<Arc<dyn Metric>>> {
    specs.into_iter().map(|spec| spec.metric(caller.clone()).map_err(raise)).collect()
}

impl MetricSpec {
    pub(crate) fn metric(self, caller: Caller) -> nestcv::Result<Arc<dyn Metric>> {
        let Some(scorer) = self.score.map(Arc::new) else { return by_name(&self.name) };
        let score = move |truth: &Target, prediction: &Prediction| {
            let (scorer, truth, prediction) = (scorer.clone(), truth.clone(), prediction.clone());
            let sources = caller.sources.clone();
            let attempt = caller.call(move |py| {
                let truth = target_array(py, &truth);
                scorer.bind(py).call1((truth, Fields::of(py, &prediction, &sources)))?.extract()
            });
            match attempt? {
                Attempt::Done(score) => Ok(score),
                Attempt::Failed(why) => Err(Error::new(
                    ErrorKind::UndefinedScore,
                    why,
                    "use a scorer that applies here",
                )),
            }
        };
        let direction = if self.is_loss { Direction::Minimize } else { Direction::Maximize };
        let metric = FnMetric::new(self.name, direction, score).with_needs(output(self.needs));
        let metric = if self.depends_on_positive { metric.depending_on_positive() } else { metric };
        Ok(Arc::new(metric.with_range(self.bounds.0..=self.bounds.1)))
    }
}
