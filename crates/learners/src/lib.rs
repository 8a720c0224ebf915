//! Linear models, nearest neighbours and SVMs that share work across a grid.
//!
//! Each learner minimises the objective that scikit-learn's does, under the same parameter names.

mod amount;
mod class_weight;
mod input;
mod linear;
mod load;
mod simd;

pub use amount::Amount;
pub use class_weight::ClassWeight;
pub use linear::LinearModel;
pub use load::load_model;
