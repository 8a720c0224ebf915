//! Samples, matched by name as the command line matches them.

use nestcv::{Dataset, Provenance};
use nestcv_frontend::notes;
use pyo3::prelude::*;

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
    let matched = nestcv_table::match_samples(&names, &joined);
    let (partners, matching) = matched.map_err(|error| raise(error.worded(argument)))?;
    Ok(Matched { partners, account: matching.to_string(), caution: notes::on_unmatched(&matching) })
}

#[pyfunction]
pub(crate) fn refuse_repeated_samples(names: Vec<String>) -> PyResult<()> {
    nestcv_table::refuse_repeated_samples(&names).map_err(|error| raise(error.worded(argument)))
}

/// Counts rows that Python left out for want of an outcome, so that the methods paragraph does.
pub(crate) fn counting_left_out(data: Dataset, rows: usize) -> Dataset {
    let known = data.provenance().clone();
    let rows_without_outcome = known.rows_without_outcome + rows;
    data.with_provenance(Provenance { rows_without_outcome, ..known })
}
