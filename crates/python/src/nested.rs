//! Nested cross-validation, on this machine or in jobs that run elsewhere.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use nestcv::nested::{NestedResult, Plan, Record};
use nestcv::search::Pipeline;
use nestcv::{Context, Result};
use nestcv_frontend::folder::Folder;
use nestcv_frontend::{DryRun, Jobs, Outputs, check_memory};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rayon::prelude::*;

use crate::arrays::index_array;
use crate::model::Model;
use crate::objects::Fitted;
use crate::progress::Progress;
use crate::results::Findings;
use crate::run::{Planned, Run};
use crate::session::{Caller, Session};

/// Python's `Destination`.
#[derive(FromPyObject)]
pub(crate) struct Destination {
    path: PathBuf,
    force: bool,
    /// A hash of the Python objects in the run, of which the plan's fingerprint knows too little.
    objects: Option<String>,
}

impl Destination {
    fn open(&self, plan: &Plan) -> Result<Folder> {
        let owner = match &self.objects {
            Some(objects) => format!("{}-{objects}", plan.fingerprint()),
            None => plan.fingerprint().to_owned(),
        };
        Folder::open(&self.path, &owner, self.force)
    }
}

/// Python's `Outcome`.
#[derive(IntoPyObject)]
pub(crate) struct Outcome<'py> {
    findings: Findings,
    model: Winner<'py>,
    /// The model of each outer fold with its training rows, if they were asked for.
    fold_models: Vec<(Winner<'py>, Bound<'py, PyAny>)>,
}

/// Python's `Winner`.
#[derive(IntoPyObject)]
struct Winner<'py> {
    /// A native [`Model`], or else Python's `Fitted`.
    fitted: Bound<'py, PyAny>,
    /// The position of the positive class, and the risk from which that is predicted.
    threshold: Option<(usize, f64)>,
}

impl<'py> Winner<'py> {
    fn of(py: Python<'py>, pipeline: &Pipeline) -> PyResult<Self> {
        let fitted = match pipeline.model_as::<Fitted>() {
            Some(fitted) => fitted.estimator.bind(py).clone(),
            None => Model(pipeline.clone()).into_bound_py_any(py)?,
        };
        let positive = pipeline.classes().map(|classes| classes.positive);
        Ok(Self { fitted, threshold: positive.zip(pipeline.threshold()) })
    }
}

/// Runs here, unless there is a `dispatch`: that is given a list of jobs, and yields lists of
/// their records.
#[pyfunction]
pub(crate) fn nested_cv<'py>(
    py: Python<'py>,
    run: Run<'py>,
    threads: usize,
    dispatch: Option<Py<PyAny>>,
    out: Option<Destination>,
    progress: Py<PyAny>,
) -> PyResult<Outcome<'py>> {
    let session = Session::new(threads)?;
    let caller = session.caller().clone();
    let progress = Progress { python: Arc::new(progress), caller: caller.clone() };
    let opened = Arc::new(OnceLock::new());
    let slot = opened.clone();
    let finished = run.with_plan(py, session, move |planned, cx| {
        let Planned { plan, data, forecast, table, is_native, wording } = planned;
        // The workers of a cluster have memory of their own.
        check_memory(forecast.filter(|_| dispatch.is_none()))?;
        let folder = out.map(|out| out.open(&plan)).transpose()?;
        let folder = folder.map(|folder| slot.get_or_init(|| folder));
        let jobs = Jobs::new(&plan, folder);
        let mut result = progress.during(jobs.fits_left(), jobs.resumption(), cx, |cx| {
            let warn = |problem| progress.warn(problem);
            match dispatch {
                Some(dispatch) => jobs.run_with(cx, warn, |pending, deliver| {
                    run_elsewhere(&plan, pending, dispatch, &caller, cx, deliver)
                }),
                None if folder.is_none() => plan.run(cx),
                None => jobs.run_with(cx, warn, |pending, deliver| {
                    run_here(&plan, pending, &caller, cx, deliver)
                }),
            }
        })?;
        if let Some(estimator) = result.model().model_as::<Fitted>() {
            let coefficients = estimator.coefficients_on(&data)?;
            result = result.with_coefficients(coefficients);
        }
        if let Some(folder) = folder {
            check_not_stopped(&caller)?;
            let model = is_native.then(|| result.model());
            let outputs = Outputs { findings: &result, model, table: table.as_deref(), wording };
            // The result is still in hand, so a full disk must not lose it.
            if let Err(error) = outputs.save(folder) {
                progress.warn(error.worded(wording).to_string());
            }
        }
        Ok((result, plan))
    });
    // After Ctrl-C the threads take a moment to stop, and the user may rerun at once.
    if let Some(folder) = opened.get() {
        folder.release();
    }
    let (result, plan) = finished?;
    outcome(py, result, &plan)
}

fn run_here(
    plan: &Plan,
    pending: &[usize],
    caller: &Caller,
    cx: &Context,
    deliver: &(dyn Fn(Record) + Sync),
) -> Result<()> {
    pending.par_iter().with_max_len(1).try_for_each(|&job| {
        let record = plan.run_job(job, cx)?;
        check_not_stopped(caller)?;
        deliver(record);
        Ok(())
    })
}

/// To a job, a call that Ctrl-C broke off can look like a fit that failed, and that must not be
/// saved. Python answers no call after such a one.
fn check_not_stopped(caller: &Caller) -> Result<()> {
    caller.call(|_| Ok(()))
}

fn run_elsewhere(
    plan: &Plan,
    pending: &[usize],
    dispatch: Py<PyAny>,
    caller: &Caller,
    cx: &Context,
    deliver: &(dyn Fn(Record) + Sync),
) -> Result<()> {
    let pending = pending.to_vec();
    let batches =
        caller.call(move |py| Ok(dispatch.bind(py).call1((pending,))?.try_iter()?.unbind()));
    let batches = Arc::new(batches?);
    loop {
        let batches = batches.clone();
        let batch: Option<Vec<PyBackedBytes>> = caller.call(move |py| {
            batches.bind(py).clone().next().map(|batch| batch?.extract()).transpose()
        })?;
        let Some(batch) = batch else { return Ok(()) };
        for bytes in batch {
            let record = Record::from_bytes(&bytes)?;
            // One that is not the plan's own is for `assemble` to refuse.
            if plan.owns(&record) {
                cx.advance(plan.fits_in(record.job()));
            }
            deliver(record);
        }
    }
}

fn outcome<'py>(py: Python<'py>, result: NestedResult, plan: &Plan) -> PyResult<Outcome<'py>> {
    let mut fold_models = Vec::new();
    for (model, split) in result.fold_models().iter().zip(plan.splits()) {
        fold_models.push((Winner::of(py, model)?, index_array(py, &split.train)));
    }
    let (findings, model) = result.into_parts();
    Ok(Outcome { findings: Findings(findings), model: Winner::of(py, &model)?, fold_models })
}

/// The plan of a run as text and as JSON. Nothing is fitted.
#[pyfunction]
pub(crate) fn plan(py: Python, run: Run, threads: usize) -> PyResult<(String, String)> {
    run.with_plan(py, Session::new(threads)?, |Planned { plan, forecast, .. }, _| {
        let dry_run = DryRun { outline: plan.outline(), forecast };
        Ok((dry_run.to_string(), serde_json::to_string(&dry_run).expect("a plan is plain data")))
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
    run.with_plan(py, Session::new(threads)?, move |Planned { plan, .. }, cx| {
        jobs.par_iter().map(|&job| Ok(plan.run_job(job, cx)?.to_bytes())).collect()
    })
}
