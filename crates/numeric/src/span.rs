//! The space that a few columns span, for fits that must not depend on how those are coded.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use crate::cholesky::Breakdown;
use crate::linalg::{eigen, product};

/// A direction is redundant if its variance is below this share of the largest.
const REDUNDANT: f64 = 1e-11;

/// Turns some columns into axes that span the same space, are orthogonal, and have a mean square
/// of 1. Constant and redundant columns, such as the last of a category's indicators, add no axis.
///
/// ```
/// use ndarray::array;
/// use nestcv_numeric::span::Span;
///
/// let indicators = array![[1.0, 0.0], [0.0, 1.0]];
/// let span = Span::centred(indicators.view()).unwrap();
/// assert_eq!(span.axes(indicators.view()).abs().round(), array![[1.0], [1.0]]);
/// ```
#[derive(Clone, Debug)]
pub struct Span {
    /// What is taken off each column.
    pub origin: Array1<f64>,
    /// The weight of each column in each axis, columns by axes.
    pub loadings: Array2<f64>,
}

impl Span {
    /// The span of the `columns` about their means, which leaves out the constant.
    pub fn centred(columns: ArrayView2<f64>) -> Result<Self, Breakdown> {
        // Summing distances from the first row keeps the mean of a constant column exact.
        let first = columns.row(0);
        let mean = (&columns - &first).sum_axis(Axis(0)) / columns.nrows() as f64 + first;
        Self::about(columns, mean.view())
    }

    /// The span of the `columns` less their `origin`.
    pub fn about(columns: ArrayView2<f64>, origin: ArrayView1<f64>) -> Result<Self, Breakdown> {
        let rows = columns.nrows() as f64;
        let mut scaled = &columns - &origin;
        let mut factors = Array1::zeros(origin.len());
        for (j, column) in scaled.columns().into_iter().enumerate() {
            let spread = (column.dot(&column) / rows).sqrt();
            if varies(spread, origin[j]) {
                factors[j] = spread.recip();
            }
        }
        scaled *= &factors;
        let correlations = product(scaled.t(), scaled.view()) / rows;
        let (variances, directions) = eigen(correlations.view()).ok_or(Breakdown)?;
        let rank = variances.iter().take_while(|&&it| it > REDUNDANT * variances[0]).count();
        let whitening = &directions.slice(s![..rank, ..]).t() / &variances.slice(s![..rank]).sqrt();
        Ok(Self { origin: origin.to_owned(), loadings: whitening * factors.insert_axis(Axis(1)) })
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.loadings.ncols()
    }

    /// The place of each of `rows` on each axis.
    pub fn axes(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        product((&rows - &self.origin).view(), self.loadings.view())
    }
}

/// Whether a column's `spread` is more than rounding could give to a constant one with this `mean`.
pub fn varies(spread: f64, mean: f64) -> bool {
    spread > 1e-13 * mean.abs()
}
