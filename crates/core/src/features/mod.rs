mod build;
mod copy;

use std::convert::Infallible;
use std::fmt;
use std::sync::{Arc, OnceLock};

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::blocks::Blocks;
use crate::rows::gather;
use crate::{Column, Error, Moments, Raw, Result};

/// Maps each cell of column `j` to `(cell - center[j]) * factor[j]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    /// What is subtracted from each column.
    pub center: Vec<f64>,
    /// What each column is then multiplied by.
    pub factor: Vec<f64>,
}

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
    may_have_gaps: bool,
    /// This table's rows in `source`, unless it has them all.
    rows: Option<Arc<[usize]>>,
    columns: Arc<[Column]>,
    pub(crate) scaling: Option<Arc<Scaling>>,
    pub(crate) blocks: Blocks,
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
        let is_short = |&count: &f64| count < self.nrows() as f64;
        Raw {
            missing: self.may_have_gaps && self.unscaled_moments().count.iter().any(is_short),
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
            blocks: self.blocks.subset(rows),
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
        Self { scaling, ..Self::unchecked(cells, columns, self.may_have_gaps) }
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

    /// The mean and spread of each column.
    pub fn moments(&self) -> Moments {
        let moments = self.unscaled_moments().clone();
        match &self.scaling {
            Some(scaling) => moments.scaled(scaling),
            None => moments,
        }
    }

    pub(crate) fn unscaled_moments(&self) -> &Moments {
        self.blocks.merged.get_or_init(|| Moments::merged(&self.block_moments(), self.ncols()))
    }

    pub(crate) fn block_moments(&self) -> Vec<&Moments> {
        let Ok(moments) = self.blocks.each::<_, Infallible>(
            |block| &block.moments,
            |block| {
                let rows = self.block_rows(block);
                Ok(Moments::of(&rows, |row| self.unscaled_row(row), self.ncols()))
            },
        );
        moments
    }

    /// A block's rows in an order that is the same in every table that shares the block.
    pub(crate) fn block_rows(&self, block: usize) -> Vec<usize> {
        let rows = self.blocks.members(block);
        let Some(sources) = &self.rows else { return rows };
        let mut places: Vec<_> = rows.into_iter().map(|row| (sources[row], row)).collect();
        places.sort_unstable();
        places.into_iter().map(|(_, row)| row).collect()
    }
}

// By hand, because a derived one would print the parent's rows.
impl fmt::Debug for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Features({} by {})", self.nrows(), self.ncols())
    }
}
