//! Seeded data and assertions that the tests share.

use std::fmt::Debug;

use nestcv::learners::{MarginLoss, TiedTimes};
use nestcv::ndarray::{Array2, ArrayView2};
use nestcv::nested::{Findings, NoteKind};
use nestcv::prelude::*;
use nestcv::{ErrorKind, Result};
use proptest::test_runner::{Config, RngSeed};
use rand_distr::{Distribution, Exp1, StandardNormal};
use rand_mt::Mt64;

/// The same few cases on every run.
pub(crate) fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Independent standard normal cells.
pub(crate) fn normal(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut rng = Mt64::new(seed);
    Array2::from_shape_simple_fn((rows, columns), || StandardNormal.sample(&mut rng))
}

/// Alternating classes, whose means in the first feature are `distance` apart.
pub(crate) fn two_classes(rows: usize, columns: usize, distance: f64, seed: u64) -> Dataset {
    let mut x = normal(rows, columns, seed);
    (0..rows).for_each(|row| x[[row, 0]] += distance * (row % 2) as f64);
    Dataset::classification(x, (0..rows).map(|row| row % 2)).unwrap()
}

/// The first feature minus the second, plus noise of 0.5.
pub(crate) fn linear(rows: usize, columns: usize, seed: u64) -> Dataset {
    let x = normal(rows, columns, seed);
    let y = &x.column(0) - &x.column(1) + 0.5 * &normal(rows, 1, !seed).column(0);
    Dataset::regression(x, y).unwrap()
}

/// Times whose log hazard is `signal` times the first feature. About a third are censored.
pub(crate) fn censored(rows: usize, columns: usize, signal: f64, seed: u64) -> Dataset {
    let (x, mut rng) = (normal(rows, columns, seed), Mt64::new(!seed));
    let (mut times, mut events) = (Vec::new(), Vec::new());
    for cell in x.column(0) {
        let [event, end]: [f64; 2] = [Exp1.sample(&mut rng), Exp1.sample(&mut rng)];
        let (event, end) = (event * (-signal * cell).exp(), 2.0 * end);
        times.push(event.min(end));
        events.push(event <= end);
    }
    Dataset::survival(x, times, events).unwrap()
}

/// Noise, of which the first `positives` rows are of class 1.
pub(crate) fn rare(rows: usize, positives: usize) -> Dataset {
    Dataset::classification(normal(rows, 3, 1), (0..rows).map(|row| u8::from(row < positives)))
        .unwrap()
}

/// A table from `data/`, whose last column is the class.
pub(crate) fn table(name: &str) -> Dataset {
    let path = format!("{}/../../data/{name}.csv", env!("CARGO_MANIFEST_DIR"));
    let (mut cells, mut labels) = (Vec::new(), Vec::new());
    for record in csv::Reader::from_path(path).unwrap().records().map(Result::unwrap) {
        cells.extend(record.iter().take(record.len() - 1).map(|cell| cell.parse::<f64>().unwrap()));
        labels.push(record[record.len() - 1].to_string());
    }
    let shape = (labels.len(), cells.len() / labels.len());
    Dataset::classification(Array2::from_shape_vec(shape, cells).unwrap(), labels).unwrap()
}

pub(crate) fn fixture_path(name: &str) -> String {
    format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub(crate) fn neighbours() -> Space {
    Space::grid([5, 1].map(Knn::new))
}

pub(crate) fn ridges() -> Space {
    Space::grid([100.0, 1.0, 0.01].map(Ridge::new))
}

pub(crate) fn logistic() -> Space {
    Space::grid([0.1, 10.0].map(Logistic::new))
}

pub(crate) fn coxes() -> Space {
    Space::grid([1.0, 0.01].map(|alpha| Cox::new(alpha).l1_ratio(0.0)))
}

/// Whether `metric` is for times to an event.
pub(crate) fn is_for_survival(metric: &dyn Metric) -> bool {
    metric.check(censored(20, 1, 0.0, 1).target()).is_ok()
}

/// A small grid of every built-in learner for `task`, with each of its solvers.
pub(crate) fn every_learner(task: Task) -> Space {
    let weighted = Knn::new(3).weights(Weights::Distance).distance(Distance::Manhattan);
    let knn = Space::grid([Knn::new(3), weighted]);
    let relative = Amount::Relative;
    let carts = Space::grid([Cart::default().max_leaves(4), Cart::default().ccp_alpha(0.01)]);
    let for_both = knn.or(carts).or(Space::grid([Pls::new(1), Pls::new(3).scale(true)]));
    match task {
        Task::Classification => for_both
            .or(Space::grid([
                Logistic::new(1.0).class_weight(ClassWeight::Balanced),
                Logistic::new(relative(3.0)).l1_ratio(1.0),
                Logistic::new(1.0).l1_ratio(0.5),
            ]))
            .or(Space::grid([LinearSvc::new(1.0), LinearSvc::new(0.1).loss(MarginLoss::Hinge)]))
            .or(Space::grid([RidgeClassifier::new(1.0)]))
            .or(Space::grid([Lda::new(0.0), Lda::new(0.3), Lda::new(Shrinkage::Auto)]))
            .or(Space::grid([Svc::rbf(), Svc::linear().c(0.1), Svc::poly().degree(2)])),
        Task::Regression => for_both
            .or(Space::grid([Ridge::new(1.0), Ridge::new(relative(0.1))]))
            .or(Space::grid([ElasticNet::lasso(relative(0.3)), ElasticNet::new(0.1)]))
            .or(Space::grid([Svr::rbf().epsilon(relative(0.1)), Svr::linear().c(0.1)])),
        Task::Survival => Space::grid([
            Cox::new(0.3).l1_ratio(0.0),
            Cox::new(relative(0.3)),
            Cox::new(0.1).l1_ratio(0.5).ties(TiedTimes::Breslow),
        ]),
    }
}

/// A small grid of every learner that takes missing cells and categories as they are.
pub(crate) fn every_raw_learner() -> Space {
    Space::grid([DecisionTree::new().max_depth(2), DecisionTree::new()])
        .or(Space::grid([
            Forest::new(3).min_samples_leaf(3),
            Forest::new(5),
            Forest::new(5).max_features(0.5),
        ]))
        .or(Space::grid([ExtraTrees::new(2).bootstrap(true), ExtraTrees::new(4)]))
        .or(Space::grid([
            Boosting::new(2).min_samples_leaf(3),
            Boosting::new(4).min_samples_leaf(3),
            Boosting::new(3).min_samples_leaf(2).subsample(0.7).max_features(0.3).l2(1.0),
        ]))
}

/// `space` as it is, and after each built-in step.
pub(crate) fn after_every_step(space: Space) -> Space {
    (space.clone())
        .or(space.clone().after_each([1, 3].map(SelectBest::new)))
        .or(space.after_each([1, 2].map(Pca::new)))
        .after(Standardize)
        .after(OneHot)
        .after_each([Impute::mean(), Impute::median(), Impute::most_frequent()])
}

/// `data` with a categorical last column and some missing cells.
pub(crate) fn untidy(data: &Dataset) -> Dataset {
    let (mut x, last) = (data.x().to_owned(), data.ncols() - 1);
    x.column_mut(last).mapv_inplace(|cell| (cell.abs() * 2.0).floor().min(3.0));
    (0..data.nrows()).step_by(7).for_each(|row| x[[row, row % data.ncols()]] = f64::NAN);
    let numeric = (0..last).map(|j| Column::numeric(format!("x{j}")));
    let columns: Vec<_> =
        numeric.chain([Column::categorical("kind", ["a", "b", "c", "d"])]).collect();
    data.with_features(nestcv::Features::from_columns(x, columns).unwrap()).unwrap()
}

/// The messages of the notes of one kind, joined.
pub(crate) fn note(findings: &Findings, kind: NoteKind) -> String {
    findings
        .notes
        .iter()
        .filter(|note| note.kind == kind)
        .map(|note| note.message.as_str())
        .collect()
}

#[track_caller]
pub(crate) fn assert_refused<T: Debug>(outcome: Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

#[track_caller]
pub(crate) fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected} ± {tolerance}");
}

/// A learner made of a function from the training data to one prediction for every row.
#[derive(Clone)]
pub(crate) struct Constant(pub(crate) &'static str, pub(crate) fn(&Dataset) -> Result<f64>);

pub(crate) struct Always(f64);

impl Learner for Constant {
    type Model = Always;

    fn fit(&self, train: &Dataset, _: &Context) -> Result<Always> {
        self.1(train).map(Always)
    }

    fn describe(&self) -> Description {
        Description::new(self.0)
    }
}

impl Model for Always {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        Ok(Prediction::from_values(vec![self.0; x.nrows()]))
    }
}

/// A prediction's values, or else its scores for each class.
pub(crate) fn numbers(prediction: &Prediction) -> Vec<f64> {
    let scores = prediction.ranking().into_iter().flatten();
    prediction.values().unwrap_or_default().iter().chain(scores).copied().collect()
}
