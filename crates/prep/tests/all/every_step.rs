//! What holds for all the steps alike.

use ndarray::{Array2, array};
use nestcv_core::{
    Column, Context, Dataset, ErrorKind, Features, Mapping, Raw, Saved, Split, Target, Task,
    Transform,
};
use nestcv_prep::{Impute, OneHot, Pca, SelectBest, Standardize, load_mapping};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::*;

/// Columns of noise and then a categorical one, with some cells missing in each.
fn raw_cells(rows: usize, columns: usize, seed: u32) -> Array2<f64> {
    let mut x = noise(rows, columns, seed).mapv(|cell| if cell > 3.5 { NAN } else { cell / 3.0 });
    x.column_mut(columns - 1).mapv_inplace(|cell| (cell.abs() * 3.0).floor());
    x
}

fn raw_dataset(x: Array2<f64>, target: Target) -> Dataset {
    let numeric = (1..x.ncols()).map(|j| Column::numeric(format!("x{j}")));
    let columns = numeric.chain([Column::categorical("level", ["a", "b", "c", "d", "e"])]);
    Dataset::new(Features::new(x).unwrap().with_columns(columns).unwrap(), target).unwrap()
}

/// Fits all five steps in a row, and returns each mapping with the features that it takes.
fn pipeline(impute: Impute, mut train: Dataset) -> Vec<(Box<dyn Mapping>, Features)> {
    type Fit<'a> = &'a dyn Fn(&Dataset) -> Box<dyn Mapping>;
    let steps: [Fit; 5] = [
        &|train| fit(impute, train),
        &|train| fit(OneHot, train),
        &|train| fit(Standardize, train),
        &|train| fit(SelectBest::new(train.ncols() - 1), train),
        &|train| fit(Pca::new(2), train),
    ];
    let fit_next = |step: Fit| {
        let (mapping, input) = (step(&train), train.features().clone());
        train = train.with_features(mapping.apply(&input).unwrap()).unwrap();
        (mapping, input)
    };
    steps.into_iter().map(fit_next).collect()
}

fn any_impute() -> impl Strategy<Value = Impute> {
    prop::sample::select(vec![Impute::mean(), Impute::median(), Impute::most_frequent()])
}

fn target(task: Task, numbers: &[f64]) -> Target {
    let labels = numbers.iter().map(|&number| usize::from(number > 0.0)).collect();
    match task {
        Task::Classification => Target::from_indices(labels, vec!["a".into(), "b".into()]).unwrap(),
        Task::Regression => Target::from_values(numbers.to_vec()).unwrap(),
        Task::Survival => Target::Survival {
            times: numbers.iter().map(|number| number.abs()).collect(),
            events: labels.iter().map(|&label| label == 1).collect(),
        },
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn held_out_rows_change_no_bit_of_what_is_fitted(
        (rows, columns, seed) in (6..40_usize, 3..20_usize, any::<u32>()),
        task in prop::sample::select(vec![Task::Classification, Task::Regression]),
        impute in any_impute(),
    ) {
        let split = |fold| {
            let (test, train) = (0..rows).partition(|row| row % 3 == fold);
            Split::new(train, test)
        };
        let splits = [0, 1, 2].map(split);
        let fitted = |x: &Array2<f64>, y: &[f64]| -> Vec<String> {
            let data = raw_dataset(x.clone(), target(task, y)).shared_between(&splits);
            // Another fold goes first, so the shared sums already cover the held-out rows.
            pipeline(impute, data.subset(&splits[1].train));
            let steps = pipeline(impute, data.subset(&splits[0].train));
            steps.iter().map(|(mapping, _)| json(&**mapping)).collect()
        };
        let (mut x, mut y) = (raw_cells(rows, columns, seed), noise(1, rows, !seed).row(0).to_vec());
        let before = fitted(&x, &y);
        for &row in &splits[0].test {
            x.row_mut(row).fill(999_999_999.0);
            x[[row, columns - 1]] = 4.0;
            y[row] *= -1e9;
        }
        prop_assert_eq!(&fitted(&x, &y), &before);
        x.row_mut(splits[0].train[0]).fill(999_999_999.0);
        prop_assert_ne!(&fitted(&x, &y), &before);
    }

    #[test]
    fn loaded_steps_give_the_same_bits_and_columns(
        (rows, columns, seed) in (4..40_usize, 3..20_usize, any::<u32>()),
        impute in any_impute(),
    ) {
        let labels = Target::from_labels((0..rows + 5).map(|row| row % 2)).unwrap();
        let data = raw_dataset(raw_cells(rows + 5, columns, seed), labels);
        let mut x = data.features().clone();
        for (mapping, input) in pipeline(impute, data.subset(&Vec::from_iter(0..rows))) {
            let saved: Saved = serde_json::from_str(&json(&*mapping)).unwrap();
            let loaded = load_mapping(&saved, input.columns()).unwrap();
            let reloaded = loaded.apply(&x).unwrap();
            let no_rows = loaded.apply(&x.subset(&[])).unwrap();
            x = mapping.apply(&x).unwrap();
            prop_assert_eq!(reloaded.view().mapv(f64::to_bits), x.view().mapv(f64::to_bits));
            prop_assert_eq!(reloaded.columns(), x.columns());
            prop_assert_eq!(no_rows.columns(), x.columns());
            prop_assert_eq!(loaded.kept(), mapping.kept());
        }
    }
}

#[test]
fn a_step_with_nothing_to_do_returns_the_very_same_cells() {
    let train = dataset(noise(8, 3, 0)).subset(&[1, 2, 5, 6]);
    let idle =
        [fit(Impute::median(), &train), fit(OneHot, &train), fit(SelectBest::new(3), &train)];
    for mapping in idle {
        assert_eq!(mapping.apply(train.features()).unwrap().view().as_ptr(), train.x().as_ptr());
    }
}

#[test]
fn a_table_of_another_width_is_refused() {
    let train = raw_dataset(raw_cells(10, 4, 0), Target::from_values([1.0; 10]).unwrap());
    for (mapping, input) in pipeline(Impute::mean(), train) {
        for width in [input.ncols() - 1, input.ncols() + 1] {
            let error = mapping.apply(&Features::new(noise(2, width, 0)).unwrap()).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InvalidData);
        }
    }
}

#[test]
fn a_step_fits_exactly_the_raw_cells_that_it_accepts() {
    fn check(step: impl Transform, accepted: Raw) {
        let incomplete = dataset(array![[1.0, 2.0], [NAN, 3.0]]);
        let categories = dataset(array![[0.0], [1.0]]);
        let categories = categories.with_columns([Column::categorical("a", ["x", "y"])]).unwrap();
        let fits = |train| step.fit(train, &Context::new()).is_ok();
        assert_eq!(Raw { missing: fits(&incomplete), categories: fits(&categories) }, accepted);
        assert_eq!(step.accepts(), accepted);
    }
    check(Impute::median(), Raw::ALL);
    check(OneHot, Raw::ALL);
    check(Standardize, Raw::ALL);
    check(SelectBest::new(1), Raw::NONE);
    check(Pca::new(1), Raw::NONE);
}

#[test]
fn long_fits_can_be_cancelled() {
    let cx = Context::new();
    cx.cancel();
    let raw = raw_dataset(raw_cells(40, 4, 0), Target::from_values([1.0; 40]).unwrap());
    let clean = dataset(noise(8, 3, 0));
    let outcomes = [
        Impute::median().fit(&raw, &cx),
        OneHot.fit(&raw, &cx),
        SelectBest::new(1).fit(&clean, &cx),
        Pca::new(1).fit(&clean, &cx),
    ];
    for outcome in outcomes {
        assert_eq!(outcome.err().unwrap().kind(), ErrorKind::Cancelled);
    }
}

#[test]
fn steps_describe_themselves() {
    assert_eq!(Impute::most_frequent().describe().to_string(), "impute strategy=most-frequent");
    assert_eq!(OneHot.describe().to_string(), "one-hot");
    assert_eq!(Standardize.describe().to_string(), "standardize");
    assert_eq!(SelectBest::new(10).describe().to_string(), "select k=10");
    assert_eq!(Pca::new(3).describe().to_string(), "pca components=3");
}
