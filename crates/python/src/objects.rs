//! Python estimators as learners. The dataset's one feature is the number of the row, which the
//! Python side looks up in the user's own table.

use std::sync::Arc;

use nestcv::ndarray::ArrayView2;
use nestcv::{
    Context, Dataset, Description, Emit, Error, Features, Learner, Mapping, Model, Output,
    Prediction, Result, Transform,
};
use pyo3::prelude::*;

use crate::arrays::{Outputs, answer_array, index_array};
use crate::metrics::Attempt;
use crate::session::Caller;

/// Python's `Objects`, which fits and applies the candidates.
#[derive(Clone)]
pub(crate) struct Objects {
    pub(crate) python: Arc<Py<PyAny>>,
    pub(crate) caller: Caller,
}

impl Objects {
    /// Says which metric is tuned, so that predictions hold what it needs and no more.
    pub(crate) fn announce(&self, metric: String) -> Result<()> {
        self.call(move |_, objects| objects.call_method1("tune_for", (metric,)).map(drop))
    }

    fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(Python, &Bound<PyAny>) -> PyResult<T> + Send + 'static,
    ) -> Result<T> {
        let python = self.python.clone();
        self.caller.call(move |py| call(py, python.bind(py)))
    }
}

/// One candidate, by its position in the grid.
#[derive(Clone)]
pub(crate) struct Estimator {
    pub(crate) objects: Objects,
    pub(crate) index: usize,
    pub(crate) description: Description,
    pub(crate) output: Output,
}

impl Learner for Estimator {
    type Model = Fitted;

    fn fit(&self, train: &Dataset, _: &Context) -> Result<Fitted> {
        let (index, train) = (self.index, train.clone());
        let estimator: Attempt<Py<PyAny>> = self.objects.call(move |py, objects| {
            objects.call_method1("fit", (index, training(py, &train)))?.extract()
        })?;
        Ok(Fitted { objects: self.objects.clone(), estimator: Arc::new(succeeded(estimator)?) })
    }

    fn sweep(
        grid: &[Self],
        train: &Dataset,
        x: ArrayView2<f64>,
        _: &Context,
        emit: &Emit,
    ) -> Result<()> {
        let (objects, train, test) = (&grid[0].objects, train.clone(), row_numbers(x));
        let indices: Vec<usize> = grid.iter().map(|estimator| estimator.index).collect();
        let request = objects.call(move |py, objects| {
            let arguments = (indices, training(py, &train), index_array(py, &test));
            Ok((
                objects.getattr("sweep")?.unbind(),
                arguments.into_pyobject(py)?.into_any().unbind(),
            ))
        })?;
        let outcomes = objects.caller.request(request, grid.len(), prediction)?;
        outcomes.iter().enumerate().for_each(|(position, outcome)| emit(position, outcome));
        Ok(())
    }

    fn describe(&self) -> Description {
        self.description.clone()
    }

    fn output(&self) -> Output {
        self.output
    }
}

/// A fitted Python estimator.
pub(crate) struct Fitted {
    objects: Objects,
    estimator: Arc<Py<PyAny>>,
}

impl Model for Fitted {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        let (estimator, test) = (self.estimator.clone(), row_numbers(x));
        self.objects.call(move |py, objects| {
            prediction(&objects.call_method1("predict", (&*estimator, index_array(py, &test)))?)
        })?
    }
}

fn row_numbers(x: ArrayView2<f64>) -> Vec<usize> {
    x.iter().map(|&number| number as usize).collect()
}

/// The rows and their targets, which a permutation test will have moved.
fn training<'py>(py: Python<'py>, train: &Dataset) -> (Bound<'py, PyAny>, Bound<'py, PyAny>) {
    let answers = answer_array(py, train.target().labels(), train.target().values());
    (index_array(py, &row_numbers(train.x())), answers)
}

fn prediction(answer: &Bound<PyAny>) -> PyResult<Result<Prediction>> {
    Ok(succeeded(answer.extract()?).map(Outputs::read))
}

fn succeeded<T>(attempt: Attempt<T>) -> Result<T> {
    match attempt {
        Attempt::Done(outcome) => Ok(outcome),
        Attempt::Failed(why) => Err(Error::fit(why, "check the estimator's settings and the data")),
    }
}

/// A step that a Python pipeline fits for itself. It is here so that the results name it.
#[derive(Clone)]
pub(crate) struct NamedStep(pub(crate) String);

impl Transform for NamedStep {
    fn fit(&self, _: &Dataset, _: &Context) -> Result<Box<dyn Mapping>> {
        Ok(Box::new(self.clone()))
    }

    fn describe(&self) -> Description {
        Description::new(&self.0)
    }
}

impl Mapping for NamedStep {
    fn apply(&self, x: &Features) -> Result<Features> {
        Ok(x.clone())
    }
}
