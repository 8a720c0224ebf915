//! The setting `ties`.

use nestcv_core::catalog::{FromValue, one_of};
use nestcv_core::{Param, Value};

/// How a [`Cox`](crate::Cox) model treats events that have the same time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TiedTimes {
    /// They are taken to have happened in an unknown order, as by default in R's `coxph`.
    #[default]
    Efron,
    /// Each is compared with all that were at risk, as in glmnet 4 and scikit-survival's Coxnet.
    /// With many ties, this draws the coefficients towards 0.
    Breslow,
}

impl FromValue for TiedTimes {
    const WANTED: &str = "efron or breslow";

    fn from_value(value: &Value) -> Option<Self> {
        one_of(value, [("efron", Self::Efron), ("breslow", Self::Breslow)])
    }
}

impl TiedTimes {
    pub(super) fn param(self) -> Param {
        match self {
            Self::Efron => Param::new("ties", "efron").worded("Efron's method for tied times"),
            Self::Breslow => {
                Param::new("ties", "breslow").worded("Breslow's method for tied times")
            }
        }
    }
}
