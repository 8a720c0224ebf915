//! Whole runs against scikit-learn. `fixtures/nested.py` made the expected values.

use nestcv::Result;
use nestcv::ndarray::Array2;
use nestcv::prelude::*;
use serde::de::DeserializeOwned;

use crate::common::*;

fn expected<T: DeserializeOwned>(pointer: &str) -> T {
    let json = std::fs::read(fixture_path("nested.json")).unwrap();
    let all: serde_json::Value = serde_json::from_slice(&json).unwrap();
    T::deserialize(all.pointer(pointer).unwrap()).unwrap()
}

#[test]
fn breast_cancer() -> Result<()> {
    let space = Space::grid(Svc::rbf().grid(&[0.1, 1.0, 10.0, 100.0], &[0.001, 0.01, 0.1]));
    let cv = NestedCv::new(space).outer(KFold::new(5).seed(2)).inner(KFold::new(5).seed(1));
    let result = cv.metric(Accuracy).run(&table("breast-cancer"))?;
    for (fold, score) in result.folds.iter().zip(expected::<[f64; 5]>("/breast_cancer/scores")) {
        assert_near(fold.score, score, 1e-12);
        assert_eq!(result.label(fold.candidate), "svc c=1 gamma=0.001");
    }
    assert_near(result.estimate.mean, 0.920959, 1e-6);
    assert_near(result.flat.score, expected("/breast_cancer/flat"), 1e-12);
    Ok(())
}

/// The figures are those of scikit-learn's example of nested against non-nested cross-validation.
#[test]
fn iris() -> Result<()> {
    let space = Space::grid(Svc::rbf().grid(&[1.0, 10.0, 100.0], &[0.01, 0.1]));
    let cv =
        NestedCv::new(space).metric(Accuracy).split(Scheme::KFold).outer_folds(4).inner_folds(4);
    let data = table("iris");
    let runs = (0..30).map(|seed| cv.clone().seed(seed).run(&data)).collect::<Result<Vec<_>>>()?;
    assert_near(runs[0].flat.score, 0.960349, 1e-6);
    assert_near(runs[0].estimate.mean, 0.946835, 1e-6);
    assert_near(
        runs.iter().map(|run| run.flat.score - run.estimate.mean).sum::<f64>() / 30.0,
        0.007581,
        0.0005,
    );
    Ok(())
}

#[test]
fn select_then_logistic_on_grouped_rows() -> Result<()> {
    let x = Array2::from_shape_vec((60, 25), expected("/select/x")).unwrap();
    let data = Dataset::classification(x, expected::<Vec<u8>>("/select/y"))?;
    let data = data.with_groups(expected::<Vec<u8>>("/select/groups"))?;
    let space = Space::grid([0.1, 1.0, 10.0].map(Logistic::new))
        .after_each([2, 5, 20].map(SelectBest::new));
    let cv = NestedCv::new(space.after(Standardize)).metric(LogLoss).outer_folds(4).inner_folds(3);
    let result = cv.seed(3).run(&data)?;
    for (index, fold) in result.folds.iter().enumerate() {
        assert_near(fold.score, expected(&format!("/select/scores/{index}")), 1e-5);
        assert_eq!(fold.candidate, expected::<usize>(&format!("/select/chosen/{index}")));
        for (trial, mean) in
            fold.trials.iter().zip(expected::<[f64; 9]>(&format!("/select/inner/{index}")))
        {
            assert_near(trial.mean().unwrap(), mean, 1e-4);
        }
    }
    Ok(())
}
