//! Minimises `|y - Xw|² + alpha |w|²` for a table that is mostly zeros, without forming `XᵀX`, by
//! conjugate gradients (Hestenes and Stiefel, 1952). They go on until only rounding error is left.

use ndarray::{Array1, Array2};
use nestcv_core::{Context, Dataset, Result};
use nestcv_numeric::conjugate::{self, Stopping};
use nestcv_numeric::vectors::add_scaled;
use rayon::prelude::*;

use crate::linear::nonzeros::sparse_rows;

/// With a smaller share of a column's squares for an alpha, the rank has to be found.
const LEAST_ALPHA: f64 = 1e-10;

/// The steps that an alpha can be expected to take.
const USUAL_STEPS: f64 = 100.0;

/// A row of coefficients for each alpha, unless a direct solution is likely to be faster or closer.
pub(super) fn solve(
    train: &Dataset,
    centred_target: &Array1<f64>,
    alphas: &[f64],
    cx: &Context,
) -> Result<Option<Array2<f64>>> {
    let (rows, width) = (train.nrows() as f64, train.ncols() as f64);
    // The entries that steps can visit for each alpha, in the time that the direct way takes.
    let visits = rows.min(width).powi(2) * rows.max(width) / 30.0 / alphas.len().max(1) as f64;
    let Some(table) = sparse_rows(train.features(), visits / USUAL_STEPS - 4.0 * width) else {
        return Ok(None);
    };
    let squares = train.moments().squares;
    if alphas.iter().any(|&alpha| squares.iter().any(|sum| alpha <= LEAST_ALPHA * sum)) {
        return Ok(None);
    }
    let slope = table.weighted_sum(centred_target.iter().map(|value| -value));
    let most_steps = (visits / (table.nonzeros() as f64 + 4.0 * width)) as usize;
    let effort = Stopping { reduction: 1e-30, most_steps };

    let solve = |&alpha: &f64| {
        let scales: Vec<f64> = squares.iter().map(|sum| 1.0 / (sum + alpha)).collect();
        let times = |direction: &[f64]| {
            let mut product = table.weighted_sum(table.times(direction));
            add_scaled(&mut product, alpha, direction);
            product
        };
        let (solution, is_exact) =
            conjugate::minimize(slope.clone(), &scales, times, effort, || cx.check()).ok()?;
        is_exact.then_some(solution)
    };
    let solutions: Option<Vec<_>> = alphas.par_iter().map(solve).collect();
    cx.check()?;
    let shape = (alphas.len(), slope.len());
    Ok(solutions.map(|rows| Array2::from_shape_fn(shape, |(alpha, j)| rows[alpha][j])))
}
