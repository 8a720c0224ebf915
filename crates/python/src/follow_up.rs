//! Times and events, read by the rules by which the command line reads them.

use nestcv_frontend::notes;
use pyo3::prelude::*;

use crate::arrays::{index_array, target_array};
use crate::frames::Frame;
use crate::options::argument_for_estimators;
use crate::session::raise;
use crate::table::EventColumnSpec;

/// Python's `ReadFollowUp`.
#[derive(IntoPyObject)]
pub(crate) struct ReadFollowUp<'py> {
    answers: Bound<'py, PyAny>,
    rows: Bound<'py, PyAny>,
    event: Vec<String>,
    censored: Vec<String>,
    account: String,
    notes: Vec<String>,
}

/// Reads two columns of a frame. `positive` names the value that is the event.
#[pyfunction]
pub(crate) fn read_follow_up<'py>(
    py: Python<'py>,
    frame: Frame,
    time: &str,
    event: &str,
    positive: Option<&str>,
    in_training: Option<EventColumnSpec>,
) -> PyResult<ReadFollowUp<'py>> {
    let source = frame.source().map_err(raise)?;
    let in_training = in_training.map(EventColumnSpec::column);
    let read = nestcv_table::read_follow_up(&source, time, event, positive, in_training.as_ref());
    let read = read.map_err(|error| raise(error.worded(argument_for_estimators)))?;
    Ok(ReadFollowUp {
        answers: target_array(py, &read.target),
        rows: index_array(py, &read.rows),
        account: read.events.to_string(),
        notes: notes::on_events(&read.events, argument_for_estimators).into_iter().collect(),
        event: read.events.column.event,
        censored: read.events.column.censored,
    })
}
