//! Python estimators as learners. The dataset's one feature is the number of the row, which the
//! Python side looks up in the user's own table.

mod equation;

use std::sync::Arc;

use nestcv::ndarray::ArrayView2;
use nestcv::nested::Design;
use nestcv::nested::explain::Coefficients;
use nestcv::{
    Context, Dataset, Description, Emit, Error, Learner, Model, Output, Prediction, Result,
};
use pyo3::prelude::*;

use self::equation::ReadEquation;
use crate::arrays::{index_array, target_array};
use crate::metrics::Attempt;
use crate::outputs::Outputs;
use crate::session::Caller;
use crate::sources::Sources;

/// Python's `Objects`, which fits and applies the candidates.
#[derive(Clone)]
pub(crate) struct Objects {
    pub(crate) python: Arc<Py<PyAny>>,
    pub(crate) caller: Caller,
}

impl Objects {
    /// Says which metrics were settled on, so that predictions hold what they need and no more.
    pub(crate) fn announce(&self, design: &Design) -> Result<()> {
        let headline = design.metrics[0].clone();
        let tuned = design.tuned.as_ref().map(|tuned| tuned.name.clone());
        let settled = (headline, tuned, design.threshold.is_some());
        self.call(move |_, objects| objects.call_method1("settle", settled).map(drop))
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
    pub(crate) gives_log_hazards: bool,
}

impl Learner for Estimator {
    type Model = Fitted;

    fn fit(&self, train: &Dataset, _: &Context) -> Result<Fitted> {
        let (index, train) = (self.index, train.clone());
        let estimator: Attempt<Py<PyAny>> = self.objects.call(move |py, objects| {
            objects.call_method1("fit", (index, Training::of(py, &train)))?.extract()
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
        let objects = &grid[0].objects;
        let (train, test) = (train.clone(), numbers_in(x, 0));
        let (sweep, fold) = objects.call(move |py, objects| {
            let training = Training::of(py, &train);
            let fold = InnerFold { training, test: index_array(py, &test) };
            Ok((objects.getattr("sweep")?.unbind(), fold.into_pyobject(py)?.into_any().unbind()))
        })?;
        let sources = objects.caller.sources.clone();
        let read = move |answer: &Bound<PyAny>| {
            let (_fold, candidate, outputs): (usize, usize, Bound<PyAny>) = answer.extract()?;
            Ok((candidate, prediction(&outputs, &sources)?))
        };
        // All the candidates of a run are one grid, so Python's positions are those in `grid`.
        for (position, outcome) in objects.caller.request(sweep, fold, grid.len(), read)? {
            emit(position, outcome);
        }
        Ok(())
    }

    fn describe(&self) -> Description {
        self.description.clone()
    }

    fn output(&self) -> Output {
        self.output
    }

    fn gives_log_hazards(&self) -> bool {
        self.gives_log_hazards
    }
}

/// A fitted Python estimator.
pub(crate) struct Fitted {
    objects: Objects,
    pub(crate) estimator: Arc<Py<PyAny>>,
}

impl Fitted {
    /// Those of an estimator that was fitted to `data`, if it is linear.
    pub(crate) fn coefficients_on(&self, data: &Dataset) -> Result<Option<Coefficients>> {
        let (estimator, data) = (self.estimator.clone(), data.clone());
        self.objects.call(move |_, objects| {
            let equation: Option<ReadEquation> =
                objects.call_method1("equation", (&*estimator,))?.extract()?;
            Ok(equation.and_then(|equation| equation.coefficients(&data)))
        })
    }
}

impl Model for Fitted {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        let (estimator, x) = (self.estimator.clone(), x.to_owned());
        let sources = self.objects.caller.sources.clone();
        self.objects.call(move |py, objects| {
            let numbers = |column| index_array(py, &numbers_in(x.view(), column));
            let shuffle =
                (x.ncols() > 1).then(|| Shuffle { columns: numbers(1), donors: numbers(2) });
            let answer = objects.call_method1("predict", (&*estimator, numbers(0), shuffle))?;
            prediction(&answer, &sources)
        })?
    }
}

fn numbers_in(x: ArrayView2<f64>, column: usize) -> Vec<usize> {
    x.column(column).iter().map(|&number| number as usize).collect()
}

/// Python's `Shuffle`.
#[derive(IntoPyObject)]
struct Shuffle<'py> {
    columns: Bound<'py, PyAny>,
    donors: Bound<'py, PyAny>,
}

/// Python's `Training`. The answers are sent too, as a permutation test will have moved them.
#[derive(IntoPyObject)]
struct Training<'py> {
    rows: Bound<'py, PyAny>,
    answers: Bound<'py, PyAny>,
}

impl<'py> Training<'py> {
    fn of(py: Python<'py>, train: &Dataset) -> Self {
        Self {
            rows: index_array(py, &train.rows().numbers()),
            answers: target_array(py, train.target()),
        }
    }
}

/// Python's `InnerFold`.
#[derive(IntoPyObject)]
struct InnerFold<'py> {
    training: Training<'py>,
    test: Bound<'py, PyAny>,
}

fn prediction(answer: &Bound<PyAny>, sources: &Sources) -> PyResult<Result<Prediction>> {
    let attempt: Attempt<Outputs> = answer.extract()?;
    Ok(succeeded(attempt).and_then(|outputs| outputs.into_prediction(sources)))
}

fn succeeded<T>(attempt: Attempt<T>) -> Result<T> {
    match attempt {
        Attempt::Done(outcome) => Ok(outcome),
        Attempt::Failed(why) => Err(Error::fit(why, "check the estimator's settings and the data")),
    }
}
