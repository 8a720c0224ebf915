//! Sorts a node's rows by a column.
//!
//! Every row has its own place in the sorted column, so its position in the node is the number of
//! the node's rows with an earlier place. Counting those takes no branch that depends on the data.

use nestcv_numeric::{dispatch, vectorized};
use pulp::{Simd, WithSimd};

use super::column::SortedColumn;
use super::impurity::NodeRow;

/// The most numbers in a vector.
const LANES: usize = 16;

/// A node's rows in the order of one column.
pub(super) struct Order {
    samples: Vec<NodeRow>,
    ranks: Vec<u32>,
    rows: usize,
    /// The place of each of the node's rows in the column, and its position in the order.
    places: Vec<u32>,
    positions: Vec<u32>,
    /// A bit for each place in the column, set if the node has that row.
    marks: Vec<u64>,
    /// The number of bits that are set in all earlier words of `marks`.
    marks_before: Vec<u32>,
}

/// A node's rows and their samples, and the column to sort them by.
#[derive(Clone, Copy)]
struct Unsorted<'a> {
    column: &'a SortedColumn,
    rows: &'a [u32],
    samples: &'a [NodeRow],
}

impl Order {
    /// Room for nodes of a table with this many rows.
    pub(super) fn new(rows: usize) -> Self {
        Self {
            samples: vec![NodeRow::default(); rows],
            ranks: vec![0; rows],
            rows: 0,
            places: vec![0; rows.next_multiple_of(LANES)],
            positions: vec![0; rows.next_multiple_of(LANES)],
            marks: vec![0; rows.div_ceil(64)],
            marks_before: vec![0; rows.div_ceil(64)],
        }
    }

    /// The samples, in order.
    #[inline(always)]
    pub(super) fn samples(&self) -> &[NodeRow] {
        &self.samples[..self.rows]
    }

    /// Their ranks in the column.
    #[inline(always)]
    pub(super) fn ranks(&self) -> &[u32] {
        &self.ranks[..self.rows]
    }

    /// Moves the last `count` rows to the front.
    pub(super) fn rotate(&mut self, count: usize) {
        self.samples[..self.rows].rotate_right(count);
        self.ranks[..self.rows].rotate_right(count);
    }

    /// Sorts `samples`, which belong to `rows`.
    pub(super) fn sort(&mut self, column: &SortedColumn, rows: &[u32], samples: &[NodeRow]) {
        self.rows = rows.len();
        let node = Unsorted { column, rows, samples };
        // Rough costs of the three ways, in CPU cycles.
        let by_pairs = rows.len().saturating_mul(2 * rows.len().div_ceil(LANES));
        let by_marks = 4 * rows.len() + 2 * self.marks.len();
        let by_comparing = 50 * rows.len();
        if by_pairs <= by_marks.min(by_comparing) {
            self.sort_by_pairs(node);
        } else if by_marks <= by_comparing {
            vectorized(
                #[inline(always)]
                || self.sort_by_marks(node),
            );
        } else {
            self.sort_by_comparing(node);
        }
    }

    /// Compares every pair of rows, in vector lanes. It suits small nodes.
    fn sort_by_pairs(&mut self, node: Unsorted) {
        let (places, ranks) = (node.column.places(), node.column.ranks());
        for (place, &row) in self.places.iter_mut().zip(node.rows) {
            *place = places[row as usize];
        }
        dispatch(CountEarlier(self));
        let (sorted_samples, sorted_ranks) =
            (&mut self.samples[..self.rows], &mut self.ranks[..self.rows]);
        for ((&position, &row), &sample) in self.positions.iter().zip(node.rows).zip(node.samples) {
            sorted_samples[position as usize] = sample;
            sorted_ranks[position as usize] = ranks[row as usize];
        }
    }

    /// Marks the places in a bit set, and counts the marks before each. It suits large nodes.
    #[inline(always)]
    fn sort_by_marks(&mut self, node: Unsorted) {
        let places = node.column.places();
        let ranks = &node.column.ranks()[..places.len()];
        let marks = self.marks.as_mut_slice();
        let marks_before = &mut self.marks_before[..marks.len()];
        marks.fill(0);
        for &row in node.rows {
            let place = places[row as usize];
            marks[place as usize / 64] |= 1 << (place % 64);
        }
        let mut count = 0;
        for (before, word) in marks_before.iter_mut().zip(&*marks) {
            *before = count;
            count += word.count_ones();
        }
        let (sorted_samples, sorted_ranks) =
            (&mut self.samples[..self.rows], &mut self.ranks[..self.rows]);
        for (&row, &sample) in node.rows.iter().zip(node.samples) {
            let place = places[row as usize];
            let word = place as usize / 64;
            let earlier_in_word = marks[word] & ((1 << (place % 64)) - 1);
            let position = (marks_before[word] + earlier_in_word.count_ones()) as usize;
            sorted_samples[position] = sample;
            sorted_ranks[position] = ranks[row as usize];
        }
    }

    /// An ordinary sort. It suits the middling nodes of very long tables.
    fn sort_by_comparing(&mut self, node: Unsorted) {
        let places = node.rows.iter().map(|&row| node.column.places()[row as usize]);
        let mut sorted: Vec<_> = places.zip(0_u32..).collect();
        sorted.sort_unstable_by_key(|&(place, _)| place);
        for (position, (_, index)) in sorted.into_iter().enumerate() {
            self.samples[position] = node.samples[index as usize];
            self.ranks[position] = node.column.ranks()[node.rows[index as usize] as usize];
        }
    }
}

/// Sets each of an order's positions to the number of its places that are earlier.
struct CountEarlier<'a>(&'a mut Order);

impl WithSimd for CountEarlier<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Order { places, positions, rows, .. } = self.0;
        let (vectors, _) = S::as_simd_u32s(&places[..rows.next_multiple_of(S::U32_LANES)]);
        let (zero, one) = (simd.splat_u32s(0), simd.splat_u32s(1));
        for (&place, position) in vectors.iter().zip(S::as_mut_simd_u32s(positions).0) {
            let mut earlier = zero;
            for &other in &places[..*rows] {
                let is_earlier = simd.less_than_u32s(simd.splat_u32s(other), place);
                earlier = simd.add_u32s(earlier, simd.select_u32s(is_earlier, one, zero));
            }
            *position = earlier;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trees::ranks::Ranks;

    /// Fits reach the last way only on tables of more than half a million rows.
    #[test]
    fn every_way_sorts() {
        let falling: Vec<_> = (0..200).map(|row| f64::from((199 - row) / 2)).collect();
        let column = SortedColumn::new(Ranks::new(&falling, false));
        let rows = [0, 135, 199, 136, 71];
        let samples = rows.map(|row| NodeRow { weight: 1, target: row as i32 });
        for way in [Order::sort_by_pairs, Order::sort_by_marks, Order::sort_by_comparing] {
            let mut order = Order { rows: rows.len(), ..Order::new(200) };
            way(&mut order, Unsorted { column: &column, rows: &rows, samples: &samples });
            assert_eq!(order.ranks(), [0, 62, 64, 128, 198]);
            assert!(order.samples().iter().map(|sample| sample.target).eq([199, 136, 135, 71, 0]));
        }
    }
}
