//! Decision trees and their ensembles. They take missing cells and categories as they are.
#![allow(dead_code, reason = "no learner uses these parts yet")]

mod draws;
mod max_features;
mod ranks;
mod stored;
mod tree;

pub use max_features::MaxFeatures;
