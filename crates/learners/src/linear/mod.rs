//! Learners whose model is a weighted sum of the features.
//!
//! `ridge`, `pls` and `lda` solve their equations directly. `enet`, `cox`, `logistic` and
//! `linear_svc` follow a `path` of penalties, the last two through `classifier`. `wide` and
//! `row_space` serve tables with more columns than rows, and `nonzeros` tables of mostly zeros.
//! Always-kept columns are not penalised: least squares on dense cells regresses them out in
//! `partial`, and a `path` leaves them free.

mod class_means;
mod classifier;
mod cox;
mod enet;
mod lda;
mod linear_svc;
mod logistic;
mod model;
mod nonzeros;
mod partial;
mod path;
mod pls;
mod ridge;
mod row_space;
mod wide;

pub(crate) use cox::COX;
pub use cox::{Cox, CoxModel, TiedTimes};
pub use enet::ElasticNet;
pub(crate) use enet::{ENET, LASSO};
pub(crate) use lda::LDA;
pub use lda::{Lda, Shrinkage};
pub(crate) use linear_svc::LINEAR_SVC;
pub use linear_svc::{LinearSvc, MarginLoss};
pub(crate) use logistic::LOGISTIC;
pub use logistic::Logistic;
pub use model::LinearModel;
pub(crate) use pls::PLS;
pub use pls::Pls;
pub(crate) use ridge::{RIDGE, RIDGE_CLASSIFIER};
pub use ridge::{Ridge, RidgeClassifier};
