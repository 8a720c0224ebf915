//! Formulas that count true and predicted classes.

use ndarray::Array2;

use crate::checks::{Requires, scored_classes};
use crate::losses::{label_pairs, mean};
use crate::{Prediction, Result, Target};

/// The number of rows of each true class (a row of the matrix) and predicted class (a column).
///
/// ```
/// use nestcv_metrics::{Prediction, Target, confusion_matrix, ndarray::array};
///
/// let truth = Target::from_labels(["no", "no", "yes"])?;
/// let matrix = confusion_matrix(&truth, &Prediction::from_labels(vec![0, 1, 1]))?;
/// assert_eq!(matrix, array![[1, 1], [0, 1]]);
/// # Ok::<(), nestcv_metrics::Error>(())
/// ```
pub fn confusion_matrix(truth: &Target, prediction: &Prediction) -> Result<Array2<usize>> {
    Requires::AnyClass.check("the confusion matrix", truth)?;
    prediction.check(truth)?;
    let classes = class_count(truth);
    let mut matrix = Array2::zeros((classes, classes));
    label_pairs(truth, prediction).for_each(|cell| matrix[cell] += 1);
    Ok(matrix)
}

fn class_count(truth: &Target) -> usize {
    truth.classes().map_or(0, |classes| classes.names.len())
}

/// One class's row sum, column sum and diagonal cell in the confusion matrix, which itself would
/// grow with the square of the classes.
#[derive(Clone, Copy, Default)]
pub(crate) struct ClassCounts {
    pub(crate) actual: usize,
    pub(crate) predicted: usize,
    pub(crate) correct: usize,
}

impl ClassCounts {
    fn precision(&self) -> f64 {
        share(self.correct, self.predicted)
    }

    fn recall(&self) -> f64 {
        share(self.correct, self.actual)
    }

    fn f1(&self) -> f64 {
        share(2 * self.correct, self.actual + self.predicted)
    }
}

pub(crate) fn class_counts(truth: &Target, prediction: &Prediction) -> Vec<ClassCounts> {
    let mut counts = vec![ClassCounts::default(); class_count(truth)];
    for (label, predicted) in label_pairs(truth, prediction) {
        counts[label].actual += 1;
        counts[label].correct += usize::from(label == predicted);
        counts[predicted].predicted += 1;
    }
    counts
}

fn rows(counts: &[ClassCounts]) -> usize {
    counts.iter().map(|class| class.actual).sum()
}

/// A share of nothing is 0.
fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

fn class_mean(truth: &Target, counts: &[ClassCounts], score: impl Fn(&ClassCounts) -> f64) -> f64 {
    let classes = truth.classes().map_or(0..0, scored_classes);
    mean(counts[classes].iter().map(score))
}

/// The mean over the classes that occur or are predicted, even if there are only two.
fn macro_mean(counts: &[ClassCounts], score: fn(&ClassCounts) -> f64) -> f64 {
    let seen: Vec<_> = counts.iter().filter(|class| class.actual + class.predicted > 0).collect();
    mean(seen.into_iter().map(score))
}

/// The mean in which each class counts by its rows.
fn weighted_mean(counts: &[ClassCounts], score: fn(&ClassCounts) -> f64) -> f64 {
    counts.iter().map(|class| class.actual as f64 * score(class)).sum::<f64>() / rows(counts) as f64
}

pub(crate) fn balanced_accuracy(_: &Target, counts: &[ClassCounts]) -> f64 {
    mean(counts.iter().map(ClassCounts::recall))
}

pub(crate) fn precision(truth: &Target, counts: &[ClassCounts]) -> f64 {
    class_mean(truth, counts, ClassCounts::precision)
}

pub(crate) fn recall(truth: &Target, counts: &[ClassCounts]) -> f64 {
    class_mean(truth, counts, ClassCounts::recall)
}

pub(crate) fn f1(truth: &Target, counts: &[ClassCounts]) -> f64 {
    class_mean(truth, counts, ClassCounts::f1)
}

pub(crate) fn f1_macro(_: &Target, counts: &[ClassCounts]) -> f64 {
    macro_mean(counts, ClassCounts::f1)
}

pub(crate) fn f1_weighted(_: &Target, counts: &[ClassCounts]) -> f64 {
    weighted_mean(counts, ClassCounts::f1)
}

pub(crate) fn precision_macro(_: &Target, counts: &[ClassCounts]) -> f64 {
    macro_mean(counts, ClassCounts::precision)
}

pub(crate) fn precision_weighted(_: &Target, counts: &[ClassCounts]) -> f64 {
    weighted_mean(counts, ClassCounts::precision)
}

pub(crate) fn specificity(truth: &Target, counts: &[ClassCounts]) -> f64 {
    let rows = rows(counts);
    class_mean(truth, counts, |class| {
        let negatives = rows - class.actual;
        share(negatives - (class.predicted - class.correct), negatives)
    })
}

/// Gorodkin's (2004) form, for any number of classes.
pub(crate) fn mcc(_: &Target, counts: &[ClassCounts]) -> f64 {
    let rows = rows(counts) as f64;
    let (mut covariance, mut true_variance, mut predicted_variance) = (0.0, 0.0, 0.0);
    for class in counts {
        let (actual, predicted) = (class.actual as f64, class.predicted as f64);
        covariance += class.correct as f64 * rows - actual * predicted;
        true_variance += actual * (rows - actual);
        predicted_variance += predicted * (rows - predicted);
    }
    if predicted_variance == 0.0 {
        return 0.0;
    }
    (covariance / (true_variance * predicted_variance).sqrt()).clamp(-1.0, 1.0)
}
