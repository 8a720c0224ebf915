use ndarray::{Array2, ArrayView1, array};
use nestcv_core::{Context, Dataset, ErrorKind, Learner, Model, Saved, check_sweep};
use nestcv_learners::{Distance, Knn, Weights, load_model};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, from_value, json};

use crate::common::*;

fn settings(ks: &[usize]) -> Vec<(usize, Weights, Distance)> {
    let mut all = Vec::new();
    for &k in ks {
        for weights in [Weights::Distance, Weights::Uniform] {
            all.extend([Distance::Manhattan, Distance::Euclidean].map(|d| (k, weights, d)));
        }
    }
    all
}

fn grid(ks: &[usize]) -> Vec<Knn> {
    settings(ks).into_iter().map(|(k, w, d)| Knn::new(k).weights(w).distance(d)).collect()
}

/// The documented rule, applied to every training row in turn.
fn by_definition(
    (k, weights, distance): (usize, Weights, Distance),
    train: &Dataset,
    query: ArrayView1<f64>,
) -> f64 {
    let measure = |row: ArrayView1<f64>| {
        let differences = row.iter().zip(query).map(|(a, b)| (a - b).abs());
        match distance {
            Distance::Euclidean => differences.map(|d| d * d).sum::<f64>().sqrt(),
            Distance::Manhattan => differences.sum(),
        }
    };
    let distances: Vec<f64> = train.x().rows().into_iter().map(measure).collect();
    let last = *distances.clone().select_nth_unstable_by(k - 1, f64::total_cmp).1;
    let ties = |d: f64| (d - last).abs() <= 1e-12 * last;
    let nearer = distances.iter().filter(|&&d| d < last && !ties(d)).count();
    let share = (k - nearer) as f64 / distances.iter().filter(|&&d| ties(d)).count() as f64;
    let identical = distances.contains(&0.0);
    let (mut sum, mut total) = (0.0, 0.0);
    for (&d, value) in distances.iter().zip(train.values().unwrap()) {
        let place = if ties(d) { share } else { f64::from(d < last) };
        let weight = match weights {
            Weights::Uniform => place,
            Weights::Distance if identical => place * f64::from(d == 0.0),
            Weights::Distance => place / d,
        };
        (sum, total) = (sum + weight * value, total + weight);
    }
    sum / total
}

/// Checks about 20 of the rows of `new`.
fn assert_follows_definition(ks: &[usize], x: Array2<f64>, new: &Array2<f64>) {
    let values = normal(x.nrows(), 1, 9);
    let train = Dataset::regression(x, values).unwrap();
    for (setting, swept) in settings(ks).into_iter().zip(sweep(&grid(ks), &train, new.view())) {
        let swept = swept.unwrap();
        for row in (0..new.nrows()).step_by(new.nrows().div_ceil(20)) {
            let expected = by_definition(setting, &train, new.row(row));
            assert_close([&swept.values().unwrap()[row]], &[expected], 1e-10);
        }
    }
}

#[test]
fn matches_scikit_learn() {
    at_every_width(|| {
        for case in fixture("knn").as_array().unwrap() {
            let (train, x) = problem(case);
            for fit in case["fits"].as_array().unwrap() {
                let knn = Knn::new(from_value(fit["k"].clone()).unwrap())
                    .weights(from_value(fit["weights"].clone()).unwrap())
                    .distance(from_value(fit["distance"].clone()).unwrap());
                let prediction = predict(&knn, &train, x.view());
                if let Some(probabilities) = prediction.probabilities() {
                    assert_eq!(prediction.labels().unwrap(), labels(&fit["predictions"]));
                    assert_close(probabilities, &numbers(&fit["probabilities"]), 1e-14);
                } else {
                    assert_close(
                        prediction.values().unwrap(),
                        &numbers(&fit["predictions"]),
                        1e-14,
                    );
                }
            }
        }
    });
}

/// Ways to make distances hard for single precision.
const DISTORTIONS: [fn(f64) -> f64; 7] = [
    |x| x,
    f64::round,
    |x| x + 1e9,
    |x| x * 1e-60,
    |x| x * 1e90,
    |x| x + 1e4 * x.signum(),
    |x| (4.0 * x).exp(),
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn finds_the_true_neighbours(
        rows in 1..150_usize,
        columns in prop_oneof![4 => 1..20_usize, 1 => 120..140_usize],
        new in 1..40_usize,
        k in 0..12_usize,
        distort in prop::sample::select(&DISTORTIONS),
        seed: u64,
    ) {
        let (x, new) = (normal(rows, columns, seed), normal(new, columns, !seed));
        assert_follows_definition(&[1 + k % rows], x.mapv(distort), &new.mapv(distort));
    }
}

#[test]
fn finds_the_true_neighbours_among_many_narrow_rows() {
    for distort in [DISTORTIONS[0], |x: f64| (40.0 * x).round(), DISTORTIONS[2]] {
        let (x, new) = (normal(5_000, 2, 1), normal(600, 2, 2));
        assert_follows_definition(&[1, 12], x.mapv(distort), &new.mapv(distort));
    }
}

#[test]
fn finds_the_true_neighbours_among_many_wider_rows() {
    at_every_width(|| {
        assert_follows_definition(&[1, 3], normal(3_000, 20, 1), &normal(20, 20, 2));
    });
}

#[test]
fn finds_the_true_neighbours_among_a_few_long_rows() {
    at_every_width(|| {
        assert_follows_definition(&[1, 3], normal(11, 1_101, 1), &normal(27, 1_101, 2));
    });
}

#[test]
fn finds_the_neighbours_of_rows_far_outside_the_training_set() {
    for size in [1e4, 1e50, 1e99] {
        assert_follows_definition(&[3, 70], normal(70, 3, 1), &(normal(8, 3, 2) * size));
    }
    assert_follows_definition(&[3], Array2::ones((70, 3)), &normal(8, 3, 2));
}

#[test]
fn identical_rows_take_all_the_weight() {
    let values: Vec<f64> = (0..60).map(f64::from).collect();
    let train = Dataset::regression(normal(60, 20, 1) * 3.7 + 1e3, values.clone()).unwrap();
    let prediction = predict(&Knn::new(5).weights(Weights::Distance), &train, train.x());
    assert_eq!(prediction.values().unwrap(), values);
}

#[test]
fn tied_rows_share_the_last_places_and_equal_votes_go_to_the_lowest_class() {
    // The nearest row is of class 1, and six rows tie for the other places.
    let x = array![[0.5], [1.0], [1.0], [1.0], [-1.0], [-1.0], [-1.0], [9.0]];
    let train = Dataset::classification(x, [1, 0, 0, 0, 0, 1, 2, 3]).unwrap();
    let vote = |k| predict(&Knn::new(k), &train, array![[0.0]].view());
    assert_eq!(vote(2).probabilities().unwrap(), array![[4.0, 7.0, 1.0, 0.0]] / 12.0);
    assert_eq!(vote(3).probabilities().unwrap(), array![[8.0, 8.0, 2.0, 0.0]] / 18.0);
    assert_eq!((vote(2).labels(), vote(3).labels()), (Some(&[1][..]), Some(&[0][..])));
}

#[test]
fn neither_row_order_nor_rescaling_changes_the_ties_of_whole_numbers() {
    let (x, new) = (normal(200, 4, 1).round(), normal(50, 4, 2).round());
    let train = Dataset::classification(x.clone(), (0..200).map(|i| i % 3)).unwrap();
    let reversed = train.subset(&(0..200).rev().collect::<Vec<_>>());
    let grid = grid(&[1, 2, 7, 30]);
    assert_eq!(sweep(&grid, &train, new.view()), sweep(&grid, &reversed, new.view()));
    check_sweep(&grid, &train, new.view(), 0.0).unwrap();

    let rescale = |x: &Array2<f64>| (x - 0.123) / 0.7;
    let rescaled = Dataset::classification(rescale(&x), train.labels().unwrap()).unwrap();
    let expected = predict(&Knn::new(7), &train, new.view());
    assert_eq!(predict(&Knn::new(7), &rescaled, rescale(&new).view()), expected);
}

#[test]
fn sweep_agrees_with_fit() {
    let grid = grid(&[5, 1, 80, 0, 5, 81, 17]);
    for train in [classification(80, 6, 3, 1), regression(80, 6, 1)] {
        for new in [0, 1, 70] {
            check_sweep(&grid, &train, normal(6, new, 2).t(), 1e-12).unwrap();
        }
        assert_threads_agree(&grid, &train, normal(200, 6, 2).view());
    }
}

#[test]
fn a_sweep_too_large_to_hold_at_once_agrees_with_fit() {
    let (train, x) = (classification(1_000, 2, 1_000, 1), normal(1_100, 2, 2));
    let grid = [Knn::new(9), Knn::new(2)];
    for (knn, swept) in grid.iter().zip(sweep(&grid, &train, x.view())) {
        assert!(swept.unwrap() == predict(knn, &train, x.view()));
    }
}

#[test]
fn classes_absent_from_training_keep_their_columns() {
    let train = classification(9, 2, 3, 1).subset(&[1, 4, 7]);
    let prediction = predict(&Knn::new(2), &train, array![[0.0, 0.0]].view());
    assert_eq!(prediction.probabilities().unwrap(), array![[0.0, 1.0, 0.0]]);
}

#[test]
fn bad_input_is_refused() {
    let (train, cx) = (regression(40, 2, 1), Context::new());
    let outcomes = sweep(&[0, 41, usize::MAX, 40].map(Knn::new), &train, train.x());
    let kinds: Vec<_> = outcomes.iter().filter_map(|o| Some(o.as_ref().err()?.kind())).collect();
    assert!(kinds == [ErrorKind::InvalidSetting; 3] && outcomes[3].is_ok());
    let model = Knn::new(1).fit(&train, &cx).unwrap();
    for x in [array![[1.0]], array![[1.0, f64::NAN]]] {
        assert_eq!(model.predict(x.view()).unwrap_err().kind(), ErrorKind::InvalidData);
    }
    cx.cancel();
    let ended = Knn::sweep(&[Knn::new(1)], &train, train.x(), &cx, &|_, _| ());
    assert_eq!(ended.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn a_model_survives_saving_and_a_damaged_one_is_refused() {
    let knn = Knn::new(3).weights(Weights::Distance).distance(Distance::Manhattan);
    assert_eq!(knn.describe().to_string(), "knn k=3 weights=distance distance=manhattan");
    let train = classification(4, 2, 2, 1);
    for train in [&train, &regression(30, 2, 1)] {
        assert_survives_saving(&knn, train, normal(9, 2, 2).view());
    }
    let saved = knn.fit(&train, &Context::new()).unwrap().save().unwrap();
    for (place, damage) in [
        ("/k", json!(0)),
        ("/k", json!(5)),
        ("/rows/dim/0", json!(5)),
        ("/rows/data/0", json!(1e300)),
        ("/outcomes/classes/labels", json!([0, 1])),
        ("/outcomes/classes/labels/0", json!(2)),
        ("/outcomes/classes/count", json!(3)),
    ] {
        let mut state: Value = saved.state().unwrap();
        *state.pointer_mut(place).unwrap() = damage;
        let loaded = load_model(&Saved::new("knn", &state).unwrap(), 2, Some(2));
        assert_eq!(loaded.err().map(|error| error.kind()), Some(ErrorKind::InvalidFile), "{place}");
    }
}
