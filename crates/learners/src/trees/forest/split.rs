//! What the search of one feature finds.

use super::column::SortedColumn;
use crate::trees::tree::{Question, Rule};

/// What one feature offers a node.
pub(super) enum Offer {
    /// Nothing. Features are drawn until one offers more than this.
    Constant,
    /// It varies, but would leave a child with too few rows.
    Unusable,
    NodeSplit(NodeSplit),
}

/// A way to part a node's rows by one feature.
pub(super) struct NodeSplit {
    pub(super) gain: f32,
    pub(super) cut: Cut,
    pub(super) left_rows: usize,
    /// Whether missing cells go left, if the node has any.
    pub(super) missing_left: Option<bool>,
}

/// Which of the cells that are not missing go left.
pub(super) enum Cut {
    /// Those up to the first of these ranks. The second is the next in the node.
    Between(u32, u32),
    By(Rule),
}

impl NodeSplit {
    /// The question that makes this split, in a node of this many `rows`.
    pub(super) fn question(self, feature: usize, column: &SortedColumn, rows: usize) -> Question {
        let cell = |rank: u32| column.cells()[rank as usize];
        let rule = match self.cut {
            Cut::Between(_, upper) if upper == column.missing => Rule::AtMost(f64::MAX),
            Cut::Between(lower, upper) => Rule::between(cell(lower), cell(upper)),
            Cut::By(rule) => rule,
        };
        let missing_left = self.missing_left.unwrap_or(2 * self.left_rows > rows);
        Question { feature: feature as u32, rule, missing_left }
    }
}
