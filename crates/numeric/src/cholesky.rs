//! Cholesky factors, by faer.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::{llt, llt_pivoting};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::prelude::*;
use faer::{Accum, Par};
use ndarray::{Array2, ArrayView2};

use crate::linalg::{with_faer, with_stack};
use crate::vectors::{add_columns, dots};

/// The most rows of a factor. A larger one takes too long to cancel.
pub const LARGEST_FACTOR: usize = 4096;

/// The shares of itself that are added to a diagonal, in turn, until it can be factored. They only
/// shorten a Newton step along directions with next to no curvature, and do not move the optimum.
const JITTERS: [f64; 5] = [1e-12, 1e-9, 1e-6, 1e-3, 1.0];

/// The matrix could not be factored: it is far from positive semidefinite, or not finite.
#[derive(Clone, Copy, Debug)]
pub struct Breakdown;

/// The factor `L` of a positive semidefinite matrix `L Lᵀ` that can gain and lose variables.
#[derive(Debug)]
pub struct Cholesky {
    /// The factor is the lower triangle of the top left corner. The rest is room to grow.
    cells: Mat<f64>,
    size: usize,
}

impl Default for Cholesky {
    fn default() -> Self {
        Self { cells: Mat::new(), size: 0 }
    }
}

impl Cholesky {
    /// Takes out every variable, keeping the memory.
    pub fn clear(&mut self) {
        self.size = 0;
    }

    /// Adds variables, given their rows of the enlarged matrix up to the diagonal.
    pub fn extend(&mut self, rows: ArrayView2<f64>) -> Result<(), Breakdown> {
        let (old, added, size) = (self.size, rows.nrows(), rows.ncols());
        if size > self.cells.nrows() {
            let room = size + old / 2;
            self.cells.resize_with(room, room, |_, _| 0.0);
        }
        let (known, _, mut below, mut corner) =
            self.cells.get_mut(..size, ..size).split_at_mut(old, old);
        let mut scratch = MemBuffer::new(llt::factor::cholesky_in_place_scratch::<f64>(
            added,
            Par::Seq,
            Default::default(),
        ));
        with_faer(rows, |rows| {
            let mut solved = rows.get(.., ..old).transpose().to_owned();
            solve_lower_triangular_in_place(known.rb(), solved.rb_mut(), Par::Seq);
            below.copy_from(solved.transpose());
            for jitter in JITTERS {
                corner.copy_from(rows.get(.., old..));
                for i in 0..added {
                    let cell = &mut corner[(i, i)];
                    *cell = if *cell > f64::MIN_POSITIVE { *cell * (1.0 + jitter) } else { 1.0 };
                }
                let (add, par) = (Accum::Add, Par::Seq);
                faer::linalg::matmul::matmul(corner.rb_mut(), add, &below, &solved, -1.0, par);
                let (plain, stack) = (Default::default(), MemStack::new(&mut scratch));
                let corner = corner.rb_mut();
                if llt::factor::cholesky_in_place(corner, plain, par, stack, Default::default())
                    .is_ok()
                {
                    self.size = size;
                    return Ok(());
                }
            }
            Err(Breakdown)
        })
    }

    /// Takes out one variable. The later ones move up.
    pub fn remove(&mut self, index: usize) -> Result<(), Breakdown> {
        let mut lost = self.cells.get(index + 1..self.size, index..index + 1).to_owned();
        for column in 0..index {
            self.cells.col_as_slice_mut(column).copy_within(index + 1..self.size, index);
        }
        for column in index + 1..self.size {
            let (to, from) = self.cells.two_cols_mut(column - 1, column);
            to.get_mut(column - 1..self.size - 1).copy_from(from.get(column..self.size));
        }
        self.size -= 1;
        let later = self.cells.get_mut(index..self.size, index..self.size);
        let mut once = [1.0];
        let once = ColMut::from_slice_mut(&mut once).as_diagonal_mut();
        llt::update::rank_r_update_clobber(later, lost.rb_mut(), once).map_err(|_| Breakdown)
    }

    /// Replaces `vector` by the inverse of the matrix times it.
    pub fn solve(&self, vector: &mut [f64]) {
        // faer's solver is built for many right-hand sides, and is slow for one.
        // A short last block is filled up with columns that get no weight.
        const BLOCK: usize = 8;
        let blocks = (0..self.size).step_by(BLOCK).map(|first| {
            let block = first..self.size.min(first + BLOCK);
            let column = |at: usize| self.cells.col_as_slice((first + at).min(block.end - 1));
            (block.clone(), std::array::from_fn::<_, BLOCK, _>(column))
        });
        for (block, columns) in blocks.clone() {
            let mut terms = columns.map(|column| (column, [0.0]));
            for (j, (column, [weight])) in block.clone().zip(&mut terms) {
                vector[j] *= column[j].recip();
                *weight = -vector[j];
                (j + 1..block.end).for_each(|i| vector[i] += *weight * column[i]);
            }
            add_columns([&mut vector[block.end..]], block.end, &terms);
        }
        for (block, columns) in blocks.rev() {
            let mut later = [0.0; BLOCK];
            dots(&columns, block.end, [&vector[block.end..]], |at, [sum]| later[at] = sum);
            for (at, j) in block.clone().enumerate().rev() {
                let column = columns[at];
                let within = (j + 1..block.end).rev().map(|i| column[i] * vector[i]);
                vector[j] = within.fold(vector[j] - later[at], |rest, term| rest - term)
                    * column[j].recip();
            }
        }
    }
}

/// A Cholesky factor with pivoting, which reveals the rank. It turns a matrix of dot products into
/// points that have those products, in as few dimensions as possible.
#[derive(Debug)]
pub struct PivotedCholesky {
    /// A row for each dimension and a column for each point.
    pub coordinates: Array2<f64>,
    /// For each dimension, the point that brought it in. These columns form an upper triangle.
    pub pivots: Vec<usize>,
}

impl PivotedCholesky {
    /// Factors the lower triangle of `products`, leaving out dimensions that are rounding error.
    pub fn of(products: ArrayView2<f64>) -> Result<Self, Breakdown> {
        use llt_pivoting::factor::{cholesky_in_place, cholesky_in_place_scratch};

        let size = products.nrows();
        if products.diag().iter().all(|&square| square == 0.0) {
            return Ok(Self { coordinates: Array2::zeros((0, size)), pivots: Vec::new() });
        }
        let mut factor = with_faer(products, |products| products.to_owned());
        let (mut pivots, mut places) = (vec![0_usize; size], vec![0; size]);
        let scratch = cholesky_in_place_scratch::<usize, f64>(size, Par::Seq, Default::default());
        let found = with_stack(scratch, |stack| {
            let params = Default::default();
            cholesky_in_place(factor.rb_mut(), &mut pivots, &mut places, Par::Seq, stack, params)
                .map(|(info, _)| info.rank)
        })
        .map_err(|_| Breakdown)?;
        let rank = (0..found).take_while(|&i| factor[(i, i)] > 3e-7 * factor[(0, 0)]).count();
        pivots.truncate(rank);
        let coordinates = Array2::from_shape_fn((rank, size), |(dimension, point)| {
            if places[point] < dimension { 0.0 } else { factor[(places[point], dimension)] }
        });
        Ok(Self { coordinates, pivots })
    }
}
