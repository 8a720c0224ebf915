//! The learners against scikit-learn, closed forms and their own sweeps.

mod boosting;
mod common;
mod enet;
mod forest;
mod knn;
mod logistic;
mod optimality;
mod ridge;
mod svm;
