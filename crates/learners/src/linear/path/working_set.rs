//! The variables that an L1 solver works on, while all others stay at 0.

use super::loss::Point;
use super::solution::Variable;

/// The variables that may differ from 0, and the loss at their values.
pub(super) struct WorkingSet {
    pub(super) variables: Vec<Variable>,
    pub(super) values: Vec<f64>,
    pub(super) point: Point,
}

/// The variables that a step may change, by their places in the working set.
pub(super) struct Moving {
    /// Intercepts, and coefficients that are not 0.
    pub(super) free: Vec<usize>,
    /// Coefficients that should leave 0, and how strongly they pull.
    pub(super) entering: Vec<(usize, f64)>,
}

/// Keeps the `count` items with the largest scores, the earlier on a tie, in their order.
pub(super) fn keep_largest(items: &mut Vec<(usize, f64)>, count: usize) {
    if items.len() > count {
        items.select_nth_unstable_by(count, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        items.truncate(count);
        items.sort_unstable_by_key(|item| item.0);
    }
}
