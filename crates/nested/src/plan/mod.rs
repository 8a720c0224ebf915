//! From settings and a dataset to a checked procedure. Nothing here fits a model.

mod bates;
mod check;
mod covariates;
mod defaults;
mod describe;
mod few_events;
mod fingerprint;
mod lone_class;
mod procedure;
mod scoring;
mod settings;
mod splitting;
mod thirds;
mod tied;

pub(crate) use covariates::Alone;
pub use fingerprint::ARITHMETIC_VERSION;
pub(crate) use fingerprint::fingerprint;
pub(crate) use procedure::{Procedure, check_level};
pub(crate) use scoring::usual_for;
pub(crate) use settings::Settings;
pub use splitting::Scheme;
pub(crate) use thirds::ThirdSearches;
