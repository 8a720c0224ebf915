#![doc = include_str!("../README.md")]

pub mod curves;
mod dry_run;
mod figures;
pub mod files;
pub mod folder;
mod memory;
pub mod notes;
mod outputs;
mod resume;
pub mod sheets;
pub mod validation;

use nestcv::nested::Scheme;
pub use nestcv::nested::Wording;

pub use crate::dry_run::DryRun;
pub use crate::memory::check_memory;
pub use crate::outputs::{Outputs, write_json};
pub use crate::resume::Jobs;

/// The kinds of splits, by the names that users give them.
pub const SCHEMES: [(&str, Scheme); 5] = [
    ("auto", Scheme::Auto),
    ("kfold", Scheme::KFold),
    ("stratified", Scheme::Stratified),
    ("loo", Scheme::LeaveOneOut),
    ("holdout", Scheme::HoldOut),
];
