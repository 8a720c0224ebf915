//! Support vector machines for classes and for values.
//!
//! `learners` holds the settings, `train` shares work between candidates, `dual` states the problem
//! and `smo` does the arithmetic that solves it.

mod dual;
mod kernel;
mod learners;
mod model;
mod points;
mod smo;
mod table;
mod train;

pub use kernel::Kernel;
pub use learners::{Svc, Svr};
pub use model::SvmModel;
