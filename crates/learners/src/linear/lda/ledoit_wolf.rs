//! Shrinkage by the formula of Ledoit and Wolf (2004), applied as scikit-learn does: each class is
//! standardised and shrunk on its own, and the results are scaled back and pooled.

use ndarray::{Array1, Array2, ArrayView2, s};
use nestcv_core::{Context, Result};
use nestcv_numeric::linalg::gram;

use super::within::{Found, Within};
use crate::linear::partial::column_squares;

/// A smaller share is a rounded 0, which is what a class of two rows has.
const LEAST_SHARE: f64 = 1e-10;

/// Reports the `contrasts` times the inverse of the shrunk covariance. The `deviations` come class
/// after class, with so many rows in each.
pub(super) fn weights(
    mut deviations: Array2<f64>,
    counts: &[usize],
    contrasts: &Array2<f64>,
    cx: &Context,
    found: &mut Found,
) -> Result<()> {
    let (rows, columns) = deviations.dim();
    // The shrunk scatter is that of the deviations, once they are weighted, plus this diagonal.
    let mut diagonal = Array1::<f64>::zeros(columns);
    let mut start = 0;
    for &count in counts {
        cx.check()?;
        let mut of_class = deviations.slice_mut(s![start..start + count, ..]);
        start += count;
        let squares = column_squares(&of_class);
        let varying = squares.iter().filter(|&&sum| sum > 0.0).count() as f64 / columns as f64;
        // Standardising leaves a constant column as it is, as if its variance were 1.
        let variances = squares.mapv(|sum| if sum > 0.0 { sum / count as f64 } else { 1.0 });
        let share = best_share((&of_class * &variances.sqrt().recip()).view());
        diagonal.scaled_add(count as f64 * share * varying, &variances);
        of_class *= (1.0 - share).sqrt();
    }
    if diagonal.iter().any(|&cell| cell == 0.0) {
        found(0, Within::Deviations(deviations).unshrunk_weights(rows, contrasts)?.view());
        return Ok(());
    }
    // In these units the diagonal is the identity.
    let factors = diagonal.sqrt().recip();
    deviations *= &factors;
    Within::Deviations(deviations).solve(
        &(contrasts * &factors),
        &[1.0],
        cx,
        &mut |at, solution| {
            found(at, (&solution * &factors * rows as f64).view());
        },
    )
}

/// The variance of the covariance's cells, over their squared distance from the target's.
fn best_share(centred: ArrayView2<f64>) -> f64 {
    let (rows, columns) = (centred.nrows() as f64, centred.ncols() as f64);
    // The products of the rows have the same trace and sum of squares as those of the columns.
    let products = gram(if rows < columns { centred } else { centred.t() }) / rows;
    let (trace, squares) = (products.diag().sum(), products.pow2().sum());
    let fourth_powers: f64 = centred.rows().into_iter().map(|row| row.dot(&row).powi(2)).sum();
    let variance = (fourth_powers / rows - squares) / rows;
    let distance = squares - trace * trace / columns;
    let share = if distance > 0.0 { (variance / distance).min(1.0) } else { 0.0 };
    if share < LEAST_SHARE { 0.0 } else { share }
}
