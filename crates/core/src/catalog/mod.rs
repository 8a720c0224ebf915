//! How a built-in learner or step declares itself.
//!
//! The text syntax, the default grids, the help, the loading of models and Python's lookup all
//! follow from these declarations. A learner of your own needs none.

mod cost;
mod family;
mod settings;
mod step;

pub use cost::{Cost, Effort};
pub use family::{Competes, DefaultGrid, Family, LoadModel, Needs, Shape};
pub use settings::{FromValue, ParamSpec, Settings, one_of, unknown_name};
pub use step::{LoadMapping, Step};
