//! The linear learners on sparse tables, against scikit-learn and against the same cells held dense.

use std::sync::{Arc, Mutex};

use ndarray::Array2;
use nestcv_core::{
    Column, Context, Dataset, ErrorKind, Features, Learner, Model, Prediction, Scaling, Target,
};
use nestcv_learners::{
    Amount, ClassWeight, Cox, ElasticNet, Knn, LinearSvc, Logistic, MarginLoss, Ridge,
    RidgeClassifier,
};
use rand_mt::Mt64;
use serde_json::Value;

use crate::common::{assert_close, fixture, labels, normal, numbers};

const NEW_ROWS: usize = 20;

fn columns(width: usize) -> Vec<Column> {
    (0..width).map(|j| Column::numeric(format!("x{j}"))).collect()
}

/// Two columns of numbers, one of them far from 0, and `filled` cells a row in the others, of which
/// the first are the commonest. With it comes a noisy sum of the cells.
fn table(rows: usize, width: usize, filled: usize) -> (Features, Vec<f64>) {
    let (numbers, weights) = (normal(rows, 3, 1), normal(1, width, 2));
    let (mut rng, mut entries, mut sums) = (Mt64::new(3), Vec::new(), Vec::new());
    for (row, cells) in numbers.rows().into_iter().enumerate() {
        entries.extend([(row, 0, cells[0]), (row, 5, 1e7 + cells[1])]);
        let mut sum = cells[0] - cells[1] / 2.0 + cells[2];
        for _ in 0..filled {
            let share = f64::from(rng.next_u32()) / 2_f64.powi(32);
            let j = 6 + (share * share * (width - 6) as f64) as usize;
            entries.push((row, j, 1.0));
            sum += weights[[0, j]];
        }
        sums.push(sum);
    }
    (Features::from_entries(rows, columns(width), entries).unwrap(), sums)
}

fn standardized(x: &Features) -> Features {
    let (moments, rows) = (x.moments(), x.nrows() as f64);
    let factor = |squares: &f64| if *squares > 0.0 { (rows / squares).sqrt() } else { 1.0 };
    let scaling =
        Scaling { center: moments.mean, factor: moments.squares.iter().map(factor).collect() };
    x.scaled(Arc::new(scaling)).unwrap()
}

/// A tall table like one-hot columns, standardised, and a wide one like word counts, as it is.
fn tables(target: impl Fn(&[f64]) -> Target) -> [Dataset; 2] {
    let (tall, sums) = table(900, 160, 1);
    let tall = Dataset::new(standardized(&tall), target(&sums)).unwrap();
    let (wide, sums) = table(280, 1100, 8);
    [tall, Dataset::new(wide, target(&sums)).unwrap()]
}

fn classes(count: usize) -> impl Fn(&[f64]) -> Target {
    move |sums| {
        let class = |sum: &f64| [0.5, -1.0][..count - 1].iter().filter(|&cut| sum > cut).count();
        Target::from_labels(sums.iter().map(class)).unwrap()
    }
}

fn with_always(data: &Dataset) -> Dataset {
    data.clone().with_always(["x0", "x6"]).unwrap()
}

fn outputs(prediction: &Prediction) -> Vec<f64> {
    match prediction.probabilities().or(prediction.margins()) {
        Some(scores) => scores.iter().copied().collect(),
        None => prediction.values().or(prediction.risk_scores()).unwrap().to_vec(),
    }
}

fn swept<L: Learner>(grid: &[L], train: &Dataset, x: &Features) -> Vec<Prediction> {
    let emitted = Mutex::new(vec![None; grid.len()]);
    let emit = |index: usize, outcome| emitted.lock().unwrap()[index] = Some(outcome);
    L::sweep_features(grid, train, x, &Context::new(), &emit).unwrap();
    emitted.into_inner().unwrap().into_iter().map(|outcome| outcome.unwrap().unwrap()).collect()
}

/// A sweep and a fit of the sparse table predict what a sweep of a dense one does.
#[track_caller]
fn assert_as_dense<L: Learner>(grid: &[L], data: &Dataset, tolerance: f64) {
    // A learner would find the zeros of a dense table again, so a trace of noise hides them.
    let cells = &data.x() + 1e-12 * normal(data.nrows(), data.ncols(), 4);
    let varies = data.moments().squares.iter().map(|&sum| f64::from(sum > 0.0)).collect::<Vec<_>>();
    let cells = cells * ndarray::aview1(&varies);
    let dense = data.with_features(data.features().with_cells(cells).unwrap()).unwrap();
    let (new, train): (Vec<usize>, Vec<usize>) = (0..data.nrows()).partition(|&row| row < NEW_ROWS);
    let expected = swept(grid, &dense.subset(&train), &dense.features().subset(&new));

    let (train, x) = (data.subset(&train), data.features().subset(&new));
    assert!(train.features().is_mostly_zeros());
    for ((learner, swept), expected) in grid.iter().zip(swept(grid, &train, &x)).zip(&expected) {
        let fitted = learner.fit(&train, &Context::new()).unwrap().predict_features(&x).unwrap();
        println!("{} on {:?}", learner.describe(), train.features());
        assert!(swept.converged() && fitted.converged());
        assert_close(&outputs(&swept), &outputs(expected), tolerance);
        assert_close(&outputs(&fitted), &outputs(expected), tolerance);
    }
}

#[test]
fn least_squares_are_as_on_dense_cells() {
    for data in tables(|sums| Target::from_values(sums.to_vec()).unwrap()) {
        assert_as_dense(&[0.1, 100.0].map(Ridge::new), &data, 1e-6);
        let enet = |share| ElasticNet::new(Amount::Relative(share)).l1_ratio(0.9);
        assert_as_dense(&[0.3, 0.02, 0.002].map(enet), &data, 1e-3);
    }
}

#[test]
fn classifiers_are_as_on_dense_cells() {
    for data in [2, 3].into_iter().flat_map(|count| tables(classes(count))) {
        assert_as_dense(&[0.01, 1.0, 30.0].map(Logistic::new), &data, 1e-4);
        assert_as_dense(&[0.1, 1.0].map(|c| Logistic::new(c).l1_ratio(0.9)), &data, 1e-4);
        let ridge = RidgeClassifier::new(2.0).class_weight(ClassWeight::Balanced);
        assert_as_dense(&[ridge], &data, 1e-6);
    }
}

#[test]
fn columns_in_large_units_do_not_stop_a_wide_fit_early() {
    let [_, wide] = tables(classes(2));
    let factor = (0..wide.ncols()).map(|j| if j < 70 { 1e4 } else { 1.0 }).collect();
    let scaling = Scaling { center: wide.moments().mean, factor };
    let data = wide.with_features(wide.features().scaled(Arc::new(scaling)).unwrap()).unwrap();
    assert_as_dense(&[0.01, 0.1].map(Logistic::new), &data, 1e-3);
}

#[test]
fn a_wide_path_converges_where_rows_repeat_with_other_labels() {
    let [_, wide] = tables(classes(2));
    let twice: Vec<usize> = (0..wide.nrows()).chain(0..wide.nrows()).collect();
    let labels = twice.iter().enumerate().map(|(at, row)| usize::from(at % 3 == 0 || row % 2 == 0));
    let data = Dataset::new(wide.features().subset(&twice), Target::from_labels(labels).unwrap());
    assert_as_dense(&[0.001, 0.1, 10.0, 1000.0].map(Logistic::new), &data.unwrap(), 1e-4);
}

#[test]
fn rare_levels_under_a_weak_penalty_take_few_steps() {
    let (x, sums) = table(400, 300, 1);
    for count in [2, 3] {
        let data = Dataset::new(standardized(&x), classes(count)(&sums)).unwrap();
        let logistic = |c| Logistic::new(c).max_iter(100);
        assert_as_dense(&[1.0, 100.0].map(logistic), &data, 1e-4);
        assert_as_dense(&[1.0, 100.0].map(|c| logistic(c).intercept_scaling(2.0)), &data, 1e-4);
        assert_as_dense(&[0.1, 1.0].map(|c| LinearSvc::new(c).max_iter(100)), &data, 1e-3);
    }
}

#[test]
fn ridge_on_rare_and_unseen_levels_is_as_on_dense_cells_under_a_weak_penalty() {
    let (x, sums) = table(900, 500, 1);
    let data = Dataset::new(standardized(&x), Target::from_values(sums).unwrap()).unwrap();
    assert_as_dense(&[1e-3, 1.0].map(Ridge::new), &data, 1e-6);
}

#[test]
fn several_categories_are_as_on_dense_cells() {
    let (x, sums) = table(900, 160, 3);
    let data = Dataset::new(standardized(&x), classes(2)(&sums)).unwrap();
    assert_as_dense(&[0.01, 1.0].map(Logistic::new), &data, 1e-4);
    assert_as_dense(&[0.1, 1.0].map(|c| Logistic::new(c).l1_ratio(0.9)), &data, 1e-4);
}

#[test]
fn margins_with_a_penalised_intercept_are_as_on_dense_cells() {
    for data in tables(classes(2)) {
        // Without a free intercept, a column far from 0 makes the problem ill-conditioned.
        let kept: Vec<usize> = (0..data.ncols()).filter(|&j| j != 5).collect();
        let data = data.with_features(data.features().select_columns(&kept)).unwrap();
        let svc = LinearSvc::new(0.1).intercept_scaling(2.0);
        let grid = [svc.clone(), svc.clone().l1_ratio(0.9), svc.loss(MarginLoss::Hinge)];
        assert_as_dense(&grid, &data, 2e-3);
    }
}

#[test]
fn cox_and_always_kept_columns_are_as_on_dense_cells() {
    let follow_up = |sums: &[f64]| {
        let events = (0..sums.len()).map(|row| row % 4 > 0);
        Target::from_events(sums.iter().map(|sum| (-sum).exp()), events).unwrap()
    };
    for data in tables(follow_up) {
        let grid = [Cox::new(0.1).l1_ratio(0.0), Cox::new(0.02).l1_ratio(0.9)];
        assert_as_dense(&grid, &data, 1e-3);
        assert_as_dense(&grid, &with_always(&data), 1e-3);
    }
    for data in tables(classes(2)) {
        let grid = [Logistic::new(0.5), Logistic::new(0.5).l1_ratio(0.9)];
        assert_as_dense(&grid, &with_always(&data), 1e-4);
    }
}

#[test]
fn least_squares_beside_always_kept_columns_are_as_on_dense_cells() {
    let alphas = [Amount::Relative(0.5), Amount::Absolute(2.0)];
    for data in tables(|sums| Target::from_values(sums.to_vec()).unwrap()) {
        // The second is far from 0, and the third is all zeros.
        let data = with_always(&data).with_always(["x5", "x1"]).unwrap();
        assert_as_dense(&alphas.map(Ridge::new), &data, 1e-6);
        let enet = |share| ElasticNet::new(Amount::Relative(share)).l1_ratio(0.9);
        let grid = [enet(1.0), enet(0.3), enet(0.02), enet(0.1).l1_ratio(0.0)];
        assert_as_dense(&grid, &data, 1e-3);
    }
    for data in [2, 3].into_iter().flat_map(|count| tables(classes(count))) {
        let ridge = |alpha| RidgeClassifier::new(alpha).class_weight(ClassWeight::Balanced);
        assert_as_dense(&alphas.map(ridge), &with_always(&data), 1e-6);
    }
}

#[test]
fn always_kept_columns_do_not_fill_in_billions_of_zeros() {
    // Rows 2j and 2j + 1 have column j, and opposite doses. Only the dose escapes the penalty.
    let rows = 60_000;
    let (dose, site) = (|row: usize| [1.0, -1.0][row % 2], |row: usize| [3.0, -3.0][row / 2 % 2]);
    let entries = (0..rows).flat_map(|row| [(row, 0, dose(row)), (row, 1 + row / 2, 1.0)]);
    let x = Features::from_entries(rows, columns(1 + rows / 2), entries).unwrap();
    let shrunk =
        |share: f64| Vec::from_iter((0..rows).map(|row| 5.0 * dose(row) + share * site(row)));
    let data = Dataset::new(x, Target::from_values(shrunk(1.0)).unwrap()).unwrap();
    let data = data.with_always(["x0"]).unwrap();
    let x = data.features();
    assert_close(&outputs(&swept(&[Ridge::new(1.0)], &data, x)[0]), &shrunk(2.0 / 3.0), 1e-9);
    let lasso = ElasticNet::lasso(Amount::Relative(0.75));
    assert_close(&outputs(&swept(&[lasso], &data, x)[0]), &shrunk(0.25), 1e-3);
}

#[test]
fn predictions_are_those_of_scikit_learn_on_sparse_input() {
    let json = fixture("sparse");
    let features = |json: &Value| {
        let entries: Vec<(usize, usize, f64)> =
            serde_json::from_value(json["entries"].clone()).unwrap();
        let [rows, width] = labels(&json["shape"])[..] else { panic!("two numbers") };
        Features::from_entries(rows, columns(width), entries).unwrap()
    };
    let (x, new) = (features(&json["x"]), features(&json["new"]));
    let values =
        Dataset::new(x.clone(), Target::from_values(numbers(&json["values"])).unwrap()).unwrap();
    let classes = Dataset::new(x, Target::from_labels(labels(&json["labels"])).unwrap()).unwrap();
    let check = |name: &str, predictions: Vec<Prediction>| {
        assert_close(&outputs(&predictions[0]), &numbers(&json[name]), 2e-4);
    };
    check("ridge", swept(&[Ridge::new(0.5)], &values, &new));
    check("enet", swept(&[ElasticNet::new(0.002)], &values, &new));
    check("logistic", swept(&[Logistic::new(10.0)], &classes, &new));
    let is_last = classes.labels().unwrap().iter().map(|&label| usize::from(label == 2));
    let two = classes.with_target(Target::from_labels(is_last).unwrap()).unwrap();
    let path = [0.01, 1.0, 100.0].map(|c| Logistic::new(c).class_weight(ClassWeight::Balanced));
    let probabilities: Vec<f64> = swept(&path, &two, &new).iter().flat_map(outputs).collect();
    assert_close(&probabilities, &numbers(&json["logistic_path"]), 1e-5);
    check("ridge_classifier", swept(&[RidgeClassifier::new(0.5)], &classes, &new));
    check("linear_svc", swept(&[LinearSvc::new(1.0).intercept_scaling(1.0)], &classes, &new));
}

#[test]
fn a_table_of_billions_of_zeros_is_fitted_by_a_linear_model_and_refused_by_knn() {
    // Rows 2j and 2j + 1 have column j, and its target. Ridge shrinks that by 2 / (2 + alpha).
    let (rows, target) = (60_000, |row: usize| if row % 4 < 2 { 3.0 } else { -3.0 });
    let entries = (0..rows).map(|row| (row, row / 2, 1.0));
    let x = Features::from_entries(rows, columns(rows / 2), entries).unwrap();
    let data =
        Dataset::new(x.clone(), Target::from_values((0..rows).map(target)).unwrap()).unwrap();
    let expected: Vec<f64> = (0..rows).map(|row| target(row) * 2.0 / 3.0).collect();
    assert_close(&outputs(&swept(&[Ridge::new(1.0)], &data, &x)[0]), &expected, 1e-9);

    let error = Knn::new(3).fit(&data, &Context::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
    assert!(error.to_string().contains("14.4 GB"), "{error}");
    let model = Ridge::new(1.0).fit(&data, &Context::new()).unwrap();
    let of_zeros = model.predict(Array2::zeros((1, rows / 2)).view()).unwrap();
    assert_close(&outputs(&of_zeros), &[0.0], 1e-9);
}
