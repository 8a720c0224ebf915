use ndarray::{Array2, array};
use nestcv_core::{Context, Dataset, ErrorKind, Learner, Model, Task, check_sweep};
use nestcv_learners::{Amount::Relative, ElasticNet, Ridge};

use crate::common::*;

fn used(learner: &ElasticNet, train: &Dataset) -> Vec<usize> {
    let model = learner.fit(train, &Context::new()).unwrap();
    (0..train.ncols()).filter(|&j| model.coefficients().unwrap()[[0, j]] != 0.0).collect()
}

#[test]
fn matches_scikit_learn() {
    for json in fixture("enet").as_array().unwrap() {
        let ((train, x), cases) = (problem(json), json["cases"].as_array().unwrap());
        let learner = |case: &serde_json::Value| {
            ElasticNet::new(numbers(&case["alpha"])[0]).l1_ratio(numbers(&case["l1_ratio"])[0])
        };
        let grid: Vec<_> = cases.iter().map(learner).collect();
        for ((learner, case), swept) in grid.iter().zip(cases).zip(sweep(&grid, &train, x.view())) {
            for prediction in [predict(learner, &train, x.view()), swept.unwrap()] {
                assert!(prediction.converged());
                assert_close(prediction.values().unwrap(), &numbers(&case["values"]), 1e-5);
            }
            assert_eq!(used(learner, &train), labels(&case["used"]));
        }
    }
}

#[test]
fn a_mixed_grid_sweeps_as_it_fits_on_any_number_of_threads() {
    let mut grid = vec![ElasticNet::new(-1.0), ElasticNet::lasso(0.0), ElasticNet::lasso(0.1)];
    for ratio in [1.0, 0.0, 0.52, 0.51] {
        grid.extend([0.01, 1.0, 0.2, 0.2].map(|a| ElasticNet::new(Relative(a)).l1_ratio(ratio)));
    }
    for (rows, columns) in [(200, 12), (40, 30), (30, 300), (1, 3), (2, 70)] {
        let (train, x) = (regression(rows, columns, 1), normal(7, columns, 2));
        check_sweep(&grid, &train, x.view(), 1e-5).unwrap();
        assert_threads_agree(&grid, &train, x.view());
    }
}

#[test]
fn max_is_the_smallest_alpha_that_zeroes_every_coefficient() {
    for train in [regression(50, 8, 3), regression(20, 500, 4)] {
        for ratio in [1.0, 0.3] {
            let count = |a| used(&ElasticNet::new(Relative(a)).l1_ratio(ratio), &train).len();
            assert_eq!([count(1.0), count(0.999)], [0, 1]);
        }
    }
}

#[test]
fn without_an_l1_term_it_is_a_ridge_on_the_mean_loss() {
    let (train, x) = (regression(40, 6, 5), normal(5, 6, 6));
    let ridge = predict(&Ridge::new(40.0 * 0.25), &train, x.view());
    assert_eq!(predict(&ElasticNet::new(0.25).l1_ratio(0.0), &train, x.view()), ridge);
}

#[test]
fn a_shift_of_a_billion_changes_nothing() {
    for (rows, columns) in [(100, 6), (30, 200)] {
        let (train, x) = (regression(rows, columns, 7), normal(5, columns, 8));
        let shifted = Dataset::regression(&train.x() + 1e9, train.values().unwrap().to_vec());
        let near = predict(&ElasticNet::lasso(0.05), &train, x.view());
        let far = predict(&ElasticNet::lasso(0.05), &shifted.unwrap(), (x + 1e9).view());
        assert_close(far.values().unwrap(), near.values().unwrap(), 1e-4);
    }
}

#[test]
fn constant_features_or_a_constant_target_predict_the_mean() {
    for columns in [1, 100] {
        let flat = Array2::from_elem((4, columns), 0.1);
        let x = normal(2, columns, 9);
        for (features, y) in
            [(&flat, [1.0, 2.0, 3.0, 6.0]), (&flat, [3.0; 4]), (&normal(4, columns, 1), [3.0; 4])]
        {
            let train = Dataset::regression(features.clone(), y).unwrap();
            for alpha in [Relative(0.1), 0.1.into()] {
                let prediction = predict(&ElasticNet::new(alpha), &train, x.view());
                assert!(prediction.converged());
                assert_eq!(prediction.values().unwrap(), [3.0; 2]);
            }
        }
    }
}

#[test]
fn extreme_sizes_give_the_rescaled_result() {
    for (rows, columns) in [(50, 5), (20, 100)] {
        let (train, x) = (regression(rows, columns, 2), normal(3, columns, 3));
        let lasso = ElasticNet::lasso(Relative(0.05));
        let plain = predict(&lasso, &train, x.view());
        for (of_x, of_y) in [(1e90, 1.0), (1e-90, 1.0), (1e90, 1e90), (1e-60, 1e-60)] {
            let y = train.values().unwrap().iter().map(|y| y * of_y);
            let scaled = Dataset::regression(&train.x() * of_x, y).unwrap();
            let scaled = predict(&lasso, &scaled, (&x * of_x).view());
            let values: Vec<_> = scaled.values().unwrap().iter().map(|y| y / of_y).collect();
            assert_close(&values, plain.values().unwrap(), 1e-6);
        }
        for alpha in [5e-324, 1e-300, f64::MAX] {
            assert!(predict(&ElasticNet::new(alpha), &train, x.view()).converged(), "{alpha:e}");
        }
    }
}

#[test]
fn running_out_of_steps_is_recorded() {
    let (train, x) = (regression(60, 200, 1), normal(2, 200, 2));
    assert!(!predict(&ElasticNet::new(1e-3).max_iter(1), &train, x.view()).converged());
}

#[test]
fn refuses_bad_settings_and_data_and_can_be_cancelled() {
    let fine = ElasticNet::default;
    let bad =
        [ElasticNet::new(f64::NAN), fine().l1_ratio(1.5), fine().tol(0.0), fine().max_iter(0)];
    for learner in bad {
        assert_eq!(
            learner.validate(Task::Regression).unwrap_err().kind(),
            ErrorKind::InvalidSetting
        );
    }
    assert!(fine().validate(Task::Classification).is_err());

    let cx = Context::new();
    let missing = Dataset::regression(array![[1.0], [f64::NAN]], [1.0, 2.0]).unwrap();
    assert_eq!(fine().fit(&missing, &cx).unwrap_err().kind(), ErrorKind::InvalidData);
    cx.cancel();
    assert_eq!(fine().fit(&regression(20, 3, 1), &cx).unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn describes_itself_and_survives_saving() {
    assert_eq!(
        ElasticNet::lasso(Relative(0.1)).describe().to_string(),
        "enet alpha=0.1*max l1_ratio=1"
    );
    assert_eq!(
        ElasticNet::new(2.0).tol(0.01).describe().to_string(),
        "enet alpha=2 l1_ratio=0.5 tol=0.01"
    );
    assert_survives_saving(&ElasticNet::new(0.1), &regression(30, 80, 1), normal(4, 80, 2).view());
}
