//! Making a table of features, and the checks of its cells.

use std::sync::Arc;

use ndarray::Array2;
use nestcv_numeric::vectorized;

use super::{Features, MODEST, Source};
use crate::{Column, Error, IntoMatrix, Result, limits};

impl Features {
    /// Takes a matrix of any layout, as numeric columns called `x0`, `x1` and so on.
    pub fn new(cells: impl IntoMatrix) -> Result<Self> {
        let cells = cells.into_matrix()?;
        let columns = (0..cells.ncols()).map(|j| Column::numeric(format!("x{j}")));
        Self::from_columns(cells, columns.collect::<Arc<[_]>>())
    }

    /// Takes a matrix and what its columns are. Infinite cells are refused.
    pub fn from_columns(cells: Array2<f64>, columns: impl Into<Arc<[Column]>>) -> Result<Self> {
        let columns = columns.into();
        limits::CELLS.check(cells.len())?;
        check_width(cells.ncols(), &columns)?;
        let cells = if cells.is_standard_layout() {
            cells
        } else {
            cells.as_standard_layout().into_owned()
        };
        Self::checked(Source::Dense(cells), columns)
    }

    pub(super) fn checked(cells: Source, columns: Arc<[Column]>) -> Result<Self> {
        let Oddities { too_large, odd } = Oddities::of(match &cells {
            Source::Dense(cells) => cells.as_slice().expect("row-major"),
            Source::Sparse(table) => table.values(),
        });
        let features = Self::unchecked(cells, columns, odd > 0);
        if too_large > 0 {
            let remedy = "use numbers below 1e100, or mark it as missing";
            features.refuse(|_, cell| cell.abs() > limits::MAGNITUDE, remedy)?;
        }
        features.check_levels()?;
        Ok(features)
    }

    pub(super) fn unchecked(cells: Source, columns: Arc<[Column]>, may_be_odd: bool) -> Self {
        Self {
            may_be_odd,
            source: Arc::new(cells),
            rows: None,
            is_plain: are_plain(&columns),
            columns,
            scaling: None,
            gathered: Arc::default(),
        }
    }

    /// Names the columns, which keep their roles.
    pub fn with_names(self, names: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        let mut columns: Vec<_> = names.into_iter().map(Column::numeric).collect();
        for (column, before) in columns.iter_mut().zip(self.columns.iter()) {
            column.role = before.role;
        }
        self.with_columns(columns)
    }

    /// Names the columns and says which are categorical.
    pub fn with_columns(self, columns: impl IntoIterator<Item = Column>) -> Result<Self> {
        let columns: Arc<[_]> = columns.into_iter().collect();
        if !self.is_sparse() {
            return Self::from_columns(self.into_array(), columns);
        }
        check_width(self.ncols(), &columns)?;
        let named = self.with_unchecked_columns(columns);
        named.check_levels()?;
        Ok(named)
    }

    pub(super) fn with_unchecked_columns(self, columns: Arc<[Column]>) -> Self {
        Self { is_plain: are_plain(&columns), columns, ..self }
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
            let needs_search = match &*self.source {
                Source::Dense(cells) => cells.column(j).iter().any(|&cell| no_index(cell)),
                Source::Sparse(_) => true,
            };
            if needs_search {
                let remedy = "fill a categorical column with the indices of its levels";
                self.refuse(|column, cell| column == j && no_index(cell), remedy)?;
            }
        }
        Ok(())
    }
}

fn are_plain(columns: &[Column]) -> bool {
    columns.iter().all(|column| column.levels.is_none() && column.role.is_ordinary())
}

fn check_width(width: usize, columns: &[Column]) -> Result<()> {
    if width == columns.len() {
        return Ok(());
    }
    let problem = format!("there are {width} columns, not {}", columns.len());
    Err(Error::data(problem, "give one column for each feature, in order"))
}

/// Counts of the cells that need a closer look.
#[derive(Default)]
struct Oddities {
    too_large: usize,
    /// Missing, or more than modest.
    odd: usize,
}

impl Oddities {
    /// With no early exit, this is vector code.
    fn of(cells: &[f64]) -> Self {
        vectorized(
            #[inline(always)]
            || {
                let mut found = Self::default();
                for &cell in cells {
                    found.too_large += usize::from(cell.abs() > limits::MAGNITUDE);
                    found.odd += usize::from(cell.is_nan() | (cell.abs() > MODEST));
                }
                found
            },
        )
    }
}
