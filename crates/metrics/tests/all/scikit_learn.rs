use std::collections::{BTreeMap, BTreeSet};

use nestcv_metrics::ndarray::Array2;
use nestcv_metrics::*;
use serde::Deserialize;

use crate::assert_close;

type Scores = BTreeMap<String, f64>;

#[derive(Deserialize)]
struct Cases {
    classification: Vec<Classification>,
    regression: Vec<Regression>,
}

#[derive(Deserialize)]
struct Classification {
    truth: Vec<usize>,
    positive: usize,
    probabilities: Vec<Vec<f64>>,
    scores: Scores,
    confusion: Vec<Vec<usize>>,
    curve: Vec<(f64, f64)>,
}

#[derive(Deserialize)]
struct Regression {
    truth: Vec<f64>,
    predicted: Vec<f64>,
    scores: Scores,
}

fn cases() -> Cases {
    serde_json::from_str(include_str!("../fixtures/scores.json")).unwrap()
}

fn matrix<T: Copy>(rows: &[Vec<T>]) -> Array2<T> {
    Array2::from_shape_fn((rows.len(), rows[0].len()), |(row, column)| rows[row][column])
}

#[test]
fn classification_agrees() -> Result<()> {
    for case in cases().classification {
        let truth = Target::from_labels(case.truth)?.with_positive(case.positive)?;
        let prediction = Prediction::from_probabilities(matrix(&case.probabilities));
        for (name, expected) in case.scores {
            assert_close(by_name(&name)?.score(&truth, &prediction)?, expected, &name);
        }
        assert_eq!(confusion_matrix(&truth, &prediction)?, matrix(&case.confusion));
        assert_eq!(roc_curve(&truth, &prediction, case.positive)?, case.curve);
    }
    Ok(())
}

#[test]
fn regression_agrees() -> Result<()> {
    for case in cases().regression {
        for (name, expected) in case.scores {
            assert_close(by_name(&name)?.of_values(&case.truth, &case.predicted)?, expected, &name);
        }
    }
    Ok(())
}

#[test]
fn every_metric_has_a_reference() {
    let Cases { classification, regression } = cases();
    let compared = classification[0].scores.keys().chain(regression[0].scores.keys());
    let survival = crate::survival::cases();
    let compared = compared.chain(survival[0].scores.keys());
    let compared: BTreeSet<&str> = compared.map(String::as_str).collect();
    assert_eq!(compared, NAMES.iter().copied().collect());
}
