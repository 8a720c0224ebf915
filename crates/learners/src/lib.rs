//! Linear models, nearest neighbours and SVMs that share work across a grid.
//!
//! Each learner minimises the objective that scikit-learn's does, under the same parameter names.

mod amount;
mod class_weight;
mod conjugate;
mod enet;
mod input;
mod kernels;
mod knn;
mod linear;
mod load;
mod logistic;
mod nonzeros;
mod origin;
mod penalized;
mod real;
mod ridge;
mod simd;
mod svm;
mod table;
mod trees;
mod wide;

pub use amount::Amount;
pub use class_weight::ClassWeight;
pub use enet::ElasticNet;
pub use knn::{Distance, Knn, KnnModel, Weights};
pub use linear::LinearModel;
pub use load::load_model;
pub use logistic::Logistic;
pub use ridge::Ridge;
pub use svm::{Kernel, Svc, SvmModel, Svr};
pub use trees::MaxFeatures;
