//! Times that come as text, read as the command line reads them.

use pyo3::prelude::*;

use crate::session::raise;

#[pyfunction]
pub(crate) fn read_times(py: Python, cells: Vec<String>) -> PyResult<Vec<f64>> {
    let remedy =
        "give every row a datetime, as pandas.to_datetime(time, format=...) does, or a rank";
    py.detach(|| nestcv_table::read_times(cells)).map_err(|error| raise(error.with_remedy(remedy)))
}
