//! A fitted model as a Python object. It is pickled as its versioned JSON.

use nestcv::learners::LinearModel;
use nestcv::ndarray::Array2;
use nestcv::search::Pipeline;
use nestcv::{Column, Error, Prediction, model_file};
use nestcv_frontend::{curves, notes};
use nestcv_table::read_features;
use numpy::{PyArray2, ToPyArray};
use pyo3::prelude::*;

use crate::arrays::{Matrix, copy};
use crate::frames::{Frame, sparse_features};
use crate::options::argument;
use crate::outputs::Fields;
use crate::session::{Session, raise};
use crate::sources::Sources;

/// A fitted native pipeline.
#[pyclass(frozen, module = "nestcv._native")]
pub(crate) struct Model(pub(crate) Pipeline);

impl Model {
    fn prediction_of(
        &self,
        py: Python,
        frame: &Bound<PyAny>,
        threads: usize,
    ) -> PyResult<(Prediction, Vec<String>)> {
        let (session, pipeline) = (Session::new(threads)?, self.0.clone());
        if let Some(rows) = sparse_features(frame, Some(pipeline.columns().into()))? {
            if let Some(column) = rows.columns().iter().find(|column| column.levels.is_some()) {
                let problem =
                    format!("X is sparse, but the model takes {:?} as levels", column.name);
                return Err(raise(Error::data(problem, "give a frame")));
            }
            let has_codes = |column: &&Column| !column.notation.missing_codes.is_empty();
            if let Some(Column { name, .. }) = rows.columns().iter().find(has_codes) {
                let problem = format!("X is sparse, but {name:?} has codes for missing cells");
                return Err(raise(Error::data(problem, "give a frame, or X.toarray()")));
            }
            return session.run(py, move |_| Ok((pipeline.predict_features(&rows)?, Vec::new())));
        }
        let source = frame.extract::<Frame>()?.source().map_err(raise)?;
        session.run(py, move |_| {
            let new =
                read_features(&source, pipeline.columns()).map_err(|it| it.worded(argument))?;
            let mut warnings = notes::on_unseen_levels(&new);
            // The command line refuses such rows, but tools that inspect a model make them up.
            if let Err(unlike) = pipeline.check(&new.features) {
                warnings.push(unlike.to_string());
            }
            Ok((pipeline.predict_features(&new.features)?, warnings))
        })
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python, json: String) -> PyResult<Self> {
        Session::new(1)?.run(py, move |_| model_file::from_json(json.as_bytes())).map(Self)
    }

    fn __getnewargs__(&self, py: Python) -> PyResult<(String,)> {
        Ok((self.to_json(py)?,))
    }

    fn to_json(&self, py: Python) -> PyResult<String> {
        let pipeline = self.0.clone();
        Session::new(1)?.run(py, move |_| model_file::to_json(&pipeline))
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        cells: Matrix,
        threads: usize,
    ) -> PyResult<Fields<'py>> {
        let (session, cells, pipeline) = (Session::new(threads)?, cells.lend(), self.0.clone());
        let columns = Some(pipeline.columns().into());
        let rows = session.briefly(py, || cells.features(columns, copy)).map_err(raise)?;
        let prediction = session.run(py, move |_| pipeline.predict_features(&rows))?;
        Ok(Fields::of(py, &prediction, &Sources::default()))
    }

    /// Finds its columns by name. Also gives warnings on cells that are not like those of training.
    fn predict_frame<'py>(
        &self,
        py: Python<'py>,
        frame: &Bound<PyAny>,
        threads: usize,
    ) -> PyResult<(Fields<'py>, Vec<String>)> {
        let (prediction, warnings) = self.prediction_of(py, frame, threads)?;
        Ok((Fields::of(py, &prediction, &Sources::default()), warnings))
    }

    /// As `predict_frame`, but gives each row's probability of surviving past each of the `times`.
    fn predict_survival<'py>(
        &self,
        py: Python<'py>,
        frame: &Bound<PyAny>,
        times: Vec<f64>,
        threads: usize,
    ) -> PyResult<(Bound<'py, PyArray2<f64>>, Vec<String>)> {
        let (prediction, warnings) = self.prediction_of(py, frame, threads)?;
        let survival = curves::survival_at(&prediction, &times);
        Ok((survival.map_err(|error| raise(error.worded(argument)))?.to_pyarray(py), warnings))
    }

    /// Whether its predictions have probabilities, and whether they have margins.
    fn offers(&self) -> PyResult<(bool, bool)> {
        let any_row = Array2::zeros((1, self.0.columns().len()));
        let sample = self.0.predict(any_row).map_err(raise)?;
        Ok((sample.probabilities().is_some(), sample.margins().is_some()))
    }

    #[getter]
    fn column_names(&self) -> Vec<&str> {
        self.0.columns().iter().map(|column| column.name.as_str()).collect()
    }

    #[getter]
    fn task(&self) -> String {
        self.0.task().to_string()
    }

    #[getter]
    fn class_names(&self) -> Option<Vec<String>> {
        self.0.classes().map(|classes| classes.names.clone())
    }

    #[getter]
    fn threshold(&self) -> Option<f64> {
        self.0.threshold()
    }

    #[getter]
    fn is_calibrated(&self) -> bool {
        self.0.calibration().is_some()
    }

    /// The same model with its own margins or votes, and its own labels.
    fn uncalibrated(&self) -> Self {
        Self(self.0.clone().with_calibration(None).with_threshold(None))
    }

    /// The coefficients and intercepts of a linear model. As saved, those of two classes are for
    /// the later one, as in scikit-learn.
    fn weights<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyArray2<f64>>, Vec<f64>)> {
        let linear: LinearModel = self.0.model().save().and_then(|s| s.state()).map_err(raise)?;
        let coefficients = nestcv::Model::coefficients(&linear).expect("the model is linear");
        Ok((coefficients.to_pyarray(py), linear.intercepts().to_vec()))
    }
}
