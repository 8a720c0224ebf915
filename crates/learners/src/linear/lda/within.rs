//! Multiplies by the inverse of the covariance within classes.
//!
//! With `R` the rows' deviations from their class means, that covariance is `RᵀR` over the number
//! of rows. A wide table never forms it: `RRᵀ` serves as well, by the Woodbury identity.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use nestcv_core::{Context, Error, Result};
use nestcv_numeric::linalg::{eigen, gram, product};
use nestcv_numeric::slices::pieces;

use crate::linear::partial::column_squares;
use crate::linear::ridge::System;

/// With no shrinkage, a direction counts as having no variance if its eigenvalue in the correlation
/// matrix is below this. It is the square of the `tol` of scikit-learn and of R's MASS.
const LEAST_EIGENVALUE: f64 = 1e-8;

/// The rows of weights that are worked out in one pass over a wide table.
const BATCH: usize = 32;

/// Gets a position among those asked for, and its weights: outputs by features.
pub(super) type Found<'a> = dyn FnMut(usize, ArrayView2<f64>) + 'a;

/// How the rows spread within their classes.
pub(super) enum Within {
    /// `R`.
    Deviations(Array2<f64>),
    /// `RᵀR`.
    Scatter(Array2<f64>),
}

impl Within {
    /// The `contrasts` times the pseudo-inverse of the covariance of so many `rows`. The columns are
    /// standardised for it, so their units do not matter.
    pub(super) fn unshrunk_weights(
        self,
        rows: usize,
        contrasts: &Array2<f64>,
    ) -> Result<Array2<f64>> {
        let weights = match self.narrowest() {
            Self::Scatter(scatter) => {
                let factors = unit_factors(scatter.diag().to_owned());
                let correlations = scatter * &factors * factors.view().insert_axis(Axis(1));
                let whitening = whitening(correlations.view())?;
                times_inverse((contrasts * &factors).view(), &whitening) * &factors
            }
            Self::Deviations(mut deviations) => {
                let factors = unit_factors(column_squares(&deviations));
                deviations *= &factors;
                let whitening = whitening(gram(deviations.view()).view())?;
                // The pseudo-inverse of `RᵀR` is `Rᵀ`, that of `RRᵀ` twice, and `R`.
                let mut of_rows = product((contrasts * &factors).view(), deviations.t());
                for _ in 0..2 {
                    of_rows = times_inverse(of_rows.view(), &whitening);
                }
                product(of_rows.view(), deviations.view()) * &factors
            }
        };
        Ok(weights * rows as f64)
    }

    /// The `contrasts` times the inverse of the covariance of so many `rows`, when it is shrunk by
    /// each of the `shares`, which are above 0.
    pub(super) fn shrunk_weights(
        self,
        rows: usize,
        contrasts: &Array2<f64>,
        shares: &[f64],
        cx: &Context,
        found: &mut Found,
    ) -> Result<()> {
        let squares = match &self {
            Self::Deviations(deviations) => column_squares(deviations).sum(),
            Self::Scatter(scatter) => scatter.diag().sum(),
        };
        if squares == 0.0 {
            let zeros = Array2::zeros(contrasts.dim());
            (0..shares.len()).for_each(|at| found(at, zeros.view()));
            return Ok(());
        }
        // A share of 1 would be an infinite ridge. This one is as good, to the last digit.
        let rest = |share: f64| (1.0 - share).max(f64::EPSILON.powi(2));
        let mean_squares = squares / contrasts.ncols() as f64;
        let ridges: Vec<f64> = shares.iter().map(|&it| it * mean_squares / rest(it)).collect();
        self.solve(contrasts, &ridges, cx, &mut |at, solution| {
            found(at, (&solution * (rows as f64 / rest(shares[at]))).view());
        })
    }

    /// The `contrasts` times the inverse of `RᵀR + ridge I`, for each of the `ridges`.
    pub(super) fn solve(
        self,
        contrasts: &Array2<f64>,
        ridges: &[f64],
        cx: &Context,
        found: &mut Found,
    ) -> Result<()> {
        let outputs = contrasts.nrows();
        let of_ridge = |at: usize| s![at * outputs..(at + 1) * outputs, ..];
        match self.narrowest() {
            Self::Scatter(scatter) => {
                let solutions = solutions(scatter, contrasts, ridges, cx)?;
                (0..ridges.len()).for_each(|at| found(at, solutions.slice(of_ridge(at))));
            }
            Self::Deviations(deviations) => {
                let rights = product(contrasts.view(), deviations.t());
                let of_rows = solutions(gram(deviations.view()), &rights, ridges, cx)?;
                for batch in pieces(0..ridges.len(), BATCH.div_ceil(outputs)) {
                    cx.check()?;
                    let of_batch =
                        of_rows.slice(s![batch.start * outputs..batch.end * outputs, ..]);
                    let mut solutions = product(of_batch, deviations.view());
                    for (place, at) in batch.enumerate() {
                        let mut solution = solutions.slice_mut(of_ridge(place));
                        let inverse = ridges[at].recip();
                        solution.zip_mut_with(contrasts, |cell, contrast| {
                            *cell = (contrast - *cell) * inverse;
                        });
                        found(at, solution.view());
                    }
                }
            }
        }
        Ok(())
    }

    /// The scatter, unless the deviations are smaller.
    fn narrowest(self) -> Self {
        match self {
            Self::Deviations(deviations) if deviations.ncols() <= deviations.nrows() => {
                Self::Scatter(gram(deviations.t()))
            }
            _ => self,
        }
    }
}

/// Solves `(matrix + ridge I) x = right`. The solutions are rows, those of each ridge together.
fn solutions(
    matrix: Array2<f64>,
    rights: &Array2<f64>,
    ridges: &[f64],
    cx: &Context,
) -> Result<Array2<f64>> {
    let (outputs, size) = rights.dim();
    let system = System::new(matrix, outputs * ridges.len());
    let mut solutions = Array2::zeros((ridges.len() * outputs, size));
    for (output, right) in rights.rows().into_iter().enumerate() {
        solutions.slice_mut(s![output..;outputs, ..]).assign(&system.solve(right, ridges, cx)?);
    }
    Ok(solutions)
}

/// The factors that give each column a sum of squares of 1, and 0 for a column that has none.
fn unit_factors(squares: Array1<f64>) -> Array1<f64> {
    squares.mapv_into(|sum| if sum > 0.0 { sum.sqrt().recip() } else { 0.0 })
}

/// The eigenvectors of `products` that have any variance, each over the root of its eigenvalue, as
/// the rows of `H`. Then `HᵀH` is the pseudo-inverse.
fn whitening(products: ArrayView2<f64>) -> Result<Array2<f64>> {
    let (values, vectors) = eigen(products)
        .ok_or_else(|| Error::fit("the covariance overflowed", "standardise the features"))?;
    let rank = values.iter().take_while(|&&value| value > LEAST_EIGENVALUE).count();
    let roots = values.slice(s![..rank]).sqrt().insert_axis(Axis(1));
    Ok(&vectors.slice(s![..rank, ..]) / &roots)
}

/// The `rows` times the pseudo-inverse of the matrix that has this `whitening`.
fn times_inverse(rows: ArrayView2<f64>, whitening: &Array2<f64>) -> Array2<f64> {
    product(product(rows, whitening.t()).view(), whitening.view())
}
