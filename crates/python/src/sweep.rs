//! The native ends of candidates, on one fold that Python's steps have prepared.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};

use nestcv::ndarray::ArrayView2;
use nestcv::search::Space;
use nestcv::{Context, Dataset, Emit, Error, Features, Prediction, Result, Target};
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::arrays::{Matrix, Truth};
use crate::outputs::Fields;
use crate::session::{SIGNAL_WAIT, thread_pool};
use crate::sources::Sources;
use crate::space::{self, Part};

/// Threads that sweep folds while Python prepares the next ones.
#[pyclass(frozen, module = "nestcv._native")]
pub(crate) struct Sweeper {
    pool: ThreadPool,
    cx: Context,
}

#[pymethods]
impl Sweeper {
    /// With 0 threads, there is one for each core.
    #[new]
    fn new(threads: usize) -> PyResult<Self> {
        Ok(Self { pool: thread_pool(threads)?, cx: Context::new() })
    }

    #[getter]
    fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Starts to fit the candidates on `train` and to predict `held_out`. Both are copied first,
    /// so that nothing which Python does to them later can matter.
    fn start(
        &self,
        candidates: Vec<Vec<Part>>,
        train: Matrix,
        target: Truth,
        held_out: Matrix,
    ) -> Sweep {
        let copy = |cells: ArrayView2<f64>| Ok(cells.as_standard_layout().into_owned());
        let (train, target) = (train.lend().features(None, copy), target.read());
        let columns = train.as_ref().ok().map(|train| train.columns().clone());
        let held_out = held_out.lend().features(columns, copy);
        let (sender, outcomes) = mpsc::channel();
        let cx = self.cx.clone();
        self.pool.spawn(move || {
            let count = candidates.len();
            // Nobody is listening if the run was interrupted.
            let emit = |position, outcome| drop(sender.send((position, outcome)));
            let work = || sweep(candidates, train?, target?, held_out?, &cx, &emit);
            let panicked = |_| Err(Error::fit("the native fit panicked", "please report it"));
            if let Err(error) = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked) {
                (0..count).for_each(|position| emit(position, Err(error.clone())));
            }
        });
        Sweep { outcomes: Mutex::new(outcomes) }
    }

    /// Stops the sweeps that are still running, without waiting for them.
    fn cancel(&self) {
        self.cx.cancel();
    }
}

/// A candidate that does not suit the cells, as when some are missing, fails by itself.
fn sweep(
    candidates: Vec<Vec<Part>>,
    train: Features,
    target: Target,
    held_out: Features,
    cx: &Context,
    emit: &Emit,
) -> Result<()> {
    let train = Dataset::new(train, target)?;
    let suited = |candidates: &[Vec<Part>]| -> Result<Space> {
        let space = space::native(candidates)?;
        space.validate(train.task())?;
        train.features().require(space.accepts())?;
        held_out.require(space.accepts())?;
        Ok(space)
    };
    if let Ok(space) = suited(&candidates) {
        return space.sweep(&train, &held_out, cx, emit);
    }
    let (mut positions, mut kept) = (Vec::new(), Vec::new());
    for (position, candidate) in candidates.into_iter().enumerate() {
        match suited(std::slice::from_ref(&candidate)) {
            Ok(_) => {
                positions.push(position);
                kept.push(candidate);
            }
            Err(error) => emit(position, Err(error)),
        }
    }
    let emit_kept = |index: usize, outcome| emit(positions[index], outcome);
    space::native(&kept)?.sweep(&train, &held_out, cx, &emit_kept)
}

/// Yields each candidate's position, its prediction or why there is none, and whether it converged.
/// A sweep that fails as a whole yields a failure for all of them, even after a prediction.
#[pyclass(frozen, module = "nestcv._native")]
pub(crate) struct Sweep {
    outcomes: Mutex<Receiver<(usize, Result<Prediction>)>>,
}

#[derive(IntoPyObject)]
enum Outcome<'py> {
    Predicted(Fields<'py>),
    Failed(String),
}

#[pymethods]
impl Sweep {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<(usize, Outcome<'py>, bool)>> {
        let receive = || self.outcomes.lock().expect("not poisoned").recv_timeout(SIGNAL_WAIT);
        let (position, outcome) = loop {
            match py.detach(receive) {
                Ok(received) => break received,
                Err(RecvTimeoutError::Timeout) => py.check_signals()?,
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
            }
        };
        let converged = outcome.as_ref().map_or(true, Prediction::converged);
        let outcome = match outcome {
            Ok(prediction) if prediction.is_finite() => {
                Outcome::Predicted(Fields::of(py, &prediction, &Sources::default()))
            }
            Ok(_) => Outcome::Failed("the native prediction is not finite".into()),
            Err(error) => Outcome::Failed(error.to_string()),
        };
        Ok(Some((position, outcome, converged)))
    }
}
