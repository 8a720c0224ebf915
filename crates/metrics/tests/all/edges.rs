use std::sync::Arc;

use nestcv_metrics::ErrorKind::{InvalidData, InvalidSetting, UndefinedScore};
use nestcv_metrics::ndarray::array;
use nestcv_metrics::*;

use crate::assert_close;

fn kind<T>(result: Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

/// The names of the metrics that `truth` leaves undefined.
fn undefined(truth: &Target) -> String {
    let is_undefined =
        |name: &&str| kind(by_name(name).unwrap().check(truth)) == Some(UndefinedScore);
    Vec::from_iter(NAMES.iter().copied().filter(is_undefined)).join(" ")
}

#[test]
fn the_true_labels_settle_what_is_undefined() -> Result<()> {
    let (two, three) = (Target::from_labels([0, 1])?, Target::from_labels([0, 1, 2])?);
    assert_eq!(undefined(&two), "");
    assert_eq!(
        undefined(&two.subset(&[0, 0])),
        "balanced_accuracy roc_auc average_precision f1 precision recall mcc"
    );
    assert_eq!(undefined(&two.subset(&[1, 1])), "balanced_accuracy roc_auc specificity mcc");
    assert_eq!(
        undefined(&three.subset(&[0, 2])),
        "balanced_accuracy roc_auc average_precision f1 precision recall specificity"
    );
    assert_eq!(undefined(&Target::from_labels(["a"])?), undefined(&three.subset(&[1])));
    assert_eq!(undefined(&Target::from_values([4.0])?), "r2");
    assert_eq!(undefined(&Target::from_values([])?), "mse rmse mae r2");
    Ok(())
}

#[test]
fn what_only_the_predictions_leave_undefined_is_zero() {
    for name in ["precision", "f1", "mcc"] {
        assert_eq!(by_name(name).unwrap().of_labels(&[0, 1, 1], &[0, 0, 0]), Ok(0.0));
    }
}

#[test]
fn r2_of_a_constant_target_is_undefined() {
    for truth in [[0.1; 3], [0.0; 3], [0.3, 0.1 + 0.2, 0.3]] {
        assert_eq!(kind(R2.of_values(&truth, &[0.0, 0.1, 0.2])), Some(UndefinedScore));
    }
}

#[test]
fn r2_ignores_an_offset_and_a_unit() -> Result<()> {
    // The squared error is 1, and the squares about the mean sum to 14/3.
    for (offset, unit) in [(0.0, 1.0), (1e14, 1.0), (0.0, 1e-30), (0.0, 1e90)] {
        let moved = |values: [f64; 3]| values.map(|value| offset + unit * value);
        let score = R2.of_values(&moved([0.0, 1.0, 3.0]), &moved([0.0, 2.0, 3.0]))?;
        assert_close(score, 11.0 / 14.0, "r2");
    }
    Ok(())
}

#[test]
fn columns_line_up_when_training_and_test_have_different_classes() -> Result<()> {
    let test = Target::from_labels([0, 1, 2, 3])?.subset(&[1, 2, 3]);
    let trained_without_3 =
        array![[0.25, 0.5, 0.25, 0.0], [0.5, 0.25, 0.25, 0.0], [0.0, 0.0, 1.0, 0.0]];
    let score = LogLoss.score(&test, &Prediction::from_probabilities(trained_without_3))?;
    assert_close(score, (1.0 + 2.0 + 52.0) * 2f64.ln() / 3.0, "log_loss");
    let narrow = Prediction::from_probabilities(ndarray::Array2::eye(3));
    assert_eq!(kind(LogLoss.score(&test, &narrow)), Some(InvalidData));
    Ok(())
}

#[test]
fn margins_rank_rows_whose_probabilities_round_to_a_tie() -> Result<()> {
    let prediction = Prediction::from_probabilities(array![[0.0, 1.0], [0.0, 1.0]])
        .with_margins(array![[-40.0, 40.0], [-50.0, 50.0]]);
    assert_eq!(RocAuc.score(&Target::from_labels([0, 1])?, &prediction)?, 1.0);
    assert_eq!(RocAuc.of_margins(&[false, true], &[-0.0, 0.0])?, 0.5);
    Ok(())
}

#[test]
fn unusable_predictions_are_refused() {
    let truth = [false, true];
    assert_eq!(kind(Mse.of_values(&[1.0, 2.0], &[1.0])), Some(InvalidData));
    assert_eq!(kind(Mse.of_values(&[1.0], &[f64::NAN])), Some(InvalidData));
    assert_eq!(kind(Mse.of_values(&[1.0], &[1e200])), Some(UndefinedScore));
    assert_eq!(kind(RocAuc.of_margins(&truth, &[0.0, f64::INFINITY])), Some(InvalidData));
    assert_eq!(kind(Brier.of_probabilities(&truth, &[20.0, 80.0])), Some(InvalidData));
    assert_eq!(kind(LogLoss.of_margins(&truth, &[-1.0, 1.0])), Some(InvalidSetting));
    assert_eq!(kind(RocAuc.of_labels(&truth, &truth)), Some(InvalidSetting));
    assert_eq!(kind(Rmse.of_labels(&truth, &truth)), Some(InvalidSetting));
    assert_eq!(kind(Accuracy.of_values(&[1.0], &[1.0])), Some(InvalidSetting));
}

#[test]
fn a_curve_needs_its_class_and_another() -> Result<()> {
    let truth = Target::from_labels([0, 1, 2])?.subset(&[0, 0, 1]);
    let prediction = Prediction::from_probabilities(ndarray::Array2::eye(3));
    assert_eq!(roc_curve(&truth, &prediction, 0)?, [(0.0, 0.0), (0.0, 0.5), (1.0, 1.0)]);
    assert_eq!(kind(roc_curve(&truth, &prediction, 2)), Some(UndefinedScore));
    assert_eq!(kind(roc_curve(&truth, &prediction, 3)), Some(InvalidSetting));
    assert_eq!(kind(roc_curve(&truth.subset(&[0, 0, 0]), &prediction, 0)), Some(UndefinedScore));
    Ok(())
}

#[test]
fn an_unknown_name_lists_the_known_ones() {
    let error = by_name("auc").err().unwrap();
    assert!(NAMES.iter().all(|name| error.remedy().contains(name)), "{error}");
}

#[test]
fn a_users_metric_keeps_its_settings_and_is_never_nan() {
    let own = FnMetric::new("own", Direction::Minimize, |_, _| Ok(f64::NAN));
    let own: Box<Arc<dyn Metric>> =
        Box::new(Arc::new(own.with_needs(Output::Margins).with_range(0.0..=3.0)));
    assert_eq!((own.name(), own.needs(), own.range()), ("own", Output::Margins, 0.0..=3.0));
    assert_eq!(kind(own.of_margins(&[true], &[1.0])), Some(UndefinedScore));
    assert_eq!(kind(own.of_labels(&[1], &[1])), Some(InvalidSetting));
    assert_eq!(serde_json::to_string(&own.direction()).unwrap(), r#""minimize""#);
}
