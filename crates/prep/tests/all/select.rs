use ndarray::{Array1, Array2, Axis, array};
use nestcv_core::{Dataset, ErrorKind};
use nestcv_prep::{SelectBest, Standardize};

use crate::common::*;

fn kept(k: usize, train: &Dataset) -> Vec<usize> {
    fit(SelectBest::new(k), train).kept().unwrap().to_vec()
}

#[test]
fn matches_scikit_learn_at_every_size_scaled_or_not() {
    for name in ["select-classes", "select-counts", "select-values"] {
        let case = Case::named(name);
        let raw = match name {
            "select-values" => Dataset::regression(case.train(), case.target.clone()),
            _ => Dataset::classification(case.train(), case.target.iter().map(|&y| y as u8)),
        };
        let raw = raw.unwrap();
        let scaled = raw.with_features(fit(Standardize, &raw).apply(raw.features()).unwrap());
        let grid: Vec<_> = (1..=raw.ncols()).map(SelectBest::new).collect();
        for train in [raw, scaled.unwrap()] {
            for (swept, expected) in sweep(&grid, &train).into_iter().zip(&case.kept) {
                assert_eq!(swept.unwrap().kept().unwrap(), expected, "{name}");
                assert_eq!(&kept(expected.len(), &train), expected, "{name}");
            }
        }
    }
}

#[test]
fn a_perfect_predictor_ranks_above_a_nearly_perfect_one_at_any_offset() {
    let y = Array1::from_shape_fn(30, |row| (row % 2) as f64);
    for (seed, offset) in (0..40).zip([0.0, 0.7, 1e4, 1e9].into_iter().cycle()) {
        let mut x = noise(30, 3, seed);
        let perfect = &y * (0.1 + f64::from(seed));
        x.column_mut(0).assign(&perfect);
        x.column_mut(2).zip_mut_with(&perfect, |cell, perfect| *cell = perfect + *cell * 1e-4);
        x += offset;
        assert_eq!(kept(1, &dataset(x.clone())), [0]);
        assert_eq!(kept(1, &Dataset::regression(x, &y + offset).unwrap()), [0]);
    }
}

#[test]
fn ties_favour_the_later_column_and_constants_come_last() {
    let x = array![[0., 1., 1., 0.1], [1., 0., 1., 0.1], [1., 0., 2., 0.1], [1., 0., 2., 0.1]];
    let train = dataset(x);
    assert_eq!(kept(1, &train), [1]);
    assert_eq!(kept(3, &train), [0, 1, 2]);
}

#[test]
fn a_target_that_does_not_vary_ties_every_column() {
    let x = noise(6, 4, 0);
    assert_eq!(kept(2, &Dataset::regression(x.clone(), [0.1; 6]).unwrap()), [2, 3]);
    assert_eq!(kept(2, &dataset(x).subset(&[0, 2, 4])), [2, 3]);
}

#[test]
fn a_table_of_many_tiles_is_ranked_by_the_gap_between_class_means() {
    let x = noise(40, 1_100, 3);
    let signs = Array1::from_shape_fn(40, |row| if row % 2 == 0 { 1.0 } else { -1.0 });
    let differences = signs.dot(&x).abs() / x.std_axis(Axis(0), 0.0);
    let mut expected: Vec<usize> = (0..1_100).collect();
    expected.sort_by(|&a, &b| differences[b].total_cmp(&differences[a]));
    expected.truncate(100);
    expected.sort_unstable();
    assert_eq!(kept(100, &dataset(&x + 1e9)), expected);
    assert_eq!(kept(100, &dataset(x)), expected);
}

#[test]
fn each_size_in_a_sweep_has_its_own_outcome() {
    let train = dataset(array![[5., 0., 1.], [5., 9., 3.], [5., 1., 2.], [5., 8., 1.]]);
    let train = train.with_names(["site", "dose", "age"]).unwrap();
    let outcomes = sweep(&[2, 0, usize::MAX].map(SelectBest::new), &train);
    let output = |index: usize| outcomes[index].as_ref().unwrap().apply(train.features()).unwrap();
    assert_eq!(names(&output(0)), ["dose", "age"]);
    assert_eq!(output(0).view(), train.x().select(Axis(1), &[1, 2]));
    assert_eq!(outcomes[1].as_ref().err().unwrap().kind(), ErrorKind::InvalidSetting);
    assert_eq!(output(2).view(), train.x());
}

#[test]
fn selecting_from_noise_helps_only_if_it_saw_the_test_rows() {
    /// How many test rows are nearer to the mean of their own class.
    fn hits(x: &Array2<f64>, train: &[usize], test: &[usize]) -> usize {
        let centre = |class| {
            let rows: Vec<usize> = train.iter().copied().filter(|row| row % 2 == class).collect();
            x.select(Axis(0), &rows).mean_axis(Axis(0)).unwrap()
        };
        let distance = |row: usize, class| (centre(class) - x.row(row)).pow2().sum();
        test.iter().filter(|&&row| distance(row, row % 2) < distance(row, 1 - row % 2)).count()
    }
    let (mut honest, mut leaky) = (0, 0);
    for seed in 0..5 {
        let data = dataset(noise(40, 2_000, seed));
        let select = |seen| fit(SelectBest::new(10), &seen).apply(data.features()).unwrap();
        let selected_on_all = select(data.clone()).into_array();
        for fold in 0..5 {
            let (test, train): (Vec<_>, Vec<_>) = (0..40).partition(|row| row / 8 == fold);
            honest += hits(&select(data.subset(&train)).into_array(), &train, &test);
            leaky += hits(&selected_on_all, &train, &test);
        }
    }
    assert!((75..=125).contains(&honest) && leaky > 180, "{honest} and {leaky} of 200");
}

#[test]
fn for_survival_columns_rank_as_by_the_score_test_of_coxph() {
    let cases: serde_json::Value =
        serde_json::from_str(include_str!("../fixtures/cox_score.json")).unwrap();
    for case in cases.as_array().unwrap() {
        let numbers = |json: &serde_json::Value| -> Vec<f64> {
            json.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
        };
        let (times, statistics) = (numbers(&case["time"]), numbers(&case["statistics"]));
        let events: Vec<bool> = serde_json::from_value(case["event"].clone()).unwrap();
        // One more column is constant, and would win any tie.
        let x = Array2::from_shape_fn((times.len(), statistics.len() + 1), |(row, j)| {
            case["x"][row][j].as_f64().unwrap_or(0.1)
        });
        let train = Dataset::survival(x, times, events).unwrap();
        let mut ranked: Vec<usize> = (0..statistics.len()).collect();
        ranked.sort_by(|&a, &b| statistics[b].total_cmp(&statistics[a]));
        for k in 1..=ranked.len() {
            let mut expected = ranked[..k].to_vec();
            expected.sort_unstable();
            assert_eq!(kept(k, &train), expected);
        }
    }
}
