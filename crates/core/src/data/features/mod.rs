mod build;
mod centred;
mod copy;
mod equal_rows;
mod roles;
mod sparse;

use std::fmt;
use std::sync::Arc;

use ndarray::Array2;
use nestcv_numeric::sparse::SparseRows;

pub use self::centred::Centred;
use self::copy::Gathered;
use super::rows::gather;
use crate::{Column, Error, Moments, Raw, Result, Scaling};

/// Numbers up to this size can scale one another, and stay within the limit on a cell.
const MODEST: f64 = 1e40;

/// A table of features, with no target. NaN marks a missing cell.
///
/// Cloning, taking a subset and scaling copy no cells. They are gathered and scaled in one pass
/// when [`view`](Self::view) first asks for them, and some learners never ask. A subset offers no
/// way to the rows that it left out. A table that is [made from entries](Self::from_entries) stores
/// no zeros.
///
/// ```
/// use nestcv_core::{Features, ndarray::array};
///
/// let x = Features::new(array![[1.0, 10.0], [3.0, f64::NAN]])?.with_names(["age", "dose"])?;
/// assert_eq!(x.moments().mean, [2.0, 10.0]);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Features {
    /// The cells, shared with the parent.
    source: Arc<Source>,
    /// Whether any cell of `source` may be missing or beyond [`MODEST`]. It only saves work.
    may_be_odd: bool,
    /// This table's rows in `source`, unless it has them all.
    rows: Option<Arc<[usize]>>,
    columns: Arc<[Column]>,
    /// Whether all the columns are ordinary numbers. It spares reading those of a wide table.
    is_plain: bool,
    scaling: Option<Arc<Scaling>>,
    gathered: Arc<Gathered>,
}

#[derive(Clone)]
enum Source {
    /// In row-major order.
    Dense(Array2<f64>),
    Sparse(SparseRows),
}

impl Features {
    /// Fails at the first cell that is `faulty`, given its column and value. No 0 may be.
    fn refuse(&self, faulty: impl Fn(usize, f64) -> bool, remedy: &str) -> Result<()> {
        let is_faulty = |&(j, cell): &(usize, f64)| faulty(j, cell);
        for row in 0..self.nrows() {
            let found = match &*self.source {
                Source::Dense(_) => self.dense_row(row).iter().copied().enumerate().find(is_faulty),
                Source::Sparse(_) => self.sparse_row(row).iter().find(is_faulty),
            };
            if let Some((j, cell)) = found {
                let name = &self.columns[j].name;
                let problem = format!("row {row} of column {name:?} is {cell:?}");
                return Err(Error::data(problem, remedy));
            }
        }
        Ok(())
    }

    /// The kinds of raw cell in this table.
    pub fn raw(&self) -> Raw {
        let has_missing = |row| self.missing_in_row(row) > 0;
        Raw {
            missing: self.may_be_odd && (0..self.nrows()).any(has_missing),
            categories: !self.is_plain && self.columns.iter().any(|column| column.levels.is_some()),
        }
    }

    /// The number of missing cells in a row. A sparse row's zeros are not read.
    ///
    /// # Panics
    /// If the row is out of range.
    pub fn missing_in_row(&self, row: usize) -> usize {
        self.stored_row(row).iter().filter(|cell| cell.is_nan()).count()
    }

    /// Whether it is known, without reading a cell, that none is missing or has been scaled beyond
    /// the limit.
    #[doc(hidden)]
    pub fn is_surely_usable(&self) -> bool {
        let are_modest = |numbers: &[f64]| numbers.iter().all(|number| number.abs() <= MODEST);
        !self.may_be_odd
            && self.scaling().is_none_or(|it| are_modest(&it.center) && are_modest(&it.factor))
    }

    /// Fails, naming the place, if the table has a kind of raw cell that is not `accepted`.
    pub fn require(&self, accepted: Raw) -> Result<()> {
        if accepted == Raw::ALL {
            return Ok(());
        }
        let refused = self.raw().without(accepted);
        if refused.categories
            && let Some(column) = self.columns.iter().find(|column| column.levels.is_some())
        {
            let problem = format!("column {:?} is categorical", column.name);
            return Err(Error::data(problem, "put a one-hot step first"));
        }
        if refused.missing {
            return self.refuse(|_, cell| cell.is_nan(), "put an imputing step first");
        }
        Ok(())
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.rows.as_ref().map_or_else(|| self.source_rows(), |rows| rows.len())
    }

    pub(crate) fn source_rows(&self) -> usize {
        match &*self.source {
            Source::Dense(cells) => cells.nrows(),
            Source::Sparse(table) => table.nrows(),
        }
    }

    /// The number of columns.
    pub fn ncols(&self) -> usize {
        self.columns.len()
    }

    /// What each column is.
    pub fn columns(&self) -> &Arc<[Column]> {
        &self.columns
    }

    /// The cells of a row, before any scaling.
    #[inline(always)]
    fn dense_row(&self, row: usize) -> &[f64] {
        let Source::Dense(cells) = &*self.source else { unreachable!("the table is sparse") };
        let start = self.source_row(row) * self.ncols();
        &cells.as_slice().expect("the source is row-major")[start..start + self.ncols()]
    }

    /// The same, or only those that are not 0 if the table is sparse.
    fn stored_row(&self, row: usize) -> &[f64] {
        if self.is_sparse() { self.sparse_row(row).values } else { self.dense_row(row) }
    }

    /// What a stored `cell` of column `j` stands for.
    #[inline]
    fn scale(&self, j: usize, cell: f64) -> f64 {
        self.scaling().map_or(cell, |it| (cell - it.center[j]) * it.factor[j])
    }

    #[inline(always)]
    pub(crate) fn source_row(&self, row: usize) -> usize {
        self.rows.as_ref().map_or(row, |rows| rows[row])
    }

    /// The given rows, in that order.
    ///
    /// # Panics
    /// If a row is out of range.
    #[must_use]
    pub fn subset(&self, rows: &[usize]) -> Self {
        Self {
            rows: Some(rows.iter().map(|&row| self.source_row(row)).collect()),
            gathered: Arc::default(),
            ..self.clone()
        }
    }

    /// A copy of the given columns, in that order. The other columns are never read.
    ///
    /// # Panics
    /// If a column is out of range.
    #[must_use]
    pub fn select_columns(&self, kept: &[usize]) -> Self {
        let columns: Arc<[_]> = kept.iter().map(|&j| self.columns[j].clone()).collect();
        let cells = if self.is_sparse() {
            Source::Sparse(self.sparse_columns(kept))
        } else {
            let mut cells = Vec::with_capacity(self.nrows() * kept.len());
            for row in (0..self.nrows()).map(|row| self.dense_row(row)) {
                cells.extend(kept.iter().map(|&j| row[j]));
            }
            let shape = (self.nrows(), kept.len());
            Source::Dense(Array2::from_shape_vec(shape, cells).expect("whole rows"))
        };
        let scaling = self.scaling.as_deref().map(|Scaling { center, factor }| {
            Arc::new(Scaling { center: gather(center, kept), factor: gather(factor, kept) })
        });
        Self { scaling, ..Self::unchecked(cells, columns, self.may_be_odd) }
    }

    /// The table with each column shifted and scaled.
    pub fn scaled(&self, scaling: Arc<Scaling>) -> Result<Self> {
        if scaling.center.len() != self.ncols() || scaling.factor.len() != self.ncols() {
            let problem =
                format!("{} columns were scaled as {}", self.ncols(), scaling.center.len());
            return Err(Error::data(problem, "give the columns that the step was fitted on"));
        }
        let (unscaled, scaling) = match self.scaling() {
            None => (self.clone(), scaling),
            Some(first) if self.is_sparse() && first.factor.iter().all(|it| it.is_normal()) => {
                (self.clone(), Arc::new(first.then(&scaling)))
            }
            Some(_) => {
                self.check_dense()?;
                (self.with_cells(self.gather())?, scaling)
            }
        };
        Ok(Self { scaling: Some(scaling), gathered: Arc::default(), ..unscaled })
    }

    /// The mean and spread of each column. For training rows, [`Dataset::moments`] is faster.
    ///
    /// [`Dataset::moments`]: crate::Dataset::moments
    pub fn moments(&self) -> Moments {
        let rows = self.in_source_order((0..self.nrows()).collect());
        self.subset(&rows).unscaled_moments().scaled(self.scaling())
    }

    pub(crate) fn unscaled_moments(&self) -> Moments {
        let (rows, columns) = (self.nrows(), self.ncols());
        if self.is_sparse() {
            return Moments::of_sparse(rows, |row| self.sparse_row(row), columns);
        }
        Moments::of(
            rows,
            #[inline(always)]
            |row| self.next_row(row, 0..columns),
            columns,
        )
    }

    /// The given rows, before any scaling.
    pub(crate) fn unscaled_subset(&self, rows: &[usize]) -> Self {
        Self { scaling: None, ..self.subset(rows) }
    }

    pub(crate) fn scaling(&self) -> Option<&Scaling> {
        self.scaling.as_deref()
    }

    /// Sorts rows into an order that is the same in every subset that has them, so that their sum
    /// has the same bits whichever subset works it out.
    pub(crate) fn in_source_order(&self, mut rows: Vec<usize>) -> Vec<usize> {
        if let Some(sources) = &self.rows {
            // One number sorts faster than a pair. Rows are counted in 32 bits.
            let key = |&row: &usize| (sources[row] as u64) << 32 | row as u64;
            let mut keys: Vec<u64> = rows.iter().map(key).collect();
            keys.sort_unstable();
            rows = keys.into_iter().map(|key| key as u32 as usize).collect();
        }
        rows
    }

    /// Whether the two are clones of one table, apart from their scaling.
    pub(crate) fn has_cells_of(&self, other: &Self) -> bool {
        let rows = |features: &Self| features.rows.as_ref().map(|rows| Arc::as_ptr(rows).addr());
        Arc::ptr_eq(&self.source, &other.source) && rows(self) == rows(other)
    }
}

// By hand, because a derived one would print the parent's rows.
impl fmt::Debug for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Features({} by {})", self.nrows(), self.ncols())
    }
}
