mod build;
mod copy;
mod equal_rows;
mod roles;

use std::fmt;
use std::sync::{Arc, OnceLock};

use ndarray::Array2;

use super::rows::gather;
use crate::{Column, Error, Moments, Raw, Result, Scaling};

/// A table of features, with no target. NaN marks a missing cell.
///
/// Cloning, taking a subset and scaling copy no cells. They are gathered and scaled in one pass
/// when [`view`](Self::view) first asks for them, and some learners never ask. A subset offers no
/// way to the rows that it left out.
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
    /// Row-major cells, shared with the parent.
    source: Arc<Array2<f64>>,
    /// Whether any cell of `source` may be missing. It only saves work.
    may_have_missing: bool,
    /// This table's rows in `source`, unless it has them all.
    rows: Option<Arc<[usize]>>,
    columns: Arc<[Column]>,
    scaling: Option<Arc<Scaling>>,
    gathered: Arc<OnceLock<Array2<f64>>>,
}

impl Features {
    /// Fails at the first cell that is `faulty`, given its column and value.
    fn refuse(&self, faulty: impl Fn(usize, f64) -> bool, remedy: &str) -> Result<()> {
        match self.view().indexed_iter().find(|&((_, j), &cell)| faulty(j, cell)) {
            Some(((row, j), cell)) => {
                let name = &self.columns[j].name;
                Err(Error::data(format!("row {row} of column {name:?} is {cell:?}"), remedy))
            }
            None => Ok(()),
        }
    }

    /// The kinds of raw cell in this table.
    pub fn raw(&self) -> Raw {
        let has_missing = |row| self.unscaled_row(row).iter().any(|cell| cell.is_nan());
        Raw {
            missing: self.may_have_missing && (0..self.nrows()).any(has_missing),
            categories: self.columns.iter().any(|column| column.levels.is_some()),
        }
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
        self.rows.as_ref().map_or(self.source.nrows(), |rows| rows.len())
    }

    /// The number of columns.
    pub fn ncols(&self) -> usize {
        self.columns.len()
    }

    /// What each column is.
    pub fn columns(&self) -> &Arc<[Column]> {
        &self.columns
    }

    #[inline(always)]
    pub(crate) fn unscaled_row(&self, row: usize) -> &[f64] {
        let start = self.source_row(row) * self.ncols();
        &self.source.as_slice().expect("the source is row-major")[start..start + self.ncols()]
    }

    #[inline(always)]
    fn source_row(&self, row: usize) -> usize {
        self.rows.as_ref().map_or(row, |rows| rows[row])
    }

    /// The given rows, in that order.
    ///
    /// # Panics
    /// If a row is out of range.
    #[must_use]
    pub fn subset(&self, rows: &[usize]) -> Self {
        Self {
            rows: Some(self.rows.as_ref().map_or(rows.into(), |own| gather(own, rows).into())),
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
        let mut cells = Vec::with_capacity(self.nrows() * kept.len());
        for row in (0..self.nrows()).map(|row| self.unscaled_row(row)) {
            cells.extend(kept.iter().map(|&j| row[j]));
        }
        let cells = Array2::from_shape_vec((self.nrows(), kept.len()), cells).expect("whole rows");
        let scaling = self.scaling.as_deref().map(|Scaling { center, factor }| {
            Arc::new(Scaling { center: gather(center, kept), factor: gather(factor, kept) })
        });
        Self { scaling, ..Self::unchecked(cells, columns, self.may_have_missing) }
    }

    /// The table with each column shifted and scaled.
    pub fn scaled(&self, scaling: Arc<Scaling>) -> Result<Self> {
        if scaling.center.len() != self.ncols() || scaling.factor.len() != self.ncols() {
            let problem =
                format!("{} columns were scaled as {}", self.ncols(), scaling.center.len());
            return Err(Error::data(problem, "give the columns that the step was fitted on"));
        }
        let unscaled = match self.scaling {
            Some(_) => self.with_cells(self.gather())?,
            None => self.clone(),
        };
        Ok(Self { scaling: Some(scaling), gathered: Arc::default(), ..unscaled })
    }

    /// The mean and spread of each column. For training rows, [`Dataset::moments`] is faster.
    ///
    /// [`Dataset::moments`]: crate::Dataset::moments
    pub fn moments(&self) -> Moments {
        let rows = self.in_source_order((0..self.nrows()).collect());
        self.unscaled_moments(&rows).scaled(self.scaling())
    }

    pub(crate) fn unscaled_moments(&self, rows: &[usize]) -> Moments {
        Moments::of(rows, |row| self.unscaled_row(row), self.ncols())
    }

    pub(crate) fn scaling(&self) -> Option<&Scaling> {
        self.scaling.as_deref()
    }

    /// Sorts rows into an order that is the same in every subset that has them, so that their sum
    /// has the same bits whichever subset works it out.
    pub(crate) fn in_source_order(&self, mut rows: Vec<usize>) -> Vec<usize> {
        if let Some(sources) = &self.rows {
            rows.sort_unstable_by_key(|&row| (sources[row], row));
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
