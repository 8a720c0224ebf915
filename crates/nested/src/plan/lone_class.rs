//! A class of one row, which no split can both train on and test.

use std::sync::Arc;

use nestcv_core::{Error, RunSetting, Target};
use nestcv_metrics::Metric;

/// The refusal of a design that failed, if a class of one row is the reason. `other_metric` is one
/// with which the design passes.
pub(super) fn refusal(
    target: &Target,
    metrics: &[Arc<dyn Metric>],
    other_metric: Option<&str>,
) -> Option<Error> {
    let (labels, classes) = match target {
        Target::Classes { labels, classes } => (labels, classes),
        Target::Values(_) | Target::Survival { .. } => return None,
    };
    let counts = target.class_counts();
    let (lone_rows, other_rows): (Vec<usize>, Vec<usize>) =
        (0..labels.len()).partition(|&row| counts[labels[row]] == 1);
    let name = &classes.names[labels[*lone_rows.first()?]];
    let others = target.subset(&other_rows);
    let metric = metrics.iter().find(|metric| metric.check(&others).is_err())?;

    let subject = match lone_rows.len() {
        1 => format!("class {name:?} has only one row"),
        many => format!("{many} classes, such as {name:?}, have only one row"),
    };
    let problem = format!("{subject}, and {} needs one in every test set", metric.name());
    let error = Error::design(problem, "correct the label, leave the row out or give more rows");
    let can_train_without = counts.iter().filter(|&&count| count > 1).count() > 1;
    Some(match other_metric {
        Some(name) if can_train_without => {
            error.or(format!("use the metric {name}")).about(RunSetting::Metric)
        }
        _ => error,
    })
}
