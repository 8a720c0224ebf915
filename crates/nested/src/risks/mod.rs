//! Predicted probabilities against outcomes: calibration, the risks by outcome, net benefit, and
//! how a threshold does; for a time to an event, risk groups and calibration at a horizon.
//! `docs/risks.md` has the definitions.

mod agreement;
mod assessment;
mod case;
mod curve;
mod decisions;
mod distribution;
mod final_slope;
mod follow_up;
mod groups;
mod hazard_slope;
mod horizon;
mod recalibration;

pub use agreement::{Agreement, NoSlope};
pub use assessment::{ClassRisks, Risks};
pub(crate) use case::Case;
pub use curve::{CurvePoint, RiskBin};
pub(crate) use decisions::Thresholds;
pub use decisions::{AtThreshold, NetBenefit};
pub use distribution::RiskDistribution;
pub(crate) use final_slope::shrinkage;
pub use groups::{RiskGroup, RiskGroups};
pub(crate) use horizon::{assess_survival, check_horizon};
pub(crate) use recalibration::log_odds;
