//! Predictions that use no features, as a yardstick.

use std::collections::BTreeMap;

use ndarray::Array2;
use nestcv_core::{Dataset, KaplanMeier, Prediction, Split, SurvivalCurves, Target, Task};

/// The names of the baselines, in the order of [`predictions`].
pub(crate) fn names(task: Task) -> [&'static str; 2] {
    match task {
        Task::Classification => ["class prior", "no change"],
        Task::Regression => ["mean", "no change"],
        Task::Survival => ["equal risk", "no change"],
    }
}

/// The training rows' class shares or mean, and for time-ordered rows also "no change". For
/// survival there is only their Kaplan-Meier curve, as recent rows have not been followed for long.
pub(crate) fn predictions(data: &Dataset, split: &Split, gap: usize) -> Vec<Prediction> {
    let target = data.target();
    if let Target::Survival { times, events } = &target.subset(&split.train) {
        return vec![equal_risk(times, events, split.test.len())];
    }
    let usual = typical(target, &split.train);
    let mut predictions = vec![predict(target, split.test.iter().map(|_| usual.as_slice()))];
    if let Some(times) = data.rows().times() {
        let mut rows_at: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (row, &time) in times.iter().enumerate() {
            rows_at.entry(time).or_default().push(row);
        }
        let distinct: Vec<usize> = rows_at.keys().copied().collect();
        let typical_at: Vec<_> = rows_at.values().map(|rows| typical(target, rows)).collect();
        let latest_known = |&row: &usize| {
            let now = distinct.partition_point(|&time| time < times[row]);
            typical_at[now.saturating_sub(gap + 1)].as_slice()
        };
        predictions.push(predict(target, split.test.iter().map(latest_known)));
    }
    predictions
}

/// The class shares, the mean or the survival of all rows, for each of them.
pub(crate) fn constant(target: &Target) -> Prediction {
    if let Target::Survival { times, events } = target {
        return equal_risk(times, events, target.len());
    }
    let rows = Vec::from_iter(0..target.len());
    let usual = typical(target, &rows);
    predict(target, rows.iter().map(|_| usual.as_slice()))
}

/// One risk score and one curve, that of these times, for so many `rows`.
fn equal_risk(times: &[f64], events: &[bool], rows: usize) -> Prediction {
    let hazard = KaplanMeier::new(times, events).cumulative_hazard();
    Prediction::from_risk_scores(vec![0.0; rows])
        .with_curves(SurvivalCurves::proportional(hazard.into(), vec![0.0; rows]))
        .with_censoring(KaplanMeier::of_censoring(times, events).cumulative_hazard().into())
}

/// The share of each class among `rows`, or their mean value.
fn typical(target: &Target, rows: &[usize]) -> Vec<f64> {
    let totals = match target {
        Target::Classes { .. } => {
            target.subset(rows).class_counts().into_iter().map(|count| count as f64).collect()
        }
        Target::Values(values) => vec![rows.iter().map(|&row| values[row]).sum()],
        Target::Survival { .. } => unreachable!("survival has a curve instead"),
    };
    totals.into_iter().map(|total: f64| total / rows.len() as f64).collect()
}

fn predict<'a>(target: &Target, typicals: impl ExactSizeIterator<Item = &'a [f64]>) -> Prediction {
    let rows = typicals.len();
    let numbers: Vec<f64> = typicals.flatten().copied().collect();
    match target {
        Target::Classes { classes, .. } => Prediction::from_probabilities(
            Array2::from_shape_vec((rows, classes.names.len()), numbers).expect("a share a class"),
        ),
        Target::Values(_) => Prediction::from_values(numbers),
        Target::Survival { .. } => unreachable!("survival has a curve instead"),
    }
}
