//! Seeded data, fixtures and assertions that the tests of all learners share.

use std::sync::Mutex;

use ndarray::{Array1, Array2, ArrayView2};
use nestcv_core::{Context, Dataset, Learner, Model, Prediction, Result, Saved};
use nestcv_learners::load_model;
use rand_distr::{Distribution, StandardNormal};
use rand_mt::Mt64;
use serde_json::Value;

/// Independent standard normal cells.
pub(crate) fn normal(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut rng = Mt64::new(seed);
    Array2::from_shape_simple_fn((rows, columns), || StandardNormal.sample(&mut rng))
}

/// Normal features, and a target that is linear in the first five, plus noise.
pub(crate) fn regression(rows: usize, columns: usize, seed: u64) -> Dataset {
    let x = normal(rows, columns, seed);
    let weights =
        Array1::from_shape_fn(columns, |j| if j < 5 { 1.0 / (j + 1) as f64 } else { 0.0 });
    let y = x.dot(&weights) + 0.5 * &normal(rows, 1, !seed).column(0) + 3.0;
    Dataset::regression(x, y).unwrap()
}

/// Overlapping normal clouds. Row `i` is of class `i % classes`.
pub(crate) fn classification(rows: usize, columns: usize, classes: usize, seed: u64) -> Dataset {
    let centers = normal(classes, columns, !seed) * (1.5 / (columns as f64).sqrt());
    let mut x = normal(rows, columns, seed);
    for (i, mut row) in x.rows_mut().into_iter().enumerate() {
        row += &centers.row(i % classes);
    }
    Dataset::classification(x, (0..rows).map(|i| i % classes)).unwrap()
}

/// The contents of `tests/fixtures/{name}.json`.
pub(crate) fn fixture(name: &str) -> Value {
    let path = format!("{}/tests/fixtures/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

/// The numbers in a JSON list, or in a list of lists, row by row. A null is NaN.
pub(crate) fn numbers(json: &Value) -> Vec<f64> {
    match json.as_array() {
        Some(items) => items.iter().flat_map(numbers).collect(),
        None if json.is_null() => vec![f64::NAN],
        None => vec![json.as_f64().unwrap()],
    }
}

/// A JSON list of rows.
pub(crate) fn matrix(rows: &Value) -> Array2<f64> {
    let shape = (rows.as_array().unwrap().len(), numbers(&rows[0]).len());
    Array2::from_shape_vec(shape, numbers(rows)).unwrap()
}

/// A JSON list of class indices.
pub(crate) fn labels(json: &Value) -> Vec<usize> {
    serde_json::from_value(json.clone()).unwrap()
}

/// The training set and the rows to predict of a problem that `common.py` made.
pub(crate) fn problem(json: &Value) -> (Dataset, Array2<f64>) {
    let train = match json["y"][0].is_u64() {
        true => Dataset::classification(matrix(&json["x"]), labels(&json["y"])),
        false => Dataset::regression(matrix(&json["x"]), numbers(&json["y"])),
    };
    (train.unwrap(), matrix(&json["new"]))
}

/// Fits and predicts.
pub(crate) fn predict(learner: &impl Learner, train: &Dataset, x: ArrayView2<f64>) -> Prediction {
    learner.fit(train, &Context::new()).unwrap().predict(x).unwrap()
}

/// What a sweep emits, in the order of the grid.
pub(crate) fn sweep<L: Learner>(
    grid: &[L],
    train: &Dataset,
    x: ArrayView2<f64>,
) -> Vec<Result<Prediction>> {
    let emitted = Mutex::new(vec![None; grid.len()]);
    let emit = |index: usize, outcome| emitted.lock().unwrap()[index] = Some(outcome);
    L::sweep(grid, train, x, &Context::new(), &emit).unwrap();
    emitted.into_inner().unwrap().into_iter().map(Option::unwrap).collect()
}

#[track_caller]
pub(crate) fn assert_close<'a>(
    actual: impl IntoIterator<Item = &'a f64>,
    expected: &[f64],
    tolerance: f64,
) {
    let actual: Vec<_> = actual.into_iter().collect();
    assert_eq!(actual.len(), expected.len());
    for (i, (&actual, expected)) in actual.into_iter().zip(expected).enumerate() {
        assert!((actual - expected).abs() <= tolerance, "number {i} is {actual}, not {expected}");
    }
}

/// The model predicts the same bits after a trip through JSON, and loads for no other shape.
#[track_caller]
pub(crate) fn assert_survives_saving(learner: &impl Learner, train: &Dataset, x: ArrayView2<f64>) {
    let model = learner.fit(train, &Context::new()).unwrap();
    let json = serde_json::to_string(&model.save().unwrap()).unwrap();
    let saved: Saved = serde_json::from_str(&json).unwrap();
    let classes = train.target().classes().map(|classes| classes.names.len());
    let loaded = load_model(&saved, train.ncols(), classes).unwrap();
    assert_eq!(loaded.predict(x).unwrap(), model.predict(x).unwrap());
    assert!(load_model(&saved, train.ncols() + 1, classes).is_err());
    assert!(load_model(&saved, train.ncols(), classes.xor(Some(2))).is_err());
}

/// A sweep emits the same bits on 1, 2 and 7 threads.
#[track_caller]
pub(crate) fn assert_threads_agree<L: Learner>(grid: &[L], train: &Dataset, x: ArrayView2<f64>) {
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        // A dataset remembers sums, so each run gets one that has none yet.
        let train = train.with_target(train.target().clone()).unwrap();
        pool.install(|| sweep(grid, &train, x))
    });
    assert!(one == two && one == seven, "the predictions depend on the number of threads");
}

/// Runs a `test` with each width of vector that this CPU has, scalars included.
pub(crate) fn at_every_width(test: impl FnMut() + Send) {
    // The width holds for one thread, so all parallel work has to stay on that one.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    pool.install(|| nestcv_numeric::at_every_width(test));
}
