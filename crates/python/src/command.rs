//! The `nestcv` program, so that the wheel provides it too.

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the program, and gives its exit status. It takes over the process's signals and threads.
#[pyfunction]
pub(crate) fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| nestcv_cli::main(arguments))
}
