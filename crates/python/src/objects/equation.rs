//! The coefficients of a Python estimator.

use nestcv::nested::explain::{CoefficientScale, Coefficients};
use nestcv::{Column, Dataset, Equation, LevelWeights, Task};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

/// Python's `Equation`.
#[derive(FromPyObject)]
pub(super) struct ReadEquation<'py> {
    weights: PyReadonlyArray2<'py, f64>,
    intercepts: Vec<f64>,
    levels: Vec<Level>,
    names: Option<Vec<String>>,
    is_log_odds: bool,
    is_log_hazard: bool,
}

#[derive(FromPyObject)]
struct Level {
    column: usize,
    name: String,
    weights: Vec<f64>,
}

impl ReadEquation<'_> {
    /// Takes the data that the estimator was fitted to.
    pub(super) fn coefficients(self, data: &Dataset) -> Option<Coefficients> {
        let mut equation =
            Equation::new(self.weights.as_array().to_owned(), self.intercepts.into());
        for Level { column, name, weights } in self.levels {
            equation.levels.push(LevelWeights { column, level: name, weights: weights.into() });
        }
        let scale = match data.task() {
            Task::Regression => CoefficientScale::Value,
            Task::Classification if self.is_log_odds => CoefficientScale::LogOdds,
            Task::Classification => CoefficientScale::Margin,
            Task::Survival if self.is_log_hazard => CoefficientScale::LogHazard,
            Task::Survival => CoefficientScale::RiskScore,
        };
        let columns: Option<Vec<Column>> =
            self.names.map(|names| names.into_iter().map(Column::numeric).collect());
        Coefficients::new(&equation, scale, data, columns.as_deref())
    }
}
