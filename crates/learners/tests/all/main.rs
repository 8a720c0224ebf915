//! The learners against scikit-learn, closed forms and their own sweeps.

mod common;
mod knn;
mod ridge;
