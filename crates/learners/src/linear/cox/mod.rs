//! Cox's proportional hazards model. With no intercept, it minimises
//!
//! `-ln(partial likelihood) / n + alpha · l1_ratio |w|₁ + alpha (1 - l1_ratio) |w|² / 2`
//!
//! as glmnet does (Simon and others, 2011). A `cohort` puts the rows in the order that the loss
//! needs, and `walk` follows the same [path](super::path) of penalties as logistic regression.

mod baseline;
mod cohort;
mod family;
mod learner;
mod model;
mod ties;
mod walk;

pub(crate) use family::COX;
pub use learner::Cox;
pub use model::CoxModel;
pub use ties::TiedTimes;
