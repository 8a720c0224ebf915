//! Support vector machines for classes and for values.
//!
//! From the top: `learners` holds the settings, `train` shares work between candidates, `solver`
//! keeps one problem within its memory and precision, and `dual` states that problem and solves it
//! by the steps of `smo` and `newton`.

mod dual;
mod exact;
mod families;
mod idle;
mod kernel;
mod learners;
mod model;
mod newton;
mod points;
mod smo;
mod solver;
mod train;
mod weight;

pub(crate) use families::{SVC, SVR};
pub use kernel::Kernel;
pub use learners::{Svc, Svr};
pub use model::SvmModel;
