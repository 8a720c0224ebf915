use ndarray::{Array2, ArrayView2};
use nestcv_core::{Context, Dataset, Features, Mapping, Result, Transform};
use rand::RngExt;
use rand_mt::Mt;
use serde::Deserialize;

pub(crate) const NAN: f64 = f64::NAN;

/// One case of `fixtures/steps.py`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Case {
    train: Vec<Vec<Option<f64>>>,
    new: Vec<Vec<Option<f64>>>,
    expected: Vec<Vec<Option<f64>>>,
    pub(crate) target: Vec<f64>,
    pub(crate) kept: Vec<Vec<usize>>,
}

impl Case {
    pub(crate) fn named(name: &str) -> Self {
        let all: serde_json::Value =
            serde_json::from_str(include_str!("../fixtures/steps.json")).unwrap();
        Self::deserialize(&all[name]).unwrap()
    }

    pub(crate) fn train(&self) -> Array2<f64> {
        matrix(&self.train)
    }

    /// Checks that `mapping` does to the new rows what scikit-learn did.
    pub(crate) fn check(&self, mapping: &dyn Mapping, tolerance: f64) {
        let mapped = map(mapping, matrix(&self.new));
        assert_close(mapped.view(), matrix(&self.expected).view(), tolerance);
    }
}

fn matrix(rows: &[Vec<Option<f64>>]) -> Array2<f64> {
    Array2::from_shape_fn((rows.len(), rows[0].len()), |(i, j)| rows[i][j].unwrap_or(NAN))
}

/// Multiples of 1/1024 between -4 and 4, to which 1e9 can be added exactly.
pub(crate) fn noise(rows: usize, columns: usize, seed: u32) -> Array2<f64> {
    let mut rng = Mt::new(seed);
    Array2::from_shape_simple_fn((rows, columns), || {
        f64::from(rng.random_range(-4096..4096)) / 1024.0
    })
}

/// A dataset whose rows alternate between two classes.
pub(crate) fn dataset(x: Array2<f64>) -> Dataset {
    let labels = (0..x.nrows()).map(|row| row % 2);
    Dataset::classification(x, labels).unwrap()
}

pub(crate) fn fit(step: impl Transform, train: &Dataset) -> Box<dyn Mapping> {
    step.fit(train, &Context::new()).unwrap()
}

/// The outcome for each step of the grid, which must be emitted exactly once.
pub(crate) fn sweep<T: Transform>(grid: &[T], train: &Dataset) -> Vec<Result<Box<dyn Mapping>>> {
    let mut emitted = Vec::new();
    T::sweep(grid, train, &Context::new(), &mut |index, outcome| emitted.push((index, outcome)))
        .unwrap();
    emitted.sort_by_key(|&(index, _)| index);
    assert!(emitted.iter().map(|&(index, _)| index).eq(0..grid.len()));
    emitted.into_iter().map(|(_, outcome)| outcome).collect()
}

pub(crate) fn map(mapping: &dyn Mapping, x: Array2<f64>) -> Array2<f64> {
    mapping.apply(&Features::new(x).unwrap()).unwrap().into_array()
}

pub(crate) fn names(x: &Features) -> Vec<&str> {
    x.columns().iter().map(|column| column.name.as_str()).collect()
}

pub(crate) fn json(mapping: &dyn Mapping) -> String {
    serde_json::to_string(&mapping.save().unwrap()).unwrap()
}

/// The tolerance is relative for numbers above 1. Missing cells must be missing in both.
#[track_caller]
pub(crate) fn assert_close(actual: ArrayView2<f64>, expected: ArrayView2<f64>, tolerance: f64) {
    assert_eq!(actual.dim(), expected.dim());
    for ((place, a), e) in actual.indexed_iter().zip(expected) {
        let close = (a - e).abs() <= tolerance * e.abs().max(1.0);
        assert!(close || (a.is_nan() && e.is_nan()), "{a} is not {e} at {place:?}");
    }
}
