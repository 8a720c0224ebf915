//! What the elastic net, logistic regression and the linear SVM share: a [`Loss`] on a
//! [`DesignMatrix`], plus a [`Penalty`], solved for one penalty after another from the strongest down.
//!
//! A [`Problem`] gives gradients, Hessians and a line search to both solvers: [`L1Path`] for
//! penalties with an L1 term, and [`SmoothPath`] for the others. The first takes its steps by
//! `active_set` or by `descent`. [`HingePath`] solves a series of smooth problems. On a wide sparse
//! design, `dual` first solves as many smooth penalties as it can.

mod active_set;
mod arrow;
mod coordinates;
mod descent;
mod design_matrix;
mod dual;
mod extrapolation;
mod free_columns;
mod gradient;
mod hessian;
mod hinge;
mod intercept;
mod l1;
mod line_search;
mod loss;
mod multipliers;
mod partial_likelihood;
mod penalty;
mod preconditioner;
mod problem;
mod products;
mod rise;
mod risk_sets;
mod slabs;
mod smooth;
mod solution;
mod start;
mod stop;
mod working_set;

pub(super) use arrow::{Arrow, Levels, LossArrow, MOST_OTHERS};
pub(super) use design_matrix::DesignMatrix;
pub(super) use free_columns::FreeColumns;
pub(super) use hinge::Hinge;
pub(super) use intercept::Intercept;
pub(super) use l1::L1Path;
pub(super) use loss::Loss;
pub(super) use multipliers::HingePath;
pub(super) use partial_likelihood::PartialLikelihood;
pub(super) use penalty::{
    Penalty, alpha_param, l1_ratio_param, resolve_alpha, similar_mix, validate_l1_ratio,
};
pub(super) use problem::{Problem, breakdown};
pub(super) use smooth::SmoothPath;
pub(super) use solution::Solution;
pub(super) use stop::Stop;
