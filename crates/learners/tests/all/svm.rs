use ndarray::{Array2, ArrayView1, Axis, array, aview1, s};
use nestcv_core::{
    Context, Dataset, ErrorKind, Learner, Model, Prediction, Saved, Task, check_sweep,
};
use nestcv_learners::Amount::Relative;
use nestcv_learners::{ClassWeight, Kernel, Svc, Svr, load_model};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::common::*;

const KERNELS: [Kernel; 3] = [Kernel::Rbf, Kernel::Linear, Kernel::Poly];

/// A learner with the settings of a fixture's case.
macro_rules! from_case {
    ($learner:ty, $case:expr) => {{
        let number = |name: &str| $case[name].as_f64();
        let kernel = match $case["kernel"].as_str() {
            Some("linear") => Kernel::Linear,
            Some("poly") => Kernel::Poly,
            _ => Kernel::Rbf,
        };
        <$learner>::new(kernel)
            .c(number("C").unwrap())
            .gamma(number("gamma").map_or(Relative(1.0), Into::into))
            .degree(number("degree").unwrap_or(3.0) as u32)
            .coef0(number("coef0").unwrap_or(0.0))
    }};
}

/// A tolerance, a cache size, and how near to scikit-learn they must come. The smaller cache holds
/// fewer rows than the fixtures have.
const PRECISIONS: [(f64, f64, f64); 3] =
    [(1e-3, 200.0, 1e-2), (1e-7, 200.0, 1e-4), (1e-7, 0.01, 1e-4)];

/// Values, or margins as scikit-learn lists them.
fn scores(prediction: &Prediction) -> Vec<f64> {
    match prediction.margins() {
        Some(margins) if margins.ncols() == 2 => margins.column(1).to_vec(),
        Some(margins) => margins.iter().copied().collect(),
        None => prediction.values().unwrap().to_vec(),
    }
}

fn state(learner: &impl Learner, train: &Dataset) -> Value {
    learner.fit(train, &Context::new()).unwrap().save().unwrap().state().unwrap()
}

fn with_x(data: &Dataset, x: Array2<f64>) -> Dataset {
    data.with_features(data.features().with_cells(x).unwrap()).unwrap()
}

#[test]
fn svc_matches_scikit_learn() {
    at_every_width(|| {
        for json in &fixture("svm").as_array().unwrap()[..2] {
            let (train, x) = problem(json);
            for case in json["cases"].as_array().unwrap() {
                let svc = from_case!(Svc, case).class_weight(match &case["class_weight"] {
                    Value::Null => ClassWeight::None,
                    Value::Object(given) => {
                        ClassWeight::Given(given.values().flat_map(numbers).collect())
                    }
                    _ => ClassWeight::Balanced,
                });
                for (tol, cache, tolerance) in PRECISIONS {
                    let prediction =
                        predict(&svc.clone().tol(tol).cache_size(cache), &train, x.view());
                    assert!(prediction.converged(), "{case}");
                    assert_close(&scores(&prediction), &numbers(&case["margins"]), tolerance);
                    assert_eq!(
                        prediction.labels().unwrap(),
                        labels(&case["predictions"]),
                        "{case}"
                    );
                }
            }
        }
    });
}

#[test]
fn svr_matches_scikit_learn() {
    at_every_width(|| {
        let json = &fixture("svm")[2];
        let (train, x) = problem(json);
        for case in json["cases"].as_array().unwrap() {
            let svr = from_case!(Svr, case).epsilon(case["epsilon"].as_f64().unwrap_or(0.1));
            for (tol, cache, tolerance) in PRECISIONS {
                let prediction = predict(&svr.clone().tol(tol).cache_size(cache), &train, x.view());
                assert!(prediction.converged(), "{case}");
                assert_close(&scores(&prediction), &numbers(&case["predictions"]), tolerance);
            }
        }
    });
}

/// How far the primal objective of a two-class fit is above the dual one, which bounds how far both
/// are from the optimum. The model's support vectors go through the test's own `kernel`.
fn duality_gap(
    svc: &Svc,
    c: f64,
    train: &Dataset,
    kernel: impl Fn(ArrayView1<f64>, ArrayView1<f64>) -> f64,
) -> f64 {
    let state = state(svc, train);
    assert_eq!(state["converged"], true);
    let vectors: Array2<f64> = serde_json::from_value(state["vectors"].clone()).unwrap();
    let machine = &state["machines"][0];
    let (vectors, weights) =
        (vectors.select(Axis(0), &labels(&machine["support"])), numbers(&machine["weights"]));
    assert!(weights.iter().all(|weight| weight.abs() <= c));
    assert!(weights.iter().sum::<f64>().abs() < 1e-9 * c);
    let sum = |row: ArrayView1<f64>| {
        vectors.map_axis(Axis(1), |other| kernel(row, other)).dot(&aview1(&weights))
    };
    let square = vectors.map_axis(Axis(1), sum).dot(&aview1(&weights));
    let margins = scores(&predict(svc, train, train.x()));
    let hinge =
        |(margin, &label): (&f64, &usize)| (1.0 - margin * (2.0 * label as f64 - 1.0)).max(0.0);
    let loss: f64 = margins.iter().zip(train.labels().unwrap()).map(hinge).sum();
    square + c * loss - weights.iter().map(|weight| weight.abs()).sum::<f64>()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn fits_are_optimal(rows in 2..260_usize, columns in 1..8_usize, c in -2..4, gamma in -3..2, small_cache: bool, seed: u64) {
        let (train, c, gamma) = (classification(rows, columns, 2, seed), 10_f64.powi(c), 10_f64.powi(gamma));
        let svc = Svc::rbf().c(c).gamma(gamma).tol(1e-6).cache_size(if small_cache { 0.05 } else { 200.0 });
        let gap = duality_gap(&svc, c, &train, |a, b| (-gamma * (&a - &b).pow2().sum()).exp());
        prop_assert!(gap.abs() < 1e-6 * c * rows as f64, "{gap}");
    }
}

#[test]
fn fits_of_many_rows_are_optimal_whole_or_in_parts_on_any_number_of_threads() {
    // Distances in 41 columns are mirrored, and those in 5 are not.
    for (columns, cache) in [(5, 200.0), (5, 1.0), (41, 1.0)] {
        let (train, gamma) = (classification(700, columns, 2, 1), 3.0 / columns as f64);
        let svc = Svc::rbf().gamma(gamma).tol(1e-6).cache_size(cache);
        let squares = |a: ArrayView1<f64>, b: ArrayView1<f64>| {
            a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>()
        };
        let gap = duality_gap(&svc, 1.0, &train, |a, b| (-gamma * squares(a, b)).exp());
        assert!(gap.abs() < 1e-6 * 700.0, "{gap}");
        assert_threads_agree(&[svc], &train, train.x());
    }
}

#[test]
fn a_polynomial_fit_with_mirrored_distances_is_optimal() {
    let svc = Svc::new(Kernel::Poly).gamma(0.02).degree(2).coef0(1.0).tol(1e-6);
    let train = classification(150, 41, 2, 1);
    let gap = duality_gap(&svc, 1.0, &train, |a, b| (0.02 * a.dot(&b) + 1.0).powi(2));
    assert!(gap.abs() < 1e-6 * 150.0, "{gap}");
}

#[test]
fn a_fit_in_parts_is_the_whole_one_where_its_sums_are_rounded() {
    let (train, svc) = (classification(400, 5, 2, 1), Svc::rbf().gamma(0.6).tol(1e-4));
    let [whole, parts] = [200.0, 0.1]
        .map(|cache| scores(&predict(&svc.clone().cache_size(cache), &train, train.x())));
    assert_close(&parts, &whole, 1e-3);
}

#[test]
fn a_path_in_parts_does_not_magnify_the_rounding_of_its_start() {
    let train = classification(300, 5, 2, 1);
    let grid = [0.05, 1e5].map(|c| Svc::rbf().gamma(0.6).c(c).tol(1e-6).cache_size(0.2));
    check_sweep(&grid, &train, train.x(), 1e-4).unwrap();
}

/// Eighty rows with columns of spread 1 to `widest`.
fn unscaled(widest: f64) -> Dataset {
    let data = classification(80, 6, 2, 3);
    with_x(&data, &data.x() * &ndarray::Array1::geomspace(1.0, widest, 6).unwrap())
}

#[test]
fn a_linear_fit_of_unscaled_rows_is_optimal() {
    let gap = duality_gap(&Svc::linear(), 1.0, &unscaled(300.0), |a, b| a.dot(&b));
    assert!(gap.abs() < 0.02, "{gap}");
}

#[test]
fn a_fit_that_runs_out_of_steps_says_so() {
    let train = unscaled(1e9);
    assert!(!predict(&Svc::linear(), &train, train.x()).converged());
    let train = classification(200, 3, 3, 1);
    let grid = [Svc::rbf().max_iter(3), Svc::rbf(), Svc::rbf().max_iter(3).cache_size(0.01)];
    let converged: Vec<_> =
        sweep(&grid, &train, train.x()).into_iter().map(|p| p.unwrap().converged()).collect();
    assert_eq!(converged, [false, true, false]);
}

#[test]
fn a_fit_can_be_cancelled() {
    let (train, cx) = (unscaled(1.0), Context::new());
    cx.cancel();
    assert_eq!(Svc::linear().fit(&train, &cx).unwrap_err().kind(), ErrorKind::Cancelled);
    let swept = Svc::sweep(&[Svc::linear()], &train, train.x(), &cx, &|_, _| panic!("emitted"));
    assert_eq!(swept.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn sweeps_agree_with_fits_on_any_number_of_threads() {
    let (x, c, gamma) = (normal(150, 4, 9), [10.0, 0.1, 1.0, 10.0, 1e-9], [0.3, 0.02]);
    let mut svcs: Vec<_> =
        KERNELS.iter().flat_map(|&k| Svc::new(k).tol(1e-7).grid(&c, &gamma)).collect();
    let weighted = Svc::rbf().tol(1e-7).class_weight(ClassWeight::Balanced);
    svcs.extend(weighted.grid(&c, &gamma));
    svcs.extend([weighted.cache_size(0.03), Svc::rbf().c(-1.0), Svc::poly().gamma(1e20)]);
    for classes in [2, 3] {
        let train = classification(251, 4, classes, 2);
        check_sweep(&svcs, &train, x.view(), 1e-4).unwrap();
        // Only the last two, a negative C and a kernel that overflows, have a reason to fail.
        let outcomes = sweep(&svcs, &train, x.view());
        assert_eq!(outcomes.iter().position(Result::is_err), Some(svcs.len() - 2));
        assert!(outcomes[svcs.len() - 1].is_err());
        assert_threads_agree(&svcs, &train, x.view());
    }
    let svrs = KERNELS.iter().flat_map(|&k| [0.5, 0.0].map(|e| Svr::new(k).epsilon(e).tol(1e-7)));
    let svrs: Vec<_> = svrs.flat_map(|svr| svr.grid(&c, &gamma)).collect();
    check_sweep(&svrs, &regression(200, 4, 2), x.view(), 1e-4).unwrap();
    assert!(sweep(&svrs, &regression(200, 4, 2), x.view()).iter().all(Result::is_ok));
    assert_threads_agree(&svrs, &regression(200, 4, 2), x.view());
}

#[test]
fn an_intercept_that_is_not_unique_is_the_middle_of_its_range_on_every_route() {
    let grid = Svc::rbf().class_weight(ClassWeight::Balanced).grid(&[1e-4, 3e-4, 1e-3], &[0.3]);
    for rows in (40..100).step_by(7) {
        let classes: Vec<usize> = (0..rows).map(|row| usize::from(row % 3 == 0)).collect();
        let train = Dataset::classification(normal(rows, 3, 1), &classes).unwrap();
        check_sweep(&grid, &train, train.x(), 1e-9).unwrap();
        // Every row is inside the margin, and the intercept can move until one of them leaves it.
        // In the middle of that range, the outermost rows of the classes are equally far from 0.
        let margins = scores(&predict(&grid[2], &train, train.x()));
        let of_class = |class| margins.iter().zip(&classes).filter(move |row| *row.1 == class);
        let lowest = of_class(0).map(|row| *row.0).fold(f64::INFINITY, f64::min);
        let highest = of_class(1).map(|row| *row.0).fold(f64::NEG_INFINITY, f64::max);
        assert_close([&-lowest], &[highest], 1e-6);
    }
}

#[test]
fn an_indefinite_kernel_reaches_the_same_local_optimum_on_every_route() {
    let (c, x) = ([0.1, 1.0, 10.0], normal(20, 4, 1));
    for degree in [2, 3] {
        let svcs = Svc::poly().degree(degree).coef0(-1.0).grid(&c, &[0.1, 0.5]);
        for classes in [2, 3] {
            check_sweep(&svcs, &classification(90, 4, classes, 2), x.view(), 1e-9).unwrap();
        }
        let svrs = Svr::poly().degree(degree).coef0(-1.0).grid(&c, &[0.1, 0.5]);
        check_sweep(&svrs, &regression(90, 4, 2), x.view(), 1e-9).unwrap();
    }
}

#[test]
fn a_small_cache_gives_the_same_answers() {
    let (train, x) = (regression(700, 5, 4), normal(20, 5, 5));
    for kernel in KERNELS {
        let svr = Svr::new(kernel).tol(1e-7);
        let in_parts = predict(&svr.clone().cache_size(0.2), &train, x.view());
        assert_close(&scores(&in_parts), &scores(&predict(&svr, &train, x.view())), 1e-5);
    }
}

#[test]
fn shifting_or_scaling_the_features_changes_nothing() {
    let (train, x) = (classification(90, 4, 2, 6), normal(20, 4, 7));
    let moved = |svc: &Svc, scale: f64, shift: f64| {
        let train = with_x(&train, &train.x() * scale + shift);
        scores(&predict(&svc.clone().tol(1e-7), &train, (&x * scale + shift).view()))
    };
    for svc in [Svc::rbf(), Svc::linear()] {
        assert_close(&moved(&svc, 1.0, 1e9), &moved(&svc, 1.0, 0.0), 1e-4);
    }
    for (svc, scale) in [(Svc::rbf(), 1e-60), (Svc::rbf(), 1e60), (Svc::poly(), 1e60)] {
        assert_close(&moved(&svc, scale, 0.0), &moved(&svc, 1.0, 0.0), 1e-4);
    }
}

#[test]
fn one_wild_cell_costs_the_other_rows_no_digits() {
    let (train, x) = (classification(90, 4, 2, 6), normal(20, 4, 7));
    let [far, wild] = [1e3, 1e30].map(|cell| {
        let mut cells = train.x().to_owned();
        cells[[0, 0]] = cell;
        scores(&predict(&Svc::rbf().gamma(0.3).tol(1e-7), &with_x(&train, cells), x.view()))
    });
    assert_close(&wild, &far, 1e-5);
}

#[test]
fn svr_follows_the_units_of_its_target() {
    let (train, x) = (regression(80, 3, 1), normal(10, 3, 2));
    let rescaled = |svr: Svr, scale: f64, shift: f64| -> Vec<f64> {
        let values = train.values().unwrap().iter().map(|value| (value + shift) * scale);
        let train = Dataset::regression(train.x().to_owned(), values).unwrap();
        scores(&predict(&svr, &train, x.view())).iter().map(|value| value / scale - shift).collect()
    };
    let relative = Svr::rbf().c(Relative(3.0)).epsilon(Relative(0.1));
    let sd = aview1(train.values().unwrap()).std(0.0);
    let absolute = |scale: f64| Svr::rbf().c(3.0 * sd * scale).epsilon(0.1 * sd * scale);
    let expected = rescaled(absolute(1.0).tol(1e-7), 1.0, 0.0);
    for (scale, shift) in [(1e-8, 0.0), (1e50, 0.0), (1.0, 1e12)] {
        assert_close(&rescaled(relative.clone(), scale, shift), &expected, 1e-2);
        assert_close(&rescaled(absolute(scale), scale, shift), &expected, 1e-2);
    }
}

#[test]
fn classes_without_training_rows_keep_their_columns() {
    let all = classification(80, 3, 4, 8);
    for kept in [&[2][..], &[1, 3], &[0, 2, 3]] {
        let rows: Vec<usize> = (0..80).filter(|row| kept.contains(&(row % 4))).collect();
        let train = all.subset(&rows);
        let prediction = predict(&Svc::rbf(), &train, all.x());
        prediction.check(all.target()).unwrap();
        assert!(prediction.labels().unwrap().iter().all(|label| kept.contains(label)));
        assert_survives_saving(&Svc::rbf(), &train, all.x());
        if let Ok(alone) = Dataset::classification(train.x().to_owned(), train.labels().unwrap()) {
            let margins = prediction.margins().unwrap().select(Axis(1), kept);
            assert_eq!(margins, predict(&Svc::rbf(), &alone, all.x()).margins().unwrap());
        }
    }
}

#[test]
fn degenerate_data_gets_the_closed_form() {
    // Identical rows leave only the intercept, which sides with the majority.
    let same = Dataset::classification(Array2::ones((5, 2)), [0, 1, 1, 0, 1]).unwrap();
    let flat = Dataset::regression(normal(9, 2, 1), [0.1; 9]).unwrap();
    for kernel in KERNELS {
        assert_close(&scores(&predict(&Svc::new(kernel), &same, same.x())), &[1.0; 5], 1e-9);
        for train in [&flat, &flat.subset(&[4])] {
            assert_close(&scores(&predict(&Svr::new(kernel), train, flat.x())), &[0.1; 9], 1e-12);
            assert_survives_saving(&Svr::new(kernel), train, flat.x());
        }
    }
    let two = Dataset::classification(array![[1.0], [5.0]], [0, 1]).unwrap();
    let margins = scores(&predict(&Svc::linear(), &two, array![[0.0], [4.0]].view()));
    assert_close(&margins, &[-1.5, 0.5], 1e-6);
    assert!(predict(&Svc::rbf(), &two, two.x().slice(s![..0, ..])).is_empty());
}

/// Whether a candidate is so extreme that it may fail on cells of up to 1e4.
fn may_overflow(svc: &Svc) -> bool {
    let params = svc.describe().params;
    let number = |name: &str| params.iter().find(|param| param.name == name)?.value.factor();
    let has_huge_kernel =
        number("degree").is_some_and(|degree| degree > 3.0 || number("gamma") > Some(1.0));
    has_huge_kernel || number("c") > Some(1e20)
}

#[test]
fn extreme_settings_end_in_an_error_or_a_finite_prediction() {
    let mut x = normal(70, 2, 1).round();
    x[[3, 0]] = 1e4;
    let train = Dataset::classification(x, (0..70).map(|row| row % 2)).unwrap();
    let sizes = [1e-300, 1e-20, 1.0, 1e20, 1e300];
    for svc in [Svc::rbf(), Svc::linear(), Svc::poly().coef0(-2.0), Svc::poly().degree(u32::MAX)] {
        for cache in [0.01, 1e300] {
            let grid = svc.clone().cache_size(cache).max_iter(3000).grid(&sizes, &sizes);
            for (candidate, outcome) in grid.iter().zip(sweep(&grid, &train, train.x())) {
                match outcome {
                    Ok(prediction) => {
                        prediction.check(train.target()).unwrap();
                        assert!(prediction.is_finite(), "{candidate:?}");
                    }
                    Err(error) => {
                        assert!(may_overflow(candidate), "{candidate:?}: {error}");
                        assert_eq!(error.kind(), ErrorKind::FitFailed, "{candidate:?}");
                    }
                }
            }
        }
    }
}

#[test]
fn saved_models_predict_the_same_bits() {
    let x = normal(20, 3, 1);
    for kernel in KERNELS {
        assert_survives_saving(&Svc::new(kernel), &classification(60, 3, 3, 2), x.view());
        assert_survives_saving(&Svr::new(kernel), &regression(60, 3, 2), x.view());
    }
}

#[test]
fn damaged_models_are_refused() {
    let sound = state(&Svc::rbf(), &classification(30, 2, 3, 1));
    let load = |state: &Value| load_model(&Saved::new("svm", state).unwrap(), 2, Some(3)).err();
    assert!(load(&sound).is_none());
    for (place, damage) in [
        ("/machines", json!([])),
        ("/machines/0/support/0", json!(30)),
        ("/machines/1/weights", json!([1.0])),
        ("/classes_seen", json!([false, false, false])),
        ("/origin", json!([0.0])),
        ("/vectors/data", json!([0.0])),
        ("/kernel", json!("sigmoid")),
    ] {
        let mut state = sound.clone();
        *state.pointer_mut(place).unwrap() = damage;
        assert_eq!(load(&state).unwrap().kind(), ErrorKind::InvalidFile, "{place}");
    }
}

#[test]
fn bad_settings_and_rows_are_refused() {
    let svc = Svc::poly;
    let bad = [
        svc().c(0.0),
        svc().gamma(f64::NAN),
        svc().degree(0),
        svc().coef0(f64::INFINITY),
        svc().tol(0.0),
        svc().max_iter(0),
        svc().cache_size(-1.0),
    ];
    for svc in bad {
        assert_eq!(
            svc.validate(Task::Classification).unwrap_err().kind(),
            ErrorKind::InvalidSetting
        );
    }
    assert!(svc().validate(Task::Regression).is_err());
    assert!(Svr::rbf().validate(Task::Classification).is_err());
    assert!(Svr::rbf().epsilon(-0.1).validate(Task::Regression).is_err());

    let (train, cx) = (classification(20, 2, 2, 1), Context::new());
    let model = svc().fit(&train, &cx).unwrap();
    for x in [array![[1.0]], array![[1.0, f64::NAN]]] {
        assert_eq!(model.predict(x.view()).unwrap_err().kind(), ErrorKind::InvalidData);
    }
    let missing = with_x(&train, &train.x() * f64::NAN);
    assert_eq!(svc().fit(&missing, &cx).unwrap_err().kind(), ErrorKind::InvalidData);
}

#[test]
fn descriptions_list_what_has_an_effect() {
    let grid = Svc::rbf().grid(&[1.0, 10.0], &[0.1, 0.2]);
    assert_eq!(grid[1].describe().to_string(), "svc c=1 gamma=0.2 kernel=rbf class_weight=none");
    assert_eq!(
        Svr::linear().c(Relative(2.0)).describe().to_string(),
        "svr c=2*sd kernel=linear epsilon=0.1"
    );
    assert_eq!(
        Svr::poly().max_iter(9).describe().to_string(),
        "svr c=1 gamma=1*scale kernel=poly degree=3 coef0=0 epsilon=0.1 max_iter=9"
    );
}
