//! The guarantees that the other crates build on.

mod input;
mod sparse;
mod splits;
mod sums;
mod survival;
mod sweeps;
