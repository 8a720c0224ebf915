//! The confounds as uncorrelated numbers, on which the features are regressed.

use ndarray::{Array1, Array2, ArrayView2};
use nestcv_core::{Column, ColumnRole, Error, Features, Result};
use nestcv_numeric::span::Span;
use serde::{Deserialize, Serialize};

use super::levels::level_of;

/// Turns the confounds of a row into axes, which are 0 for the average training row.
///
/// A missing number, and a level that training never saw, count as that average.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ConfoundAxes {
    terms: Vec<Term>,
    /// The mean of each term over the training rows.
    means: Vec<f64>,
    /// The weight of each term in each axis, terms by axes.
    loadings: Array2<f64>,
}

/// A number that is read from a confound.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Term {
    Number {
        column: usize,
    },
    /// 1 for the rows of a level, or without one for those that lack the category.
    Indicator {
        column: usize,
        level: Option<usize>,
    },
}

impl ConfoundAxes {
    pub(super) fn fit(train: &Features) -> Result<Self> {
        let (cells, mut terms) = (train.view(), Vec::new());
        for column in train.positions(ColumnRole::Confound) {
            let Some(names) = &train.columns()[column].levels else {
                terms.push(Term::Number { column });
                continue;
            };
            // The list of levels was made from all rows, so not even its order may count.
            let mut seen: Vec<_> = cells.column(column).iter().map(|&it| level_of(it)).collect();
            seen.retain(|level| level.is_none_or(|level| level < names.len()));
            seen.sort_unstable_by_key(|level| level.map(|level| &names[level]));
            seen.dedup();
            terms.extend(seen.into_iter().map(|level| Term::Indicator { column, level }));
        }
        let mut values = read(&terms, cells);
        let mut means = Vec::new();
        for mut values in values.columns_mut() {
            let known: Array1<f64> = values.iter().copied().filter(|it| !it.is_nan()).collect();
            let mean = known.mean().unwrap_or(0.0);
            values.mapv_inplace(|value| if value.is_nan() { mean } else { value });
            means.push(mean);
        }
        if terms.is_empty() {
            return Ok(Self { terms, means, loadings: Array2::zeros((0, 0)) });
        }
        let failed = |_| Error::fit("the confounds could not be decomposed", "rescale them");
        let Span { origin, loadings } = Span::centred(values.view()).map_err(failed)?;
        Ok(Self { terms, means: origin.to_vec(), loadings })
    }

    /// The number of axes.
    pub(super) fn rank(&self) -> usize {
        self.loadings.ncols()
    }

    /// The place of each row on each axis.
    pub(super) fn of(&self, cells: ArrayView2<f64>) -> Array2<f64> {
        let mut axes = Array2::zeros((cells.nrows(), self.rank()));
        // Row by row, so that a row's bits do not depend on the rows that come with it.
        for (mut axes, values) in axes.rows_mut().into_iter().zip(read(&self.terms, cells).rows()) {
            for ((value, mean), loadings) in
                values.iter().zip(&self.means).zip(self.loadings.rows())
            {
                if !value.is_nan() {
                    axes.scaled_add(value - mean, &loadings);
                }
            }
        }
        axes
    }

    /// Whether a loaded one can be applied to rows with these columns.
    pub(super) fn is_sound(&self, columns: &[Column]) -> bool {
        self.terms.iter().all(|term| columns.get(term.column()).is_some_and(|it| term.suits(it)))
            && self.means.len() == self.terms.len()
            && self.loadings.nrows() == self.terms.len()
            && self.rank() <= self.terms.len()
    }
}

impl Term {
    fn column(self) -> usize {
        let (Self::Number { column } | Self::Indicator { column, .. }) = self;
        column
    }

    /// Whether it could have been read from this column.
    fn suits(self, column: &Column) -> bool {
        let is_of_its_kind = match (self, &column.levels) {
            (Self::Number { .. }, None) => true,
            (Self::Indicator { level, .. }, Some(names)) => level.is_none_or(|it| it < names.len()),
            (Self::Number { .. }, Some(_)) | (Self::Indicator { .. }, None) => false,
        };
        is_of_its_kind && column.role == ColumnRole::Confound
    }
}

/// The terms of each row, with NaN for those of a confound whose cell says nothing.
fn read(terms: &[Term], cells: ArrayView2<f64>) -> Array2<f64> {
    let mut values = Array2::from_elem((cells.nrows(), terms.len()), f64::NAN);
    for (mut values, cells) in values.rows_mut().into_iter().zip(cells.rows()) {
        let mut start = 0;
        for of_column in terms.chunk_by(|a, b| a.column() == b.column()) {
            let column = of_column[0].column();
            let own = Term::Indicator { column, level: level_of(cells[column]) };
            if of_column[0] == (Term::Number { column }) {
                values[start] = cells[column];
            } else if of_column.contains(&own) {
                for (offset, &term) in of_column.iter().enumerate() {
                    values[start + offset] = f64::from(term == own);
                }
            }
            start += of_column.len();
        }
    }
    values
}
