use std::fmt;
use std::sync::OnceLock;

use nestcv_core::{Context, Dataset, Error, Features, Result};
use nestcv_search::Search;
use rayon::prelude::*;

use crate::design::{Sound, settle};
use crate::outline::{picture, tested};
use crate::record::Work;
use crate::statistics::{Bates, Permuter, Uncertainty};
use crate::{DataSummary, Design, IntervalMethod, NestedCv, NestedResult, Outline, notes};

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
/// assert_eq!(plan.outline().design.fits, 11 * (2 * 5 + 1));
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
    pub(crate) data: Dataset,
    /// What shows which rows are copies, if `data` only stands for another table.
    pub(crate) digests: Option<Dataset>,
    pub(crate) search: Search,
    pub(crate) sound: Sound,
    pub(crate) uncertainty: Uncertainty,
    pub(crate) bates: Option<Bates>,
    pub(crate) permuter: Option<Permuter>,
    pub(crate) outline: Outline,
    pub(crate) fingerprint: OnceLock<String>,
    jobs: Vec<Job>,
}

#[derive(Clone, Copy)]
enum Job {
    Final,
    Fold(usize),
    BatesRepeat(usize),
    Permutations(usize),
}

impl Plan {
    pub(crate) fn new(cv: &NestedCv, data: &Dataset) -> Result<Self> {
        if !(cv.level > 0.0 && cv.level < 1.0) {
            let problem = format!("the level is {}", cv.level);
            return Err(Error::setting(problem, "use a number between 0 and 1, such as 0.95"));
        }
        cv.space.validate(data.task())?;
        data.features().require(cv.space.accepts())?;
        let sound = settle(cv, data)?;
        sound.inner_splits.iter().try_for_each(|&splits| cv.selection.check(splits))?;
        let seed = cv.splitting.seed;
        let bates = (cv.interval == IntervalMethod::Bates).then(|| Bates::new(data, &sound, seed));
        let permuter = (cv.permutations > 0).then(|| Permuter::new(data, cv.permutations, seed));
        let (bates, permuter) = (bates.transpose()?, permuter.transpose()?);
        let jobs = ([Job::Final].into_iter())
            .chain((0..sound.splits.len()).map(Job::Fold))
            .chain((0..bates.as_ref().map_or(0, Bates::repeats)).map(Job::BatesRepeat))
            .chain((0..permuter.as_ref().map_or(0, Permuter::batches)).map(Job::Permutations));
        let search = Search::new(cv.space.clone(), sound.inner.clone(), sound.metrics[0].clone());
        let uncertainty = Uncertainty::new(data, &sound.splits, cv.level, seed);
        let mut plan = Self {
            jobs: jobs.collect(),
            outline: outline(cv, data, &sound),
            search: search.selection(cv.selection),
            data: data.clone(),
            digests: None,
            fingerprint: OnceLock::new(),
            sound,
            uncertainty,
            bates,
            permuter,
        };
        let fits = (0..plan.jobs()).map(|job| plan.fits_in(job));
        plan.outline.design.fits = fits.fold(0, usize::saturating_add);
        Ok(plan)
    }

    /// For learners that look their rows up in a table of their own: the names of that table's
    /// features, and `digests` whose rows are equal only where its rows are.
    pub fn standing_for(mut self, features: Vec<String>, digests: Features) -> Result<Self> {
        self.outline.data.features = features;
        let digests = Some(self.data.with_features(digests)?);
        Ok(Self { digests, fingerprint: OnceLock::new(), ..self })
    }

    /// What will be run, and the number of fits.
    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// The outer splits.
    pub fn splits(&self) -> &[nestcv_core::Split] {
        &self.sound.splits
    }

    /// The number of jobs: the final search, each outer fold, and then the batches of the Bates
    /// interval and of the permutation test.
    pub fn jobs(&self) -> usize {
        self.jobs.len()
    }

    /// The number of fits that a job reports as progress.
    ///
    /// # Panics
    /// If there is no such job.
    pub fn fits_in(&self, job: usize) -> usize {
        let search = |inner_splits: &usize| inner_splits * self.search.space().len() + 1;
        let (last, folds) = self.sound.inner_splits.split_last().expect("there is a final search");
        match self.jobs[job] {
            Job::Final => search(last),
            Job::Fold(fold) => search(&folds[fold]) + self.search.families().len() - 1,
            Job::BatesRepeat(_) => Bates::SEARCHES * search(last),
            Job::Permutations(batch) => {
                let reruns =
                    self.permuter.as_ref().map_or(0, |permuter| permuter.batch(batch).len());
                reruns * folds.iter().map(search).sum::<usize>()
            }
        }
    }

    /// Runs every job on rayon's threads, and assembles the result.
    pub fn run(&self, cx: &Context) -> Result<NestedResult> {
        let jobs = (0..self.jobs()).into_par_iter().with_max_len(1);
        self.assemble_work(jobs.map(|job| self.work(job, cx)).collect::<Result<_>>()?, cx)
    }

    /// The score of each outer fold and nothing more, as scikit-learn's `cross_val_score` gives.
    pub fn fold_scores(&self, cx: &Context) -> Result<Vec<f64>> {
        self.outer_loop(&self.data, &self.sound.splits, cx)
    }

    pub(crate) fn work(&self, job: usize, cx: &Context) -> Result<Work> {
        let planned = "a job is listed only with what runs it";
        match self.jobs.get(job) {
            Some(Job::Final) => {
                self.run_final(cx).map_err(|error| error.within("the final search"))
            }
            Some(&Job::Fold(fold)) => (self.run_fold(&self.sound.splits[fold], cx))
                .map(|fold| Work::Fold(Box::new(fold)))
                .map_err(|error| error.within(format_args!("outer fold {fold}"))),
            Some(&Job::BatesRepeat(repeat)) => {
                self.bates.as_ref().expect(planned).run(self, repeat, cx).map(Work::Bates)
            }
            Some(&Job::Permutations(batch)) => {
                self.permuter.as_ref().expect(planned).run(self, batch, cx).map(Work::Permutations)
            }
            None => Err(Error::setting(
                format!("there is no job {job}"),
                format!("number the {} jobs from 0", self.jobs()),
            )),
        }
    }
}

fn outline(cv: &NestedCv, data: &Dataset, sound: &Sound) -> Outline {
    let design = Design {
        outer: sound.outer.describe(data.rows()),
        inner: sound.inner.describe(data.rows()),
        outer_splits: sound.splits.len(),
        inner_splits: sound.inner_splits[sound.splits.len()],
        untested_rows: tested(&sound.splits, data.nrows()).iter().filter(|&&is| !is).count(),
        metrics: sound.metrics.iter().map(|metric| metric.name().into()).collect(),
        selection: cv.selection,
        interval: cv.interval,
        level: cv.level,
        permutations: cv.permutations,
        seed: cv.splitting.seed,
        fits: 0,
        picture: picture(data, &sound.splits),
    };
    Outline {
        data: DataSummary::of(data),
        notes: cv.notes.iter().cloned().chain(notes::on_design(cv, sound, &design)).collect(),
        candidates: (0..cv.space.len()).map(|index| cv.space.candidate(index)).collect(),
        design,
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("design", &self.outline.design).finish_non_exhaustive()
    }
}
