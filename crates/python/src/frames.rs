//! Data frames, read by the rules by which the command line reads files.

use std::sync::Arc;

use nestcv::{Column, Features, Provenance, Result, Target};
use nestcv_table::{Cells, DateOrder, DecimalMark, Loaded, Roles, Source, read_dataset};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::arrays::{Matrix, Numbers, copy, index_array, target_array};
use crate::options::{argument, named, one_of};
use crate::session::{Session, raise};

/// Python's `Frame`.
#[derive(FromPyObject)]
pub(crate) struct Frame {
    columns: Vec<(String, FrameCells)>,
    notation: Notation,
}

struct FrameCells(Cells);

impl FromPyObject<'_, '_> for FrameCells {
    type Error = PyErr;

    /// Copies the cells at once. Each borrow of an array is checked against all others of the same
    /// memory, so to hold every column of a wide one would take the square of their number.
    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if given.is_instance_of::<PyList>() {
            return Ok(Self(Cells::Texts(given.extract()?)));
        }
        Ok(Self(Cells::Numbers(given.extract::<Numbers>()?.as_array().to_vec())))
    }
}

/// Python's `Notation`.
#[derive(FromPyObject)]
struct Notation {
    missing: Vec<String>,
    decimal: Option<String>,
    date_order: Option<String>,
    century_start: Option<i16>,
}

impl Frame {
    pub(crate) fn source(self) -> Result<Source> {
        let columns = self.columns.into_iter().map(|(name, cells)| (name, cells.0)).collect();
        let Notation { missing, decimal, date_order, century_start } = self.notation;
        let mut source = Source::columns("the data", columns);
        source.missing = missing;
        source.century_start = century_start;
        if let Some(mark) = decimal {
            source.decimal = Some(one_of("decimal", &mark, DecimalMark::NAMED)?);
        }
        if let Some(order) = date_order {
            source.date_order = Some(one_of("date_order", &order, DateOrder::NAMED)?);
        }
        Ok(source)
    }
}

/// The features of Python's `Frame` if they are sparse, with these `columns` or numbered ones.
pub(crate) fn sparse_features(
    frame: &Bound<PyAny>,
    columns: Option<Arc<[Column]>>,
) -> PyResult<Option<Features>> {
    let cells: Option<Matrix> = frame.getattr("sparse")?.extract()?;
    cells.map(|cells| cells.lend().features(columns, copy).map_err(raise)).transpose()
}

/// Reads the columns that have a role, and then puts `features` in the place of their stand-in.
fn read_beside(features: &Features, source: &Source, mut roles: Roles) -> Result<Loaded> {
    let [keep, always, confounds] =
        [&mut roles.keep, &mut roles.always, &mut roles.confounds].map(std::mem::take);
    let mut loaded = read_dataset(source, &roles)?;
    let data = loaded.dataset.with_features(features.subset(&loaded.rows))?;
    loaded.dataset = data.with_kept(keep)?.with_always(always)?.with_confounds(confounds)?;
    loaded.reading.numeric = 0;
    loaded.reading.add_features(loaded.dataset.features());
    Ok(loaded)
}

/// Python's `Roles`.
#[derive(FromPyObject)]
struct RoleNames {
    target: String,
    event: Option<String>,
    positive: Option<String>,
    task: Option<String>,
    group: Option<String>,
    time: Option<String>,
    folds: Option<String>,
    drop: Vec<String>,
    keep: Vec<String>,
    always: Vec<String>,
    confounds: Vec<String>,
    categorical: Vec<String>,
    joined: Vec<String>,
    by: Vec<String>,
    stand_ins: Vec<String>,
}

impl RoleNames {
    fn roles(self) -> Result<Roles> {
        Ok(Roles {
            task: self.task.map(|task| named("task", &task)).transpose()?,
            event: self.event,
            positive: self.positive,
            group: self.group,
            time: self.time,
            folds: self.folds,
            drop: self.drop,
            keep: self.keep,
            always: self.always,
            confounds: self.confounds,
            categorical: self.categorical,
            joined: self.joined,
            ..Roles::new(self.target)
        })
    }
}

/// A frame that has been read to learn from. It is pickled as the frame, and read again.
#[pyclass(frozen, module = "nestcv._native")]
pub(crate) struct ReadFrame {
    pub(crate) loaded: Arc<Loaded>,
    frame: Py<PyAny>,
    roles: Py<PyAny>,
    threads: usize,
}

#[pymethods]
impl ReadFrame {
    #[new]
    fn new(py: Python, frame: Py<PyAny>, roles: Py<PyAny>, threads: usize) -> PyResult<Self> {
        let mut source = frame.bind(py).extract::<Frame>()?.source().map_err(raise)?;
        let names: RoleNames = roles.bind(py).extract()?;
        source.by.clone_from(&names.by);
        let stand_ins = names.stand_ins.clone();
        let given = names.roles().map_err(raise)?;
        let sparse = sparse_features(frame.bind(py), None)?;
        let mut loaded = Session::new(threads)?.run(py, move |_| {
            let loaded = match &sparse {
                Some(features) => read_beside(features, &source, given),
                None => read_dataset(&source, &given),
            };
            loaded.map_err(|error| error.worded(argument))
        })?;
        let mut provenance = loaded.dataset.provenance().clone();
        let Provenance { outcome, event, group, time, folds, .. } = &mut provenance;
        let event = event.as_mut().map(|column| &mut column.name);
        for name in [outcome, group, time, folds].into_iter().chain(event) {
            name.take_if(|name| stand_ins.contains(name));
        }
        loaded.dataset = loaded.dataset.with_provenance(provenance);
        Ok(Self { loaded: Arc::new(loaded), frame, roles, threads })
    }

    fn __getnewargs__(&self) -> (&Py<PyAny>, &Py<PyAny>, usize) {
        (&self.frame, &self.roles, self.threads)
    }

    /// The positions in the frame of the rows that have a target.
    #[getter]
    fn rows<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        index_array(py, &self.loaded.rows)
    }

    /// The class index, the value, or the time and event of each of those rows.
    #[getter]
    fn answers<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        target_array(py, self.loaded.dataset.target())
    }

    #[getter]
    fn class_names(&self) -> Option<Vec<String>> {
        match self.loaded.dataset.target() {
            Target::Classes { classes, .. } => Some(classes.names.clone()),
            Target::Values(_) | Target::Survival { .. } => None,
        }
    }

    #[getter]
    fn folds(&self) -> Option<Vec<usize>> {
        self.loaded.folds.clone()
    }

    /// How the frame was read, in a few lines.
    #[getter]
    fn account(&self) -> String {
        self.loaded.reading.worded(argument)
    }
}
