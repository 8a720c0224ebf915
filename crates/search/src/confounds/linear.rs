//! The residual from a linear regression on the confounds, and whether it is free of them.

use ndarray::{Array1, ArrayView2, Axis, aview1};
use nestcv_numeric::linalg::product;
use nestcv_numeric::order::sorted_rows;

/// A residual is in doubt if its skewness or flatness, or the trend in its spread, is beyond so many
/// standard errors, or its [`Regression::dependence`] is beyond this. Each has a chance of about 1
/// in 10,000 or less if it is normal and independent.
const SHAPE_ERRORS: f64 = 4.5;
const SPREAD_ERRORS: f64 = 3.9;
const DEPENDENCE: f64 = 30.0;

/// The least-squares fit of a feature that has no missing cell.
pub(super) struct Regression {
    pub(super) slopes: Array1<f64>,
    pub(super) residuals: Array1<f64>,
    /// The fitted values and their squares, made orthonormal, as far as they vary.
    trends: Vec<Array1<f64>>,
}

impl Regression {
    /// The `axes` are orthogonal over these rows, and have a mean of 0 and a mean square of 1.
    pub(super) fn new(cells: &[f64], axes: ArrayView2<f64>) -> Self {
        let centred = centred(aview1(cells).to_owned());
        let slopes = slopes_on(axes, &centred);
        let fitted = axes.dot(&slopes);
        let residuals = centred - &fitted;

        let mut trends = Vec::new();
        if let Some(first) = unit(fitted, 0.0) {
            let squares = self::centred(first.pow2());
            let curve = &squares - &first * first.dot(&squares);
            trends.push(first);
            // Fitted values of only two kinds have no curve.
            trends.extend(unit(curve, 1e-12 / cells.len() as f64));
        }
        Self { slopes, residuals, trends }
    }

    /// Whether nothing speaks against the residuals being free of the confounds.
    pub(super) fn looks_free(&self) -> bool {
        let Some(residuals) = unit(self.residuals.clone(), 0.0) else { return true };
        let rows = residuals.len() as f64;
        let squares = residuals.pow2();
        let skewness = rows.sqrt() * squares.dot(&residuals);
        let kurtosis = rows * squares.dot(&squares) - 3.0;
        // Skewed or flat noise has a sharp edge, which the least error in a slope makes follow the
        // confounds. Heavy tails have none.
        skewness.abs() < SHAPE_ERRORS * (6.0 / rows).sqrt()
            && kurtosis > -SHAPE_ERRORS * (24.0 / rows).sqrt()
            && self.trend_in_spread().abs() < SPREAD_ERRORS
            && self.dependence(&self.residuals) < DEPENDENCE
    }

    /// How the size of a residual follows the fitted value, in standard errors (Glejser, 1969).
    /// This is the commonest dependence, and a test of its own finds it in fewer rows.
    fn trend_in_spread(&self) -> f64 {
        match (self.trends.first(), unit(centred(self.residuals.abs()), 0.0)) {
            (Some(fitted), Some(sizes)) => (sizes.len() as f64).sqrt() * sizes.dot(fitted),
            _ => 0.0,
        }
    }

    /// How much the centre, spread and skew of some `values` of the rows follow the fitted values.
    /// It is a smooth test of independence (Kallenberg and Ledwina, 1999): if they do not, it is
    /// about chi-squared with up to 6 degrees of freedom.
    pub(super) fn dependence(&self, values: &Array1<f64>) -> f64 {
        let order = sorted_rows(values.as_slice().expect("contiguous"));
        let step = 1.0 / order.len() as f64;
        let mut statistic = 0.0;
        for trend in &self.trends {
            let mut sums = [0.0; 3];
            for (rank, &row) in order.iter().enumerate() {
                let u = (2 * rank + 1) as f64 * step - 1.0;
                let legendre = [u, 1.5 * u * u - 0.5, 2.5 * u * u * u - 1.5 * u];
                sums.iter_mut()
                    .zip(legendre)
                    .for_each(|(sum, it)| *sum += it * trend[row as usize]);
            }
            statistic += 3.0 * sums[0].powi(2) + 5.0 * sums[1].powi(2) + 7.0 * sums[2].powi(2);
        }
        statistic
    }
}

/// The least-squares slope of centred `values` on each of the `axes`.
pub(super) fn slopes_on(axes: ArrayView2<f64>, values: &Array1<f64>) -> Array1<f64> {
    let sums = product(values.view().insert_axis(Axis(0)), axes).remove_axis(Axis(0));
    sums / values.len() as f64
}

fn centred(values: Array1<f64>) -> Array1<f64> {
    let mean = values.sum() / values.len() as f64;
    values - mean
}

/// The vector scaled to a length of 1, unless its squared length is `negligible` or less.
fn unit(vector: Array1<f64>, negligible: f64) -> Option<Array1<f64>> {
    let squares = vector.dot(&vector);
    (squares > negligible).then(|| vector / squares.sqrt())
}
