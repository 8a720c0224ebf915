//! Survival over time: that of a sample, and what a model predicts for each row.

mod curves;
mod hazard;
mod kaplan_meier;

pub use self::curves::SurvivalCurves;
pub use self::hazard::CumulativeHazard;
pub use self::kaplan_meier::{KaplanMeier, KaplanMeierStep};
