//! A fitted Cox model.

use ndarray::{Array2, ArrayView2, array};
use nestcv_core::{Equation, Linear, Model, Prediction, Result, Saved};
use nestcv_numeric::linalg;
use serde::{Deserialize, Serialize};

use super::baseline::Baseline;
use crate::amount::Resolved;
use crate::input::check_rows;
use crate::output::finite;

/// A fitted [`Cox`](crate::Cox) model.
///
/// A row's risk score is the logarithm of its hazard ratio against the mean training row. A
/// prediction also has each row's survival curve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CoxModel {
    /// One row of log hazard ratios.
    pub(super) coefficients: Array2<f64>,
    /// What gives the mean training row a score of 0.
    pub(super) offset: f64,
    pub(super) baseline: Baseline,
    pub(super) converged: bool,
    #[serde(skip)]
    pub(super) resolved: Resolved,
}

impl CoxModel {
    pub(super) const KIND: &str = "cox";

    pub(super) fn load(saved: &Saved, features: usize, classes: Option<usize>) -> Result<Self> {
        let model: Self = saved.state()?;
        if classes.is_some() {
            return Err(saved.damaged("it predicts no classes"));
        }
        if model.coefficients.dim() != (1, features) {
            return Err(saved.damaged(format!("it is not 1 by {features} coefficients")));
        }
        Ok(model)
    }
}

impl Model for CoxModel {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        check_rows(x, self.coefficients.ncols())?;
        let scores = linalg::product(x, self.coefficients.t()) + self.offset;
        finite(self.predict_sums(scores.view()))
    }

    fn coefficients(&self) -> Option<ArrayView2<'_, f64>> {
        Some(self.coefficients.view())
    }

    fn linear(&self) -> Option<&dyn Linear> {
        Some(self)
    }

    fn resolved(&self, setting: &str) -> Option<f64> {
        self.resolved.get(setting)
    }

    fn save(&self) -> Result<Saved> {
        Saved::new(Self::KIND, self)
    }
}

impl Linear for CoxModel {
    fn equation(&self) -> Equation {
        Equation::new(self.coefficients.clone(), array![self.offset])
    }

    fn predict_sums(&self, sums: ArrayView2<f64>) -> Prediction {
        self.baseline.clone().predict(sums.column(0).to_vec()).with_converged(self.converged)
    }
}
