//! Always-kept columns, which no linear model penalises.

use ndarray::{Array2, ArrayView2, Axis, concatenate, s};
use nestcv_core::{ColumnRole, Context, Dataset, Learner, Model, Prediction, check_sweep};
use nestcv_learners::Amount::Relative;
use nestcv_learners::{
    ClassWeight, ElasticNet, LinearSvc, Logistic, MarginLoss, Ridge, RidgeClassifier,
};

use crate::common::*;

fn keeping_first(count: usize, data: &Dataset) -> Dataset {
    data.clone().with_always((0..count).map(|j| format!("x{j}"))).unwrap()
}

/// The values, or else the margins.
fn outputs(prediction: &Prediction) -> Vec<f64> {
    match prediction.values() {
        Some(values) => values.to_vec(),
        None => prediction.margins().unwrap().iter().copied().collect(),
    }
}

/// The problems of `always.R` for one of glmnet's families.
fn glmnet(family: &str) -> Vec<(Dataset, Array2<f64>, serde_json::Value)> {
    let mut problems = Vec::new();
    for json in fixture("always").as_array().unwrap().iter().filter(|it| it["family"] == family) {
        let (train, x) = problem(json);
        problems.push((keeping_first(4, &train), x, json.clone()));
    }
    assert!(!problems.is_empty());
    problems
}

#[test]
fn the_elastic_net_matches_glmnet() {
    for (train, x, json) in glmnet("gaussian") {
        for case in json["cases"].as_array().unwrap() {
            let learner =
                ElasticNet::new(numbers(&json["alpha"])[0]).l1_ratio(numbers(&case["l1_ratio"])[0]);
            let predicted = predict(&learner, &train, x.view());
            assert_close(predicted.values().unwrap(), &numbers(&case["predicted"]), 1e-5);
        }
        let model = ElasticNet::lasso(Relative(1.0)).fit(&train, &Context::new()).unwrap();
        assert_close([&model.resolved("alpha").unwrap()], &numbers(&json["max"]), 1e-6);
    }
}

#[test]
fn ridge_regression_matches_glmnet() {
    for (train, x, json) in glmnet("gaussian") {
        let ridge = Ridge::new(train.nrows() as f64 * numbers(&json["alpha"])[0]);
        let case = json["cases"].as_array().unwrap().iter().find(|case| case["l1_ratio"] == 0);
        let expected = numbers(&case.unwrap()["predicted"]);
        assert_close(predict(&ridge, &train, x.view()).values().unwrap(), &expected, 1e-5);
    }
}

#[test]
fn margins_match_the_optimum_that_r_finds() {
    for (train, x, json) in glmnet("binomial") {
        let ridge = predict(&RidgeClassifier::new(30.0), &train, x.view());
        let svc = predict(&LinearSvc::new(0.02).tol(1e-7), &train, x.view());
        for (predicted, name) in [(ridge, "ridge_classifier"), (svc, "linear_svc")] {
            assert_close(predicted.margins().unwrap().column(1), &numbers(&json[name]), 1e-5);
        }
    }
}

#[test]
fn logistic_regression_matches_glmnet() {
    for (train, x, json) in [glmnet("binomial"), glmnet("multinomial")].concat() {
        let c_for = |alpha: &serde_json::Value| 1.0 / (train.nrows() as f64 * numbers(alpha)[0]);
        for case in json["cases"].as_array().unwrap() {
            let learner = Logistic::new(c_for(&json["alpha"])).tol(1e-6);
            let learner = learner.l1_ratio(numbers(&case["l1_ratio"])[0]);
            let predicted = predict(&learner, &train, x.view());
            let probabilities = predicted.probabilities().unwrap();
            let first = usize::from(probabilities.ncols() == 2);
            assert!(predicted.converged());
            assert_close(probabilities.slice(s![.., first..]), &numbers(&case["predicted"]), 1e-5);
        }
        let model = Logistic::new(Relative(1.0)).l1_ratio(1.0).fit(&train, &Context::new());
        let c = model.unwrap().resolved("c").unwrap();
        assert_close([&(c / c_for(&json["max"]))], &[1.0], 1e-4);
    }
}

/// A column that is multiplied by this is penalised next to nothing.
const LARGE: f64 = 1e4;

/// An unpenalised column is the limit of a penalised one on an ever larger scale.
#[track_caller]
fn assert_is_the_limit(learner: &impl Learner, train: &Dataset, tolerance: f64) {
    let x = normal(6, train.ncols(), 9);
    let enlarged = |cells: ArrayView2<f64>| {
        concatenate![Axis(1), &cells.slice(s![.., ..2]) * LARGE, cells.slice(s![.., 2..])]
    };
    let large = train.with_features(train.features().with_cells(enlarged(train.x())).unwrap());
    let limit = predict(learner, &large.unwrap(), enlarged(x.view()).view());
    let predicted = predict(learner, &keeping_first(2, train), x.view());
    assert_close(&outputs(&predicted), &outputs(&limit), tolerance);
}

#[test]
fn ridges_and_margins_are_the_limit_of_a_vanishing_penalty() {
    for (rows, columns) in [(80, 6), (45, 90)] {
        assert_is_the_limit(&Ridge::new(30.0), &regression(rows, columns, 1), 1e-6);
        for classes in [2, 3] {
            let train = classification(rows - 1, columns, classes, 2);
            let weighted = RidgeClassifier::new(30.0).class_weight(ClassWeight::Balanced);
            assert_is_the_limit(&weighted, &train, 1e-6);
            let svc = LinearSvc::new(0.02).tol(1e-7);
            assert_is_the_limit(&svc, &train, 1e-4);
            assert_is_the_limit(&svc.clone().l1_ratio(1.0), &train, 2e-3);
            assert_is_the_limit(&svc.loss(MarginLoss::Hinge), &train, 1e-3);
        }
    }
}

#[test]
fn sweeps_agree_with_fits_even_with_no_other_column() {
    for (rows, columns) in [(90, 7), (40, 300), (3, 5)] {
        let x = normal(5, columns, 3);
        let values = keeping_first(3, &regression(rows, columns, 4));
        let classes = keeping_first(3, &classification(rows, columns, 3, 5));
        let alone = |data: &Dataset| data.alone(ColumnRole::Always).unwrap();
        let narrow = x.slice(s![.., ..3]);
        for (values, classes, x) in
            [(alone(&values), alone(&classes), narrow), (values, classes, x.view())]
        {
            let amounts = [1.0, 0.1, 0.01].map(Relative);
            check_sweep(&amounts.map(Ridge::new), &values, x, 1e-8).unwrap();
            check_sweep(&amounts.map(ElasticNet::new), &values, x, 1e-5).unwrap();
            check_sweep(&amounts.map(RidgeClassifier::new), &classes, x, 1e-8).unwrap();
            check_sweep(&amounts.map(Logistic::new), &classes, x, 1e-3).unwrap();
            let sparse = [1.0, 3.0].map(|c| Logistic::new(Relative(c)).l1_ratio(0.9));
            check_sweep(&sparse, &classes, x, 1e-3).unwrap();
            check_sweep(&[0.01, 0.1].map(LinearSvc::new), &classes, x, 1e-3).unwrap();
        }
    }
}

#[test]
fn a_copy_of_an_always_kept_column_gets_no_weight() {
    let data = regression(30, 3, 6);
    let cells = concatenate![Axis(1), data.x(), &data.x().slice(s![.., ..1]) * 0.7 + 0.1];
    let train = keeping_first(1, &Dataset::regression(cells, data.values().unwrap()).unwrap());
    let model = Ridge::new(0.0).fit(&train, &Context::new()).unwrap();
    let plain = Ridge::new(0.0).fit(&data, &Context::new()).unwrap();
    let expected: Vec<f64> = plain.coefficients().unwrap().iter().copied().chain([0.0]).collect();
    assert_close(model.coefficients().unwrap(), &expected, 1e-10);
}

#[test]
fn a_column_that_separates_the_classes_gets_a_finite_weight() {
    for (rows, columns, marked) in [(100, 5, 3), (100, 5, 50), (40, 200, 2)] {
        // The first column marks some rows of one class, or all of them.
        let mut cells = normal(rows, columns, 7);
        for (row, cell) in cells.column_mut(0).indexed_iter_mut() {
            *cell = f64::from(row % 2 == 1 && row < 2 * marked);
        }
        let data = Dataset::classification(cells.clone(), (0..rows).map(|row| row % 2)).unwrap();
        let train = keeping_first(2, &data);
        for learner in [Logistic::new(0.01), Logistic::new(Relative(2.0)).l1_ratio(1.0)] {
            let predicted = predict(&learner, &train, cells.view());
            let risk = predicted.probabilities().unwrap()[[1, 1]];
            assert!(predicted.converged() && (0.8..0.999).contains(&risk), "{risk}");
        }
        check_sweep(&[0.001, 0.1].map(LinearSvc::new), &train, cells.view(), 1e-3).unwrap();
    }
}
