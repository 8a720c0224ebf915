//! The steps against scikit-learn, closed forms and their own guarantees.

mod always;
mod common;
mod every_step;
mod impute;
mod one_hot;
mod pca;
mod saving;
mod select;
mod standardize;
