//! Probabilities for learners that give only margins or votes.

mod fit;
mod held_out;
mod map;
mod trials;

pub use map::{Calibrate, Calibration};
