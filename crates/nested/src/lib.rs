//! The nested cross-validation procedure, its design check and its statistics.
//!
//! [`NestedCv`] holds the settings. It checks them against a dataset to make a [`Plan`], whose jobs
//! each give a [`Record`]. The records are assembled into a [`NestedResult`]: the [`Findings`] and
//! the final model.

mod assemble;
mod baseline;
mod design;
mod findings;
mod fold;
mod nested_cv;
mod notes;
mod outline;
mod plan;
mod record;
mod repeated_rows;
mod result;
mod scheme;
mod statistics;
pub mod text;

pub use findings::{Estimate, Findings, Flat, Fold, Rival};
pub use nested_cv::{IntervalMethod, NestedCv};
pub use notes::{Note, NoteKind};
pub use outline::{DataSummary, Design, Outline};
pub use plan::Plan;
pub use record::Record;
pub use result::NestedResult;
pub use scheme::Scheme;
pub use statistics::{
    Comparison, FeatureStability, PROCEDURE, Permutation, Shuffle, Stability, Tally,
};
pub use text::rounded;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
