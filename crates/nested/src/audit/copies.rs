//! Rows that are copies of one another, exactly or nearly. A model that trains on one has seen the
//! others.

use super::close_rows::{CloseRows, Clusters};
use super::equal_rows::EqualRows;
use super::evidence::Evidence;

#[derive(Default)]
pub(super) struct Copies {
    /// Pairs of rows with equal features.
    pub(super) exact: Vec<(usize, usize)>,
    /// Pairs of rows that are as good as equal.
    pub(super) near: Vec<(usize, usize)>,
    /// Clusters that give the target away, but are too loose to be called copies.
    pub(super) clusters: Option<Clusters>,
}

impl Copies {
    /// Compares rows by the columns in `measurements`.
    pub(super) fn find(evidence: &Evidence, measurements: &[usize]) -> Self {
        let mut copies = Self::default();
        // Equal rows at different times are separate events, and no split parts those of one time.
        if evidence.data.rows().times().is_some() {
            return copies;
        }
        let all: Vec<usize> = (0..evidence.x().ncols()).collect();
        let mut equal = EqualRows::in_columns(evidence, measurements);
        copies.exact = equal.copies();
        if copies.exact.is_empty() && measurements.len() < all.len() {
            equal = EqualRows::in_columns(evidence, &all);
            copies.exact = equal.copies();
        }
        let close = CloseRows { evidence, rows: &equal.originals, columns: measurements };
        match close.detect() {
            Some(clusters) if clusters.are_copies => copies.near = close.pairs(),
            clusters => copies.clusters = clusters,
        }
        if copies.near.is_empty() && copies.clusters.is_none() {
            // Rows may be equal but for a label or two. Beside many labels, that means little.
            let unlabelled = evidence.without_labels(measurements);
            let labels = measurements.len() - unlabelled.len();
            if copies.exact.is_empty() && (1..=3).contains(&labels) && unlabelled.len() >= 2 {
                let alike = EqualRows::in_columns(evidence, &unlabelled);
                copies.near = alike.copies();
                copies.clusters = alike.clusters().filter(|_| copies.near.is_empty());
            }
        }
        copies
    }

    pub(super) fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.exact.iter().chain(&self.near).copied()
    }
}

/// For each of so many `rows`, the first row that a chain of `pairs` links it to.
pub(super) fn linked(rows: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> Vec<usize> {
    fn root(parents: &mut [usize], mut row: usize) -> usize {
        while parents[row] != row {
            parents[row] = parents[parents[row]];
            row = parents[row];
        }
        row
    }
    let mut parents: Vec<usize> = (0..rows).collect();
    for (one, other) in pairs {
        let (one, other) = (root(&mut parents, one), root(&mut parents, other));
        parents[one.max(other)] = one.min(other);
    }
    (0..rows).map(|row| root(&mut parents, row)).collect()
}
