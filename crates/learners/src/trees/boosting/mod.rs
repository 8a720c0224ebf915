//! Gradient boosting (Friedman, 2001) on histograms (Ke and others, 2017).
//!
//! It minimises the sum of the rows' squared errors or weighted log losses, plus `l2 / 2` times the
//! squares of the leaves, by one Newton step for each tree.
//!
//! [`bins`] turns the table into bytes, once. In each of the [`rounds`], the [`loss`] gives
//! derivatives and [`grow`] fits a tree to them: [`search`] sums each node's rows into a
//! [`histogram`], in which [`split`] finds the best split. On request, a [`tie_breaker`] settles
//! close ones.

mod bins;
mod encoding;
mod family;
mod feature;
mod grow;
mod histogram;
mod learner;
mod link;
mod loss;
mod model;
mod partition;
mod rounds;
mod search;
mod settings;
mod split;
mod sums;
mod tie_breaker;

pub(crate) use family::BOOSTING;
pub use learner::Boosting;
pub use model::BoostingModel;
pub use settings::Ties;
