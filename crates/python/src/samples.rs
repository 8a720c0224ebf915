//! Samples, found and matched by the command line's rules.

use nestcv::{Dataset, Error, Provenance};
use nestcv_frontend::notes;
use nestcv_table::NonSamples;
use pyo3::prelude::*;

use crate::frames::Frame;
use crate::options::argument;
use crate::session::raise;

/// Python's `Matched`.
#[derive(IntoPyObject)]
pub(crate) struct Matched {
    partners: Vec<Option<usize>>,
    account: String,
    caution: Option<String>,
}

#[pyfunction]
pub(crate) fn match_samples(names: Vec<String>, joined: Vec<String>) -> PyResult<Matched> {
    let (partners, matching) = nestcv_table::match_samples(&names, &joined).map_err(refused)?;
    Ok(Matched { partners, account: matching.to_string(), caution: notes::on_unmatched(&matching) })
}

#[pyfunction]
pub(crate) fn refuse_repeated_samples(names: Vec<String>) -> PyResult<()> {
    nestcv_table::refuse_repeated_samples(&names).map_err(refused)
}

#[pyfunction]
pub(crate) fn refuse_misturned(
    columns: Vec<String>,
    samples: Vec<String>,
    is_transposed: bool,
) -> PyResult<()> {
    nestcv_table::refuse_misturned(&columns, &samples, is_transposed).map_err(refused)
}

#[pyfunction]
pub(crate) fn refuse_disagreement(
    column: &str,
    samples: Vec<String>,
    first: Vec<String>,
    second: Vec<String>,
) -> PyResult<()> {
    nestcv_table::refuse_disagreement(column, &samples, [&first, &second]).map_err(refused)
}

/// The position of the column that names the features, and of those that hold words.
#[pyfunction]
pub(crate) fn non_samples(py: Python, frame: Frame) -> PyResult<(usize, Vec<usize>)> {
    let found = py.detach(|| NonSamples::of(&frame.source()?)).map_err(refused)?;
    Ok((found.labels, found.worded))
}

fn refused(error: Error) -> PyErr {
    raise(error.worded(argument))
}

/// Counts rows that Python left out for want of an outcome, so that the methods paragraph does.
pub(crate) fn counting_left_out(data: Dataset, rows: usize) -> Dataset {
    let known = data.provenance().clone();
    let rows_without_outcome = known.rows_without_outcome + rows;
    data.with_provenance(Provenance { rows_without_outcome, ..known })
}
