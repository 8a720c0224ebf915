//! Bad input gets a typed error with a remedy, and no score is ever NaN.

use nestcv::ErrorKind::*;
use nestcv::ndarray::Array2;
use nestcv::nested::NoteKind;
use nestcv::prelude::*;
use nestcv::{Error, Result};

use crate::common::*;

#[test]
fn bad_data() {
    assert_refused(Dataset::regression(Array2::zeros((0, 3)), []), InvalidData, "empty");
    assert_refused(
        Dataset::regression(normal(3, 1, 1), [1.0]),
        InvalidData,
        "1 targets for 3 rows",
    );
    assert_refused(Dataset::regression(normal(2, 1, 1), [1.0, f64::NAN]), InvalidData, "row 1");
    assert_refused(Dataset::classification(normal(2, 1, 1), ["a", "a"]), InvalidData, "one class");
}

#[test]
fn bad_settings() {
    let (data, cv) = (linear(30, 2, 1), || NestedCv::new(ridges()));
    let of = |space| NestedCv::new(space).plan(&data);
    assert_refused(cv().outer_folds(31).plan(&data), UnsoundDesign, "use 10 outer and 5 inner");
    assert_refused(cv().inner_folds(1_000_000_000).plan(&data), UnsoundDesign, "5 inner");
    assert_refused(cv().level(95.0).plan(&data), InvalidSetting, "0.95");
    assert_refused(cv().metric(Accuracy).plan(&data), InvalidSetting, "accuracy");
    assert_refused(of(Space::default()), InvalidSetting, "empty");
    assert_refused(of(Space::grid([Ridge::new(-1.0)])), InvalidSetting, "ridge: alpha is -1");
    assert_refused(of(logistic()), InvalidSetting, "logistic");
}

#[test]
fn jobs_past_a_limit_are_refused_without_being_built() {
    let data = linear(30, 2, 1);
    let many = || Space::grid((1..=1000).map(Knn::new));
    let of = |space| NestedCv::new(space).plan(&data);
    assert_refused(of(Space::grid((1..).map(Knn::new))), LimitExceeded, "candidates");
    assert_refused(
        of(many().after_each((1..=1000).map(Pca::new))),
        LimitExceeded,
        "1000000 candidates",
    );
    assert_refused(NestedCv::new(many()).repeats(2000).plan(&data), LimitExceeded, "fits");
    assert_refused(
        NestedCv::new(ridges()).permutations(usize::MAX).plan(&data),
        LimitExceeded,
        "permutations",
    );
}

#[test]
fn survivors_are_never_averaged() -> Result<()> {
    let data = Dataset::regression(normal(20, 1, 1), (0..20).map(f64::from))?;
    let run = |learners: &[Constant]| {
        NestedCv::new(Space::grid(learners.to_vec())).outer_folds(2).run(&data)
    };
    let poor = Constant("poor", |_| Ok(100.0));
    // It would win, but it fails wherever it does not train on the first row.
    let flaky =
        Constant("flaky", |train| Ok(if train.values()?[0] == 0.0 { 10.0 } else { f64::NAN }));
    let result = run(&[flaky.clone(), poor])?;
    assert!(
        result.folds.iter().all(|fold| fold.chosen.model == "poor") && result.families.len() == 1
    );
    assert!(note(&result, NoteKind::Failed).contains("not finite"));
    assert_refused(run(&[flaky]), InvalidData, "every candidate failed");

    let fails_on_refit = Constant("late", |train| match train.nrows() {
        10 => Err(Error::fit("it broke", "mend it")),
        _ => Ok(0.0),
    });
    assert_refused(run(&[fails_on_refit]), FitFailed, "outer fold");
    Ok(())
}

#[test]
fn a_metric_of_your_own_cannot_bring_in_a_nan() {
    let nan = FnMetric::new("mine", Direction::Maximize, |_, _| Ok(f64::NAN));
    assert_refused(
        NestedCv::new(ridges()).metric(nan).run(&linear(30, 2, 1)),
        UndefinedScore,
        "mine",
    );
}
