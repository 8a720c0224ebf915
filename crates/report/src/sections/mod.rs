//! The parts of the page. Findings may come from a file, so none trusts two lists to be of one
//! length, beyond what `Findings::from_json` checks.

mod calibration;
mod choices;
mod confusion;
mod covariates;
mod data;
mod decisions;
mod failures;
mod features;
mod headline;
mod methods;
mod panel;
mod permutation;
mod predictions;
mod risk_groups;
mod roc;
mod scores;
mod shift;
mod splits;
mod subgroups;
mod tuning;
pub(crate) mod validation;

pub(crate) use calibration::{calibration, calibration_of_run};
pub(crate) use choices::choices;
pub(crate) use covariates::covariates;
pub(crate) use decisions::decisions;
pub(crate) use failures::failures;
pub(crate) use features::features;
pub(crate) use headline::{headline, title};
pub(crate) use methods::methods;
pub(crate) use permutation::permutation;
pub(crate) use predictions::predictions;
pub(crate) use risk_groups::risk_groups;
pub(crate) use scores::{families, flat_against_nested};
pub(crate) use shift::shift;
pub(crate) use splits::splits;
pub(crate) use subgroups::subgroups;
pub(crate) use tuning::tuning;
