//! What the elastic net and logistic regression share: a [`Loss`] on a [`DesignMatrix`], plus a
//! [`Penalty`], solved for one penalty after another from the strongest down.
//!
//! A [`Problem`] gives gradients, Hessians and a line search to both solvers: [`L1Path`] here, for
//! penalties with an L1 term, and the smooth one in `logistic`. The first takes its steps by
//! `active_set` or by `descent`.

mod active_set;
mod chain;
mod descent;
mod design_matrix;
mod gradient;
mod hessian;
mod l1;
mod line_search;
mod loss;
mod penalty;
mod problem;
mod solution;
mod stop;
mod working_set;

pub(super) use chain::{Chain, chains};
pub(super) use design_matrix::{DesignMatrix, Precision};
pub(super) use l1::L1Path;
pub(super) use loss::{Loss, Point};
pub(super) use penalty::{Penalty, l1_ratio_param, similar_mix, validate_l1_ratio};
pub(super) use problem::{Problem, breakdown};
pub(super) use solution::{Solution, Variable};
pub(super) use stop::Stop;
