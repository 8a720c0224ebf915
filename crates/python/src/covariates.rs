//! Always-kept columns and confounds, in a run of scikit-learn's estimators.

use nestcv::nested::{NestedCv, Note, NoteKind};
use nestcv::search::{ConfoundRemoval, Space};
use nestcv::spec::{SpaceSpec, check_always, plain_regression};
use nestcv::{ColumnRole, Dataset, Mapping, Result, Saved, Task};
use numpy::ToPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::options::argument_for_estimators;
use crate::session::{Session, raise};
use crate::table::Table;

/// Nested cross-validation of the estimators' `space`, with candidates for the columns of each role
/// alone. Native twins compete there themselves.
pub(crate) fn nested_cv(space: Space, data: &Dataset) -> Result<NestedCv> {
    let mut cv = NestedCv::new(space.clone());
    if data.is_external() {
        return with_stand_ins(cv, data);
    }
    check_always(&space, data)?;
    for role in [ColumnRole::Always, ColumnRole::Confound] {
        let Some(alone) = data.alone(role) else { continue };
        let mut candidates = plain_regression(&alone)?;
        // Confounds may have missing cells, which the twins never had to take.
        if space.check_cells(alone.features()).is_ok() {
            candidates = candidates.or(space.clone());
        }
        cv = cv.alone(role, candidates);
    }
    Ok(cv)
}

/// A Python estimator may pick its columns by name or position, so it cannot be given only some.
fn with_stand_ins(cv: NestedCv, data: &Dataset) -> Result<NestedCv> {
    if data.contents().columns().iter().all(|column| column.role.is_ordinary()) {
        return Ok(cv);
    }
    let (spec, models) = match data.task() {
        Task::Survival => (SpaceSpec::new().model("cox alpha=0"), "a Cox regression"),
        Task::Classification | Task::Regression => {
            (SpaceSpec::new().model("boosting"), "the better of a plain regression and boosting")
        }
    };
    let message = format!(
        "Your estimator runs in Python, so the model of some columns alone is nestcv's own: {models}."
    );
    Ok(spec.with_alone(cv, data)?.note(Note::new(NoteKind::Data, message)))
}

/// Measures the effect of the confounds of `train`, and gives that as JSON, and the features of
/// `train` without it.
#[pyfunction]
pub(crate) fn fit_confounds<'py>(
    py: Python<'py>,
    train: Table,
) -> PyResult<(String, Bound<'py, PyAny>)> {
    let session = Session::new(1)?;
    let data =
        train.dataset(py, &session).map_err(|it| raise(it.worded(argument_for_estimators)))?;
    let (removal, adjusted) =
        session.run(py, move |cx| ConfoundRemoval::fit(data.features(), cx))?;
    let json = serde_json::to_string(&removal.save().map_err(raise)?).expect("it is plain data");
    Ok((json, adjusted.view().to_pyarray(py).into_any()))
}

/// The features of `table`, without the effect that `fitted` measured.
#[pyfunction]
pub(crate) fn remove_confounds<'py>(
    py: Python<'py>,
    fitted: &str,
    table: Table,
) -> PyResult<Bound<'py, PyAny>> {
    let saved: Saved =
        serde_json::from_str(fitted).map_err(|error| PyValueError::new_err(error.to_string()))?;
    let session = Session::new(1)?;
    let data = table.dataset(py, &session).map_err(raise)?;
    let x = data.features();
    let adjusted = session.briefly(py, || ConfoundRemoval::load(&saved, x.columns())?.apply(x));
    Ok(adjusted.map_err(raise)?.view().to_pyarray(py).into_any())
}
