//! Findings and fitted models as Python objects. Both are pickled as their versioned JSON.

use nestcv::learners::LinearModel;
use nestcv::ndarray::Array2;
use nestcv::nested::risks::{RiskGroups, Risks};
use nestcv::nested::tables::{self, Searches};
use nestcv::search::Pipeline;
use nestcv::{Prediction, model_file};
use nestcv_frontend::{curves, notes};
use nestcv_table::read_features;
use numpy::{PyArray2, ToPyArray};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;

use crate::arrays::{Matrix, copy};
use crate::frames::Frame;
use crate::options::argument;
use crate::outputs::Fields;
use crate::session::{Session, raise};
use crate::sources::Sources;

/// All that a nested run found.
#[pyclass(frozen, module = "nestcv._native")]
pub(crate) struct Findings(pub(crate) nestcv::nested::Findings);

#[pymethods]
impl Findings {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        nestcv::nested::Findings::from_json(json).map(Self).map_err(raise)
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.to_json(),)
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    /// The JSON of the parts that do not grow with the data.
    fn headline(&self) -> String {
        let Self(findings) = self;
        let flat = serde_json::json!({
            "score": findings.flat.score,
            "candidate": findings.flat.candidate,
        });
        let (estimate, tuned) = (&findings.estimate, &findings.design.tuned);
        serde_json::json!({ "estimate": estimate, "tuned": tuned, "flat": flat }).to_string()
    }

    /// One of the result's tables.
    fn table<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Vec<TableColumn<'py>>> {
        let Self(findings) = self;
        let table = match name {
            "metrics" => tables::metrics(findings),
            "folds" => tables::folds(findings),
            "candidates" => tables::trials(findings, Searches::Final),
            "inner_scores" => tables::trials(findings, Searches::Outer),
            "predictions" => tables::out_of_fold(findings),
            "families" => tables::families(findings),
            "comparisons" => tables::comparisons(findings),
            "features" => tables::features(findings),
            "subgroups" => tables::validation::subgroups(&findings.subgroups),
            _ => return Err(PyKeyError::new_err(name.to_owned())),
        };
        TableColumn::all(py, table)
    }

    /// One of the tables of the risks, if it has that one.
    fn risk_table<'py>(
        &self,
        py: Python<'py>,
        name: &str,
    ) -> PyResult<Option<Vec<TableColumn<'py>>>> {
        risk_table(py, self.0.risks.as_ref(), self.0.risk_groups.as_ref(), name)
    }

    /// The model of each candidate.
    fn models(&self) -> Vec<&str> {
        self.0.candidates.iter().map(|candidate| candidate.model.as_str()).collect()
    }

    /// The JSON of a list of each candidate's settings.
    fn settings(&self) -> String {
        let settings: Vec<_> = self.0.candidates.iter().map(|it| &it.params).collect();
        serde_json::to_string(&settings).expect("settings are plain data")
    }

    fn summary(&self) -> String {
        self.0.to_string()
    }

    fn html(&self, details: Vec<(String, String)>) -> String {
        let details: Vec<_> = details.iter().map(|(name, text)| (&**name, &**text)).collect();
        nestcv::report::html(&self.0, &details)
    }

    fn figures(&self) -> Vec<(String, String)> {
        let figures = nestcv::report::render(&self.0, &[]).figures;
        figures.into_iter().map(|figure| (figure.name, figure.svg)).collect()
    }
}

pub(crate) fn risk_table<'py>(
    py: Python<'py>,
    risks: Option<&Risks>,
    groups: Option<&RiskGroups>,
    name: &str,
) -> PyResult<Option<Vec<TableColumn<'py>>>> {
    let table = match name {
        "calibration" => risks.map(tables::risks::calibration),
        "calibration_curve" => risks.map(tables::risks::calibration_curve),
        "risks_by_outcome" => risks.map(tables::risks::by_outcome),
        "decision_curve" => risks.map(tables::risks::decision_curve),
        "at_threshold" => risks.map(tables::risks::at_threshold),
        "risk_groups" => groups.map(tables::risks::risk_groups),
        "kaplan_meier" => groups.map(tables::risks::kaplan_meier),
        _ => return Err(PyKeyError::new_err(name.to_owned())),
    };
    table.map(|table| TableColumn::all(py, table)).transpose()
}

/// Python's `TableColumn`.
#[derive(IntoPyObject)]
pub(crate) struct TableColumn<'py> {
    name: String,
    kind: &'static str,
    cells: Bound<'py, PyAny>,
}

impl<'py> TableColumn<'py> {
    pub(crate) fn all(py: Python<'py>, table: tables::Columns) -> PyResult<Vec<Self>> {
        table.into_iter().map(|(name, cells)| Self::new(py, name, cells)).collect()
    }

    fn new(py: Python<'py>, name: String, cells: tables::Cells) -> PyResult<Self> {
        use tables::Cells::*;
        let (kind, cells) = match cells {
            Classes(labels) => ("classes", labels.into_bound_py_any(py)),
            Candidates(indices) => ("candidates", indices.into_bound_py_any(py)),
            Scores(scores) => ("scores", scores.into_bound_py_any(py)),
            Rows(rows) => ("rows", rows.into_bound_py_any(py)),
            Integers(integers) => ("plain", integers.into_bound_py_any(py)),
            Numbers(numbers) => ("plain", numbers.into_bound_py_any(py)),
            Flags(flags) => ("plain", flags.into_bound_py_any(py)),
            Text(texts) => ("plain", texts.into_bound_py_any(py)),
        };
        Ok(Self { name, kind, cells: cells? })
    }
}

/// A fitted native pipeline.
#[pyclass(frozen, module = "nestcv._native")]
pub(crate) struct Model(pub(crate) Pipeline);

impl Model {
    fn prediction_of(
        &self,
        py: Python,
        frame: Frame,
        threads: usize,
    ) -> PyResult<(Prediction, Vec<String>)> {
        let (source, pipeline) = (frame.source().map_err(raise)?, self.0.clone());
        Session::new(threads)?.run(py, move |_| {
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
        frame: Frame,
        threads: usize,
    ) -> PyResult<(Fields<'py>, Vec<String>)> {
        let (prediction, warnings) = self.prediction_of(py, frame, threads)?;
        Ok((Fields::of(py, &prediction, &Sources::default()), warnings))
    }

    /// As `predict_frame`, but gives each row's probability of surviving past each of the `times`.
    fn predict_survival<'py>(
        &self,
        py: Python<'py>,
        frame: Frame,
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
