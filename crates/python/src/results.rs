//! The findings of a run as a Python object, and their tables. It is pickled as its versioned JSON.

use nestcv::nested::risks::{RiskGroups, Risks};
use nestcv::nested::tables::{self, Searches};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;

use crate::session::raise;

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
