//! What turns a risk score into a survival curve.

use std::sync::Arc;

use nestcv_core::{CumulativeHazard, Prediction, SurvivalCurves};
use serde::{Deserialize, Serialize};

/// The cumulative `hazard` of a row that has this risk `score`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Baseline {
    pub(super) score: f64,
    pub(super) hazard: CumulativeHazard,
}

impl Baseline {
    /// The risk `scores`, with the survival curves that follow from them.
    pub(super) fn predict(self, scores: Vec<f64>) -> Prediction {
        let log_ratios = scores.iter().map(|score| score - self.score).collect();
        let curves = SurvivalCurves::proportional(Arc::new(self.hazard), log_ratios);
        Prediction::from_risk_scores(scores).with_curves(curves)
    }
}
