//! Removes the effect of the confounds from the features, before any step or learner sees them.
//!
//! The usual way is to keep each feature's residual from a linear regression on the confounds. That
//! suits a feature that is continuous and evenly spread. For others it can hand the confounds to a
//! learner: 0 or 1, less a multiple of age, spells out the age (Hamdan and others, 2023). So each
//! feature gets what suits it: a `linear` residual, an `ordinal` one, or one for `levels`.

mod axes;
mod draws;
mod levels;
mod linear;
mod ordinal;
mod probit;
mod removal;
mod rule;
mod runs;
mod spread;
mod strata;

pub use removal::{ConfoundRemoval, without_confounds};
