//! Intervals, tests and stability. `docs/statistics.md` has their meaning, and `docs/coverage.md`
//! their measured coverage.

mod basics;
pub(crate) mod bates;
mod comparison;
mod guessing;
mod influence;
mod instability;
mod leave_out;
mod noise;
mod permutation;
mod predictions;
mod sampling;
mod spread;
mod stability;
mod uncertainty;
mod unseen;
#[cfg(test)]
mod vectors;

pub(crate) use basics::{count_distinct, hull, mean, sample_variance, tested_rows, units};
pub use comparison::Comparison;
pub(crate) use comparison::{Contest, compare, planned};
pub(crate) use guessing::GUESSING;
pub use influence::Tested;
pub(crate) use influence::compares_rows;
pub(crate) use instability::{OfOthers, Thirds, of_a_lone_split};
pub(crate) use noise::Measured;
pub use noise::PROCEDURE;
pub(crate) use permutation::Permuter;
pub use permutation::{Permutation, Shuffle};
pub(crate) use predictions::{reduced, rows_of};
pub use sampling::{Sampling, Scored};
pub use stability::{FeatureStability, Stability, Tally};
pub(crate) use uncertainty::{Evidence, Graded, Uncertainty};
