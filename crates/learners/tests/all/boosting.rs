use ndarray::{Array2, ArrayView2, array, s};
use nestcv_core::{
    Column, Context, Dataset, ErrorKind, Features, Learner, Model, Prediction, Saved, Target,
};
use nestcv_learners::{Boosting, ClassWeight, MaxFeatures, load_model};
use rand_mt::Mt64;
use serde_json::{Value, json};

use crate::common::*;

/// The data, with column `j` categorical if `levels[j]` is given and above 0.
fn with_levels(data: Dataset, levels: &[usize]) -> Dataset {
    let column = |j: usize| match levels.get(j) {
        None | Some(0) => Column::numeric(format!("x{j}")),
        Some(&count) => Column::categorical(format!("x{j}"), (0..count).map(|at| at.to_string())),
    };
    let columns: Vec<_> = (0..data.ncols()).map(column).collect();
    data.with_columns(columns).unwrap()
}

fn with_cells(data: &Dataset, x: Array2<f64>) -> Dataset {
    Dataset::new(Features::new(x).unwrap(), data.target().clone()).unwrap()
}

/// The data with categories of 6 and of 700 levels, and missing cells in those and one more column.
fn untidy(data: &Dataset) -> Dataset {
    let (mut x, mut rng) = (data.x().to_owned(), Mt64::new(1));
    for mut row in x.rows_mut() {
        row[0] = (row[0] * 2.0).rem_euclid(6.0).floor();
        row[1] = (row[1] * 150.0).rem_euclid(700.0).floor();
        if let Some(cell) = row.slice_mut(s![..3]).get_mut(rng.next_u32() as usize % 8) {
            *cell = f64::NAN;
        }
    }
    with_levels(with_cells(data, x), &[6, 700])
}

/// The first `rows` to train on, and the others to test on.
fn hold_out(data: &Dataset, rows: usize) -> (Dataset, Dataset) {
    let all: Vec<_> = (0..data.nrows()).collect();
    (data.subset(&all[..rows]), data.subset(&all[rows..]))
}

/// Values, or probabilities row by row.
fn outputs(prediction: &Prediction) -> Vec<f64> {
    match prediction.probabilities() {
        Some(probabilities) => probabilities.iter().copied().collect(),
        None => prediction.values().unwrap().to_vec(),
    }
}

/// The mean squared error or log loss.
fn loss(boosting: &Boosting, train: &Dataset, test: &Dataset) -> f64 {
    let prediction = predict(boosting, train, test.x());
    let of_row = |row: usize| match test.target() {
        Target::Values(values) => (prediction.values().unwrap()[row] - values[row]).powi(2),
        Target::Classes { labels, .. } => {
            -prediction.probabilities().unwrap()[[row, labels[row]]].ln()
        }
        Target::Survival { .. } => unreachable!("boosting takes no censored times"),
    };
    (0..test.nrows()).map(of_row).sum::<f64>() / test.nrows() as f64
}

#[track_caller]
fn assert_sweep_is_exact(grid: &[Boosting], train: &Dataset, x: ArrayView2<f64>) {
    for (boosting, swept) in grid.iter().zip(sweep(grid, train, x)) {
        let swept = swept.unwrap();
        assert!(swept.is_finite() && swept == predict(boosting, train, x), "{boosting:?}");
    }
}

fn from_settings(settings: &Value) -> Boosting {
    let mut boosting = Boosting::default();
    for (name, value) in settings.as_object().unwrap() {
        let count = value.as_u64().map(|count| count as usize);
        boosting = match name.as_str() {
            "learning_rate" => boosting.learning_rate(numbers(value)[0]),
            "l2" => boosting.l2(numbers(value)[0]),
            "max_leaves" => boosting.max_leaves(count),
            "max_depth" => boosting.max_depth(count),
            "min_samples_leaf" => boosting.min_samples_leaf(count.unwrap()),
            "class_weight" if value.is_string() => boosting.class_weight(ClassWeight::Balanced),
            "class_weight" => boosting.class_weight(ClassWeight::Given(numbers(value))),
            _ => panic!("{name} is not a parameter"),
        };
    }
    boosting
}

#[test]
fn twenty_rounds_match_scikit_learn() {
    at_every_width(assert_fixture_is_matched);
}

fn assert_fixture_is_matched() {
    for (number, case) in fixture("boosting").as_array().unwrap().iter().enumerate() {
        let (train, new) = problem(case);
        let train = with_levels(train, &[case["levels"].as_u64().unwrap_or(0) as usize]);
        for fit in case["fits"].as_array().unwrap() {
            for (rounds, expected) in fit["after"].as_object().unwrap() {
                println!("case {number}, {rounds} rounds of {}", fit["settings"]);
                let boosting = from_settings(&fit["settings"]).trees(rounds.parse().unwrap());
                let actual = outputs(&predict(&boosting, &train, new.view()));
                assert_close(&actual, &numbers(expected), 1e-5);
            }
        }
    }
}

fn varied_grid(has_classes: bool) -> Vec<Boosting> {
    let usual = Boosting::new(4);
    let mut grid = vec![
        usual.clone(),
        usual.clone().trees(1),
        usual.clone().seed(3),
        usual.clone().trees(6).max_leaves(None),
        usual.clone().max_leaves(200),
        usual.clone().max_leaves(4).l2(3.0),
        usual.clone().max_depth(2).l2(3.0),
        usual.clone().min_samples_leaf(1).learning_rate(1.0),
        usual.clone().subsample(0.6),
        usual.clone().subsample(0.6).seed(1),
        usual.clone().max_features(0.7),
        usual.clone().max_features(MaxFeatures::Log2).subsample(0.9),
    ];
    if has_classes {
        grid.push(usual.class_weight(ClassWeight::Balanced));
    }
    grid
}

#[test]
fn a_sweep_gives_the_bits_of_each_fit() {
    for data in
        [regression(900, 19, 1), classification(900, 19, 2, 2), classification(900, 5, 3, 3)]
    {
        let (train, test) = hold_out(&untidy(&data), 701);
        let mut x = test.x().to_owned();
        // Unseen levels, a cell that is no level, and one that training never lacks.
        x.slice_mut(s![..2, ..4])
            .assign(&array![[6.0, 700.0, 1e99, f64::NAN], [0.5, -1.0, 0.0, 0.0]]);
        assert_sweep_is_exact(&varied_grid(train.labels().is_ok()), &train, x.view());
    }
}

#[test]
fn threads_change_no_bit() {
    let grid = [Boosting::new(2), Boosting::new(2).max_features(0.3).subsample(0.9)];
    // Classes, blocks of features and rows are each shared out.
    let all =
        [classification(700, 5, 4, 1), classification(100, 3000, 2, 2), regression(40_000, 6, 3)];
    for data in all.iter().map(untidy) {
        assert_threads_agree(&grid, &data, data.x().slice(s![..50, ..]));
    }
}

#[test]
fn a_saved_model_predicts_the_same() {
    for data in [regression(800, 4, 1), classification(800, 4, 2, 2), classification(800, 4, 3, 3)]
    {
        let data = untidy(&data);
        assert_survives_saving(&Boosting::new(5), &data, data.x());
    }
}

#[test]
fn a_damaged_model_is_refused() {
    let data = untidy(&classification(800, 4, 3, 3));
    let model = Boosting::new(1).fit(&data, &Context::new()).unwrap();
    let sound: Value = model.save().unwrap().state().unwrap();
    for (place, wrong) in [
        ("/link/softmax/seen", json!([0, 1, 3])),
        ("/link/softmax/seen", json!([0, 1, 1])),
        ("/link/softmax/seen", json!([0, 1])),
        ("/link/softmax/baselines/0", json!(1e308)),
        ("/outputs", json!([])),
        ("/outputs/1/encodings/0/column", json!(4)),
        ("/outputs/1/encodings/0/means", json!([0.0])),
        ("/outputs/2/trees/0/features/0", json!(4)),
    ] {
        let mut state = sound.clone();
        *state.pointer_mut(place).unwrap() = wrong;
        let loaded = load_model(&Saved::new("boosting", &state).unwrap(), 4, Some(3));
        assert_eq!(loaded.err().unwrap().kind(), ErrorKind::InvalidFile, "{place}");
    }
}

#[test]
fn the_scale_and_offset_of_the_target_do_not_matter() {
    let (train, test) = hold_out(&regression(350, 4, 1), 300);
    let boosting = Boosting::new(20);
    let expected = outputs(&predict(&boosting, &train, test.x()));
    // Near 1e9, a number is held to about 1e-7.
    for (scale, offset, tolerance) in
        [(1e-12, 0.0, 1e-9), (1e-200, 0.0, 1e-9), (1e50, 0.0, 1e-9), (0.1, 1e9, 1e-5)]
    {
        let moved = train.values().unwrap().iter().map(|value| value * scale + offset);
        let train = train.with_target(Target::from_values(moved).unwrap()).unwrap();
        let actual = outputs(&predict(&boosting, &train, test.x()));
        let back: Vec<_> = actual.iter().map(|value| (value - offset) / scale).collect();
        assert_close(&back, &expected, tolerance);
    }
}

/// One round of stumps has a closed form. The sizes lie on both sides of the most rows that are
/// summed in one word, and nearly all rows share a bin.
#[test]
fn sums_over_many_rows_do_not_overflow() {
    for rows in [65_535, 65_536, 70_001] {
        let x = Array2::from_shape_fn((rows, 1), |(row, _)| (row / 100).min(2) as f64);
        let train = Dataset::classification(x, (0..rows).map(|row| row < 100)).unwrap();
        let stump = Boosting::new(1).max_leaves(2).learning_rate(1.0);
        let prediction = predict(&stump, &train, array![[0.0], [1.0], [2.0]].view());
        let share = 100.0 / rows as f64;
        let start = (share / (1.0 - share)).ln();
        let rest = start - 1.0 / (1.0 - share);
        let margins = prediction.margins().unwrap();
        assert_close(margins.column(1), &[start + 1.0 / share, rest, rest], 1e-6);
    }
}

/// Rows whose target depends on two numbers and, by `effect`, on a category of 3,000 levels.
fn many_levels(classes: usize, effect: f64) -> Dataset {
    let (rows, mut rng) = (24_000, Mt64::new(5));
    let (mut x, noise, of_level) = (normal(rows, 3, 1), normal(rows, 1, 2), normal(3000, 1, 3));
    let mut values = Vec::new();
    for (mut row, noise) in x.rows_mut().into_iter().zip(noise) {
        let level = rng.next_u32() as usize % 3000;
        row[0] = level as f64;
        values.push(row[1] + row[2].abs() + effect * of_level[[level, 0]] + 0.5 * noise);
    }
    let class = |value: &f64| (value.max(0.0) as usize).min(classes - 1);
    let data = match classes {
        0 => Dataset::regression(x, values),
        _ => Dataset::classification(x, values.iter().map(class)),
    };
    with_levels(data.unwrap(), &[3000])
}

#[test]
fn thousands_of_levels_are_used_only_if_they_tell_something() {
    let boosting = Boosting::new(40).max_leaves(15);
    for classes in [0, 2, 3] {
        let [noise, informative] = [0.0, 1.0].map(|effect| {
            let with = many_levels(classes, effect);
            let without = with.with_features(with.features().select_columns(&[1, 2])).unwrap();
            let [with, without] = [with, without].map(|data| {
                let (train, test) = hold_out(&data, 12_000);
                loss(&boosting, &train, &test)
            });
            with / without
        });
        println!("{classes} classes: the loss is {noise} and {informative} of that without it");
        assert!(noise < 1.01 && informative < 0.85);
    }
}

#[test]
fn classes_that_training_lacks_get_no_probability() {
    let data = classification(400, 3, 4, 1);
    for seen in [vec![2], vec![1, 3], vec![0, 2, 3]] {
        let rows: Vec<_> = (0..400).filter(|row| seen.contains(&(row % 4))).collect();
        let (train, boosting) = (data.subset(&rows), Boosting::new(5));
        let prediction = predict(&boosting, &train, data.x());
        let expected = match seen.len() {
            1 => vec![1.0; 400],
            _ => {
                let alone = Dataset::classification(train.x().to_owned(), train.labels().unwrap());
                outputs(&predict(&boosting, &alone.unwrap(), data.x()))
            }
        };
        let probabilities = prediction.probabilities().unwrap();
        assert_close(&probabilities.select(ndarray::Axis(1), &seen), &expected, 1e-12);
        assert_close(&probabilities.sum_axis(ndarray::Axis(1)), &[1.0; 400], 1e-12);
        assert_sweep_is_exact(&[boosting.class_weight(ClassWeight::Balanced)], &train, data.x());
    }
}

#[test]
fn awkward_data_and_extreme_settings_give_finite_predictions() {
    let separable = Array2::from_shape_fn((60, 2), |(row, _)| row as f64);
    let values = regression(60, 2, 1);
    let eager = Boosting::new(60).learning_rate(1.0).min_samples_leaf(1);
    for train in [
        Dataset::classification(separable.clone(), (0..60).map(|row| row / 30)).unwrap(),
        Dataset::regression(separable.clone(), [0.1; 60]).unwrap(),
        Dataset::regression(separable, (0..60).map(|row| f64::from(row % 3 - 1) * 1e100)).unwrap(),
        classification(60, 2, 30, 1),
        with_cells(&values, Array2::ones((60, 2))),
        with_levels(with_cells(&values, Array2::from_elem((60, 2), f64::NAN)), &[2]),
        values.subset(&[7]),
    ] {
        let mut grid = vec![
            eager.clone(),
            eager.clone().l2(1e308),
            eager.clone().subsample(1e-9).max_features(1e-9),
            eager.clone().subsample(0.5).max_leaves(None),
            eager.clone().min_samples_leaf(usize::MAX).max_depth(usize::MAX),
        ];
        for weight in [1e-320, 1e100] {
            let mut weights = vec![1.0; train.target().class_counts().len()];
            if let Some(first) = weights.first_mut() {
                *first = weight;
                grid.push(eager.clone().class_weight(ClassWeight::Given(weights)));
            }
        }
        assert_sweep_is_exact(&grid, &train, values.x());
        assert_sweep_is_exact(&grid[..1], &train, values.x().slice(s![..0, ..]));
    }
}

#[test]
fn draws_follow_the_seed_and_the_shares() {
    // Only the first of 12 features tells anything, so a stump helps only if that one is drawn.
    let x = Array2::from_shape_fn((80, 12), |(row, j)| if j == 0 { row as f64 } else { 0.0 });
    let train = Dataset::regression(x, (0..80).map(|row| f64::from(row / 40))).unwrap();
    let stump = Boosting::new(1).max_leaves(2).learning_rate(1.0);
    for share in [0.25, 0.75] {
        let grid: Vec<_> =
            (0..400).map(|seed| stump.clone().max_features(share).seed(seed)).collect();
        let first_rows = sweep(&grid, &train, train.x()).into_iter().flatten();
        let helped = first_rows.filter(|prediction| outputs(prediction)[0] == 0.0).count();
        assert!((helped as f64 / 400.0 - share).abs() < 0.07, "{helped}");
    }

    // With a leaf for each row that is drawn, exactly those rows are fitted exactly.
    let train = regression(50, 1, 1);
    let exact = stump.max_leaves(None).min_samples_leaf(1).subsample(0.3);
    let mut times_drawn = [0; 50];
    for seed in 0..300 {
        let fitted = outputs(&predict(&exact.clone().seed(seed), &train, train.x()));
        for (row, value) in train.values().unwrap().iter().enumerate() {
            times_drawn[row] += usize::from((fitted[row] - value).abs() < 1e-12);
        }
    }
    assert_eq!(times_drawn.iter().sum::<usize>(), 300 * 15);
    assert!(times_drawn.iter().all(|times| (60..120).contains(times)), "{times_drawn:?}");
}

#[test]
fn bad_settings_are_named_and_fail_alone() {
    let (train, usual) = (regression(50, 2, 1), Boosting::new(2));
    for (bad, name) in [
        (usual.clone().trees(0), "trees"),
        (usual.clone().trees(usize::MAX), "trees"),
        (usual.clone().learning_rate(0.0), "learning_rate"),
        (usual.clone().learning_rate(f64::NAN), "learning_rate"),
        (usual.clone().max_leaves(1), "max_leaves"),
        (usual.clone().max_depth(0), "max_depth"),
        (usual.clone().min_samples_leaf(0), "min_samples_leaf"),
        (usual.clone().l2(-1.0), "l2"),
        (usual.clone().subsample(1.5), "subsample"),
        (usual.clone().max_features(0.0), "max_features"),
        (usual.clone().class_weight(ClassWeight::Balanced), "class_weight"),
    ] {
        let error = bad.fit(&train, &Context::new()).unwrap_err();
        assert!(error.problem().contains(name), "{error}");
        let swept = sweep(&[bad, usual.clone()], &train, train.x());
        assert!(swept[0] == Err(error) && swept[1].is_ok());
    }
    let heavy = usual.class_weight(ClassWeight::Given(vec![1.0, 1e308]));
    let error = heavy.fit(&classification(50, 2, 2, 1), &Context::new()).unwrap_err();
    assert!(error.problem().contains("class weights"), "{error}");
}

#[test]
fn cancelling_stops_the_rounds() {
    let (train, cx) = (regression(100, 2, 1), Context::new());
    let emit = |position, _| {
        assert_eq!(position, 0);
        cx.cancel();
    };
    let ended = Boosting::sweep(&[1, 2].map(Boosting::new), &train, train.x(), &cx, &emit);
    assert_eq!(ended.unwrap_err().kind(), ErrorKind::Cancelled);
}
