//! Targets and predictions from plain slices.

use std::collections::BTreeSet;
use std::fmt::Display;

use ndarray::Array2;
use nestcv_core::positive_by_name;

use crate::{Error, Metric, Prediction, Result, Target};

/// Numbers both sides' labels by one class list.
pub(crate) fn labels<L: Ord + Display>(
    metric: &dyn Metric,
    truth: &[L],
    predicted: &[L],
) -> Result<(Target, Prediction)> {
    let mut classes = BTreeSet::new();
    classes.extend(truth.iter().chain(predicted));
    let classes = Vec::from_iter(classes);
    let index = |label: &L| classes.partition_point(|&class| class < label);
    let mut names: Vec<String> = classes.iter().map(ToString::to_string).collect();
    if metric.depends_on_positive() {
        settle_positive(metric, &mut names)?;
    }
    let truth = Target::from_indices(truth.iter().map(index).collect(), names)?;
    Ok((truth, Prediction::from_labels(predicted.iter().map(index).collect())))
}

/// Refuses two classes whose names do not say which is positive. A dataset takes the rarer one,
/// but that would change from one batch of predictions to the next.
fn settle_positive(metric: &dyn Metric, names: &mut Vec<String>) -> Result<()> {
    let given = format!("{names:?}");
    // A batch may lack one of the classes, and the one that it has may be the negative.
    if let [only] = names.as_slice() {
        names.push(if only == "1" { "0" } else { "other" }.into());
    }
    if let [first, second] = names.as_slice()
        && positive_by_name([first, second]).is_none()
    {
        let problem = format!(
            "{} depends on the positive class, and the labels {given} do not say which that is",
            metric.name()
        );
        return Err(Error::setting(problem, "name it with `of_class`"));
    }
    Ok(())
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
