//! Learners and steps, and what fitting them gives.

mod any;
mod check_sweep;
mod context;
mod description;
mod equation;
mod grid;
mod learner;
mod method;
mod per_class;
mod saved;
mod transform;

pub use any::{AnyLearner, AnyStep};
pub use check_sweep::check_sweep;
pub use context::Context;
pub use description::{Description, Param, Side, Value};
pub use equation::{Equation, LevelWeights, Linear};
pub use learner::{Emit, Learner, Model};
pub use method::Method;
pub use per_class::{PerClass, split_outside_quotes};
pub use saved::{Saved, read_versioned};
pub use transform::{EmitMapping, Mapping, Transform};
