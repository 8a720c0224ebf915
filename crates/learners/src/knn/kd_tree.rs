//! A k-d tree (Friedman, Bentley and Finkel, 1977), for many rows in few dimensions.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};
use nestcv_core::{Context, Result};

use super::neighbour::{Neighbour, keep_nearest};
use super::settings::Distance;

/// The most rows in a leaf.
const LEAF: usize = 32;

/// With more columns than this, a tree seldom rules out enough rows to repay building it.
const MOST_COLUMNS: usize = 16;

/// How many rows the screen gets through while the tree measures one.
const SCREEN_SPEED: usize = 16;

/// Node `i` holds a range of rows, and nodes `2i + 1` and `2i + 2` its halves.
#[derive(Clone, Debug)]
pub(super) struct KdTree {
    distance: Distance,
    /// The training row at each place.
    order: Vec<usize>,
    /// Columns by places.
    cells: Vec<f64>,
    /// Nodes by columns: the lowest and the highest cell.
    boxes: Array2<[f64; 2]>,
}

impl KdTree {
    /// A tree, if a trial on a few of the rows shows that it beats screening them all.
    pub(super) fn if_faster(
        rows: ArrayView2<f64>,
        distance: Distance,
        k: usize,
        queries: usize,
        cx: &Context,
    ) -> Result<Option<Self>> {
        const TRIALS: usize = 16;
        let (n, p) = rows.dim();
        if p > MOST_COLUMNS || n < 4 * SCREEN_SPEED * (k + LEAF) || queries < 512 {
            return Ok(None);
        }
        let boxes = Array2::from_elem((2 * n.div_ceil(LEAF).next_power_of_two(), p), [0.0; 2]);
        let mut tree = Self { distance, order: (0..n).collect(), cells: Vec::new(), boxes };
        tree.split(rows, 0, 0..n, cx)?;
        let in_order = |j| tree.order.iter().map(move |&row| rows[[row, j]]);
        tree.cells = (0..p).flat_map(in_order).collect();
        let trial = |i| tree.search(&rows.row(i * n / TRIALS).to_vec(), k, &mut Vec::new());
        let measured = (0..TRIALS).map(trial).sum::<usize>() / TRIALS;
        Ok((measured * SCREEN_SPEED < n).then_some(tree))
    }

    /// Finds a node's box, and halves its rows across the widest side.
    fn split(
        &mut self,
        rows: ArrayView2<f64>,
        node: usize,
        places: Range<usize>,
        cx: &Context,
    ) -> Result<()> {
        cx.check()?;
        let (cells, p) = (rows.to_slice().expect("row-major"), rows.ncols());
        let order = &mut self.order[places.clone()];
        let sides = self.boxes.row_mut(node).into_slice().expect("row-major");
        sides.fill([f64::INFINITY, f64::NEG_INFINITY]);
        for &row in &*order {
            for ([low, high], &cell) in sides.iter_mut().zip(&cells[row * p..]) {
                (*low, *high) = (low.min(cell), high.max(cell));
            }
        }
        let Some([first, second]) = halves(places) else { return Ok(()) };
        let width = |j: usize| sides[j][1] - sides[j][0];
        let widest = (0..p).fold(0, |best, j| if width(j) > width(best) { j } else { best });
        let cell = |row: &usize| cells[row * p + widest];
        order.select_nth_unstable_by(first.len(), |a, b| cell(a).total_cmp(&cell(b)));
        self.split(rows, 2 * node + 1, first, cx)?;
        self.split(rows, 2 * node + 2, second, cx)
    }

    /// Fills `found` with rows that include the `k` nearest and all that tie with them. Returns the
    /// number of rows measured.
    pub(super) fn search(&self, query: &[f64], k: usize, found: &mut Vec<Neighbour>) -> usize {
        let reach = f64::INFINITY;
        let mut traversal = Traversal { tree: self, query, k, found, reach, full: k, measured: 0 };
        traversal.visit(0, 0..self.order.len());
        traversal.measured
    }
}

/// The places of a node's children, unless it is a leaf.
fn halves(places: Range<usize>) -> Option<[Range<usize>; 2]> {
    let middle = places.start.midpoint(places.end);
    (places.len() > LEAF).then_some([places.start..middle, middle..places.end])
}

/// One query's walk through the tree.
struct Traversal<'a> {
    tree: &'a KdTree,
    query: &'a [f64],
    k: usize,
    found: &'a mut Vec<Neighbour>,
    /// No neighbour is farther than this.
    reach: f64,
    /// The number found at which the farthest are next dropped.
    full: usize,
    measured: usize,
}

impl Traversal<'_> {
    fn visit(&mut self, node: usize, places: Range<usize>) {
        let Some(halves) = halves(places.clone()) else { return self.measure(places) };
        let distances = [self.distance_to_box(2 * node + 1), self.distance_to_box(2 * node + 2)];
        let nearer = usize::from(distances[1] < distances[0]);
        for child in [nearer, 1 - nearer] {
            if distances[child] <= self.reach {
                self.visit(2 * node + 1 + child, halves[child].clone());
            }
        }
    }

    /// The distance to the nearest point of a node's box.
    fn distance_to_box(&self, node: usize) -> f64 {
        let sides = self.tree.boxes.row(node).to_slice().expect("row-major");
        let outside = |(&[low, high], &cell): (&[f64; 2], &f64)| {
            self.tree.distance.term((low - cell).max(cell - high).max(0.0))
        };
        sides.iter().zip(self.query).map(outside).sum()
    }

    fn measure(&mut self, places: Range<usize>) {
        let KdTree { distance, order, cells, .. } = self.tree;
        let mut sums = [0.0; LEAF];
        for (j, query) in self.query.iter().enumerate() {
            for (sum, cell) in sums.iter_mut().zip(&cells[j * order.len()..][places.clone()]) {
                *sum += distance.term(query - cell);
            }
        }
        self.measured += places.len();
        // Writing always and counting sometimes avoids branches that cannot be predicted.
        let mut near = [Neighbour { distance: 0.0, row: 0 }; LEAF];
        let mut count = 0;
        for (&distance, &row) in sums.iter().zip(&order[places]) {
            near[count] = Neighbour { distance, row };
            count += usize::from(distance <= self.reach);
        }
        self.found.extend_from_slice(&near[..count]);
        if self.found.len() >= self.full {
            self.reach = keep_nearest(self.found, self.k);
            self.full = self.found.len() * 3 / 2 + 1;
        }
    }
}
