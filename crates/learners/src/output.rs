//! Turns what a model works out into a [`Prediction`].

use std::hint::select_unpredictable;

use ndarray::{Array2, ArrayView2};
use nestcv_core::{Dataset, Error, Prediction, Result, Target, limits};
use nestcv_numeric::exp::exp;
use nestcv_numeric::slices::row_mut;
use nestcv_numeric::vectorized;

/// The margin of a class that had no training rows: finite, and below any other.
pub(crate) const UNSEEN_MARGIN: f64 = -limits::MAGNITUDE;

/// Refuses a prediction that overflowed.
pub(crate) fn finite(prediction: Prediction) -> Result<Prediction> {
    if prediction.is_finite() {
        return Ok(prediction);
    }
    Err(Error::fit("a prediction is not finite", "standardise the features or raise the penalty"))
}

/// Turns log-odds, rows by outputs, into labels, probabilities and margins for every class.
pub(crate) fn class_prediction(outputs: ArrayView2<f64>, classes_seen: &[bool]) -> Prediction {
    let seen = seen_classes(classes_seen);
    let shape = (outputs.nrows(), classes_seen.len());
    let mut labels = Vec::with_capacity(shape.0);
    let mut probabilities = Array2::zeros(shape);
    let mut margins = Array2::from_elem(shape, UNSEEN_MARGIN);
    for (row, output) in outputs.rows().into_iter().enumerate() {
        let (probability, margin) = (row_mut(&mut probabilities, row), row_mut(&mut margins, row));
        labels.push(match seen[..] {
            [only] => {
                (probability[only], margin[only]) = (1.0, -UNSEEN_MARGIN);
                only
            }
            [earlier, later] => {
                (margin[earlier], margin[later]) = (-output[0], output[0]);
                let (best, other) =
                    select_unpredictable(output[0] > 0.0, (later, earlier), (earlier, later));
                let odds_against = (-output[0].abs()).exp();
                probability[best] = 1.0 / (1.0 + odds_against);
                probability[other] = odds_against * probability[best];
                best
            }
            _ => {
                let higher = |best, next| if output[next] > output[best] { next } else { best };
                let best = (1..seen.len()).fold(0, higher);
                probability.fill(f64::NEG_INFINITY);
                for (&class, &score) in seen.iter().zip(&output) {
                    (probability[class], margin[class]) = (score - output[best], score);
                }
                seen[best]
            }
        });
    }
    if seen.len() > 2 {
        normalize_log_odds(probabilities.as_slice_mut().expect("row-major"), shape.1);
    }
    Prediction::from_labels(labels).with_probabilities(probabilities).with_margins(margins)
}

/// Whether each class of the dataset has any of these training rows.
pub(crate) fn classes_seen(target: &Target) -> Vec<bool> {
    target.class_counts().iter().map(|&count| count > 0).collect()
}

/// Turns rows of log-odds against the likeliest of so many `classes` into probabilities.
fn normalize_log_odds(cells: &mut [f64], classes: usize) {
    vectorized(
        #[inline(always)]
        || cells.iter_mut().for_each(|cell| *cell = exp(*cell)),
    );
    for odds in cells.chunks_exact_mut(classes) {
        let total: f64 = odds.iter().sum();
        odds.iter_mut().for_each(|cell| *cell /= total);
    }
}

/// The numbers of the classes that had training rows.
pub(crate) fn seen_classes(classes_seen: &[bool]) -> Vec<usize> {
    (0..classes_seen.len()).filter(|&class| classes_seen[class]).collect()
}

/// As [`class_prediction`], for outputs that are not log-odds and so give no probabilities.
pub(crate) fn class_margins(outputs: ArrayView2<f64>, classes_seen: &[bool]) -> Prediction {
    let full = class_prediction(outputs, classes_seen);
    let (labels, margins) = full.labels().zip(full.margins()).expect("it has both");
    Prediction::from_labels(labels.to_vec()).with_margins(margins.to_owned())
}

/// The class that each output of a linear classifier stands for. Of two, only the later has one.
pub(crate) fn scored_classes(classes_seen: &[bool]) -> Vec<usize> {
    let seen = seen_classes(classes_seen);
    if seen.len() == 2 { vec![seen[1]] } else { seen }
}

/// What least squares fits for classes, outputs by rows: 1 in the rows of the output's class, and
/// -1 in the others.
pub(crate) fn class_signs(train: &Dataset) -> Result<Array2<f64>> {
    let (labels, classes) = (train.labels()?, scored_classes(&classes_seen(train.target())));
    let sign = |(output, row): (usize, usize)| {
        if labels[row] == classes[output] { 1.0 } else { -1.0 }
    };
    Ok(Array2::from_shape_fn((classes.len(), labels.len()), sign))
}
