//! Penalised fits of awkward data meet the conditions that define their optimum.

use ndarray::{Array1, Array2, ArrayView2, Axis, aview1, s};
use nestcv_core::{Context, Dataset, Learner, Model, check_sweep};
use nestcv_learners::{Amount, ClassWeight, ElasticNet, LinearModel, Logistic, Ridge};
use proptest::prelude::*;

use crate::common::*;

/// Features of one of the kinds that trouble solvers.
fn awkward(x: ArrayView2<f64>, kind: usize, seed: u64) -> Array2<f64> {
    let (rows, columns) = x.dim();
    let noise = normal(rows, columns, seed + 1);
    Array2::from_shape_fn((rows, columns), |(i, j)| match kind {
        // Repeated and constant columns.
        1 if j % 5 == 4 => 0.1,
        1 => x[[i, j / 2]],
        // Units from thousandths to thousands.
        2 => x[[i, j]] * 10_f64.powi(j as i32 % 7 - 3),
        // Spectra: smooth curves with a little noise.
        3 => {
            let wave =
                |k: usize| x[[i, k % columns]] * (k as f64 * j as f64 / columns as f64).cos();
            5.0 * noise[[i, 0]] + (0..6).map(wave).sum::<f64>() + 1e-3 * noise[[i, j]]
        }
        // Complete sets of indicators, some of them rare.
        4 => f64::from(x[[i, j / 4]].abs().min(3.0) as usize == j % 4),
        // Heavy tails.
        5 => x[[i, j]] / noise[[i, j]].abs().max(1e-3),
        _ => x[[i, j]],
    })
}

/// Asserts that 0 is a subgradient of the loss, whose derivatives by the outputs are `residuals`,
/// plus the penalty.
#[track_caller]
fn assert_optimal(
    model: &LinearModel,
    x: ArrayView2<f64>,
    residuals: ArrayView2<f64>,
    l1: f64,
    l2: f64,
) {
    let x = &x - x.mean_axis(Axis(0)).unwrap();
    let length = residuals.mapv(|r| r * r).sum().sqrt() + 1e-4;
    let norms = x.mapv(|cell| cell * cell).sum_axis(Axis(0)).mapv(f64::sqrt);
    let gradient = residuals.t().dot(&x);
    for ((k, j), &weight) in model.coefficients().unwrap().indexed_iter() {
        let slope = gradient[[k, j]] + l2 * weight;
        let miss =
            if weight == 0.0 { slope.abs() - l1 } else { (slope + l1.copysign(weight)).abs() };
        let allowed = 1e-4 * (norms[j] * length + l2 * weight.abs()) + 1e-12;
        assert!(miss <= allowed, "coefficient {k}, {j} misses by {miss:e}, over {allowed:e}");
    }
    for sum in residuals.sum_axis(Axis(0)) {
        assert!(sum.abs() <= 1e-4 * length * (x.nrows() as f64).sqrt(), "an intercept misses");
    }
}

fn check_enet(train: &Dataset, alpha: f64, l1_ratio: f64) -> LinearModel {
    let model = ElasticNet::new(alpha).l1_ratio(l1_ratio).fit(train, &Context::new()).unwrap();
    let fitted = model.predict(train.x()).unwrap();
    assert!(fitted.converged());
    let residuals =
        Array1::from(fitted.values().unwrap().to_vec()) - aview1(train.values().unwrap());
    let strength = alpha * train.nrows() as f64;
    let (l1, l2) = (strength * l1_ratio, strength * (1.0 - l1_ratio));
    assert_optimal(&model, train.x(), residuals.insert_axis(Axis(1)).view(), l1, l2);
    model
}

fn check_logistic(train: &Dataset, c: f64, l1_ratio: f64) -> LinearModel {
    let model = Logistic::new(c).l1_ratio(l1_ratio).fit(train, &Context::new()).unwrap();
    let fitted = model.predict(train.x()).unwrap();
    assert!(fitted.converged());
    let mut residuals = fitted.probabilities().unwrap().to_owned();
    for (row, &label) in train.labels().unwrap().iter().enumerate() {
        residuals[[row, label]] -= 1.0;
    }
    let outputs = residuals.slice(s![.., usize::from(residuals.ncols() == 2)..]);
    assert_optimal(&model, train.x(), outputs, l1_ratio / c, (1.0 - l1_ratio) / c);
    model
}

fn used(model: &LinearModel) -> usize {
    model.coefficients().unwrap().iter().filter(|&&weight| weight != 0.0).count()
}

fn mixes() -> impl Strategy<Value = f64> {
    prop::sample::select(vec![0.0, 0.01, 0.5, 1.0])
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn elastic_net(
        rows in 2..90_usize, columns in 1..110_usize, kind in 0..6_usize, seed in 0..1000_u64,
        exponent in -6.0..1.0, l1_ratio in mixes(),
    ) {
        let data = regression(rows, columns, seed);
        let values = data.values().unwrap().to_vec();
        let train = Dataset::regression(awkward(data.x(), kind, seed), values).unwrap();
        check_enet(&train, 10_f64.powf(exponent), l1_ratio);
    }

    #[test]
    fn logistic(
        rows in 5..90_usize, columns in 1..110_usize, kind in 0..6_usize, seed in 0..1000_u64,
        classes in 2..6_usize, exponent in -3.0..5.0, l1_ratio in mixes(),
    ) {
        let data = classification(rows, columns, classes, seed);
        let labels = data.labels().unwrap().to_vec();
        let train = Dataset::classification(awkward(data.x(), kind, seed), labels).unwrap();
        check_logistic(&train, 10_f64.powf(exponent), l1_ratio);
    }
}

#[test]
fn many_more_coefficients_than_rows() {
    assert!(used(&check_enet(&regression(40, 900, 1), 0.5, 0.01)) > 400);
    assert!(used(&check_logistic(&classification(40, 900, 2, 2), 0.2, 0.01)) > 400);
    assert!(used(&check_logistic(&classification(40, 300, 5, 3), 0.2, 0.01)) > 400);
}

#[test]
fn fifty_classes() {
    let train = classification(600, 100, 50, 4);
    check_logistic(&train, 1.0, 0.0);
    assert!(used(&check_logistic(&train, 0.3, 1.0)) > 400);
}

#[test]
fn a_table_that_is_shared_between_threads() {
    let train = classification(110_000, 40, 2, 5);
    check_logistic(&train, 1.0, 0.0);
    let grid = [0.01, 1.0].map(|c| Logistic::new(Amount::Relative(c)));
    assert_threads_agree(&grid, &train, normal(3, 40, 6).view());
}

#[test]
fn the_duality_gap_of_a_lasso_on_spectra_is_below_the_tolerance() {
    let data = regression(80, 100, 7);
    let x = awkward(data.x(), 3, 7);
    let train = Dataset::regression(x.clone(), data.values().unwrap().to_vec()).unwrap();
    let y = aview1(train.values().unwrap());
    let centred = &y - y.mean().unwrap();
    for alpha in [1e-1, 1e-3, 1e-5] {
        let (model, l1) = (check_enet(&train, alpha, 1.0), 80.0 * alpha);
        let residuals = &y - &aview1(model.predict(x.view()).unwrap().values().unwrap());
        let dual = &residuals * (l1 / residuals.dot(&x).fold(l1, |most, g| g.abs().max(most)));
        let charge = l1 * model.coefficients().unwrap().mapv(f64::abs).sum();
        let gap =
            residuals.dot(&residuals) / 2.0 + charge - dual.dot(&centred) + dual.dot(&dual) / 2.0;
        assert!(gap <= 1e-6 * centred.dot(&centred), "the gap is {gap:e} at alpha {alpha}");
    }
}

/// Three measurements with an offset, and indicators of two factors with so many `levels`.
fn indicators(rows: usize, levels: usize) -> Array2<f64> {
    let numbers = normal(rows, 3, 8);
    Array2::from_shape_fn((rows, 3 + levels + 5), |(i, j)| match j {
        0..3 => 1e3 + numbers[[i, j]],
        _ => f64::from(j - 3 == i * i % 1009 % levels || j - 3 == levels + i % 5),
    })
}

#[test]
fn ridge_on_many_levels_meets_the_normal_equations() {
    for (rows, levels) in [(1500, 700), (700, 1000)] {
        let (x, y) = (indicators(rows, levels), normal(rows, 1, 9).remove_axis(Axis(1)));
        let train = Dataset::regression(x.clone(), y.clone()).unwrap();
        let centred = &x - x.mean_axis(Axis(0)).unwrap();
        for alpha in [1e-4, 1.0, 1e3] {
            let model = Ridge::new(alpha).fit(&train, &Context::new()).unwrap();
            let residuals = &y - &aview1(model.predict(x.view()).unwrap().values().unwrap());
            let slopes = residuals.dot(&centred) - &model.coefficients().unwrap().row(0) * alpha;
            assert!(slopes.iter().all(|slope| slope.abs() < 1e-9), "alpha {alpha}");
            assert!(residuals.sum().abs() < 1e-8);
        }
        let grid = [1e-4, 1.0, 1e3].map(Ridge::new);
        check_sweep(&grid, &train, x.slice(s![..9, ..]), 1e-9).unwrap();
        assert_threads_agree(&grid, &train, x.slice(s![..9, ..]));
    }
}

#[test]
fn logistic_on_many_levels() {
    for classes in [2, 4] {
        let labels = (0..900).map(|row| row % 11 % classes);
        let train = Dataset::classification(indicators(900, 300), labels);
        for c in [0.1, 100.0] {
            check_logistic(train.as_ref().unwrap(), c, 0.0);
        }
    }
}

/// A tolerance below the default is always met in double precision.
#[test]
fn single_precision_moves_no_probability_by_a_tenth_of_the_tolerance() {
    let grid = [1e-3, 0.01, 0.1, 1.0, 10.0, 100.0, 1e3].map(Logistic::new);
    for (kind, classes) in (0..6).flat_map(|kind| [(kind, 2), (kind, 4)]) {
        let data = classification(700, 24, classes, 10);
        let x = awkward(data.x(), kind, 10);
        let x = &x / x.std_axis(Axis(0), 0.0).mapv(|sd| if sd > 1e-9 { sd } else { 1.0 });
        let train = Dataset::classification(x.clone(), data.labels().unwrap().to_vec()).unwrap();
        for (learner, swept) in grid.iter().zip(sweep(&grid, &train, x.view())) {
            let exact = predict(&learner.clone().tol(1e-9), &train, x.view());
            let exact: Vec<_> = exact.probabilities().unwrap().iter().copied().collect();
            assert_close(swept.unwrap().probabilities().unwrap(), &exact, 1e-5);
        }
    }
}

#[test]
fn a_class_of_next_to_no_weight_is_fitted() {
    let train = classification(200, 5, 2, 11);
    let learner = Logistic::new(1.0).class_weight(ClassWeight::Given(vec![1.0, 1e-19]));
    let intercept = learner.fit(&train, &Context::new()).unwrap().intercepts()[0];
    assert_close(&[intercept], &[1e-19_f64.ln()], 1e-4);
}

/// Rounding keeps single precision from settling along a complete set of indicators.
#[test]
fn a_path_on_many_rows_of_collinear_indicators_converges_in_few_steps() {
    let data = classification(5000, 24, 2, 12);
    let x = awkward(data.x(), 4, 12);
    let x = &x / x.std_axis(Axis(0), 0.0);
    let train = Dataset::classification(x.clone(), data.labels().unwrap().to_vec()).unwrap();
    let grid = [0.1, 1.0, 3.0, 10.0, 30.0, 100.0].map(|c| Logistic::new(c).max_iter(40));
    for (learner, swept) in grid.iter().zip(sweep(&grid, &train, x.view())) {
        assert!(swept.unwrap().converged(), "{learner:?}");
        assert!(predict(learner, &train, x.view()).converged(), "{learner:?}");
    }
}
