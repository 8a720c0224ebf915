//! The wording that the summary, the methods paragraph and the report share.

pub mod covariates;
mod evaluation;
pub mod explain;
mod grid;
mod labels;
mod methods;
mod phrases;
pub mod risks;
pub mod shift;
pub mod subgroups;
mod summary;
mod verdict;
mod words;

pub use labels::Labels;
pub use methods::REFERENCES;
pub(crate) use methods::{Run, methods, validation_methods};
pub use nestcv_core::count;
pub use phrases::{described, shuffle};
use words::listed;
pub use words::{p_value, percent, rounded, rounded_beside, short};
