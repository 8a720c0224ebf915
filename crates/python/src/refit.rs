//! Fits the settings of a finished model to other rows.

use nestcv::Learner;
use nestcv::folds::StratifiedKFold;
use nestcv::metrics::LogLoss;
use nestcv::search::{Calibrate, Search, Threshold};
use pyo3::prelude::*;

use crate::model::Model;
use crate::options::argument;
use crate::run::{Candidates, Data};
use crate::session::{Session, raise};
use crate::space;

/// For a calibration or a threshold, as many as a run has by default.
const INNER_FOLDS: usize = 5;

/// Fits the only one of `candidates`.
#[pyfunction]
pub(crate) fn refit(
    py: Python,
    table: Data,
    candidates: Candidates,
    is_calibrated: bool,
    // The rule, and the position of the positive class.
    threshold: Option<(String, usize)>,
    threads: usize,
) -> PyResult<Model> {
    let session = Session::new(threads)?;
    let mut data = table.dataset(py, &session).map_err(raise)?;
    let fit = move |cx: &_| {
        let space = match candidates {
            Candidates::Families(families) => families.spec().space(&data)?,
            Candidates::Estimators(candidates) => space::native(&candidates)?,
        };
        if !is_calibrated && threshold.is_none() {
            return space.fit(0, &data, cx);
        }
        let mut search = Search::new(space, StratifiedKFold::new(INNER_FOLDS), LogLoss);
        if is_calibrated {
            search = search.calibrate(Calibrate::MarginsAndVotes);
        }
        if let (Some((rule, positive)), Some(classes)) = (threshold, data.target().classes()) {
            search = search.threshold(rule.parse::<Threshold>()?);
            if let Some(name) = classes.names.get(positive).cloned() {
                data = data.with_positive(name)?;
            }
        }
        Ok(search.fit(&data, cx)?.pipeline)
    };
    session.run(py, move |cx| fit(cx).map_err(|error| error.worded(argument))).map(Model)
}
