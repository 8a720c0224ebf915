//! From Python's description of a run to a plan.

use std::sync::Arc;

use nestcv::folds::Predefined;
use nestcv::nested::{Note, NoteKind, Plan};
use nestcv::search::Space;
use nestcv::spec::{Forecast, SpaceSpec};
use nestcv::{Context, Dataset, Provenance, Result, Subgroups};
use nestcv_frontend::{Wording, notes};
use nestcv_table::Loaded;
use pyo3::prelude::*;

use crate::covariates;
use crate::frames::ReadFrame;
use crate::metrics::{MetricSpec, metrics};
use crate::objects::Objects;
use crate::options::{Options, argument, argument_for_estimators};
use crate::samples::counting_left_out;
use crate::session::{Caller, Session, raise};
use crate::space::{self, Part, PythonLearner};
use crate::splitters::SplitterSpec;
use crate::table::Table;

/// Python's `Run`: all that a plan is made from.
#[derive(FromPyObject)]
pub(crate) struct Run<'py> {
    table: Data<'py>,
    candidates: Candidates,
    /// Absent if the candidates are native.
    objects: Option<Bound<'py, PyAny>>,
    is_drawn: bool,
    positive: Option<String>,
    outer: Option<Loop>,
    inner: Option<Loop>,
    metrics: Vec<MetricSpec>,
    tuned: Option<MetricSpec>,
    notes: Vec<String>,
    unmatched: usize,
    keep: Vec<String>,
    /// Each is Python's `Subgroups`. A frame that was read has its own.
    subgroups: Vec<(String, Vec<String>, Vec<Option<usize>>)>,
    options: Options,
}

/// A frame that the table reader has read, or a table that Python has made.
#[derive(FromPyObject)]
#[allow(clippy::large_enum_variant, reason = "there is one for each run")]
pub(crate) enum Data<'py> {
    Read(PyRef<'py, ReadFrame>),
    Made(Table<'py>),
}

impl Data<'_> {
    pub(crate) fn dataset(self, py: Python, session: &Session) -> Result<Dataset> {
        match self {
            Self::Read(frame) => Ok(frame.loaded.dataset.clone()),
            Self::Made(table) => table.dataset(py, session),
        }
    }

    fn loaded(&self) -> Option<Arc<Loaded>> {
        match self {
            Self::Read(frame) => Some(frame.loaded.clone()),
            Self::Made(_) => None,
        }
    }
}

/// nestcv's own families, or the parts of each of scikit-learn's estimators.
#[derive(FromPyObject)]
pub(crate) enum Candidates {
    Families(Families),
    Estimators(Vec<Vec<Part>>),
}

/// Python's `Families`.
#[derive(FromPyObject)]
pub(crate) struct Families {
    models: Vec<String>,
    steps: Vec<String>,
    scale: bool,
    draws: Option<usize>,
    seed: u32,
}

impl Families {
    pub(crate) fn spec(self) -> SpaceSpec {
        let mut spec = SpaceSpec::new();
        for model in self.models {
            spec = spec.model(model);
        }
        for step in self.steps {
            spec = spec.step(step);
        }
        if !self.scale {
            spec = spec.unscaled();
        }
        if let Some(draws) = self.draws {
            spec = spec.random(draws, self.seed);
        }
        spec
    }
}

#[derive(FromPyObject)]
enum Loop {
    Count(usize),
    Splitter(SplitterSpec),
    /// Python's `GivenFolds`.
    Given {
        fold_of_row: Vec<usize>,
        name: Option<String>,
    },
}

/// A plan, with what else a run reports.
pub(crate) struct Planned {
    pub(crate) plan: Plan,
    pub(crate) data: Dataset,
    pub(crate) forecast: Option<Forecast>,
    pub(crate) table: Option<Arc<Loaded>>,
    /// Whether the candidates are native, so that a model can be saved.
    pub(crate) is_native: bool,
    pub(crate) wording: Wording,
}

impl Run<'_> {
    /// Plans the run, and then does `work` with the plan.
    pub(crate) fn with_plan<T: Send + 'static>(
        self,
        py: Python,
        session: Session,
        work: impl FnOnce(Planned, &Context) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (caller, table) = (session.caller(), self.table.loaded());
        let wording: Wording = if table.is_some() { argument } else { argument_for_estimators };
        let refused = |error: nestcv::Error| raise(error.worded(wording));

        let mut data = self.table.dataset(py, &session).map_err(refused)?;
        data = counting_left_out(data, self.unmatched);
        if table.is_none() {
            data = data.with_kept(self.keep).map_err(refused)?;
        }
        if let Some(class) = self.positive {
            data = data.with_positive(class).map_err(refused)?;
        }

        let (mut objects, mut spec) = (None, None);
        let cv = match self.candidates {
            Candidates::Families(families) => {
                let spec = spec.insert(families.spec());
                session.briefly(py, || spec.nested_cv(&data)).map_err(refused)?
            }
            Candidates::Estimators(candidates) => {
                let space;
                (space, objects) = estimators(&candidates, self.objects, caller)?;
                let space = if self.is_drawn { space.marked_as_drawn() } else { space };
                covariates::nested_cv(space, &data).map_err(refused)?
            }
        };
        let mut cv = self.options.apply(cv.wording(wording)).map_err(refused)?;
        cv = match self.outer {
            None => cv,
            Some(Loop::Count(folds)) => cv.outer_folds(folds),
            Some(Loop::Splitter(spec)) => cv.outer(spec.splitter(caller)),
            Some(Loop::Given { fold_of_row, name }) => {
                let known = data.provenance().clone();
                data = data.with_provenance(Provenance { folds: known.folds.or(name), ..known });
                cv.outer(Predefined::new(&fold_of_row))
            }
        };
        cv = match self.inner {
            None => cv,
            Some(Loop::Count(folds)) => cv.inner_folds(folds),
            Some(Loop::Splitter(spec)) => cv.inner(spec.splitter(caller)),
            Some(Loop::Given { .. }) => unreachable!("only the outer folds can be given"),
        };
        if let Some(table) = &table {
            cv = notes::with_table(cv, table, wording);
        }
        for (column, names, indices) in self.subgroups {
            cv = cv.by(Subgroups::from_indices(column, names, indices).map_err(refused)?);
        }
        for message in self.notes {
            cv = cv.note(Note::new(NoteKind::Data, message));
        }
        cv = cv.metrics(metrics(self.metrics, caller)?);
        if let Some(metric) = self.tuned {
            cv = cv.tune(metric.metric(caller.clone()).map_err(refused)?);
        }
        if objects.is_some() {
            // The user gets their own estimator back, so that is what must be graded.
            cv = cv.uncalibrated();
        }

        session.run(py, move |cx| {
            let plan_and_work = || {
                let plan = cv.plan(&data)?;
                if let Some(objects) = &objects {
                    objects.announce(&plan.outline().design)?;
                }
                let forecast = spec.and_then(|spec| spec.forecast(&data, &plan));
                work(
                    Planned { plan, data, forecast, table, is_native: objects.is_none(), wording },
                    cx,
                )
            };
            plan_and_work().map_err(|error| error.worded(wording))
        })
    }
}

/// The space of scikit-learn's estimators, and the objects that fit those that are not native.
fn estimators(
    candidates: &[Vec<Part>],
    objects: Option<Bound<PyAny>>,
    caller: &Caller,
) -> PyResult<(Space, Option<Objects>)> {
    let Some(python) = objects else {
        return Ok((space::native(candidates).map_err(raise)?, None));
    };
    let learners: Vec<PythonLearner> = python.getattr("learners")?.extract()?;
    let objects = Objects { python: Arc::new(python.unbind()), caller: caller.clone() };
    Ok((space::foreign(candidates, &learners, &objects).map_err(raise)?, Some(objects)))
}
