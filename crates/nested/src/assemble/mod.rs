//! From what the jobs gave to the findings. Nothing here fits a model.

mod covariates;
mod explain;
mod findings;
mod grid_edges;
mod heavy_tails;
mod notes;
mod risks;
mod scores;
mod subgroups;
mod uneven_folds;

pub(crate) use findings::result;
pub(crate) use heavy_tails::on_squared_errors;
