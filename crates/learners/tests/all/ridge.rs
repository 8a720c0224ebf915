use ndarray::{Array2, array};
use nestcv_core::{Context, Dataset, ErrorKind, Learner, Model, Saved, Split, Task, check_sweep};
use nestcv_learners::{Amount, Ridge, load_model};
use serde_json::json;

use crate::common::*;

fn grid() -> Vec<Ridge> {
    [10.0, 0.0, 1e-3, 1.0, 1.0, 1e6, 1e308].map(Ridge::new).into()
}

fn coefficients(ridge: Ridge, train: &Dataset) -> Array2<f64> {
    ridge.fit(train, &Context::new()).unwrap().coefficients().unwrap().to_owned()
}

#[test]
fn fit_and_sweep_match_scikit_learn_and_exact_arithmetic() {
    for (name, case) in fixture("ridge").as_object().unwrap() {
        let (train, x) = problem(case);
        let grid: Vec<_> = numbers(&case["alphas"]).into_iter().map(Ridge::new).collect();
        for (i, swept) in sweep(&grid, &train, x.view()).into_iter().enumerate() {
            println!("{name}: {}", grid[i].describe());
            let expected = numbers(&case["predictions"][i]);
            assert_close(swept.unwrap().values().unwrap(), &expected, 1e-8);
            assert_close(predict(&grid[i], &train, x.view()).values().unwrap(), &expected, 1e-8);
        }
    }
}

#[test]
fn sweep_agrees_with_fit_on_any_shape() {
    for (rows, columns) in [(1, 1), (1, 4), (2, 1), (2, 2), (3, 7), (40, 40), (300, 35), (20, 700)]
    {
        let train = regression(rows, columns, 1);
        for new in [0, 1, 9] {
            check_sweep(&grid(), &train, normal(new, columns, 2).view(), 1e-7).unwrap();
        }
    }
    let many: Vec<_> = (1..300).map(|i| Ridge::new(f64::from(i))).collect();
    check_sweep(&many, &regression(30, 4, 1), normal(4, 5, 2).t(), 1e-10).unwrap();
}

#[test]
fn no_penalty_gives_the_shortest_coefficients_that_fit() {
    // y = 5 a, and the columns are a, 2 a and a constant: the shortest solution is along (1, 2, 0).
    let a = normal(50, 1, 3);
    let x = a.dot(&array![[1.0, 2.0, 0.0]]) + 0.1;
    let train = Dataset::regression(x, 5.0 * &a).unwrap();
    assert_close(&coefficients(Ridge::new(0.0), &train), &[1.0, 2.0, 0.0], 1e-12);

    // A full set of indicators, among many rows: the shortest effects are those that sum to 0.
    let x = Array2::from_shape_fn((30_000, 3), |(i, j)| f64::from(i % 7 % 3 == j));
    let train = Dataset::regression(x.clone(), x.dot(&array![1.0, 2.0, 6.0])).unwrap();
    assert_close(&coefficients(Ridge::new(0.0), &train), &[-2.0, -1.0, 3.0], 1e-10);
}

#[test]
fn constant_features_predict_the_mean() {
    for columns in [2, 5] {
        let train = Dataset::regression(Array2::from_elem((3, columns), 0.1), [1.0, 2.0, 6.0]);
        for prediction in sweep(&grid(), &train.unwrap(), normal(1, columns, 1).view()) {
            assert_close(prediction.unwrap().values().unwrap(), &[3.0], 1e-12);
        }
    }
}

#[test]
fn a_large_offset_changes_nothing() {
    for (rows, columns) in [(80, 6), (12, 40)] {
        let (train, x) = (regression(rows, columns, 4), normal(5, columns, 5));
        let far = Dataset::regression(&train.x() + 1e9, train.values().unwrap().to_vec()).unwrap();
        let far_x = &x + 1e9;
        check_sweep(&grid(), &far, far_x.view(), 1e-5).unwrap();
        for ridge in grid() {
            let (near, far) =
                (predict(&ridge, &train, x.view()), predict(&ridge, &far, far_x.view()));
            assert_close(far.values().unwrap(), near.values().unwrap(), 1e-5);
        }
    }
}

#[test]
fn a_relative_alpha_is_a_multiple_of_the_mean_eigenvalue() {
    let tall = Dataset::regression(array![[-1.0, 0.0], [0.0, 6.0], [1.0, 0.0]], [1.0, 2.0, 4.0]);
    let wide = Dataset::regression(array![[0.0, 0.0, 0.0], [2.0, 2.0, 4.0]], [1.0, 2.0]);
    for (train, scale) in [(tall.unwrap(), (2.0 + 24.0) / 2.0), (wide.unwrap(), 12.0)] {
        let expected = coefficients(Ridge::new(0.5 * scale), &train);
        let relative = coefficients(Ridge::new(Amount::Relative(0.5)), &train);
        assert_close(&relative, expected.as_slice().unwrap(), 1e-12);
    }
    assert_eq!(Ridge::new(Amount::Relative(0.5)).describe().to_string(), "ridge alpha=0.5*scale");
}

#[test]
fn threads_change_no_bit() {
    let many: Vec<_> = (0..300).map(|i| Ridge::new(f64::from(i))).collect();
    assert_threads_agree(&many, &regression(200, 10, 1), normal(9, 10, 2).view());
    let (train, x) = (regression(400, 3_500, 1), normal(3, 3_500, 2));
    assert_threads_agree(&grid(), &train, x.view());
    check_sweep(&[Ridge::new(1.0)], &train, x.view(), 1e-9).unwrap();
}

#[test]
fn a_large_lone_fold_that_is_cut_up_for_threads_gives_the_same_fit() {
    let (data, x) = (regression(10_000, 520, 1), normal(3, 520, 2));
    let (test, train) = (0..10_000).partition(|row| row % 10 == 0);
    let splits = [Split::new(train, test)];
    let fit = |data: &Dataset| predict(&Ridge::new(1.0), &data.subset(&splits[0].train), x.view());
    let (cut_up, whole) = (fit(&data.shared_between(&splits)), fit(&data));
    assert_close(cut_up.values().unwrap(), whole.values().unwrap(), 1e-10);
}

#[test]
fn bad_input_is_refused() {
    let (train, cx) = (regression(10, 2, 1), Context::new());
    for alpha in [-1.0, f64::NAN, f64::INFINITY] {
        let outcomes = sweep(&[Ridge::new(alpha), Ridge::new(1.0)], &train, train.x());
        assert_eq!(outcomes[0].as_ref().unwrap_err().kind(), ErrorKind::InvalidSetting);
        assert!(outcomes[1].is_ok());
    }
    let ridge = Ridge::new(1.0);
    assert!(ridge.validate(Task::Classification).is_err());
    let missing = Dataset::regression(array![[1.0], [f64::NAN]], [1.0, 2.0]).unwrap();
    for bad in [missing, train.subset(&[])] {
        assert_eq!(ridge.fit(&bad, &cx).unwrap_err().kind(), ErrorKind::InvalidData);
    }
    let model = ridge.fit(&train, &cx).unwrap();
    for x in [array![[1.0]], array![[1.0, f64::NAN]], array![[f64::INFINITY, 1.0]]] {
        assert_eq!(model.predict(x.view()).unwrap_err().kind(), ErrorKind::InvalidData);
    }
    cx.cancel();
    assert_eq!(ridge.fit(&train, &cx).unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn a_model_survives_saving_and_a_damaged_one_is_refused() {
    for columns in [4, 30] {
        let x = normal(5, columns, 2);
        assert_survives_saving(&Ridge::new(0.3), &regression(20, columns, 1), x.view());
    }
    let load = |intercepts: &[f64], seen: Option<[bool; 3]>| {
        let state = json!({
            "coefficients": array![[1.0, 2.0]],
            "intercepts": intercepts,
            "classes_seen": seen,
            "converged": true,
        });
        load_model(&Saved::new("linear", &state).unwrap(), 2, seen.map(|seen| seen.len())).is_ok()
    };
    assert!(load(&[0.5], None) && load(&[0.5], Some([true, false, true])));
    assert!(!load(&[], None) && !load(&[f64::NAN], None));
    assert!(!load(&[0.5], Some([false; 3])) && !load(&[0.5], Some([true; 3])));
}
