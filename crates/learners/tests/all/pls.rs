//! Partial least squares against scikit-learn, least squares and its own sweep.

use ndarray::{Array2, Axis, array, concatenate, s};
use nestcv_core::{Context, Dataset, Learner, Prediction, Task, check_sweep};
use nestcv_learners::{Pls, Ridge};

use crate::common::*;

/// The values, or the margins that have an output of their own.
fn outputs(prediction: &Prediction) -> Vec<f64> {
    match prediction.margins() {
        Some(margins) if margins.ncols() == 2 => margins.column(1).to_vec(),
        Some(margins) => margins.iter().copied().collect(),
        None => prediction.values().unwrap().to_vec(),
    }
}

/// The number of components decides whether products are formed, so the sizes take each way.
#[test]
fn matches_scikit_learn() {
    let fixture = fixture("latent");
    let sizes = labels(&fixture["sizes"]);
    for case in fixture["pls"].as_object().unwrap().values() {
        let (plain, x) = problem(case);
        let kept = plain.clone().with_always(["x0", "x1"]).unwrap();
        for (name, train) in [("plain", &plain), ("scaled", &plain), ("always", &kept)] {
            let Some(expected) = case[name].as_array() else { continue };
            let grid: Vec<_> =
                sizes.iter().map(|&it| Pls::new(it).scale(name == "scaled")).collect();
            let swept = sweep(&grid, train, x.view());
            for ((pls, swept), expected) in grid.iter().zip(swept).zip(expected) {
                assert_close(&outputs(&predict(pls, train, x.view())), &numbers(expected), 1e-8);
                assert_close(&outputs(&swept.unwrap()), &numbers(expected), 1e-8);
            }
        }
    }
}

#[test]
fn matches_the_pls_package_on_spectra() {
    let case = &fixture("spectra");
    let (train, x) = problem(case);
    let grid: Vec<_> = (1..=20).map(Pls::new).collect();
    let swept = sweep(&grid, &train, x.view()).into_iter();
    let predictions: Vec<f64> = swept.flat_map(|it| outputs(&it.unwrap())).collect();
    assert_close(&predictions, &numbers(&case["predictions"]), 1e-6);
}

#[test]
fn a_sweep_agrees_with_fits() {
    let sizes = [3, 1, 0, 12, 3, 40, 2];
    let grid: Vec<_> =
        [false, true].iter().flat_map(|&it| sizes.map(|n| Pls::new(n).scale(it))).collect();
    for (rows, columns) in [(60, 4), (90, 30), (30, 90), (25, 25), (2, 5), (1, 3), (20, 1)] {
        let x = normal(5, columns, 2);
        let classes = classification(rows.max(3), columns, 3, 1);
        for train in [regression(rows, columns, 1), classes] {
            at_every_width(|| check_sweep(&grid, &train, x.view(), 1e-8).unwrap());
            if columns > 3 {
                let train = train.with_always(["x1", "x3"]).unwrap();
                check_sweep(&grid, &train, x.view(), 1e-8).unwrap();
            }
        }
    }
    assert_threads_agree(&grid, &regression(40, 300, 3), normal(5, 300, 4).view());
}

#[test]
fn more_components_than_the_rank_give_the_shortest_least_squares() {
    for (rows, columns) in [(40, 6), (12, 50), (200, 60)] {
        // A copy, a sum and a constant beside each table, far from 0.
        let padded = |x: Array2<f64>| {
            let sum = x.sum_axis(Axis(1)).insert_axis(Axis(1));
            concatenate![Axis(1), x, x.slice(s![.., ..2]), sum, Array2::zeros((x.nrows(), 1))] + 0.1
        };
        let (values, classes) = (regression(rows, columns, 5), classification(rows, columns, 3, 5));
        let x = normal(4, columns + 4, 6);
        for size in [columns + 4, usize::MAX] {
            let train =
                Dataset::regression(padded(values.x().to_owned()), values.values().unwrap());
            let train = train.unwrap();
            let expected = outputs(&predict(&Ridge::new(0.0), &train, x.view()));
            assert_close(&outputs(&predict(&Pls::new(size), &train, x.view())), &expected, 1e-8);

            let labels = classes.labels().unwrap();
            let train = Dataset::classification(padded(classes.x().to_owned()), labels).unwrap();
            let prediction = predict(&Pls::new(size), &train, x.view());
            for (class, margins) in prediction.margins().unwrap().columns().into_iter().enumerate()
            {
                let signs = labels.iter().map(|&label| if label == class { 1.0 } else { -1.0 });
                let train = Dataset::regression(train.x().to_owned(), signs.collect::<Vec<f64>>());
                let expected = outputs(&predict(&Ridge::new(0.0), &train.unwrap(), x.view()));
                assert_close(margins, &expected, 1e-8);
            }
        }
    }
}

#[test]
fn units_that_differ_by_many_digits_lose_no_column() {
    let even = regression(50, 6, 7);
    let units = array![1.0, 1e9, 1e-6, 1.0, 1e5, 1.0];
    let uneven = Dataset::regression(&even.x() * &units, even.values().unwrap()).unwrap();
    let x = normal(4, 6, 8);
    let expected = outputs(&predict(&Ridge::new(0.0), &even, x.view()));
    assert_close(&outputs(&predict(&Pls::new(6), &uneven, (x * units).view())), &expected, 1e-6);
}

#[test]
fn a_target_that_is_fitted_exactly_takes_no_more_components() {
    let x = array![[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]];
    for (y, expected) in [([5.0, 5.0, 1.0, 1.0], 9.0), ([0.1; 4], 0.1)] {
        let train = Dataset::regression(x.clone(), y).unwrap();
        for size in 1..=3 {
            let prediction = predict(&Pls::new(size), &train, array![[3.0, 7.0]].view());
            assert_close(&outputs(&prediction), &[expected], 1e-12);
        }
    }
}

#[test]
fn constant_features_give_the_mean() {
    for columns in [2, 9, 40] {
        let train = Dataset::regression(Array2::from_elem((3, columns), 0.1), [1.0, 2.0, 6.0]);
        let (train, x) = (train.unwrap(), normal(1, columns, 1));
        let grid = [Pls::new(1), Pls::new(5).scale(true)];
        check_sweep(&grid, &train, x.view(), 1e-12).unwrap();
        for pls in grid {
            assert_close(&outputs(&predict(&pls, &train, x.view())), &[3.0], 1e-12);
        }
    }
}

#[test]
fn a_class_with_no_training_rows_is_never_predicted() {
    let (all, x) = (classification(40, 5, 4, 9), normal(30, 5, 10));
    for seen in [&[0, 2, 3][..], &[1, 3], &[2]] {
        let rows: Vec<usize> = (0..40).filter(|row| seen.contains(&(row % 4))).collect();
        let train = all.subset(&rows);
        check_sweep(&[Pls::new(1), Pls::new(3)], &train, x.view(), 1e-10).unwrap();
        let mut predicted = predict(&Pls::new(3), &train, x.view()).labels().unwrap().to_vec();
        predicted.sort_unstable();
        predicted.dedup();
        assert_eq!(predicted, seen);
    }
}

#[test]
fn it_is_saved_and_refuses_what_it_cannot_fit() {
    for train in [regression(20, 30, 1), classification(30, 4, 3, 1)] {
        assert_survives_saving(&Pls::new(3), &train, normal(3, train.ncols(), 2).view());
    }
    let error = Pls::new(0).fit(&regression(10, 2, 1), &Context::new()).unwrap_err();
    assert_eq!(error.problem(), "components is 0");
    let (train, grid) = (regression(10, 2, 1), [2, 3].map(|size| Pls::new(size).strict(true)));
    check_sweep(&grid, &train, train.x(), 1e-10).unwrap();
    let error = grid[1].fit(&train, &Context::new()).unwrap_err();
    assert_eq!(error.problem(), "10 rows by 2 columns lack 3 components");
    assert!(Pls::new(1).validate(Task::Survival).is_err());
}
