//! One random threshold on a numeric feature, as extra trees draw it.

use super::column::SortedColumn;
use super::impurity::{Impurity, NodeRow};
use super::split::{Cut, NodeSplit, Offer};
use crate::trees::draws::Draws;
use crate::trees::tree::Rule;

/// Scratch space for the search.
pub(super) struct RandomCut {
    cells: Vec<f64>,
    left: Vec<NodeRow>,
}

impl RandomCut {
    /// Room for nodes of a table with this many rows.
    pub(super) fn new(rows: usize) -> Self {
        Self { cells: vec![0.0; rows], left: vec![NodeRow::default(); rows] }
    }

    /// Draws a threshold uniformly from the node's range, and a side for the missing cells. The
    /// rows must differ in the column.
    pub(super) fn draw(
        &mut self,
        column: &SortedColumn,
        rows: &[u32],
        impurity: &mut Impurity,
        mut draws: Draws,
        gains: &mut [f32],
    ) -> Offer {
        let (cells, ranks, sorted) =
            (&mut self.cells[..rows.len()], column.ranks(), column.cells());
        let (mut lowest, mut highest) = (u32::MAX, 0);
        for (cell, &row) in cells.iter_mut().zip(rows) {
            let rank = ranks[row as usize];
            *cell = sorted[rank as usize];
            lowest = lowest.min(rank);
            highest = highest.max(rank);
        }
        let has_missing = highest == column.missing;
        let low = sorted[lowest as usize];
        let high = if has_missing {
            cells.iter().copied().fold(low, f64::max)
        } else {
            sorted[highest as usize]
        };
        let (threshold, missing_left) = if low == high {
            (f64::MAX, false)
        } else {
            let drawn = low + draws.share() * (high - low);
            (if drawn < high { drawn } else { low }, has_missing && draws.below(2) == 1)
        };

        let mut left_rows = 0;
        for (&cell, &sample) in cells.iter().zip(impurity.samples()) {
            self.left[left_rows] = sample;
            left_rows += usize::from((cell <= threshold) | (missing_left & cell.is_nan()));
        }
        Offer::NodeSplit(NodeSplit {
            gain: impurity.gain(&self.left[..left_rows], gains),
            cut: Cut::By(Rule::AtMost(threshold)),
            left_rows,
            missing_left: has_missing.then_some(missing_left),
        })
    }
}
