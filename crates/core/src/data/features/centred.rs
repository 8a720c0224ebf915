//! Matrix products of a table that is never copied whole.
//!
//! Each tile is gathered, scaled and centred in the cache, and multiplied there. Tasks are cut by
//! the table's shape and added up in order, so the bits do not depend on the threads.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, s};
use nestcv_numeric::linalg::{add_gram, add_product, mirror, product};
use nestcv_numeric::slices::pieces;
use rayon::prelude::*;

use super::Features;
use super::copy::TASK_CELLS;
use crate::{Context, Result};

/// Cells centred at a time: few enough to stay in the cache while they are multiplied.
const TILE_CELLS: usize = 1 << 16;

/// The columns of a tile that has all the rows.
const TILE_COLUMNS: usize = 384;

/// The fewest rows that repay the fixed cost of a matrix product.
const TILE_ROWS: usize = 32;

/// The multiplications that repay a task's own matrix of sums.
const TASK_PRODUCTS: usize = 1 << 28;

const MOST_SUMS: usize = 16;

/// The matrix `X`, whose rows are those of a table less an origin.
#[derive(Clone, Copy, Debug)]
pub struct Centred<'a> {
    /// The table.
    pub features: &'a Features,
    /// A number for each column.
    pub origin: &'a [f64],
}

impl Centred<'_> {
    /// `X weightsᵀ`, given rows of weights on the columns.
    pub fn weighted_sums(self, weights: ArrayView2<f64>) -> Array2<f64> {
        let (n, p) = self.dim();
        let width = p.min(TILE_CELLS / TILE_ROWS);
        let height = TILE_CELLS / width;
        let mut sums = Array2::zeros((n, weights.nrows()));
        let bands: Vec<_> = sums.axis_chunks_iter_mut(Axis(0), height).collect();
        let bands = bands.into_par_iter().enumerate().with_min_len(TASK_CELLS.div_ceil(height * p));
        bands.for_each_init(Vec::new, |buffer, (band, mut sums)| {
            let rows = band * height..band * height + sums.nrows();
            for columns in pieces(0..p, width) {
                let weights = weights.slice(s![.., columns.clone()]);
                add_product(&mut sums, self.tile(rows.clone(), columns, buffer), weights.t());
            }
        });
        sums
    }

    /// `weights X`, given rows of weights on the rows.
    pub fn mixes(self, weights: ArrayView2<f64>, cx: &Context) -> Result<Array2<f64>> {
        let (n, p) = self.dim();
        let mut mixes = Array2::zeros((weights.nrows(), p));
        let strips: Vec<_> = mixes.axis_chunks_iter_mut(Axis(1), TILE_COLUMNS).collect();
        let strips = strips.into_par_iter().enumerate();
        let strips = strips.with_min_len(TASK_CELLS.div_ceil(n * TILE_COLUMNS));
        strips.try_for_each_init(Vec::new, |buffer, (strip, mut mixes)| {
            cx.check()?;
            let columns = strip * TILE_COLUMNS..strip * TILE_COLUMNS + mixes.ncols();
            mixes.assign(&product(weights, self.tile(0..n, columns, buffer)));
            Ok(())
        })?;
        Ok(mixes)
    }

    /// `X Xᵀ`, and `Y Xᵀ`, where `Y` is the `others` less the same origin.
    pub fn row_products(self, others: &Features, cx: &Context) -> Result<[Array2<f64>; 2]> {
        let ((n, p), m) = (self.dim(), others.nrows());
        let others = Centred { features: others, origin: self.origin };
        // Together the tasks' sums take no more memory than the rows do.
        let tasks = (n * n * p / TASK_PRODUCTS).next_power_of_two().min(p / n);
        let mut gram = sum_of_pieces(p, tasks, |columns| {
            let mut sums = Array2::zeros((n + m, n));
            let (mut gram, mut cross) = sums.view_mut().split_at(Axis(0), n);
            let (mut buffer, mut other_buffer) = (Vec::new(), Vec::new());
            for columns in pieces(columns, TILE_COLUMNS) {
                cx.check()?;
                let tile = self.tile(0..n, columns.clone(), &mut buffer);
                add_gram(&mut gram, tile);
                add_product(&mut cross, others.tile(0..m, columns, &mut other_buffer), tile.t());
            }
            Ok(sums)
        })?;
        let cross = gram.slice(s![n.., ..]).to_owned();
        gram.slice_collapse(s![..n, ..]);
        mirror(&mut gram);
        Ok([gram, cross])
    }

    /// `vectors Xᵀ X`, in one pass over the table.
    pub fn times_scatter(self, vectors: ArrayView2<f64>, cx: &Context) -> Result<Array2<f64>> {
        let (n, p) = self.dim();
        sum_of_pieces(n, (n * p / TASK_CELLS).next_power_of_two(), |rows| {
            let (mut sums, mut buffer) = (Array2::zeros(vectors.dim()), Vec::new());
            for rows in pieces(rows, (TILE_CELLS / p).max(TILE_ROWS)) {
                cx.check()?;
                let tile = self.tile(rows, 0..p, &mut buffer);
                add_product(&mut sums, product(tile, vectors.t()).t(), tile);
            }
            Ok(sums)
        })
    }

    fn dim(self) -> (usize, usize) {
        (self.features.nrows(), self.features.ncols())
    }

    fn tile(
        self,
        rows: Range<usize>,
        columns: Range<usize>,
        buffer: &mut Vec<f64>,
    ) -> ArrayView2<'_, f64> {
        let (shape, origin) = ((rows.len(), columns.len()), &self.origin[columns.clone()]);
        let cells = self.features.tile(rows, columns, buffer);
        // Standardised columns are centred already, to the last bit.
        if origin.iter().any(|&origin| origin != 0.0) {
            for row in cells.chunks_exact_mut(origin.len()) {
                row.iter_mut().zip(origin).for_each(|(cell, origin)| *cell -= origin);
            }
        }
        ArrayView2::from_shape(shape, cells).expect("whole rows")
    }
}

/// Cuts `0..len` into about so many `tasks`, and adds up what `sum_over` gives for each.
fn sum_of_pieces(
    len: usize,
    tasks: usize,
    sum_over: impl Fn(Range<usize>) -> Result<Array2<f64>> + Send + Sync,
) -> Result<Array2<f64>> {
    let pieces: Vec<_> = pieces(0..len, len.div_ceil(tasks.clamp(1, MOST_SUMS))).collect();
    let sums: Vec<_> = pieces.into_par_iter().map(sum_over).collect::<Result<_>>()?;
    Ok(sums.into_iter().reduce(|sum, part| sum + part).expect("there is a piece"))
}
