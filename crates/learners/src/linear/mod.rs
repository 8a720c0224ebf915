//! Learners whose model is a weighted sum of the features.
//!
//! `ridge` solves its equations directly. `enet` and `logistic` follow a `path` of penalties.
//! `wide` and `nonzeros` serve tables with more columns than rows, and tables of mostly zeros.

mod enet;
mod logistic;
mod model;
mod nonzeros;
mod path;
mod ridge;
mod wide;

pub use enet::ElasticNet;
pub(crate) use enet::{ENET, LASSO};
pub(crate) use logistic::LOGISTIC;
pub use logistic::Logistic;
pub use model::LinearModel;
pub(crate) use ridge::RIDGE;
pub use ridge::Ridge;
