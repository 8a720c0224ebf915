//! A k-d tree (Friedman, Bentley and Finkel, 1977), for many rows in few dimensions.

use std::ops::Range;

use ndarray::ArrayView2;
use nestcv_core::{Context, Result};
use nestcv_numeric::slices::row;
use nestcv_numeric::vectorized;

use super::neighbour::{Neighbour, keep_nearest, larger};
use super::settings::Distance;

/// The most rows in a leaf. A mask has a bit for each.
const LEAF: usize = u32::BITS as usize;

/// The rows that are worth a task of their own to arrange.
const TASK_ROWS: usize = 4096;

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
    /// Columns by places, and then padding, so that a whole [`LEAF`] can be read from any place.
    cells: Vec<f64>,
    /// Nodes by columns: the lowest and the highest cell.
    boxes: Vec<[f64; 2]>,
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
        let order = in_leaf_order(rows, cx)?;
        let mut cells = vec![0.0; n * p + LEAF];
        for (place, &at) in order.iter().enumerate() {
            for (j, &cell) in row(&rows, at).iter().enumerate() {
                cells[j * n + place] = cell;
            }
        }
        let boxes = vec![[0.0; 2]; 2 * n.div_ceil(LEAF).next_power_of_two() * p];
        let mut tree = Self { distance, order, cells, boxes };
        tree.enclose(0, 0..n, p);
        let trial = |i| tree.search(row(&rows, i * n / TRIALS), k, &mut Vec::new());
        let measured = (0..TRIALS).map(trial).sum::<usize>() / TRIALS;
        Ok((measured * SCREEN_SPEED < n).then_some(tree))
    }

    /// Finds the boxes of a node and of all beneath it, in `p` columns.
    fn enclose(&mut self, node: usize, places: Range<usize>, p: usize) {
        let Some([first, second]) = halves(places.clone()) else {
            for (j, column) in self.cells.chunks_exact(self.order.len()).take(p).enumerate() {
                self.boxes[node * p + j] = extremes(column[places.clone()].iter().copied());
            }
            return;
        };
        self.enclose(2 * node + 1, first, p);
        self.enclose(2 * node + 2, second, p);
        for j in 0..p {
            let sides = [1, 2].map(|child| self.boxes[(2 * node + child) * p + j]);
            self.boxes[node * p + j] = extremes(sides.into_iter().flatten());
        }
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

/// The rows in the order of a tree's leaves, in which near ones mostly follow one another.
pub(super) fn in_leaf_order(rows: ArrayView2<f64>, cx: &Context) -> Result<Vec<usize>> {
    let mut places: Vec<(f64, usize)> = (0..rows.nrows()).map(|row| (0.0, row)).collect();
    arrange(rows, &mut places, cx)?;
    Ok(places.into_iter().map(|(_, row)| row).collect())
}

/// Halves a node's rows across their widest side, and so on down to the leaves. Each place holds
/// a row, after room for the cell that it is compared by.
fn arrange(rows: ArrayView2<f64>, places: &mut [(f64, usize)], cx: &Context) -> Result<()> {
    let Some([first, _]) = halves(0..places.len()) else { return Ok(()) };
    let (cells, p) = (rows.to_slice().expect("row-major"), rows.ncols());
    // A sample shows the widths well enough.
    let sample = places.iter().step_by(places.len() / LEAF);
    let widths = (0..p).map(|j| {
        let [low, high] = extremes(sample.clone().map(|&(_, row)| cells[row * p + j]));
        (high - low, j)
    });
    let (_, widest) = widths.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a column");
    places.iter_mut().for_each(|(cell, row)| *cell = cells[*row * p + widest]);
    places.select_nth_unstable_by(first.len(), |a, b| a.0.total_cmp(&b.0));
    let (first, second) = places.split_at_mut(first.len());
    if first.len() < TASK_ROWS {
        arrange(rows, first, cx)?;
        return arrange(rows, second, cx);
    }
    cx.check()?;
    let (first, second) = rayon::join(|| arrange(rows, first, cx), || arrange(rows, second, cx));
    first.and(second)
}

/// The lowest and the highest.
fn extremes(cells: impl Iterator<Item = f64>) -> [f64; 2] {
    let none = [f64::INFINITY, f64::NEG_INFINITY];
    cells.fold(none, |[low, high], cell| [-larger(-low, -cell), larger(high, cell)])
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
    #[inline(always)]
    fn distance_to_box(&self, node: usize) -> f64 {
        let sides = &self.tree.boxes[node * self.query.len()..];
        let mut sum = 0.0;
        for (&[low, high], &cell) in sides.iter().zip(self.query) {
            sum += self.tree.distance.term(larger(larger(low - cell, cell - high), 0.0));
        }
        sum
    }

    /// The distances of the rows from a place on, and a bit for each that is within reach.
    #[inline(always)]
    fn leaf(&self, first: usize, distance: Distance) -> ([f64; LEAF], u32) {
        let KdTree { order, cells, .. } = self.tree;
        let (mut sums, mut near) = ([0.0; LEAF], 0);
        for (j, query) in self.query.iter().enumerate() {
            for (sum, cell) in sums.iter_mut().zip(&cells[j * order.len() + first..][..LEAF]) {
                *sum += distance.term(query - cell);
            }
        }
        for (at, &sum) in sums.iter().enumerate() {
            near |= u32::from(sum <= self.reach) << at;
        }
        (sums, near)
    }

    fn measure(&mut self, places: Range<usize>) {
        let order = &self.tree.order;
        let (sums, mut near) = vectorized(
            #[inline(always)]
            || match self.tree.distance {
                Distance::Euclidean => self.leaf(places.start, Distance::Euclidean),
                Distance::Manhattan => self.leaf(places.start, Distance::Manhattan),
            },
        );
        self.measured += places.len();
        near &= u32::MAX >> (LEAF - places.len());
        while near != 0 {
            let at = near.trailing_zeros() as usize;
            self.found.push(Neighbour { distance: sums[at], row: order[places.start + at] });
            near &= near - 1;
        }
        if self.found.len() >= self.full {
            self.reach = keep_nearest(self.found, self.k);
            self.full = self.found.len() * 3 / 2 + 1;
        }
    }
}
