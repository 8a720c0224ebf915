//! The chosen learner and its model, as their own types.

use nestcv::learners::SvmModel;
use nestcv::ndarray::Array2;
use nestcv::nested::Record;
use nestcv::prelude::*;
use nestcv::{ErrorKind, model_file};

use crate::common::{assert_near, assert_refused};

fn features() -> Array2<f64> {
    Array2::from_shape_fn((60, 2), |(row, j)| 3.0 * (row as f64 * [1.0, 2.3][j]).sin())
}

fn signal() -> Vec<f64> {
    let x = features();
    (0..60).map(|row| x[[row, 0]] + 2.0 * (row as f64 * 4.1).sin()).collect()
}

fn classes() -> Dataset {
    Dataset::classification(features(), signal().iter().map(|&y| if y > 0.0 { 20 } else { 3 }))
        .unwrap()
}

#[test]
fn a_calibrated_winner_made_from_text_has_its_own_types() -> Result<()> {
    let data = classes();
    let result = SpaceSpec::new().model("svc c=2 gamma=0.5").nested_cv(&data)?.run(&data)?;
    let winner = result.model();
    assert!(winner.calibration().is_some());
    assert_eq!(winner.learner_as(), Some(&Svc::rbf().c(2.0).gamma(0.5)));
    assert!(winner.model_as::<SvmModel>().is_some());
    assert!(winner.learner_as::<Ridge>().is_none() && winner.model_as::<LinearModel>().is_none());

    let loaded = model_file::from_json(model_file::to_json(winner)?.as_bytes())?;
    assert_eq!(loaded.model_as::<SvmModel>(), winner.model_as());

    let by_index = winner.predict(data.x())?;
    let expected: Vec<u8> =
        by_index.labels().unwrap().iter().map(|&class| [3, 20][class]).collect();
    assert_eq!(loaded.predict_labels::<u8>(data.x())?, expected);
    assert_refused(loaded.predict_labels::<bool>(data.x()), ErrorKind::InvalidSetting, "as bool");
    Ok(())
}

/// The number that a relative setting came to must give the same model outright.
fn assert_resolves<L: Learner>(data: &Dataset, setting: &str, learner: impl Fn(Amount) -> L) {
    let fit = |amount| Space::grid([learner(amount)]).fit(0, data, &Context::new()).unwrap();
    let numbers = |model: &Pipeline| crate::common::numbers(&model.predict(data.x()).unwrap());
    let relative = fit(Amount::Relative(if setting == "c" { 3.0 } else { 0.3 }));
    let number = relative.model().resolved(setting).unwrap();
    let outright = fit(Amount::Absolute(number));
    assert_eq!(outright.model().resolved(setting), Some(number));
    for (one, other) in numbers(&relative).into_iter().zip(numbers(&outright)) {
        assert_near(one, other, 1e-9);
    }
}

#[test]
fn relative_settings_say_what_they_came_to() {
    let (values, classes) = (Dataset::regression(features(), signal()).unwrap(), classes());
    assert_resolves(&values, "alpha", Ridge::new);
    assert_resolves(&values, "alpha", ElasticNet::new);
    assert_resolves(&values, "alpha", |alpha| ElasticNet::new(alpha).l1_ratio(0.0));
    assert_resolves(&values, "epsilon", |epsilon| Svr::rbf().epsilon(epsilon));
    assert_resolves(&classes, "c", Logistic::new);
    assert_resolves(&classes, "c", |c| Logistic::new(c).l1_ratio(1.0));
    assert_resolves(&classes, "gamma", |gamma| Svc::rbf().gamma(gamma));
}

#[test]
fn logistic_weights_are_the_log_odds_of_the_positive_class() -> Result<()> {
    for (positive, class) in [(3, 0), (20, 1)] {
        let data = classes().with_positive(positive)?;
        let fitted = Space::grid([Logistic::new(1.0)]).fit(0, &data, &Context::new())?;
        let loaded = model_file::from_json(model_file::to_json(&fitted)?.as_bytes())?;
        for pipeline in [fitted, loaded] {
            let chance = pipeline.predict([[1.0, 0.0]])?.probabilities().unwrap()[[0, class]];
            let model: &LinearModel = pipeline.model_as().unwrap();
            let log_odds = model.intercepts()[0] + model.coefficients().unwrap()[[0, 0]];
            assert_near(log_odds, (chance / (1.0 - chance)).ln(), 1e-12);
        }
    }
    Ok(())
}

#[test]
fn each_folds_model_is_kept_on_request_even_through_stored_jobs() -> Result<()> {
    let (data, cx) = (classes(), Context::new());
    let cv = NestedCv::new(Space::grid([15, 5].map(Knn::new))).outer_folds(3);
    assert!(cv.run(&data)?.fold_models().is_empty());
    let plan = cv.keep_fold_models().plan(&data)?;
    let stored = |job| Record::from_bytes(&plan.run_job(job, &cx)?.to_bytes());
    let records: Vec<Record> = (0..plan.jobs()).map(stored).collect::<Result<_>>()?;
    for result in [plan.run(&cx)?, plan.assemble(records, &cx)?] {
        assert_eq!(result.fold_models().len(), 3);
        for ((model, fold), split) in
            result.fold_models().iter().zip(&result.folds).zip(plan.splits())
        {
            assert_eq!(model.predict(data.subset(&split.test).x())?, fold.prediction);
        }
    }
    Ok(())
}
