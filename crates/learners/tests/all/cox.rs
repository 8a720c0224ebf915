use ndarray::{Array1, Array2, Axis, array, concatenate, s};
use nestcv_core::{
    ColumnRole, Context, Dataset, ErrorKind, Learner, Model, Saved, Task, check_sweep,
};
use nestcv_learners::Amount::Relative;
use nestcv_learners::{Cox, CoxModel, TiedTimes, load_model};
use serde_json::{Value, json};

use crate::common::*;

const BOTH_TIES: [TiedTimes; 2] = [TiedTimes::Efron, TiedTimes::Breslow];

/// The training set and the rows to predict of a case that `cox.R` made.
fn recorded(case: &Value) -> (Dataset, Array2<f64>) {
    let events: Vec<bool> = serde_json::from_value(case["event"].clone()).unwrap();
    let train = Dataset::survival(matrix(&case["x"]), numbers(&case["time"]), events);
    (train.unwrap(), matrix(&case["new"]))
}

/// Normal features, of which the first five matter. Times have ties, and a quarter are censored.
fn cohort(rows: usize, columns: usize, seed: u64) -> Dataset {
    let data = regression(rows, columns, seed);
    let times = data.values().unwrap().iter().map(|value| (8.0 * (12.0 - value)).round());
    Dataset::survival(data.x().to_owned(), times, (0..rows).map(|row| row % 4 != 0)).unwrap()
}

fn with_cells(data: &Dataset, x: Array2<f64>) -> Dataset {
    let (times, events) = data.follow_up().unwrap();
    Dataset::survival(x, times.to_vec(), events.to_vec()).unwrap()
}

fn fit(learner: &Cox, train: &Dataset) -> CoxModel {
    learner.fit(train, &Context::new()).unwrap()
}

fn scores(learner: &Cox, train: &Dataset) -> Vec<f64> {
    predict(learner, train, train.x()).risk_scores().unwrap().to_vec()
}

#[test]
fn matches_coxph_and_survfit_with_both_kinds_of_ties() {
    let cases = fixture("cox");
    at_every_width(|| {
        for case in [&cases["distinct"], &cases["tied"]] {
            let (train, new) = recorded(case);
            for (ties, expected) in BOTH_TIES.into_iter().zip(case["coxph"].as_array().unwrap()) {
                let model = fit(&Cox::new(0.0).ties(ties), &train);
                let coefficients = model.coefficients().unwrap();
                assert_close(coefficients, &numbers(&expected["coefficients"]), 1e-7);

                let prediction = model.predict(new.view()).unwrap();
                assert!(prediction.converged());
                let at = numbers(&expected["at"]);
                let curves: Vec<_> =
                    at.iter().flat_map(|&time| prediction.survival_at(time).unwrap()).collect();
                assert_close(&curves, &numbers(&expected["survival"]), 1e-7);

                let alpha = expected["ridge_alpha"].as_f64().unwrap();
                let ridge = fit(&Cox::new(alpha).l1_ratio(0.0).ties(ties).tol(1e-7), &train);
                let coefficients = ridge.coefficients().unwrap();
                assert_close(coefficients, &numbers(&expected["ridge_coefficients"]), 1e-7);
            }
        }
    });
}

#[test]
fn matches_glmnet_along_its_paths_with_and_without_unpenalised_columns() {
    for (name, case) in fixture("cox").as_object().unwrap() {
        let (train, new) = recorded(case);
        for path in case["glmnet"].as_array().unwrap() {
            let mut roles = vec![ColumnRole::Ordinary; train.ncols()];
            roles[..path["free"].as_u64().unwrap() as usize].fill(ColumnRole::Always);
            let train = train.with_features(train.features().with_roles(roles)).unwrap();
            let l1_ratio = path["l1_ratio"].as_f64().unwrap();
            let cox = |alpha| Cox::new(alpha).l1_ratio(l1_ratio).ties(TiedTimes::Breslow);
            let max = fit(&cox(Relative(1.0)), &train).resolved("alpha").unwrap();
            let ratio = max / path["max"].as_f64().unwrap();
            assert!((ratio - 1.0).abs() < 1e-5, "{name}, {l1_ratio}: {ratio}");

            let grid: Vec<_> =
                numbers(&path["alphas"]).into_iter().map(|it| cox(it.into())).collect();
            let swept = sweep(&grid, &train, new.view());
            let expected = matrix(&path["coefficients"]);
            for ((learner, swept), expected) in grid.iter().zip(swept).zip(expected.rows()) {
                let model = fit(learner, &train);
                assert_close(model.coefficients().unwrap(), &expected.to_vec(), 2e-5);
                // Scores are the same up to a constant.
                let theirs = new.dot(&expected);
                let ours = Array1::from(swept.unwrap().risk_scores().unwrap().to_vec());
                assert_close(&(&ours - ours[0]), &(&theirs - theirs[0]).to_vec(), 1e-4);
            }
        }
    }
}

/// Two rows fail in turn and a third outlasts them. For the cells 0, 1 and 0, the likelihood is
/// `r / ((2 + r) (1 + r))` at a hazard ratio of `r`, which is highest at `r² = 2`.
#[test]
fn three_rows_have_a_closed_form() {
    let train =
        Dataset::survival(array![[0.0], [1.0], [0.0]], [1.0, 2.0, 3.0], [true, true, false]);
    let model = fit(&Cox::new(0.0), &train.unwrap());
    let ratio = 2.0_f64.sqrt();
    assert_close(model.coefficients().unwrap(), &[ratio.ln()], 1e-9);
    let survival = model.predict(array![[0.0]].view()).unwrap().survival_at(2.0).unwrap();
    assert_close(&survival, &[(-1.0 / (2.0 + ratio) - 1.0 / (1.0 + ratio)).exp()], 1e-9);
}

fn mixed_grid() -> Vec<Cox> {
    let mut grid = Vec::new();
    for ties in BOTH_TIES {
        for (l1_ratio, unit) in [(1.0, 1.0), (0.1, 1.0), (0.0, 0.01)] {
            let alphas = [0.1, 2.0, 0.5, 0.03].map(|share| Relative(share * unit));
            grid.extend(alphas.map(|alpha| Cox::new(alpha).l1_ratio(l1_ratio).ties(ties)));
        }
    }
    grid
}

#[test]
fn a_sweep_agrees_with_single_fits_on_any_number_of_threads() {
    for (rows, columns) in [(150, 8), (40, 120)] {
        let (train, x) = (cohort(rows, columns, 1), normal(6, columns, 2));
        let mut grid = mixed_grid();
        grid.push(Cox::new(-1.0));
        grid.extend((rows > columns).then(Cox::default));
        check_sweep(&grid, &train, x.view(), 3e-4).unwrap();
        assert_threads_agree(&grid, &train, x.view());
    }
}

/// So many coefficients leave 0 that the solver turns to coordinate descent.
#[test]
fn a_faint_l1_term_gives_what_ridge_does() {
    let train = cohort(30, 300, 3);
    let ridge = Cox::new(0.5).l1_ratio(0.0).tol(1e-7);
    assert_close(&scores(&ridge.clone().l1_ratio(1e-7), &train), &scores(&ridge, &train), 1e-5);
}

#[test]
fn max_is_the_smallest_alpha_that_zeroes_every_coefficient() {
    let train = cohort(80, 10, 4);
    let used = |share| {
        let model = fit(&Cox::new(Relative(share)), &train);
        model.coefficients().unwrap().iter().filter(|&&weight| weight != 0.0).count()
    };
    assert_eq!([used(1.0), used(0.99)], [0, 1]);
}

#[test]
fn columns_that_add_nothing_change_no_score() {
    let data = cohort(120, 5, 5);
    let (times, events) = data.follow_up().unwrap();
    // The first row is censored, and now leaves before any event.
    let times = [0.0].into_iter().chain(times[1..].iter().copied());
    let levels = Array2::from_shape_fn((120, 3), |(row, level)| f64::from(row % 3 == level));
    let x = concatenate![Axis(1), data.x(), levels.slice(s![.., ..2])];
    let plain = Dataset::survival(x.clone(), times, events.to_vec()).unwrap();
    let extras = [
        Array2::from_elem((120, 1), 0.1),
        Array2::from_shape_fn((120, 1), |(row, _)| if row == 0 { 7.3 } else { 0.1 }),
        levels.slice(s![.., 2..]).to_owned(),
        x.slice(s![.., ..2]).to_owned(),
        &x.slice(s![.., ..1]) * 3.0 - x.slice(s![.., 1..2]),
    ];
    for ties in BOTH_TIES {
        let cox = Cox::new(0.0).ties(ties);
        for extra in &extras {
            let train = with_cells(&plain, concatenate![Axis(1), x, *extra]);
            assert_close(&scores(&cox, &train), &scores(&cox, &plain), 1e-6);
            let model = fit(&cox, &train);
            assert!(model.predict(train.x()).unwrap().converged());
            assert!(model.coefficients().unwrap().iter().all(|weight| weight.abs() < 5.0));
        }
    }
}

#[test]
fn the_units_of_the_columns_change_no_score() {
    let train = cohort(100, 4, 6);
    let rescaled = &train.x() * &array![1e-8, 1.0, 1e9, 30.0] + array![0.0, 1e6, 0.0, -5.0];
    let cox = Cox::new(0.0);
    assert_close(&scores(&cox, &with_cells(&train, rescaled)), &scores(&cox, &train), 1e-6);
}

/// Scores are finite, and each curve falls from at most 1 to at least 0.
#[track_caller]
fn assert_sound(model: &CoxModel, train: &Dataset) {
    let prediction = model.predict(train.x()).unwrap();
    let mut earlier = vec![1.0; train.nrows()];
    let mut times = train.follow_up().unwrap().0.to_vec();
    times.sort_by(f64::total_cmp);
    for time in times {
        let later = prediction.survival_at(time).unwrap();
        assert!(
            later.iter().zip(&earlier).all(|(later, &earlier)| (0.0..=earlier).contains(later))
        );
        earlier = later;
    }
}

#[test]
fn a_group_with_no_events_gets_next_to_no_risk_and_leaves_the_rest_alone() {
    let data = cohort(120, 4, 7);
    // Every fourth row is censored.
    let group = Array2::from_shape_fn((120, 1), |(row, _)| f64::from(row % 12 == 0));
    let train = with_cells(&data, concatenate![Axis(1), data.x(), group]);
    let model = fit(&Cox::new(0.0), &train);
    assert_sound(&model, &train);
    assert!(!model.predict(train.x()).unwrap().converged());
    let others: Vec<_> = (0..120).filter(|row| row % 12 != 0).collect();
    let without = fit(&Cox::new(0.0), &data.subset(&others));
    let (weights, expected) = (model.coefficients().unwrap(), without.coefficients().unwrap());
    assert_close(weights.slice(s![0, ..4]), &expected.row(0).to_vec(), 1e-5);
    assert!((-50.0..-10.0).contains(&weights[[0, 4]]), "{weights}");
}

#[test]
fn rows_that_can_be_put_in_order_are_and_the_fit_is_not_converged() {
    for (rows, columns) in [(30, 1), (400, 3), (25, 60)] {
        let x = normal(rows, columns, 8);
        let times = x.column(0).mapv(|cell| 10.0 - cell).to_vec();
        let train = Dataset::survival(x, times.clone(), vec![true; rows]).unwrap();
        let model = fit(&Cox::new(0.0), &train);
        assert_sound(&model, &train);
        let prediction = model.predict(train.x()).unwrap();
        assert!(!prediction.converged(), "{rows} by {columns}");
        let mut order: Vec<_> = (0..rows).collect();
        order.sort_by(|&a, &b| times[b].total_cmp(&times[a]));
        assert!(order.iter().map(|&row| prediction.risk_scores().unwrap()[row]).is_sorted());
    }
}

#[test]
fn a_wild_cell_in_a_censored_row_spoils_no_other_curve() {
    let data = cohort(60, 2, 12);
    let mut x = data.x().to_owned();
    x[[0, 0]] = -999_999.0;
    let others = data.subset(&(1..60).collect::<Vec<_>>());
    let [wild, without] = [with_cells(&data, x), others.clone()]
        .map(|train| predict(&Cox::new(0.0), &train, others.x()).survival_at(72.0).unwrap());
    assert!(without.iter().any(|&survival| (0.3..0.7).contains(&survival)));
    assert_close(&wild, &without, 1e-5);
}

#[test]
fn few_events_and_many_columns_give_a_sound_model_without_a_penalty() {
    for seed in 0..40 {
        let x = normal(60, 15, seed);
        let train = Dataset::survival(x, (0..60).map(f64::from), (0..60).map(|row| row % 15 == 3));
        let train = train.unwrap();
        assert_sound(&fit(&Cox::new(0.0), &train), &train);
    }
}

#[test]
fn events_that_compare_with_nothing_give_a_flat_model() {
    let x = normal(3, 2, 9);
    let last_alone = Dataset::survival(x.clone(), [1.0, 2.0, 3.0], [false, false, true]).unwrap();
    let one_column = with_cells(&last_alone, normal(3, 1, 9));
    let all_at_once = Dataset::survival(x, [2.0; 3], [true; 3]).unwrap();
    for train in [last_alone, one_column, all_at_once] {
        for cox in mixed_grid().into_iter().chain([Cox::default()]) {
            let prediction = predict(&cox, &train, train.x());
            assert_close(prediction.risk_scores().unwrap(), &[0.0; 3], 1e-9);
            assert!(prediction.converged(), "{cox:?}");
        }
    }
}

#[test]
fn bad_settings_and_rows_without_events_are_refused() {
    for cox in
        [Cox::new(-0.1), Cox::new(f64::NAN), Cox::new(0.1).l1_ratio(1.5), Cox::new(0.1).tol(0.0)]
    {
        assert_eq!(cox.validate(Task::Survival).unwrap_err().kind(), ErrorKind::InvalidSetting);
    }
    let error = Cox::default().validate(Task::Regression).unwrap_err();
    assert_eq!(error.problem(), "cox is for survival, not regression");
    let censored = cohort(20, 2, 10).subset(&[0, 4, 8]);
    let error = Cox::default().fit(&censored, &Context::new()).unwrap_err();
    assert_eq!(error.problem(), "none of the 3 training rows had an event");
}

#[test]
fn a_model_survives_saving_and_a_damaged_one_is_refused() {
    let train = cohort(40, 3, 11);
    assert_survives_saving(&Cox::new(0.01), &train, train.x());
    let sound = serde_json::to_value(fit(&Cox::new(0.01), &train).save().unwrap()).unwrap();
    let damages = [
        ("/state/baseline/hazard/values/1", json!(-1.0)),
        ("/state/baseline/hazard/times", json!([1.0])),
        ("/state/coefficients/dim", json!([3, 1])),
        ("/state/offset", json!(null)),
    ];
    for (place, value) in damages {
        let mut damaged = sound.clone();
        *damaged.pointer_mut(place).unwrap() = value;
        let saved: Saved = serde_json::from_value(damaged).unwrap();
        assert_eq!(load_model(&saved, 3, None).err().unwrap().kind(), ErrorKind::InvalidFile);
    }
}
