//! A fitted model on a table with outcomes.

use std::path::PathBuf;
use std::sync::Arc;

use nestcv::nested::tables::validation as tables;
use nestcv::nested::{Evaluator, Note, NoteKind};
use nestcv::{Result, Subgroups, report};
use nestcv_frontend::{Wording, validation};
use nestcv_table::{Cohort, Loaded, read_cohort};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;

use crate::arrays::{index_array, target_array};
use crate::frames::Frame;
use crate::metrics::{MetricSpec, metrics};
use crate::model::Model;
use crate::options::{argument, argument_for_estimators};
use crate::outputs::Outputs;
use crate::results::{TableColumn, risk_table};
use crate::samples::counting_left_out;
use crate::session::{Session, raise};
use crate::sources::Sources;
use crate::table::Table;

/// Python's `CohortRoles`.
#[derive(FromPyObject)]
struct CohortRoles {
    outcome: Option<String>,
    event: Option<String>,
    positive: Option<String>,
    group: Option<String>,
    by: Vec<String>,
    categorical: Vec<String>,
}

/// A frame that has been read as a model's training rows were.
#[pyclass(frozen, module = "nestcv._native")]
pub(crate) struct ReadCohort(Arc<Loaded>);

#[pymethods]
impl ReadCohort {
    #[new]
    fn new(
        py: Python,
        model: &Model,
        frame: Frame,
        roles: CohortRoles,
        threads: usize,
    ) -> PyResult<Self> {
        let (model, mut source) = (model.0.clone(), frame.source().map_err(raise)?);
        let CohortRoles { outcome, event, positive, group, by, categorical } = roles;
        source.by = by;
        let read = move || {
            let known = validation::cohort(
                &model,
                validation::Outcome { target: outcome, event, positive },
            )?;
            read_cohort(&source, &Cohort { group, categorical, ..known })
        };
        let worded = move |_: &_| read().map_err(|error| error.worded(argument));
        Ok(Self(Arc::new(Session::new(threads)?.run(py, worded)?)))
    }

    /// The positions in the frame of the rows that have an outcome.
    #[getter]
    fn rows<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        index_array(py, &self.0.rows)
    }

    /// The class index, the value, or the time and event of each of those rows.
    #[getter]
    fn answers<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        target_array(py, self.0.dataset.target())
    }

    /// The position of the model's positive class.
    #[getter]
    fn positive(&self) -> Option<usize> {
        self.0.dataset.target().classes().map(|classes| classes.positive)
    }

    /// How the frame was read, in a few lines.
    #[getter]
    fn account(&self) -> String {
        self.0.reading.worded(argument)
    }
}

/// Python's `Request`.
#[derive(FromPyObject)]
pub(crate) struct Request {
    metrics: Vec<MetricSpec>,
    level: Option<f64>,
    horizon: Option<f64>,
    keep: Vec<String>,
    out: Option<PathBuf>,
    force: bool,
    notes: Vec<String>,
    unmatched: usize,
    threads: usize,
}

impl Request {
    /// Has `work` use the evaluator that was asked for, and saves what it finds.
    fn run(
        self,
        py: Python,
        table: Option<Arc<Loaded>>,
        work: impl FnOnce(Evaluator) -> Result<nestcv::nested::Evaluation> + Send + 'static,
    ) -> PyResult<Evaluation> {
        let session = Session::new(self.threads)?;
        let mut evaluator = Evaluator::new().metrics(metrics(self.metrics, session.caller())?);
        let wording: Wording = if table.is_some() { argument } else { argument_for_estimators };
        if let Some(level) = self.level {
            evaluator = evaluator.level(level);
        }
        if let Some(horizon) = self.horizon {
            evaluator = evaluator.horizon(horizon);
        }
        for column in self.keep {
            evaluator = evaluator.keep(column);
        }
        for message in self.notes {
            evaluator = evaluator.note(Note::new(NoteKind::Data, message));
        }
        if let Some(table) = &table {
            evaluator = validation::with_table(evaluator, table, wording);
        }
        let evaluate_and_save = move || {
            let evaluation = work(evaluator)?;
            if let Some(path) = self.out {
                let folder = validation::open(&evaluation, &path, self.force)?;
                validation::save(&evaluation, table.as_deref(), wording, &folder)?;
            }
            Ok(Evaluation(evaluation))
        };
        session
            .run(py, move |_| evaluate_and_save().map_err(|it: nestcv::Error| it.worded(wording)))
    }
}

/// Scores a native model on a frame that was read for it.
#[pyfunction]
pub(crate) fn evaluate_model(
    py: Python,
    model: &Model,
    cohort: &ReadCohort,
    request: Request,
) -> PyResult<Evaluation> {
    let (model, table) = (model.0.clone(), cohort.0.clone());
    let data = counting_left_out(table.dataset.clone(), request.unmatched);
    request.run(py, Some(table), move |evaluator| evaluator.run(&model, &data))
}

/// Python's `Predicted`: what one of scikit-learn's estimators said about a table.
#[derive(FromPyObject)]
pub(crate) struct Predicted<'py> {
    table: Table<'py>,
    rows_without_outcome: usize,
    outputs: Outputs<'py>,
    threshold: Option<f64>,
    /// Each is Python's `Subgroups`.
    subgroups: Vec<(String, Vec<String>, Vec<Option<usize>>)>,
}

/// Scores a prediction that Python has made.
#[pyfunction]
pub(crate) fn evaluate_prediction(
    py: Python,
    predicted: Predicted,
    request: Request,
) -> PyResult<Evaluation> {
    let Predicted { table, rows_without_outcome, outputs, threshold, subgroups } = predicted;
    let data = table.dataset(py, &Session::new(request.threads)?).map_err(raise)?;
    let data = counting_left_out(data, rows_without_outcome + request.unmatched);
    let prediction = outputs.into_prediction(&Sources::default()).map_err(raise)?;
    request.run(py, None, move |mut evaluator| {
        for (column, names, indices) in subgroups {
            evaluator = evaluator.by(Subgroups::from_indices(column, names, indices)?);
        }
        evaluator.score(&data, prediction, threshold)
    })
}

/// The position of the class that is positive by its name, or else of the later one.
#[pyfunction]
pub(crate) fn positive_of(names: [String; 2]) -> PyResult<usize> {
    let one_of_each = nestcv::Target::from_indices(vec![0, 1], names.into()).map_err(raise)?;
    Ok(one_of_each.classes().map_or(1, |classes| classes.positive))
}

/// All that an evaluation found. It is pickled as its versioned JSON.
#[pyclass(frozen, module = "nestcv._native")]
pub(crate) struct Evaluation(nestcv::nested::Evaluation);

#[pymethods]
impl Evaluation {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        nestcv::nested::Evaluation::from_json(json).map(Self).map_err(raise)
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.to_json(),)
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn table<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Vec<TableColumn<'py>>> {
        let table = match name {
            "metrics" => tables::metrics(&self.0),
            "predictions" => tables::evaluated(&self.0),
            "subgroups" => tables::subgroups(&self.0.subgroups),
            "shift" => tables::shift(&self.0),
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

    fn figures(&self) -> Vec<(String, String)> {
        let figures = report::render_evaluation(&self.0, &[]).figures;
        figures.into_iter().map(|figure| (figure.name, figure.svg)).collect()
    }

    fn summary(&self) -> String {
        self.0.to_string()
    }

    fn html(&self, details: Vec<(String, String)>) -> String {
        let details: Vec<_> = details.iter().map(|(name, text)| (&**name, &**text)).collect();
        report::render_evaluation(&self.0, &details).html
    }
}
