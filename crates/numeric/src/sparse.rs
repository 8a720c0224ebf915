//! Matrices that are mostly zeros. Every product takes time in proportion to the stored cells.

use std::sync::OnceLock;

use pulp::{Simd, WithSimd};

use crate::dispatch;
use crate::padded::{LINE, Padded};
use crate::vectors::{add_scaled, dot, zip_with};

/// Whether products are faster with so many cells `stored` in a row than with all its `width`.
/// Vector code reads a dense cell about five times as fast, and narrow tables have direct solvers.
pub fn pays(stored: usize, width: usize) -> bool {
    width >= 128 + 5 * stored
}

/// A vector of zeros, but for its `values`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SparseVector<'a> {
    /// Where the values stand, in rising order.
    pub indices: &'a [u32],
    /// The cells that are stored.
    pub values: &'a [f64],
}

impl SparseVector<'_> {
    /// The index and value of each stored cell.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = (usize, f64)> {
        self.indices.iter().zip(self.values).map(|(&index, &value)| (index as usize, value))
    }

    /// The cell at `index`.
    #[inline]
    pub fn get(self, index: usize) -> f64 {
        self.indices.binary_search(&(index as u32)).map_or(0.0, |at| self.values[at])
    }

    /// The dot product.
    #[inline]
    pub fn dot(self, dense: &[f64]) -> f64 {
        if self.values.len() == dense.len() {
            return dot(self.values, dense);
        }
        // Four sums, so that no addition waits for the last.
        let (indices, last_indices) = self.indices.as_chunks::<4>();
        let (values, last_values) = self.values.as_chunks::<4>();
        let mut sums = [0.0; 4];
        for (indices, values) in indices.iter().zip(values) {
            for lane in 0..4 {
                sums[lane] += values[lane] * dense[indices[lane] as usize];
            }
        }
        for (&index, value) in last_indices.iter().zip(last_values) {
            sums[0] += value * dense[index as usize];
        }
        (sums[0] + sums[1]) + (sums[2] + sums[3])
    }

    /// Adds `weight` times this to `dense`.
    #[inline]
    fn add_to(self, dense: &mut [f64], weight: f64) {
        if self.values.len() == dense.len() {
            return add_scaled(dense, weight, self.values);
        }
        for (index, value) in self.iter() {
            dense[index] += weight * value;
        }
    }

    /// Sets `products` to this times `dense`, cell by cell.
    pub fn multiply(self, dense: &[f64], products: &mut [f64]) {
        if self.values.len() == dense.len() {
            return zip_with(products, self.values, dense, |to, a, b| *to = a * b);
        }
        products.fill(0.0);
        for (index, value) in self.iter() {
            products[index] = value * dense[index];
        }
    }

    /// Sets `sums` to the sum of the rows of `matrix`, each times its cell of this vector.
    #[inline]
    pub fn combine_rows(self, matrix: &Padded, sums: &mut [f32]) {
        dispatch(CombineRows(self, matrix, sums));
    }

    /// Adds `vector` to each row of `matrix`, times the row's cell of this vector.
    #[inline]
    pub fn add_to_rows(self, matrix: &mut Padded, vector: &[f32]) {
        dispatch(AddToRows(self, matrix, vector));
    }
}

struct CombineRows<'a>(SparseVector<'a>, &'a Padded, &'a mut [f32]);

impl WithSimd for CombineRows<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(weights, matrix, sums) = self;
        let (lines, stride) = (matrix.cells().as_chunks::<LINE>().0, matrix.stride() / LINE);
        let (indices, last_indices) = weights.indices.as_chunks::<4>();
        let (values, last_values) = weights.values.as_chunks::<4>();
        // A cache line at a time, however many vectors that is.
        for (first, sums) in sums.as_chunks_mut::<LINE>().0.iter_mut().enumerate() {
            let mut parts = [[simd.splat_f32s(0.0); LINE]; 4];
            let line = |index: u32| &lines[first + index as usize * stride];
            for (indices, values) in indices.iter().zip(values) {
                for at in 0..4 {
                    add_line(simd, &mut parts[at], values[at], line(indices[at]));
                }
            }
            for (&index, &value) in last_indices.iter().zip(last_values) {
                add_line(simd, &mut parts[0], value, line(index));
            }
            for (at, sum) in S::as_mut_simd_f32s(sums).0.iter_mut().enumerate() {
                let [a, b, c, d] = &parts;
                *sum = simd.add_f32s(simd.add_f32s(a[at], b[at]), simd.add_f32s(c[at], d[at]));
            }
        }
    }
}

/// Adds `weight` times a `line` to as many of the `sums` as it has vectors.
#[inline(always)]
fn add_line<S: Simd>(simd: S, sums: &mut [S::f32s], weight: f64, line: &[f32; LINE]) {
    let weight = simd.splat_f32s(weight as f32);
    for (sum, &cells) in sums.iter_mut().zip(S::as_simd_f32s(line).0) {
        *sum = simd.mul_add_e_f32s(weight, cells, *sum);
    }
}

struct AddToRows<'a>(SparseVector<'a>, &'a mut Padded, &'a [f32]);

impl WithSimd for AddToRows<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(weights, matrix, vector) = self;
        let stride = matrix.stride() / LINE;
        let lines = matrix.cells_mut().as_chunks_mut::<LINE>().0;
        for (first, &part) in vector.as_chunks::<LINE>().0.iter().enumerate() {
            for (index, value) in weights.iter() {
                let line = S::as_mut_simd_f32s(&mut lines[first + index * stride]).0;
                add_line(simd, line, value, &part);
            }
        }
    }
}

/// A matrix in compressed sparse rows.
#[derive(Clone, Debug)]
pub struct SparseRows {
    /// Where each row starts, and where the last one ends.
    starts: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
    width: usize,
}

impl SparseRows {
    /// With no rows yet, and `room` for so many cells.
    pub fn new(width: usize, room: usize) -> Self {
        let (indices, values) = (Vec::with_capacity(room), Vec::with_capacity(room));
        Self { starts: vec![0], indices, values, width }
    }

    /// Adds a cell to the row that is being written, to the right of its others.
    #[inline]
    pub fn push(&mut self, column: usize, value: f64) {
        self.indices.push(column as u32);
        self.values.push(value);
    }

    /// Ends the row that is being written.
    #[inline]
    pub fn end_row(&mut self) {
        self.starts.push(self.values.len());
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The cells that are stored, row after row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// One row.
    #[inline]
    pub fn row(&self, row: usize) -> SparseVector<'_> {
        let span = self.starts[row]..self.starts[row + 1];
        SparseVector { indices: &self.indices[span.clone()], values: &self.values[span] }
    }

    /// Each row in turn.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = SparseVector<'_>> {
        (0..self.nrows()).map(|row| self.row(row))
    }

    fn transposed(&self) -> Self {
        let mut starts = vec![0; self.width + 1];
        for &column in &self.indices {
            starts[column as usize + 1] += 1;
        }
        for column in 0..self.width {
            starts[column + 1] += starts[column];
        }
        let mut next = starts.clone();
        let (mut indices, mut values) = (vec![0; self.values.len()], vec![0.0; self.values.len()]);
        for (row, cells) in (0..).zip(self.rows()) {
            for (column, value) in cells.iter() {
                (indices[next[column]], values[next[column]]) = (row, value);
                next[column] += 1;
            }
        }
        Self { starts, indices, values, width: self.nrows() }
    }

    fn times(&self, vector: &[f64]) -> Vec<f64> {
        self.rows().map(|row| row.dot(vector)).collect()
    }

    fn weighted_sum(&self, weights: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.width];
        for (row, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0) {
            self.row(row).add_to(&mut sums, weight);
        }
        sums
    }
}

/// A sparse matrix with an offset added to each column, as centring makes it. The offsets are
/// added to the products, and never to the cells.
#[derive(Debug)]
pub struct SparseMatrix {
    rows: SparseRows,
    columns: OnceLock<SparseRows>,
    /// What is added to every cell of each column, stored or not.
    pub offsets: Vec<f64>,
}

impl SparseMatrix {
    /// Any `offsets` beyond the width of the `rows` make constant columns.
    pub fn new(mut rows: SparseRows, offsets: Vec<f64>) -> Self {
        rows.width = offsets.len();
        Self { rows, columns: OnceLock::new(), offsets }
    }

    /// The rows and the offsets.
    pub fn into_parts(self) -> (SparseRows, Vec<f64>) {
        (self.rows, self.offsets)
    }

    /// The number of cells that are stored.
    pub fn stored(&self) -> usize {
        self.rows.values.len()
    }

    /// One row, without the offsets.
    #[inline]
    pub fn row(&self, row: usize) -> SparseVector<'_> {
        self.rows.row(row)
    }

    /// One column, without its offset.
    #[inline]
    pub fn column(&self, column: usize) -> SparseVector<'_> {
        self.columns().row(column)
    }

    fn columns(&self) -> &SparseRows {
        self.columns.get_or_init(|| self.rows.transposed())
    }

    /// Whether its rows have more cells than its columns. Products go along the longer of the two,
    /// as the end of each costs a mispredicted branch.
    pub fn is_wide(&self) -> bool {
        self.offsets.len() > self.rows.nrows()
    }

    /// The product of each row with the `coefficients`.
    pub fn times(&self, coefficients: &[f64]) -> Vec<f64> {
        let used = || coefficients.iter().filter(|&&value| value != 0.0).count();
        let mut sums = if self.is_wide() && used() > self.rows.nrows() {
            self.rows.times(coefficients)
        } else {
            self.columns().weighted_sum(coefficients)
        };
        let offset = dot(&self.offsets, coefficients);
        sums.iter_mut().for_each(|sum| *sum += offset);
        sums
    }

    /// The sum of the rows, each times its weight.
    pub fn weighted_sum(&self, weights: &[f64]) -> Vec<f64> {
        let mut sums = if self.is_wide() {
            self.rows.weighted_sum(weights)
        } else {
            self.columns().times(weights)
        };
        add_scaled(&mut sums, sum(weights), &self.offsets);
        sums
    }

    /// Raises the small cells in the `diagonal` that preconditions a wide matrix.
    ///
    /// Most directions change no row, and have no curvature but the penalty's. Steps that scale all
    /// the rare columns alike keep out of them (compare Hsia, Chiang and Lin, 2018). They get the
    /// mean curvature of the other directions, which is the trace over the number of rows.
    pub fn level_rare_columns(&self, diagonal: &mut [f64]) {
        let mut used: Vec<f64> = diagonal.iter().copied().filter(|&cell| cell > 0.0).collect();
        if used.is_empty() {
            return;
        }
        // Columns in large units are left out of the trace. They would shorten every other step, so
        // much that a solver could take it for convergence.
        let middle = used.len() / 2;
        let most = 100.0 * *used.select_nth_unstable_by(middle, f64::total_cmp).1;
        let floor =
            used.iter().filter(|&&cell| cell <= most).sum::<f64>() / self.rows.nrows() as f64;
        diagonal.iter_mut().for_each(|cell| *cell = cell.max(floor));
    }

    /// The same sum of the squared cells.
    pub fn weighted_squares(&self, weights: &[f64]) -> Vec<f64> {
        let total = sum(weights);
        let mut sums: Vec<f64> = self.offsets.iter().map(|it| total * it * it).collect();
        for (row, weight) in self.rows.rows().zip(weights) {
            for (column, value) in row.iter() {
                sums[column] += weight * value * (value + 2.0 * self.offsets[column]);
            }
        }
        sums
    }
}

/// The sum of the cells, in several lanes.
pub fn sum(cells: &[f64]) -> f64 {
    ndarray::aview1(cells).sum()
}
