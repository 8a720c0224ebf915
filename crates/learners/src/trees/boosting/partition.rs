//! The rows of a growing tree, arranged so that those of each node lie together.

use std::ops::Range;

use super::feature::{Feature, MISSING, Sides};
use crate::trees::draws::Draws;
use crate::trees::rows::split_rows;

/// The rows of one round. Those that it does not learn from still go down its trees, which is the
/// quickest way to their scores.
pub(super) struct RoundRows {
    /// The sampled training rows, in order, and then all the others.
    rows: Vec<u32>,
    sampled: usize,
}

impl RoundRows {
    /// Takes `sampled` of the training rows, which are the first `training` of `all`.
    pub(super) fn draw(sampled: usize, training: usize, all: usize, mut draws: Draws) -> Self {
        let mut rows: Vec<_> = (0..all as u32).collect();
        if sampled < training {
            // Selection sampling (Knuth's Algorithm S), which keeps the order.
            let mut taken = 0;
            for row in 0..training {
                let is_taken = draws.below(training - row) < sampled - taken;
                let place = if is_taken { taken } else { row };
                rows[row] = rows[place];
                rows[place] = row as u32;
                taken += usize::from(is_taken);
            }
        }
        Self { rows, sampled }
    }
}

/// Where a node's rows lie in a [`RowsByNode`].
#[derive(Clone)]
pub(super) struct Span {
    sampled: Range<usize>,
    others: Range<usize>,
}

/// The rows of a [`RoundRows`], grouped by node.
#[derive(Default)]
pub(super) struct RowsByNode {
    rows: Vec<u32>,
    spare: Vec<u32>,
}

impl RowsByNode {
    /// Starts a tree, and returns its root.
    pub(super) fn restart(&mut self, sample: &RoundRows) -> Span {
        self.rows.clone_from(&sample.rows);
        self.spare.resize(self.rows.len(), 0);
        Span { sampled: 0..sample.sampled, others: sample.sampled..self.rows.len() }
    }

    /// The rows that a node learns from.
    pub(super) fn sampled(&self, span: &Span) -> &[u32] {
        &self.rows[span.sampled.clone()]
    }

    /// The rows that only pass through a node.
    pub(super) fn others(&self, span: &Span) -> &[u32] {
        &self.rows[span.others.clone()]
    }

    /// Parts a node's rows. If no training row lacks the feature, missing cells go to the larger
    /// child, and `sides` is changed to say so.
    pub(super) fn split(&mut self, span: &Span, feature: &Feature, sides: &mut Sides) -> [Span; 2] {
        let [left, right] = self.part(&span.sampled, &feature.bins, sides);
        if !feature.has_missing {
            sides[usize::from(MISSING)] = left.len() > right.len();
        }
        let [others_left, others_right] = self.part(&span.others, &feature.bins, sides);
        [Span { sampled: left, others: others_left }, Span { sampled: right, others: others_right }]
    }

    fn part(&mut self, range: &Range<usize>, bins: &[u8], sides: &Sides) -> [Range<usize>; 2] {
        let goes_left = |row: usize| sides[usize::from(bins[row])];
        split_rows(&mut self.rows, range.clone(), &mut self.spare, goes_left)
    }
}
