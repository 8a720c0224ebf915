//! Tables that store only their cells that are not 0. Scaling gives all the zeros of a column one
//! other value, which is added to sums and never written into the cells.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2};
use nestcv_numeric::linalg::product;
use nestcv_numeric::sparse::{self, SparseMatrix, SparseRows, SparseVector};

use super::{Features, Source};
use crate::{Column, Error, ErrorKind, Moments, Result, limits};

/// Standardising moves a column's zeros further than this only if most of its cells are not 0.
/// Taking so large a value off again, in a sum, would cost digits.
const FAR_FROM_ZERO: f64 = 2.0;

impl Features {
    /// A sparse table: all zeros, except for the `entries`. Each is a row, a column and a cell.
    /// They may come in any order, and of two for one place the later counts.
    ///
    /// Only the entries are stored. Scaling, selection and the linear learners keep it that way.
    ///
    /// ```
    /// use nestcv_core::{Column, Features, ndarray::array};
    ///
    /// let x = Features::from_entries(2, ["a", "b"].map(Column::numeric), [(1, 0, 7.0)])?;
    /// assert!(x.is_sparse());
    /// assert_eq!(x.view(), array![[0.0, 0.0], [7.0, 0.0]]);
    /// # Ok::<(), nestcv_core::Error>(())
    /// ```
    pub fn from_entries(
        rows: usize,
        columns: impl Into<Arc<[Column]>>,
        entries: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        let columns = columns.into();
        let width = columns.len();
        // `collect` is several times slower on nested iterators.
        let (given, mut entries) = (entries.into_iter(), Vec::new());
        given.take(limits::CELLS.most + 1).for_each(|entry| entries.push(entry));
        limits::CELLS.check(entries.len().max(rows))?;
        if let Some((row, j, _)) = entries.iter().find(|&&(row, j, _)| row >= rows || j >= width) {
            let problem = format!("row {row} of column {j} is outside {rows} rows by {width}");
            return Err(Error::data(problem, "count rows and columns from 0"));
        }
        entries.sort_by_key(|&(row, j, _)| (row, j));

        let mut table = SparseRows::new(width, entries.len());
        for repeats in entries.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (row, j, cell) = repeats[repeats.len() - 1];
            (table.nrows()..row).for_each(|_| table.end_row());
            if cell != 0.0 {
                table.push(j, cell);
            }
        }
        (table.nrows()..rows).for_each(|_| table.end_row());
        Self::from_sparse_rows(table, columns)
    }

    /// The same from a `table` that stores no 0.
    #[doc(hidden)]
    pub fn from_sparse_rows(table: SparseRows, columns: Arc<[Column]>) -> Result<Self> {
        Self::checked(Source::Sparse(table), columns)
    }

    /// Whether it stores only the cells that are not 0. A [`view`](Self::view) then fills in the
    /// others, which [may not fit](Self::check_dense).
    pub fn is_sparse(&self) -> bool {
        matches!(*self.source, Source::Sparse(_))
    }

    /// Whether it is sparse, and so wide and empty that sparse products are faster than dense ones.
    pub fn is_mostly_zeros(&self) -> bool {
        let stored_in_a_row = || self.stored_cells() / self.nrows().max(1);
        self.is_sparse() && sparse::pays(stored_in_a_row(), self.ncols())
    }

    /// The number of cells that it stores: all of them, unless it is sparse.
    pub fn stored_cells(&self) -> usize {
        match &*self.source {
            Source::Dense(_) => self.nrows() * self.ncols(),
            Source::Sparse(_) => (0..self.nrows()).map(|i| self.sparse_row(i).values.len()).sum(),
        }
    }

    /// Refuses a sparse table that would not fit in memory with its zeros filled in.
    pub fn check_dense(&self) -> Result<()> {
        let cells = self.nrows().saturating_mul(self.ncols());
        let is_filled_in = self.gathered.cells.get().is_some();
        let fits = || is_filled_in || Vec::<f64>::new().try_reserve_exact(cells).is_ok();
        if !self.is_sparse() || (cells <= limits::CELLS.most && fits()) {
            return Ok(());
        }
        let problem = format!(
            "{} sparse rows by {} columns would take {:.1} GB with their zeros filled in",
            self.nrows(),
            self.ncols(),
            8e-9 * cells as f64
        );
        let remedy = "use a linear model, select columns first, or merge rare levels";
        Err(Error::new(ErrorKind::LimitExceeded, problem, remedy))
    }

    /// The sum of each row's cells times each row of `weights`: rows by sums.
    ///
    /// # Panics
    /// If there is not a weight for each column.
    pub fn weighted_sums(&self, weights: ArrayView2<f64>) -> Array2<f64> {
        if !self.is_sparse() {
            return product(self.view(), weights.t());
        }
        assert_eq!(weights.ncols(), self.ncols(), "one weight for each column");
        let mut sums = Array2::zeros((self.nrows(), weights.nrows()));
        for (mut sums, weights) in sums.columns_mut().into_iter().zip(weights.rows()) {
            // The weights of the cells as they are stored, and the sum for a row of zeros.
            let (mut of_stored, mut of_zeros, mut far) = (weights.to_vec(), 0.0, Vec::new());
            if let Some(scaling) = self.scaling() {
                for (j, weight) in of_stored.iter_mut().enumerate() {
                    let zero = self.scale(j, 0.0);
                    if zero.abs() > FAR_FROM_ZERO {
                        far.push((j, std::mem::take(weight)));
                    }
                    of_zeros += zero * *weight;
                    *weight *= scaling.factor[j];
                }
            }
            for (row, sum) in sums.iter_mut().enumerate() {
                let cells = self.sparse_row(row);
                *sum = of_zeros + cells.dot(&of_stored);
                for &(j, weight) in &far {
                    *sum += self.scale(j, cells.get(j)) * weight;
                }
            }
        }
        sums
    }

    /// For the solvers: the cells less the means of these `moments`, if they are
    /// [mostly zeros](Self::is_mostly_zeros).
    #[doc(hidden)]
    pub fn centred_sparse(&self, moments: &Moments) -> Option<SparseMatrix> {
        if !self.is_mostly_zeros() {
            return None;
        }
        let (rows, means) = (self.nrows(), &moments.mean);
        let mut offsets: Vec<f64> =
            (0..).zip(means).map(|(j, it)| self.scale(j, 0.0) - it).collect();
        // An offset beyond the column's spread would cost digits. It shows that most cells are not
        // 0, so little is lost by storing them all, centred.
        let is_far = |&j: &usize| offsets[j].powi(2) * rows as f64 > moments.squares[j];
        let full: Vec<usize> = (0..self.ncols()).filter(is_far).collect();
        full.iter().for_each(|&j| offsets[j] = 0.0);

        let factor = |j: usize| self.scaling().map_or(1.0, |scaling| scaling.factor[j]);
        let mut table = SparseRows::new(self.ncols(), self.stored_cells() + rows * full.len());
        for row in 0..rows {
            let mut stored = self.sparse_row(row).iter().peekable();
            for &next in &full {
                while let Some((j, cell)) = stored.next_if(|&(j, _)| j < next) {
                    table.push(j, cell * factor(j));
                }
                let cell = stored.next_if(|&(j, _)| j == next).map_or(0.0, |(_, cell)| cell);
                table.push(next, self.scale(next, cell) - means[next]);
            }
            stored.for_each(|(j, cell)| table.push(j, cell * factor(j)));
            table.end_row();
        }
        Some(SparseMatrix::new(table, offsets))
    }

    /// The stored cells of a row, before any scaling.
    #[inline]
    pub(super) fn sparse_row(&self, row: usize) -> SparseVector<'_> {
        let Source::Sparse(table) = &*self.source else { unreachable!("the table is dense") };
        table.row(self.source_row(row))
    }

    /// The `kept` columns of a sparse table, in that order, before any scaling.
    pub(super) fn sparse_columns(&self, kept: &[usize]) -> SparseRows {
        let mut places: Vec<(usize, usize)> = kept.iter().copied().zip(0..).collect();
        places.sort_unstable();
        let (mut table, mut found) = (SparseRows::new(kept.len(), 0), Vec::new());
        for row in 0..self.nrows() {
            // Whichever list is the shorter is looked up in the other.
            let cells = self.sparse_row(row);
            if kept.len() < cells.values.len() {
                let all = places.iter().map(|&(j, place)| (place, cells.get(j)));
                found.extend(all.filter(|&(_, cell)| cell != 0.0));
            } else {
                for (j, cell) in cells.iter() {
                    let from = &places[places.partition_point(|it| it.0 < j)..];
                    found.extend(from.iter().take_while(|it| it.0 == j).map(|it| (it.1, cell)));
                }
            }
            found.sort_unstable_by_key(|&(place, _)| place);
            found.drain(..).for_each(|(place, cell)| table.push(place, cell));
            table.end_row();
        }
        table
    }
}
