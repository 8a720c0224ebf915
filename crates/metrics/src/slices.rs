//! Targets and predictions from plain slices.

use std::collections::BTreeSet;
use std::fmt::Display;

use ndarray::Array2;

use crate::{Prediction, Result, Target};

/// Numbers both sides' labels by one class list.
pub(crate) fn labels<L: Ord + Display>(
    truth: &[L],
    predicted: &[L],
) -> Result<(Target, Prediction)> {
    let mut classes = BTreeSet::new();
    classes.extend(truth.iter().chain(predicted));
    let classes = Vec::from_iter(classes);
    let index = |label: &L| classes.partition_point(|&class| class < label);
    let names = classes.iter().map(ToString::to_string).collect();
    let truth = Target::from_indices(truth.iter().map(index).collect(), names)?;
    Ok((truth, Prediction::from_labels(predicted.iter().map(index).collect())))
}

pub(crate) fn binary(truth: &[bool]) -> Result<Target> {
    let labels = truth.iter().map(|&label| label.into()).collect();
    Target::from_indices(labels, vec!["false".into(), "true".into()])
}

pub(crate) fn probabilities(of_true: &[f64]) -> Prediction {
    Prediction::from_probabilities(Array2::from(Vec::from_iter(
        of_true.iter().map(|&probability| [1.0 - probability, probability]),
    )))
}

pub(crate) fn margins(of_true: &[f64]) -> Prediction {
    let labels = of_true.iter().map(|&margin| usize::from(margin > 0.0)).collect();
    let margins: Vec<_> = of_true.iter().map(|&margin| [-margin, margin]).collect();
    Prediction::from_labels(labels).with_margins(margins.into())
}
