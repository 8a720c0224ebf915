//! A step and a learner that note which rows reach them. The first feature is the row's number.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use nestcv::ndarray::{Array1, Array2, ArrayView2, Axis};
use nestcv::prelude::*;
use nestcv::search::ConfoundRemoval;
use nestcv::{ColumnRole, Features, Mapping, Result, Split, Transform};
use proptest::prelude::*;

use crate::common::{cases, normal, ridges};
use crate::threshold::THRESHOLDS;

type RowSet = BTreeSet<usize>;

#[derive(Default)]
struct Log {
    /// The rows of each fit, of a step or a learner.
    fits: Vec<RowSet>,
    /// The rows behind each prediction, through the step too, and the rows that it was for.
    predictions: Vec<(RowSet, RowSet)>,
}

#[derive(Clone, Default)]
struct Spy {
    log: Arc<Mutex<Log>>,
    /// The rows that a leaky step was fitted on beforehand.
    prefitted: Option<RowSet>,
}

struct Fitted {
    log: Arc<Mutex<Log>>,
    fit: usize,
    task: Task,
}

fn numbers(x: ArrayView2<f64>, column: usize) -> RowSet {
    x.column(column).iter().map(|&number| number as usize).collect()
}

impl Spy {
    fn fitted_on(&self, rows: RowSet, task: Task) -> Fitted {
        let fits = &mut self.log.lock().unwrap().fits;
        fits.push(rows);
        Fitted { log: self.log.clone(), fit: fits.len() - 1, task }
    }
}

impl Transform for Spy {
    fn fit(&self, train: &Dataset, _: &Context) -> Result<Box<dyn Mapping>> {
        let rows = self.prefitted.clone().unwrap_or(numbers(train.x(), 0));
        Ok(Box::new(self.fitted_on(rows, train.task())))
    }
}

impl Mapping for Fitted {
    /// Signs the second feature, so that the learner can tell which fit prepared its rows.
    fn apply(&self, x: &Features) -> Result<Features> {
        let mut cells = x.view().to_owned();
        cells.column_mut(1).fill(self.fit as f64);
        x.with_cells(cells)
    }
}

impl Learner for Spy {
    type Model = Fitted;

    fn fit(&self, train: &Dataset, _: &Context) -> Result<Fitted> {
        Ok(self.fitted_on(numbers(train.x(), 0), train.task()))
    }
}

impl Model for Fitted {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        let mut log = self.log.lock().unwrap();
        let fits = numbers(x, 1).into_iter().chain([self.fit]);
        let behind = fits.flat_map(|fit| log.fits[fit].clone()).collect();
        log.predictions.push((behind, numbers(x, 0)));
        if self.task == Task::Survival {
            return Ok(Prediction::from_risk_scores(vec![0.0; x.nrows()]));
        }
        Ok(Prediction::from_labels(vec![0; x.nrows()]).with_margins(Array2::zeros((x.nrows(), 2))))
    }
}

/// The first leak in the log of one search, which for an outer fold has a `split`.
fn leak(log: &Log, data: &Dataset, split: Option<&Split>) -> Option<&'static str> {
    let test: RowSet = split.iter().flat_map(|split| split.test.clone()).collect();
    let keys = |of: &[usize], rows: &RowSet| rows.iter().map(|&row| of[row]).collect::<RowSet>();
    if log.fits.iter().any(|rows| !rows.is_disjoint(&test)) {
        return Some("a test row was fitted on");
    }
    let on_test = log.predictions.iter().filter(|(_, rows)| !rows.is_disjoint(&test));
    if on_test.count() != split.iter().count() {
        return Some("the test rows were not predicted exactly once");
    }
    log.predictions.iter().find_map(|(behind, graded)| {
        let (groups, times) = (data.rows().groups(), data.rows().times());
        if !behind.is_disjoint(graded) {
            Some("a row reached the fit that it grades")
        } else if groups.is_some_and(|of| !keys(of, behind).is_disjoint(&keys(of, graded))) {
            Some("a group reached the fit that it grades")
        } else {
            let looks_ahead = |of| keys(of, behind).last() >= keys(of, graded).first();
            times.is_some_and(looks_ahead).then_some("a fit saw the future")
        }
    })
}

/// Runs the final search and each outer fold alone, and gives the leak in each.
fn leaks(cv: &NestedCv, spy: &Spy, data: &Dataset) -> Vec<Option<&'static str>> {
    let plan = cv.plan(data).unwrap();
    let splits = [None].into_iter().chain(plan.splits().iter().map(Some));
    let watch = |(job, split)| {
        plan.run_job(job, &Context::new()).unwrap();
        let log = std::mem::take(&mut *spy.log.lock().unwrap());
        assert!(!log.predictions.is_empty(), "the spy saw nothing");
        leak(&log, data, split)
    };
    splits.enumerate().map(watch).collect()
}

fn numbered(rows: usize) -> Dataset {
    let x = Array2::from_shape_fn((rows, 2), |(row, _)| row as f64);
    Dataset::classification(x, (0..rows).map(|row| row % 3 == 0)).unwrap()
}

/// The same rows, with a time to an event. Every run of three rows has a comparable pair.
fn followed(data: &Dataset) -> Dataset {
    let rows = 0..data.nrows();
    let times = rows.clone().map(|row| (row % 7 * 100 + row) as f64);
    data.with_target(Target::from_events(times, rows.map(|row| row % 5 != 0)).unwrap()).unwrap()
}

fn spied(spy: &Spy, learners: usize, steps: usize) -> NestedCv {
    let space = Space::grid(vec![spy.clone(); learners]).after_each(vec![spy.clone(); steps]);
    NestedCv::new(space).metric(Accuracy)
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn no_held_out_row_reaches_a_fit(
        rows in 48..90_usize, design in 0..13, (outer, inner) in (2..5_usize, 2..4_usize),
        seed: u32, learners in 1..4_usize, steps in 1..3_usize, calibrates: bool,
        threshold in prop::option::of(prop::sample::select(THRESHOLDS)),
        is_censored in prop::bool::weighted(0.25),
    ) {
        // A single row has no C index.
        let is_censored = is_censored && design != 2;
        // Those folds are the classes, so one of them leaves a rule nothing to choose from.
        let threshold = threshold.filter(|_| (design, outer) != (5, 3) && !is_censored);
        let (spy, data) = (Spy::default(), numbered(rows));
        let cv = spied(&spy, learners, steps).seed(seed);
        let (cv, data) = if is_censored { (cv.metric(UnoC), followed(&data)) } else { (cv, data) };
        let cv = if calibrates && !is_censored { cv.tune(LogLoss) } else { cv };
        // A rule that read in-sample or test risks would have to ask for them.
        let cv = if let Some(threshold) = threshold { cv.threshold(threshold) } else { cv };
        let counted = cv.clone().outer_folds(outer).inner_folds(inner);
        let grouped = data.clone().with_groups((0..rows).map(|row| row * 7 % 13)).unwrap();
        // Unsorted, with two rows a time.
        let time = |row: usize| (rows - row) / 2;
        let timed = data.clone().with_times((0..rows).map(time)).unwrap();
        let both = timed.clone().with_groups((0..rows).map(|row| (rows - row) / 3)).unwrap();
        let (cv, data) = match design {
            0 => (counted.repeats(2), data),
            1 => (counted.split(Scheme::KFold), data),
            2 => (cv.split(Scheme::LeaveOneOut), data),
            3 => (cv.split(Scheme::HoldOut), data),
            4 => (cv.outer(ShuffleSplit::new(outer, 0.3).seed(seed)), data),
            5 => (cv.outer(Predefined::new((0..rows).map(|row| row % outer))), data),
            6 => (counted.repeats(2), grouped),
            7 => (cv.split(Scheme::LeaveOneOut).inner(GroupKFold::new(inner)), grouped),
            8 => (cv.split(Scheme::HoldOut), grouped),
            9 => (cv.gap(1), timed),
            10 => (cv.outer(Forward::new(outer).window(6)), timed),
            11 => (cv.split(Scheme::HoldOut), timed),
            _ => (cv, both),
        };
        let found: Vec<_> = leaks(&cv, &spy, &data).into_iter().flatten().collect();
        prop_assert!(found.is_empty(), "{found:?}");
    }
}

#[test]
fn the_thirds_share_no_training_row_and_predict_none() {
    let grouped = numbered(180).with_groups((0..180).map(|row| row * 7 % 31)).unwrap();
    for data in [numbered(90), followed(&numbered(90)), grouped] {
        let spy = Spy::default();
        let cv = spied(&spy, 2, 1);
        let cv = if data.task() == Task::Survival { cv.metric(CIndex) } else { cv };
        let plan = cv.plan(&data).unwrap();
        let mut trained = Vec::new();
        for job in 1 + plan.splits().len()..plan.jobs() {
            plan.run_job(job, &Context::new()).unwrap();
            let log = std::mem::take(&mut *spy.log.lock().unwrap());
            assert_eq!(leak(&log, &data, None), None);
            let rows: RowSet = log.fits.iter().flatten().copied().collect();
            assert!(rows.len() < data.nrows() / 2);
            trained.extend(rows);
        }
        trained.sort_unstable();
        assert_eq!(trained, Vec::from_iter(0..data.nrows()));
    }
}

#[test]
fn no_held_out_row_reaches_the_models_of_some_columns_alone() {
    let x = Array2::from_shape_fn((180, 3), |(row, _)| row as f64);
    let plain = Dataset::classification(x, (0..180).map(|row| row % 3 == 0)).unwrap();
    let grouped = plain.clone().with_groups((0..180).map(|row| row * 7 % 31)).unwrap();
    let timed = plain.clone().with_times((0..180).rev()).unwrap();
    for data in [plain, grouped, timed] {
        let spy = Spy::default();
        let cv = spied(&spy, 2, 1).outer_folds(3).inner_folds(2).unaudited();
        let main_jobs = cv.plan(&data).unwrap().jobs();
        let kept = data.clone().with_always(["x0", "x1"]).unwrap();
        // The removal leaves nothing of the rows' numbers to the main search.
        for (data, first) in [(kept, 0), (data.with_confounds(["x0", "x1"]).unwrap(), main_jobs)] {
            let plan = cv.plan(&data).unwrap();
            assert!(plan.jobs() >= main_jobs + 3);
            for job in first..plan.jobs() {
                plan.run_job(job, &Context::new()).unwrap();
                let log = std::mem::take(&mut *spy.log.lock().unwrap());
                let split = job.checked_sub(main_jobs).and_then(|fold| plan.splits().get(fold));
                assert!(!log.predictions.is_empty(), "the spy saw nothing");
                assert_eq!(leak(&log, &data, split), None, "job {job}");
            }
        }
    }
}

/// A learner that knows its rows by their targets, and notes how its one feature goes with `age`.
#[derive(Clone)]
struct AgeSpy {
    age: Array1<f64>,
    covariances: Arc<Mutex<Vec<f64>>>,
}

impl Learner for AgeSpy {
    type Model = <Ridge as Learner>::Model;

    fn fit(&self, train: &Dataset, cx: &Context) -> Result<Self::Model> {
        assert_eq!(train.ncols(), 1, "the confound reached a learner");
        let rows: Vec<usize> = train.values().unwrap().iter().map(|&row| row as usize).collect();
        let age = self.age.select(Axis(0), &rows);
        let covariance = (&age - age.mean().unwrap()).dot(&train.x().column(0));
        self.covariances.lock().unwrap().push(covariance);
        Ridge::new(1.0).fit(train, cx)
    }
}

#[test]
fn confounds_are_measured_on_just_the_rows_of_each_fit() {
    // A residual is orthogonal to age over the rows of its regression, and over no others.
    let mut x = normal(120, 2, 1);
    let age = x.column(0).to_owned();
    x.column_mut(1).scaled_add(1.0, &age);
    let data = Dataset::regression(x, (0..120).map(f64::from)).unwrap();
    let data = data.with_confounds(["x0"]).unwrap();
    let largest_covariance = |data: &Dataset| {
        let spy = AgeSpy { age: age.clone(), covariances: Arc::default() };
        let cv = NestedCv::new(Space::grid([spy.clone(), spy.clone()])).unaudited();
        cv.alone(ColumnRole::Confound, ridges()).outer_folds(3).inner_folds(3).run(data).unwrap();
        let covariances = spy.covariances.lock().unwrap();
        assert!(covariances.len() > 2 * 3 * 3);
        covariances.iter().map(|it| it.abs()).fold(0.0, f64::max)
    };
    assert!(largest_covariance(&data) < 1e-9);

    let (_, beforehand) = ConfoundRemoval::fit(data.features(), &Context::new()).unwrap();
    assert!(largest_covariance(&data.with_features(beforehand).unwrap()) > 1.0);
}

#[test]
fn the_spies_catch_a_step_that_was_fitted_before_splitting() {
    let spy = Spy { prefitted: Some((0..30).collect()), ..Spy::default() };
    let found = leaks(&spied(&spy, 2, 1).outer_folds(2), &spy, &numbered(30));
    let (last, fold) = ("a row reached the fit that it grades", "a test row was fitted on");
    assert_eq!(found, [Some(last), Some(fold), Some(fold)]);
}

#[test]
fn the_spies_catch_groups_and_times_that_were_not_declared() {
    let (spy, data) = (Spy::default(), numbered(30));
    spied(&spy, 1, 1).plan(&data).unwrap().run_job(0, &Context::new()).unwrap();
    let log = spy.log.lock().unwrap();
    let grouped = data.clone().with_groups((0..30).map(|row| row / 5)).unwrap();
    assert_eq!(leak(&log, &grouped, None), Some("a group reached the fit that it grades"));
    assert_eq!(leak(&log, &data.with_times(0..30).unwrap(), None), Some("a fit saw the future"));
}
