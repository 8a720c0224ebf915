//! The learners against scikit-learn, closed forms and their own sweeps.

mod always;
mod boosting;
mod cart;
mod common;
mod cox;
mod enet;
mod forest;
mod knn;
mod lda;
mod logistic;
mod margins;
mod optimality;
mod pls;
mod ridge;
mod sparse;
mod svm;
