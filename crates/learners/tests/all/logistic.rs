use ndarray::{Array2, ArrayView2, Axis, array};
use nestcv_core::{Context, Dataset, ErrorKind, Learner, Model, Prediction, Task, check_sweep};
use nestcv_learners::{Amount::Relative, ClassWeight, Logistic};
use serde_json::Value;

use crate::common::*;

fn probabilities(prediction: &Prediction) -> Vec<f64> {
    prediction.probabilities().unwrap().iter().copied().collect()
}

fn with_cells(train: &Dataset, x: Array2<f64>) -> Dataset {
    Dataset::classification(x, train.labels().unwrap().to_vec()).unwrap()
}

fn breast_cancer() -> Dataset {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/breast-cancer.csv");
    let text = std::fs::read_to_string(path).unwrap();
    let (rows, labels): (Vec<_>, Vec<_>) =
        text.lines().skip(1).flat_map(|line| line.rsplit_once(',')).unzip();
    let cells = rows.iter().flat_map(|row| row.split(',')).map(|cell| cell.parse().unwrap());
    Dataset::classification(Array2::from_shape_vec((569, 30), cells.collect()).unwrap(), labels)
        .unwrap()
}

#[track_caller]
fn assert_matches(cases: &Value, train: &Dataset, x: ArrayView2<f64>) {
    let learner = |case: &Value| {
        let weight =
            if case["balanced"] == true { ClassWeight::Balanced } else { ClassWeight::None };
        Logistic::new(numbers(&case["c"])[0])
            .l1_ratio(numbers(&case["l1_ratio"])[0])
            .class_weight(weight)
    };
    let cases = cases.as_array().unwrap();
    let grid: Vec<_> = cases.iter().map(learner).collect();
    for ((learner, case), swept) in grid.iter().zip(cases).zip(sweep(&grid, train, x)) {
        for prediction in [predict(learner, train, x), swept.unwrap()] {
            assert!(prediction.converged(), "{learner:?}");
            assert_close(&probabilities(&prediction), &numbers(&case["probabilities"]), 1e-5);
        }
    }
}

#[test]
fn matches_scikit_learn() {
    at_every_width(|| {
        for json in fixture("logistic")["problems"].as_array().unwrap() {
            let (train, x) = problem(json);
            assert_matches(&json["cases"], &train, x.view());
        }
    });
}

#[test]
fn converges_on_unscaled_breast_cancer() {
    let train = breast_cancer();
    let x = train.x().slice_move(ndarray::s![..;40, ..]);
    assert_matches(&fixture("logistic")["raw_breast_cancer"], &train, x);
}

#[test]
fn a_mixed_grid_sweeps_as_it_fits_on_any_number_of_threads() {
    let mut grid =
        vec![Logistic::new(0.0), Logistic::default().class_weight(ClassWeight::Given(vec![1.0]))];
    for (ratio, weight) in
        [(0.0, ClassWeight::None), (1.0, ClassWeight::None), (0.5, ClassWeight::Balanced)]
    {
        let learner = |c| Logistic::new(Relative(c)).l1_ratio(ratio).class_weight(weight.clone());
        grid.extend([100.0, 0.01, 3.0, 3.0, 3.01, 1.0, 10.0, 30.0].map(learner));
    }
    for (rows, columns, classes) in
        [(301, 40, 2), (200, 20, 10), (31, 200, 2), (40, 90, 3), (2, 1, 2)]
    {
        let (train, x) = (classification(rows, columns, classes, 1), normal(7, columns, 2));
        // This compares margins too, which are held to `tol` and not to a tenth of it.
        check_sweep(&grid, &train, x.view(), 1e-4).unwrap();
        assert_threads_agree(&grid, &train, x.view());
    }
}

#[test]
fn separable_classes_are_solved_unless_there_is_no_optimum() {
    let train = Dataset::classification(array![[-1.0], [1.0]], [0, 1]).unwrap();
    for ratio in [0.0, 1.0] {
        let model = Logistic::new(1e10).l1_ratio(ratio).fit(&train, &Context::new()).unwrap();
        // At the optimum the slopes of the two rows' losses balance that of the penalty.
        let weight = model.coefficients().unwrap()[[0, 0]];
        let balance = 2e10 / (1.0 + weight.exp()) / (ratio + (1.0 - ratio) * weight);
        assert!((balance - 1.0).abs() < 1e-4, "{balance}");
        assert!(model.predict(train.x()).unwrap().converged());
    }
    for classes in [2, 4] {
        let train = classification(40, 30, classes, 3);
        for (c, has_optimum) in [(1e10, true), (f64::INFINITY, false)] {
            let prediction = predict(&Logistic::new(c), &train, train.x());
            assert_eq!(prediction.converged(), has_optimum);
            assert_eq!(prediction.labels(), train.target().labels());
        }
    }
}

#[test]
fn without_a_penalty_it_gives_each_group_its_own_shares() {
    // The second column repeats the first and the third is constant.
    let x = Array2::from_shape_fn((10, 3), |(i, j)| f64::from(i < 4 || j == 2));
    let train = Dataset::classification(x, [0, 0, 1, 2, 0, 1, 1, 2, 2, 2]).unwrap();
    let x = array![[1.0, 1.0, 1.0], [0.0, 0.0, 1.0]];
    let prediction = predict(&Logistic::new(f64::INFINITY), &train, x.view());
    assert!(prediction.converged());
    assert_close(&probabilities(&prediction), &[0.5, 0.25, 0.25, 1.0 / 6.0, 1.0 / 3.0, 0.5], 1e-6);
}

#[test]
fn a_class_weight_of_two_counts_its_rows_twice() {
    let (train, x) = (classification(30, 4, 3, 4), normal(5, 4, 5));
    let doubled: Vec<_> = (0..30).chain((1..30).step_by(3)).collect();
    for plain in [Logistic::default(), Logistic::default().l1_ratio(1.0)] {
        let weighted = plain.clone().class_weight(ClassWeight::Given(vec![1.0, 2.0, 1.0]));
        let expected = probabilities(&predict(&plain, &train.subset(&doubled), x.view()));
        assert_close(&probabilities(&predict(&weighted, &train, x.view())), &expected, 1e-5);
    }
}

#[test]
fn classes_without_training_rows_keep_their_columns() {
    let (data, x) = (classification(40, 3, 4, 6), normal(5, 3, 7));
    for kept in [&[1, 2, 3][..], &[0, 2], &[3]] {
        let train =
            data.subset(&(0..40).filter(|row| kept.contains(&(row % 4))).collect::<Vec<_>>());
        let grid = [Logistic::default(), Logistic::default().l1_ratio(1.0)];
        check_sweep(&grid, &train, x.view(), 1e-5).unwrap();
        let prediction = predict(&grid[0], &train, x.view());
        let seen = prediction.probabilities().unwrap().select(Axis(1), kept);
        let expected = match kept {
            [_] => vec![1.0; 5],
            _ => probabilities(&predict(
                &grid[0],
                &with_cells(&train, train.x().to_owned()),
                x.view(),
            )),
        };
        assert_close(&seen, &expected, 1e-12);
    }
}

#[test]
fn relative_amounts_follow_the_scale_and_ignore_a_shift_of_a_billion() {
    for (rows, columns, classes) in [(100, 6, 2), (30, 200, 3)] {
        let (train, x) = (classification(rows, columns, classes, 8), normal(5, columns, 9));
        for learner in [Logistic::new(Relative(1.0)), Logistic::new(Relative(5.0)).l1_ratio(1.0)] {
            let expected = probabilities(&predict(&learner, &train, x.view()));
            for (factor, shift) in [(1.0, 1e9), (1e90, 0.0), (1e-90, 0.0)] {
                let moved = with_cells(&train, &train.x() * factor + shift);
                let prediction = predict(&learner, &moved, (&x * factor + shift).view());
                assert_close(&probabilities(&prediction), &expected, 1e-5);
            }
        }
    }
}

#[test]
fn one_huge_column_does_not_drown_the_others_in_a_wide_table() {
    let (train, x) = (classification(20, 50, 2, 1), normal(5, 50, 2));
    // From a thousand on, the first column is as good as unpenalised.
    let [large, huge] = [1e3, 1e10].map(|size| {
        let units = ndarray::Array1::from_shape_fn(50, |j| if j == 0 { size } else { 1.0 });
        let train = with_cells(&train, &train.x() * &units);
        check_sweep(&[Logistic::default()], &train, (&x * &units).view(), 1e-5).unwrap();
        probabilities(&predict(&Logistic::default(), &train, (&x * &units).view()))
    });
    assert_close(&huge, &large, 1e-5);
}

#[test]
fn min_is_the_largest_c_that_zeroes_every_coefficient() {
    for train in [classification(50, 8, 3, 3), classification(21, 500, 2, 4)] {
        let used = |c| {
            let model =
                Logistic::new(Relative(c)).l1_ratio(0.7).fit(&train, &Context::new()).unwrap();
            model.coefficients().unwrap().iter().filter(|&&weight| weight != 0.0).count()
        };
        assert_eq!([used(1.0), used(1.001)], [0, 1]);
    }
}

#[test]
fn constant_features_or_the_strongest_penalty_predict_the_prior() {
    for (columns, ratio) in [(1, 0.0), (1, 1.0), (100, 0.0), (100, 1.0)] {
        let flat = Array2::from_elem((4, columns), 0.1);
        for (cells, c) in [(flat, Relative(2.0)), (normal(4, columns, 1), 5e-324.into())] {
            let train = Dataset::classification(cells, [0, 1, 1, 1]).unwrap();
            let prediction =
                predict(&Logistic::new(c).l1_ratio(ratio), &train, normal(1, columns, 2).view());
            assert!(prediction.converged());
            assert_close(&probabilities(&prediction), &[0.25, 0.75], 1e-9);
        }
    }
}

#[test]
fn running_out_of_steps_is_recorded() {
    let train = classification(60, 20, 2, 1);
    for ratio in [0.0, 1.0] {
        let learner = Logistic::new(100.0).l1_ratio(ratio).max_iter(1);
        assert!(!predict(&learner, &train, train.x()).converged());
    }
}

#[test]
fn refuses_bad_settings_and_data_and_can_be_cancelled() {
    let fine = Logistic::default;
    let weightless = fine().class_weight(ClassWeight::Given(vec![0.0, 1.0]));
    for learner in
        [Logistic::new(-1.0), Logistic::new(f64::NAN), fine().l1_ratio(f64::NAN), weightless]
    {
        assert_eq!(
            learner.validate(Task::Classification).unwrap_err().kind(),
            ErrorKind::InvalidSetting
        );
    }
    assert!(fine().validate(Task::Regression).is_err());

    let cx = Context::new();
    let missing = Dataset::classification(array![[1.0], [f64::NAN]], [0, 1]).unwrap();
    assert_eq!(fine().fit(&missing, &cx).unwrap_err().kind(), ErrorKind::InvalidData);
    cx.cancel();
    assert_eq!(
        fine().fit(&classification(20, 3, 2, 1), &cx).unwrap_err().kind(),
        ErrorKind::Cancelled
    );
}

#[test]
fn describes_itself_and_survives_saving() {
    let text = |learner: Logistic| learner.describe().to_string();
    assert_eq!(
        text(Logistic::new(Relative(2.0))),
        "logistic c=2*scale l1_ratio=0 class_weight=none"
    );
    let sparse = Logistic::new(Relative(2.0)).l1_ratio(1.0).class_weight(ClassWeight::Balanced);
    assert_eq!(text(sparse), "logistic c=2*min l1_ratio=1 class_weight=balanced");
    for classes in [2, 3] {
        let train = classification(30, 40, classes, 1);
        assert_survives_saving(&Logistic::default(), &train, normal(4, 40, 2).view());
    }
}
