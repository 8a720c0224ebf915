//! Grid and random search over competing model families.
//!
//! A [`Space`] lists the candidates. A [`Search`] cross-validates them all, chooses one by a
//! [`Selection`] rule and fits it as a [`Pipeline`]. A search is itself a
//! [`Learner`](nestcv_core::Learner), so nested cross-validation is plain cross-validation of it.

mod calibration;
mod candidate;
mod pipeline;
mod profile;
mod random;
mod search;
mod selection;
mod space;
mod sweep;
mod trial;

pub use calibration::{Calibrate, Calibration};
pub use candidate::Candidate;
pub use pipeline::{Pipeline, UsedFeatures};
pub use profile::Profile;
pub use random::Draw;
pub use search::{Search, Tuned};
pub use selection::{Selection, at_least};
pub use space::Space;
pub use trial::{Trial, grade};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
