use std::convert::Infallible;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::blocks::Blocks;
use crate::rows::gather;
use crate::{Column, Error, Moments, Raw, Result, limits, prefer_huge_pages, vectorized};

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
    /// Takes a matrix of any layout, as numeric columns called `x0`, `x1` and so on.
    pub fn new(cells: Array2<f64>) -> Result<Self> {
        let columns = (0..cells.ncols()).map(|j| Column::numeric(format!("x{j}")));
        Self::from_columns(cells, columns.collect::<Arc<[_]>>())
    }

    /// Takes a matrix and what its columns are. Infinite cells are refused.
    pub fn from_columns(cells: Array2<f64>, columns: impl Into<Arc<[Column]>>) -> Result<Self> {
        let columns = columns.into();
        limits::CELLS.check(cells.len())?;
        if cells.ncols() != columns.len() {
            let problem = format!("there are {} columns, not {}", cells.ncols(), columns.len());
            return Err(Error::data(problem, "give one column for each feature, in order"));
        }
        let cells = match cells.is_standard_layout() {
            true => cells,
            false => cells.as_standard_layout().into_owned(),
        };
        let found = Oddities::of(cells.as_slice().expect("row-major"));
        Self::checked(cells, columns, found)
    }

    /// A table of zeros, except for the `entries`: each a row, a column and a cell.
    ///
    /// ```
    /// use nestcv_core::{Column, Features, ndarray::array};
    ///
    /// let x = Features::from_entries(2, ["a", "b"].map(Column::numeric), [(1, 0, 7.0)])?;
    /// assert_eq!(x.view(), array![[0.0, 0.0], [7.0, 0.0]]);
    /// # Ok::<(), nestcv_core::Error>(())
    /// ```
    ///
    /// # Panics
    /// If an entry is out of range.
    pub fn from_entries(
        rows: usize,
        columns: impl Into<Arc<[Column]>>,
        entries: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        let columns = columns.into();
        limits::CELLS.check(rows.saturating_mul(columns.len()))?;
        // Pages that get no entry take no memory, as long as they are small.
        let (mut cells, mut found) = (Array2::zeros((rows, columns.len())), Oddities::default());
        for (row, column, cell) in entries {
            cells[[row, column]] = cell;
            found.add(cell);
        }
        Self::checked(cells, columns, found)
    }

    fn checked(cells: Array2<f64>, columns: Arc<[Column]>, found: Oddities) -> Result<Self> {
        let features = Self::unchecked(cells, columns, found.missing > 0);
        if found.too_large > 0 {
            let remedy = "use numbers below 1e100, or mark it as missing";
            features.refuse(|_, cell| cell.abs() > limits::MAGNITUDE, remedy)?;
        }
        features.check_levels()?;
        Ok(features)
    }

    fn unchecked(cells: Array2<f64>, columns: Arc<[Column]>, may_have_gaps: bool) -> Self {
        Self {
            may_have_gaps,
            blocks: Blocks::single(cells.nrows()),
            source: Arc::new(cells),
            rows: None,
            columns,
            scaling: None,
            gathered: Arc::default(),
        }
    }

    /// Names the columns.
    pub fn with_names(self, names: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        self.with_columns(names.into_iter().map(Column::numeric))
    }

    /// Names the columns and says which are categorical.
    pub fn with_columns(self, columns: impl IntoIterator<Item = Column>) -> Result<Self> {
        Self::from_columns(self.into_array(), columns.into_iter().collect::<Arc<[_]>>())
    }

    /// The same columns with other cells, as a step that works column by column returns them.
    pub fn with_cells(&self, cells: Array2<f64>) -> Result<Self> {
        Self::from_columns(cells, self.columns.clone())
    }

    fn check_levels(&self) -> Result<()> {
        for (j, column) in self.columns.iter().enumerate() {
            let Some(levels) = &column.levels else { continue };
            limits::LEVELS
                .check(levels.len())
                .map_err(|error| error.within(format_args!("column {:?}", column.name)))?;
            let no_index = |cell: f64| cell < 0.0 || cell.fract() > 0.0;
            if self.source.column(j).iter().any(|&cell| no_index(cell)) {
                let remedy = "fill a categorical column with the indices of its levels";
                return self.refuse(|column, cell| column == j && no_index(cell), remedy);
            }
        }
        Ok(())
    }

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

    /// The cells, in row-major order.
    pub fn view(&self) -> ArrayView2<'_, f64> {
        if self.is_whole_source() {
            return self.source.view();
        }
        self.gathered.get_or_init(|| self.gather()).view()
    }

    /// The cells as an owned row-major matrix, copied only if they are shared.
    pub fn into_array(self) -> Array2<f64> {
        if self.is_whole_source() { Arc::unwrap_or_clone(self.source) } else { self.gather() }
    }

    fn is_whole_source(&self) -> bool {
        self.rows.is_none() && self.scaling.is_none()
    }

    fn gather(&self) -> Array2<f64> {
        let mut cells = vec![0.0; self.nrows() * self.ncols()];
        prefer_huge_pages(&mut cells);
        self.copy_to(&mut cells, 0..self.nrows(), 0..self.ncols());
        Array2::from_shape_vec((self.nrows(), self.ncols()), cells).expect("whole rows")
    }

    /// A row-major piece of the table, copied into `buffer` from the start of a cache line.
    /// Working through pieces that fit in the cache is faster than a [`view`](Self::view) of a
    /// large table, and needs less memory.
    ///
    /// # Panics
    /// If a range is out of bounds.
    pub fn tile<'a>(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        buffer: &'a mut Vec<f64>,
    ) -> &'a mut [f64] {
        const LINE: usize = 8;
        let len = rows.len() * columns.len();
        buffer.resize(buffer.len().max(len + LINE), 0.0);
        let start = buffer.as_ptr().align_offset(LINE * size_of::<f64>()) % LINE;
        let cells = &mut buffer[start..start + len];
        self.copy_to(cells, rows, columns);
        cells
    }

    fn copy_to(&self, cells: &mut [f64], rows: Range<usize>, columns: Range<usize>) {
        let copies = cells.chunks_exact_mut(columns.len().max(1)).zip(rows);
        let Some(scaling) = &self.scaling else {
            return copies.for_each(|(copy, row)| {
                copy.copy_from_slice(&self.unscaled_row(row)[columns.clone()])
            });
        };
        let (center, factor) = (&scaling.center[columns.clone()], &scaling.factor[columns.clone()]);
        vectorized(
            #[inline(always)]
            || {
                for (copy, row) in copies {
                    scale(copy, &self.unscaled_row(row)[columns.clone()], center, factor);
                }
            },
        );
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

/// Counts of the cells that need a closer look.
#[derive(Default)]
struct Oddities {
    too_large: usize,
    missing: usize,
}

impl Oddities {
    /// With no early exit, this is vector code.
    fn of(cells: &[f64]) -> Self {
        vectorized(
            #[inline(always)]
            || {
                let mut found = Self::default();
                for &cell in cells {
                    found.add(cell);
                }
                found
            },
        )
    }

    #[inline(always)]
    fn add(&mut self, cell: f64) {
        self.too_large += usize::from(cell.abs() > limits::MAGNITUDE);
        self.missing += usize::from(cell.is_nan());
    }
}

#[inline(always)]
fn scale(scaled: &mut [f64], cells: &[f64], center: &[f64], factor: &[f64]) {
    for ((scaled, cell), (center, factor)) in
        scaled.iter_mut().zip(cells).zip(center.iter().zip(factor))
    {
        *scaled = (cell - center) * factor;
    }
}

// By hand, because a derived one would print the parent's rows.
impl fmt::Debug for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Features({} by {})", self.nrows(), self.ncols())
    }
}
