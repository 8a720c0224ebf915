//! The [`Plan`]: a run as a list of jobs.

use std::fmt;
use std::sync::OnceLock;

use nestcv_core::{Context, Dataset, Error, ErrorKind, Result, Split};
use rayon::prelude::*;

use crate::assemble;
use crate::plan::{ARITHMETIC_VERSION, Procedure, Settings, fingerprint};
use crate::results::{NestedResult, Outline};
use crate::run::{FirstStage, Job, Record, Work, outer_loop, refit};

/// A checked design, bound to its data and ready to run.
///
/// Its jobs are independent, so they can run in any order, at any time and on any machine.
///
/// ```
/// # use nestcv_core::{Context, Dataset, ndarray::Array2};
/// # use nestcv_nested::{NestedCv, Record};
/// # let x = Array2::from_shape_fn((60, 1), |(row, _)| row as f64);
/// # let data = Dataset::regression(x, (0..60).map(|row| (row as f64).sqrt()))?;
/// # let space = nestcv_search::Space::grid([10.0, 1.0].map(nestcv_learners::Ridge::new));
/// let (plan, cx) = (NestedCv::new(space).plan(&data)?, Context::new());
/// assert_eq!(plan.outline().design.fits, 11 * (2 * 5 + 1) + 3 * (2 * 3 + 1));
///
/// let mut records = Vec::new();
/// for job in (0..plan.jobs()).rev() {
///     let stored = plan.run_job(job, &cx)?.to_bytes();
///     records.push(Record::from_bytes(&stored)?);
/// }
/// assert_eq!(plan.assemble(records, &cx)?.to_json(), plan.run(&cx)?.to_json());
/// # Ok::<(), nestcv_core::Error>(())
/// ```
pub struct Plan {
    procedure: Procedure,
    jobs: Vec<Job>,
    fingerprint: OnceLock<String>,
}

impl Plan {
    pub(crate) fn new(settings: &Settings, data: &Dataset) -> Result<Self> {
        let mut procedure = Procedure::new(settings, data)?;
        let jobs = Job::all(&procedure);
        let mut fits = refit::fits(&procedure);
        for job in &jobs {
            fits = fits.saturating_add(job.fits(&procedure));
        }
        procedure.outline.design.fits = fits;
        Ok(Self { procedure, jobs, fingerprint: OnceLock::new() })
    }

    /// What will be run, and the number of fits.
    pub fn outline(&self) -> &Outline {
        &self.procedure.outline
    }

    /// The outer splits.
    pub fn splits(&self) -> &[Split] {
        &self.procedure.loops.splits
    }

    /// Runs every job on rayon's threads, and assembles the result.
    pub fn run(&self, cx: &Context) -> Result<NestedResult> {
        let work = self.jobs.par_iter().with_max_len(1).map(|job| job.run(&self.procedure, cx));
        self.finish(work.collect::<Result<_>>()?, cx)
    }

    /// The score of each outer fold and nothing more, as scikit-learn's `cross_val_score` gives.
    pub fn fold_scores(&self, cx: &Context) -> Result<Vec<f64>> {
        outer_loop(&self.procedure, &self.procedure.data, self.splits(), cx)
    }

    /// The number of jobs: the final search, each outer fold, the thirds that measure instability,
    /// the batches of the Bates interval and of the permutation test, and then the folds and thirds
    /// of any always-kept columns alone and confounds alone.
    pub fn jobs(&self) -> usize {
        self.jobs.len()
    }

    /// The number of fits that a job reports as progress. [`assemble`](Self::assemble) reports the
    /// rest of [`Design::fits`](crate::Design::fits).
    ///
    /// # Panics
    /// If there is no such job.
    pub fn fits_in(&self, job: usize) -> usize {
        self.jobs[job].fits(&self.procedure)
    }

    /// Runs one of the [`jobs`](Self::jobs).
    pub fn run_job(&self, job: usize, cx: &Context) -> Result<Record> {
        let Some(planned) = self.jobs.get(job) else {
            let remedy = format!("number the {} jobs from 0", self.jobs());
            return Err(Error::setting(format!("there is no job {job}"), remedy));
        };
        let work = planned.run(&self.procedure, cx)?;
        Ok(Record::new(self.fingerprint(), job, work))
    }

    /// Makes the result from one record of each job, in any order.
    ///
    /// Only all the records together settle the final candidate, so its fits are made here: on all
    /// rows, and in each outer fold if more than one metric is reported. No model has to be stored.
    pub fn assemble(
        &self,
        records: impl IntoIterator<Item = Record>,
        cx: &Context,
    ) -> Result<NestedResult> {
        let mut slots = vec![None; self.jobs()];
        for record in records {
            let job = record.job();
            if record.arithmetic_version() != ARITHMETIC_VERSION {
                return Err(from_another_version(&record));
            }
            if !self.owns(&record) {
                return Err(self.not_owned());
            }
            if slots[job].replace(record.into_work()).is_some() {
                return Err(wrong_records(format!("there are two records of job {job}")));
            }
        }
        if let Some(job) = slots.iter().position(Option::is_none) {
            return Err(wrong_records(format!("there is no record of job {job}")));
        }
        self.finish(slots.into_iter().flatten().collect(), cx)
    }

    /// Whether a record comes from a plan with the same [`fingerprint`](Self::fingerprint).
    pub fn owns(&self, record: &Record) -> bool {
        record.fingerprint() == self.fingerprint() && record.job() < self.jobs()
    }

    /// A hash of the data, the splits of both loops, the candidates, every other setting and the
    /// [`ARITHMETIC_VERSION`]. Learners, steps and metrics of your own are told apart by what
    /// they say of themselves. A learner or step that has fields and no `describe` makes the
    /// fingerprint unique to its space, and to the clones of that.
    pub fn fingerprint(&self) -> &str {
        self.fingerprint.get_or_init(|| fingerprint(&self.procedure))
    }

    fn not_owned(&self) -> Error {
        let error = wrong_records("a record is from other data or settings");
        if self.procedure.search.space().undescribed_ids().is_empty() {
            return error;
        }
        error.or("implement `describe` for your learners and steps, so that they are recognised")
    }

    /// Takes the work of every job, in order.
    fn finish(&self, work: Vec<Work>, cx: &Context) -> Result<NestedResult> {
        let first = FirstStage::new(work);
        let second = refit::run(&self.procedure, &first, cx)?;
        Ok(assemble::result(&self.procedure, first, second))
    }
}

fn wrong_records(problem: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidFile, problem, "give one record for each job of this plan")
}

fn from_another_version(record: &Record) -> Error {
    let problem = format!(
        "the record of job {} is from another version of nestcv, whose arithmetic may differ \
         (version {}, not {ARITHMETIC_VERSION})",
        record.job(),
        record.arithmetic_version(),
    );
    Error::new(ErrorKind::InvalidFile, problem, "run that job again with this version")
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.outline(), f)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("design", &self.outline().design).finish_non_exhaustive()
    }
}
