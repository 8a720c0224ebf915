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

use nestcv::RunSetting;
use nestcv::nested::Scheme;

pub use crate::dry_run::DryRun;
pub use crate::memory::check_memory;
pub use crate::outputs::{Outputs, write_json};
pub use crate::resume::Jobs;

/// A front end's own name for each setting that it has, such as an option or a keyword argument.
pub type Wording = fn(RunSetting) -> Option<&'static str>;

/// The kinds of splits, by the names that users give them.
pub const SCHEMES: [(&str, Scheme); 5] = [
    ("auto", Scheme::Auto),
    ("kfold", Scheme::KFold),
    ("stratified", Scheme::Stratified),
    ("loo", Scheme::LeaveOneOut),
    ("holdout", Scheme::HoldOut),
];
