//! Worked examples of the interval and of the paired test, calculated apart from this code.

use ndarray::Array2;
use nestcv_core::Dataset;
use nestcv_folds::{KFold, Splitter};
use nestcv_metrics::{Accuracy, Metric, Mse, Rmse};

use super::comparison::holm;
use super::interval::Sample;
use super::{Graded, GradedModel, Uncertainty, compare};

fn design(rows: usize, folds: usize, repeats: usize) -> Uncertainty {
    let data = Dataset::classification(Array2::zeros((rows, 1)), (0..rows).map(|row| row % 2));
    let data = data.unwrap();
    let splits = KFold::new(folds).repeats(repeats).split(data.rows()).unwrap();
    Uncertainty::new(&data, &splits, 0.95, 0)
}

fn graded(scores: &[f64]) -> Vec<Graded> {
    scores.iter().map(|&score| Graded { score, ..Graded::default() }).collect()
}

fn interval(design: &Uncertainty, metric: &dyn Metric, scores: &[f64]) -> [f64; 2] {
    design.interval(metric, &graded(scores).iter().collect::<Vec<_>>()).unwrap()
}

#[track_caller]
fn assert_close<const N: usize>(ours: [f64; N], expected: [f64; N]) {
    assert!(ours.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{ours:?}");
}

const SCORES: [f64; 10] = [0.80, 0.90, 0.85, 0.75, 0.95, 0.85, 0.85, 0.90, 0.80, 0.80];
const LOSSES: [f64; 5] = [1.2, 0.8, 1.5, 1.0, 0.9];

#[test]
fn the_correction_does_not_shrink_with_repeats() {
    for (repeats, [error, low, high], in_range) in [
        (1, [0.053033, 0.702757, 0.997243], [0.653817, 0.944451]),
        (2, [0.040156, 0.754161, 0.935839], [0.734105, 0.915000]),
    ] {
        let (design, scores) = (design(100, 5, repeats), &SCORES[..5 * repeats]);
        let sample = Sample::of(&graded(scores).iter().collect::<Vec<_>>());
        let (spread, _) = design.spread(&sample).unwrap();
        assert_close([spread.error], [error]);
        assert_close(spread.symmetric(), [low, high]);
        assert_close(interval(&design, &Accuracy, scores), in_range);
    }
}

#[test]
fn equal_scores_still_get_a_width() {
    assert_close(interval(&design(60, 10, 1), &Accuracy, &[1.0; 10]), [0.847418, 1.0]);
    assert_close(interval(&design(100, 5, 1), &Accuracy, &[0.9; 5]), [0.711269, 0.970485]);
}

#[test]
fn losses_are_bounded_on_a_logarithmic_scale() {
    let (design, bounds) = (design(100, 5, 1), [0.669263, 1.742812]);
    assert_close(interval(&design, &Mse, &LOSSES), bounds);
    assert_close(interval(&design, &Rmse, &LOSSES.map(f64::sqrt)), bounds.map(f64::sqrt));
    assert_eq!(interval(&design, &Rmse, &[0.0; 5]), [0.0; 2]);
}

#[test]
fn losses_allow_for_rows_that_were_not_seen() {
    let seen = 0.05_f64.powf(0.01);
    let bounds = [seen.powi(3), 1.0 + (1.0 - seen) * 4.5 * 4.5];
    assert_close(interval(&design(100, 5, 1), &Mse, &[1.0; 5]), bounds);
}

#[test]
fn the_paired_test_and_its_two_degenerate_cases() {
    let p_value = |differences: [f64; 5]| {
        let (ours, theirs) = (graded(&differences.map(|d| 0.7 + d)), graded(&[0.7; 5]));
        let [ours, theirs] = [&ours, &theirs].map(|g| GradedModel::procedure(g.iter().collect()));
        compare(&ours, &[], &[Some(theirs)], &Accuracy, &design(100, 5, 1))[0].p_value
    };
    assert_close([p_value([0.05, 0.0, 0.10, 0.05, -0.05]).unwrap()], [0.476621]);
    assert_eq!(p_value([0.0; 5]), Some(1.0));
    assert_eq!(p_value([0.1; 5]), None);
}

#[test]
fn holm_steps_down() {
    assert_close(holm(&[0.01, 0.04, 0.03, 0.005]).try_into().unwrap(), [0.03, 0.06, 0.06, 0.02]);
}
