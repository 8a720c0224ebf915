//! Brings a table with more columns than rows down to a problem the size of its rows.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, aview1, s};
use nestcv_core::{Context, Dataset, Features, Moments, Result};
use nestcv_numeric::linalg::{WORST_CONDITION, add_gram, add_product, mirror, product};
use rayon::prelude::*;

/// Columns centred at a time: few enough to stay in the cache while they are multiplied.
const TILE_COLUMNS: usize = 256;

/// The multiplications that are worth a task of their own.
const TASK_SIZE: usize = 1 << 28;

pub(crate) struct Wide<'a> {
    features: Cow<'a, Features>,
    moments: Moments,
}

impl<'a> Wide<'a> {
    pub(crate) fn new(train: &'a Dataset) -> Self {
        Self::about(train.features(), train.moments())
    }

    /// With the rows centred on the means of these `moments`, whatever their own are.
    pub(crate) fn about(features: &'a Features, moments: Moments) -> Self {
        Self { features: Cow::Borrowed(features), moments }
    }

    /// With the columns at these `places` taken as all zeros.
    pub(crate) fn ignoring(mut self, places: &[usize]) -> Result<Self> {
        if places.is_empty() {
            return Ok(self);
        }
        let mut cells = self.features.as_ref().clone().into_array();
        for &j in places {
            cells.column_mut(j).fill(0.0);
            (self.moments.mean[j], self.moments.squares[j]) = (0.0, 0.0);
        }
        Ok(Self { features: Cow::Owned(self.features.with_cells(cells)?), ..self })
    }

    /// The centred training rows' products with each other, and those of `x` with them.
    pub(crate) fn products(
        &self,
        x: ArrayView2<f64>,
        cx: &Context,
    ) -> Result<(Array2<f64>, Array2<f64>)> {
        let (n, p) = (self.features.nrows(), self.features.ncols());
        let sum_over = |columns: Range<usize>| {
            let (mut gram, mut cross) = (Array2::zeros((n, n)), Array2::zeros((x.nrows(), n)));
            self.each_tile(columns, cx, |columns, tile| {
                add_gram(&mut gram, tile);
                let means = aview1(&self.moments.mean[columns.clone()]);
                add_product(&mut cross, (&x.slice(s![.., columns]) - &means).view(), tile.t());
            })?;
            Ok((gram, cross))
        };
        // Together the tasks' sums take no more memory than the rows do.
        let width = p.div_ceil((n * n * p / TASK_SIZE).clamp(1, 16).min(p / n));
        let starts = (0..p).into_par_iter().step_by(width);
        let sums: Result<Vec<_>> = starts.map(|at| sum_over(at..p.min(at + width))).collect();
        let sum = sums?.into_iter().reduce(|sum, part| (sum.0 + part.0, sum.1 + part.1));
        let (mut gram, cross) = sum.expect("there are columns");
        mirror(&mut gram);
        Ok((gram, cross))
    }

    /// The coefficients that rows of weights on the training rows stand for.
    pub(crate) fn coefficients(
        &self,
        weights: ArrayView2<f64>,
        cx: &Context,
    ) -> Result<Array2<f64>> {
        let mut coefficients = Array2::zeros((weights.nrows(), self.features.ncols()));
        self.each_tile(0..self.features.ncols(), cx, |columns, tile| {
            coefficients.slice_mut(s![.., columns]).assign(&product(weights, tile));
        })?;
        Ok(coefficients)
    }

    /// Visits the centred training rows, a few of the `columns` at a time.
    fn each_tile(
        &self,
        columns: Range<usize>,
        cx: &Context,
        mut visit: impl FnMut(Range<usize>, ArrayView2<f64>),
    ) -> Result<()> {
        let n = self.features.nrows();
        let mut buffer = Vec::new();
        for start in columns.clone().step_by(TILE_COLUMNS) {
            cx.check()?;
            let columns = start..columns.end.min(start + TILE_COLUMNS);
            let cells = self.features.tile(0..n, columns.clone(), &mut buffer);
            let means = &self.moments.mean[columns.clone()];
            // Standardised columns are centred already, to the last bit.
            if means.iter().any(|&mean| mean != 0.0) {
                for row in cells.chunks_exact_mut(means.len()) {
                    row.iter_mut().zip(means).for_each(|(cell, mean)| *cell -= mean);
                }
            }
            visit(columns, ArrayView2::from_shape((n, means.len()), cells).expect("whole rows"));
        }
        Ok(())
    }

    /// Whether a few columns are so large that products of rows would round the others away,
    /// although one of the `alphas` is small enough for those to matter.
    pub(crate) fn is_badly_scaled(&self, alphas: &[f64]) -> bool {
        let largest = self.moments.squares.iter().copied().fold(0.0, f64::max);
        let negligible = largest / WORST_CONDITION;
        let large = self.moments.squares.iter().filter(|&&sum| sum >= negligible).count();
        large < self.features.nrows() && alphas.iter().any(|&alpha| alpha < negligible)
    }

    /// Axes that span the centred rows and keep large and small columns apart. Householder QR does
    /// that when it pivots and meets the largest first (Cox and Higham, 1998).
    pub(crate) fn rotation(&self) -> Rotation {
        let Moments { mean, squares, .. } = &self.moments;
        let x = self.features.view();
        let mut order: Vec<usize> = (0..x.ncols()).filter(|&j| squares[j] > 0.0).collect();
        order.sort_by(|&a, &b| squares[b].total_cmp(&squares[a]));
        let centred = |at: usize, row: usize| x[[row, order[at]]] - mean[order[at]];
        let qr = faer::Mat::from_fn(order.len(), x.nrows(), centred).col_piv_qr();
        let (q, r) = (qr.compute_thin_Q(), qr.thin_R());
        let noise = 1e-10 * squares[order[q.ncols() - 1]].sqrt();
        let rank = (0..q.ncols()).take_while(|&axis| r[(axis, axis)].abs() > noise).count();
        let mut axes = Array2::zeros((x.ncols(), rank));
        for (at, &j) in order.iter().enumerate() {
            axes.row_mut(j).iter_mut().zip(q.row(at).iter()).for_each(|(to, from)| *to = *from);
        }
        Rotation { means: mean.clone().into(), axes }
    }
}

/// A change to no more features than there are rows. It keeps lengths, and so the penalty.
pub(crate) struct Rotation {
    means: Array1<f64>,
    /// An axis a column.
    axes: Array2<f64>,
}

impl Rotation {
    pub(crate) fn apply(&self, x: ArrayView2<f64>) -> Array2<f64> {
        product((&x - &self.means).view(), self.axes.view())
    }

    /// Turns rows of coefficients of the axes into coefficients of the features.
    pub(crate) fn coefficients(&self, of_axes: ArrayView2<f64>) -> Array2<f64> {
        product(of_axes, self.axes.t())
    }
}
