//! Hands how the training rows were censored on to each prediction, for metrics that weigh by it.

use std::sync::Arc;

use nestcv_core::{CumulativeHazard, KaplanMeier, Prediction, Target};

/// How these rows were censored, if their target is a time to an event.
pub(crate) fn censoring_of(target: &Target) -> Option<Arc<CumulativeHazard>> {
    let (times, events) = target.follow_up()?;
    Some(Arc::new(KaplanMeier::of_censoring(times, events).cumulative_hazard()))
}

pub(crate) fn with_censoring(
    prediction: Prediction,
    censoring: Option<&Arc<CumulativeHazard>>,
) -> Prediction {
    match censoring {
        Some(censoring) => prediction.with_censoring(censoring.clone()),
        None => prediction,
    }
}
