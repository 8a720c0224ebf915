//! Decision trees and their ensembles. They take missing cells and categories as they are.

pub(crate) mod boosting;
mod draws;
pub(crate) mod forest;
mod max_features;
mod params;
mod ranks;
mod row_count;
mod rows;
mod stored;
mod tree;

pub use max_features::MaxFeatures;
pub use row_count::RowCount;
