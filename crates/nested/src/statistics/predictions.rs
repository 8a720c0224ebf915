//! Cuts predictions up and joins them.

use ndarray::{Array2, ArrayView2, Axis, concatenate};
use nestcv_core::{Output, Prediction, SurvivalCurves};

/// The prediction for some of its rows, with only what a metric `needs`.
pub(crate) fn rows_of(all: &Prediction, rows: &[usize], needs: Output) -> Prediction {
    if let Some(scores) = all.risk_scores() {
        let mut part = Prediction::from_risk_scores(rows.iter().map(|&row| scores[row]).collect());
        if let Some(curves) = all.curves().filter(|_| needs == Output::Probabilities) {
            part = part.with_curves(curves.subset(rows));
        }
        if let Some(censoring) = all.censoring() {
            part = part.with_censoring(censoring.clone());
        }
        return part;
    }
    let mut part = match all.labels() {
        Some(labels) => Prediction::from_labels(rows.iter().map(|&row| labels[row]).collect()),
        None => {
            let values = all.values().unwrap_or_default();
            Prediction::from_values(rows.iter().map(|&row| values[row]).collect())
        }
    };
    if needs == Output::Plain {
        return part;
    }
    let select = |scores: ArrayView2<f64>| {
        let shape = (rows.len(), scores.ncols());
        Array2::from_shape_fn(shape, |(row, class)| scores[[rows[row], class]])
    };
    if let Some(margins) = all.margins() {
        part = part.with_margins(select(margins));
    }
    match all.probabilities() {
        // A calibrated model ranks by its margins, and so must its part.
        Some(probabilities)
            if all.ranking().is_some_and(|by| by.as_ptr() != probabilities.as_ptr()) =>
        {
            part.calibrated(select(probabilities), false)
        }
        Some(probabilities) => part.with_probabilities(select(probabilities)),
        None => part,
    }
}

/// The whole prediction, with only what a metric `needs`.
pub(crate) fn reduced(all: &Prediction, needs: Output) -> Prediction {
    rows_of(all, &Vec::from_iter(0..all.len()), needs)
}

/// The predictions of several models, end to end, with only what a metric `needs`. Their
/// probabilities are on one scale, so margins are kept only if some model has none.
pub(super) fn joined(parts: &[&Prediction], needs: Output) -> Prediction {
    if let [only] = parts {
        return reduced(only, needs);
    }
    if parts.iter().any(|part| part.risk_scores().is_some()) {
        return joined_risk_scores(parts, needs);
    }
    let whole = if parts.iter().all(|part| part.labels().is_some()) {
        let labels = parts.iter().filter_map(|part| part.labels());
        Prediction::from_labels(labels.flatten().copied().collect())
    } else {
        let values = parts.iter().filter_map(|part| part.values());
        Prediction::from_values(values.flatten().copied().collect())
    };
    if needs == Output::Plain {
        return whole;
    }
    let stacked = |scores: fn(&Prediction) -> Option<ArrayView2<f64>>| {
        let each: Option<Vec<_>> = parts.iter().map(|part| scores(part)).collect();
        concatenate(Axis(0), &each?).ok()
    };
    if let Some(probabilities) = stacked(Prediction::probabilities) {
        whole.with_probabilities(probabilities)
    } else if let Some(margins) = stacked(Prediction::ranking) {
        whole.with_margins(margins)
    } else {
        whole
    }
}

/// The models had different training rows, so the whole has no one curve of censoring. A metric
/// then takes that of the joined rows.
fn joined_risk_scores(parts: &[&Prediction], needs: Output) -> Prediction {
    let scores = parts.iter().filter_map(|part| part.risk_scores());
    let whole = Prediction::from_risk_scores(scores.flatten().copied().collect());
    let curves: Option<Vec<_>> = parts.iter().map(|part| part.curves()).collect();
    match curves.filter(|_| needs == Output::Probabilities) {
        Some(curves) => whole.with_curves(SurvivalCurves::joined(curves)),
        None => whole,
    }
}
