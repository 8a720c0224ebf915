//! Dividing a node's rows between its children.

use std::ops::Range;

/// Moves those of a `node`'s rows that go left before the others, keeping the order on each side,
/// and returns the ranges of the two. `spare` has room for the node's rows.
#[inline(always)]
pub(super) fn split_rows(
    all: &mut [u32],
    node: Range<usize>,
    spare: &mut [u32],
    goes_left: impl Fn(usize) -> bool,
) -> [Range<usize>; 2] {
    let rows = &mut all[node.clone()];
    let spare = &mut spare[..rows.len()];
    let mut left = 0;
    // Each row is written to both sides, which is faster than a branch that cannot be foreseen.
    for index in 0..rows.len() {
        let row = rows[index];
        rows[left] = row;
        spare[index - left] = row;
        left += usize::from(goes_left(row as usize));
    }
    let right = rows.len() - left;
    rows[left..].copy_from_slice(&spare[..right]);
    [node.start..node.start + left, node.start + left..node.end]
}
