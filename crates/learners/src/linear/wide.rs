//! Brings a table with more columns than rows down to a problem the size of its rows.

use std::borrow::Cow;

use ndarray::{Array1, Array2, ArrayView2};
use nestcv_core::{Centred, Context, Dataset, Features, Moments, Result};
use nestcv_numeric::linalg::{WORST_CONDITION, product};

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
    pub(crate) fn products(&self, x: &Features, cx: &Context) -> Result<[Array2<f64>; 2]> {
        self.centred().row_products(x, cx)
    }

    /// The coefficients that rows of weights on the training rows stand for.
    pub(crate) fn coefficients(
        &self,
        weights: ArrayView2<f64>,
        cx: &Context,
    ) -> Result<Array2<f64>> {
        self.centred().mixes(weights, cx)
    }

    fn centred(&self) -> Centred<'_> {
        Centred { features: &self.features, origin: &self.moments.mean }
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
