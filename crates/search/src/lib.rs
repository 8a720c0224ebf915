//! Grid and random search over competing model families.
//!
//! A [`Space`] lists the candidates. A [`Search`] cross-validates them all, chooses one by a
//! [`Selection`] rule and fits it as a [`Pipeline`]. A search is itself a
//! [`Learner`](nestcv_core::Learner), so nested cross-validation is plain cross-validation of it.

mod calibration;
mod candidate;
mod censoring;
mod confounds;
mod pipeline;
mod profile;
mod random;
mod search;
mod selection;
mod shuffled;
mod space;
mod steps;
mod sweep;
mod threshold;
mod training;
mod trial;
mod unoptimised;

pub use calibration::{Calibrate, Calibration};
pub use candidate::Candidate;
pub use confounds::{ConfoundRemoval, without_confounds};
pub use nestcv_core::{
    Classes, Column, Context, Dataset, Description, Emit, EmitMapping, Error, ErrorKind, Features,
    IntoMatrix, Learner, Mapping, Model, Output, Param, Prediction, Raw, Result, Saved, Side,
    Split, Target, Task, Transform, Value, ndarray,
};
pub use nestcv_folds::{self as folds, Splitter};
pub use nestcv_metrics::{self as metrics, Metric};
pub use pipeline::{Pipeline, UsedFeatures};
pub use profile::{Profile, spread_rows};
pub use random::Draw;
pub use search::{Search, Tuned};
pub use selection::{Selection, at_least};
pub use shuffled::Shuffled;
pub use space::Space;
pub use steps::Steps;
pub use threshold::Threshold;
pub use training::{ColumnSummary, NestedScore, TableSummary, Training};
pub use trial::{Trial, grade};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
