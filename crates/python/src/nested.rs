//! Nested cross-validation, on this machine or in jobs that run elsewhere.

use std::sync::Arc;

use nestcv::nested::{NestedCv, Note, NoteKind, Plan, Record};
use nestcv::{Context, Error, Result, RunSetting};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rayon::prelude::*;

use crate::arrays::Table;
use crate::metrics::{MetricSpec, metrics};
use crate::objects::Objects;
use crate::results::{Findings, Model};
use crate::session::{Session, raise};
use crate::space::{self, Part};
use crate::splitters::SplitterSpec;

/// Python's `Run`: all that a plan is made from.
#[derive(FromPyObject)]
pub(crate) struct Run<'py> {
    table: Table<'py>,
    candidates: Vec<Vec<Part>>,
    /// Absent if the candidates are native.
    objects: Option<Bound<'py, PyAny>>,
    outer: Option<Loop>,
    inner: Option<Loop>,
    metrics: Vec<MetricSpec>,
    tuned: Option<MetricSpec>,
    permutations: usize,
    notes: Vec<String>,
    keep: Vec<String>,
    audit: bool,
}

#[derive(FromPyObject)]
enum Loop {
    Folds(usize),
    Splitter(SplitterSpec),
}

impl Run<'_> {
    /// Plans the run, and then does `work` with the plan.
    fn with_plan<T: Send + 'static>(
        self,
        py: Python,
        session: Session,
        work: impl FnOnce(Plan, &Context) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let caller = session.caller();
        let data = self.table.dataset(py, &session).and_then(|data| data.with_kept(self.keep));
        let data = data.map_err(worded).map_err(raise)?;
        let mut objects = None;
        let space = match self.objects {
            None => space::native(&self.candidates),
            Some(python) => {
                let offers: Vec<u8> = python.getattr("offers")?.extract()?;
                let python = Arc::new(python.unbind());
                let objects = objects.insert(Objects { python, caller: caller.clone() });
                space::foreign(&self.candidates, &offers, objects)
            }
        };
        let mut cv =
            NestedCv::new(space.map_err(raise)?).permutations(self.permutations).wording(argument);
        if !self.audit {
            cv = cv.unaudited();
        }
        cv = match self.outer {
            None => cv,
            Some(Loop::Folds(folds)) => cv.outer_folds(folds),
            Some(Loop::Splitter(spec)) => cv.outer(spec.splitter(caller)),
        };
        cv = match self.inner {
            None => cv,
            Some(Loop::Folds(folds)) => cv.inner_folds(folds),
            Some(Loop::Splitter(spec)) => cv.inner(spec.splitter(caller)),
        };
        for message in self.notes {
            cv = cv.note(Note::new(NoteKind::Data, message));
        }
        for (position, metric) in metrics(self.metrics, caller)?.into_iter().enumerate() {
            cv = if position == 0 { cv.metric(metric) } else { cv.also_report(metric) };
        }
        if let Some(metric) = self.tuned {
            cv = cv.tune(metric.metric(caller.clone()).map_err(worded).map_err(raise)?);
        }
        if objects.is_some() {
            // The user gets their own estimator back, so that is what must be graded.
            cv = cv.uncalibrated();
        }
        session.run(py, move |cx| {
            let plan = cv.plan(&data).map_err(worded)?;
            if let Some(objects) = objects {
                objects.announce(&plan.outline().design)?;
            }
            work(plan, cx).map_err(worded)
        })
    }
}

fn worded(error: Error) -> Error {
    error.worded(argument)
}

/// The argument of `nested_cv` behind a setting, where there is one.
fn argument(setting: RunSetting) -> Option<&'static str> {
    match setting {
        RunSetting::Keep => Some("keep="),
        RunSetting::Audit => Some("audit=False"),
        RunSetting::Target => Some("y="),
        RunSetting::Group => Some("groups="),
        RunSetting::Time => Some("time="),
        RunSetting::Model | RunSetting::Step => Some("param_grid="),
        RunSetting::Outer | RunSetting::Folds => Some("outer="),
        RunSetting::Inner => Some("inner="),
        RunSetting::Metric => Some("scoring="),
        RunSetting::Tune => Some("tune="),
        RunSetting::Permutations => Some("permutations="),
        _ => None,
    }
}

/// Runs here, unless there is a `dispatch`: that is given the number of jobs, and returns their
/// records. There is a model only if the candidates are native.
#[pyfunction]
pub(crate) fn nested_cv(
    py: Python,
    run: Run,
    threads: usize,
    dispatch: Option<Py<PyAny>>,
) -> PyResult<(Findings, Option<Model>)> {
    let session = Session::new(threads)?;
    let (caller, is_native) = (session.caller().clone(), run.objects.is_none());
    run.with_plan(py, session, move |plan, cx| {
        let result = match dispatch {
            None => plan.run(cx)?,
            Some(dispatch) => {
                let jobs = plan.jobs();
                let stored: Vec<PyBackedBytes> =
                    caller.call(move |py| dispatch.bind(py).call1((jobs,))?.extract())?;
                let records = stored.iter().map(|bytes| Record::from_bytes(bytes));
                plan.assemble(records.collect::<Result<Vec<_>>>()?, cx)?
            }
        };
        let (findings, pipeline) = result.into_parts();
        Ok((Findings(findings), is_native.then_some(Model(pipeline))))
    })
}

/// The records of some of a run's jobs.
#[pyfunction]
pub(crate) fn run_jobs(
    py: Python,
    run: Run,
    jobs: Vec<usize>,
    threads: usize,
) -> PyResult<Vec<Vec<u8>>> {
    run.with_plan(py, Session::new(threads)?, move |plan, cx| {
        jobs.par_iter().map(|&job| Ok(plan.run_job(job, cx)?.to_bytes())).collect()
    })
}
