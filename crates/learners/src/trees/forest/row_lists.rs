//! The rows of a tree's nodes.

use std::ops::Range;

use crate::trees::rows::split_rows;

/// Each node has a range of one list, which its children divide between them.
#[derive(Default)]
pub(super) struct RowLists {
    rows: Vec<u32>,
    right: Vec<u32>,
}

impl RowLists {
    /// Starts again from the root, which has the `wanted` ones of this many rows.
    pub(super) fn restart(&mut self, rows: usize, wanted: impl Fn(usize) -> bool) -> Range<usize> {
        self.rows.resize(rows, 0);
        self.right.resize(rows, 0);
        let mut count = 0;
        for row in 0..rows {
            self.rows[count] = row as u32;
            count += usize::from(wanted(row));
        }
        0..count
    }

    #[inline(always)]
    pub(super) fn get(&self, node: &Range<usize>) -> &[u32] {
        &self.rows[node.clone()]
    }

    pub(super) fn copy(&mut self, node: &Range<usize>) -> Range<usize> {
        let start = self.rows.len();
        self.rows.extend_from_within(node.clone());
        start..self.rows.len()
    }

    /// The ranges of a node's left and right children.
    #[inline(always)]
    pub(super) fn split(
        &mut self,
        node: Range<usize>,
        goes_left: impl Fn(usize) -> bool,
    ) -> [Range<usize>; 2] {
        split_rows(&mut self.rows, node, &mut self.right, goes_left)
    }
}
