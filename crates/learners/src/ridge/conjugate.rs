//! Solves the primal equations of a table that is mostly zeros, without forming them, by conjugate
//! gradients (Hestenes and Stiefel, 1952). The steps go on until only rounding error is left.

use ndarray::{Array1, Array2};
use nestcv_core::{Context, Features, Result};
use rayon::prelude::*;

use crate::nonzeros::Nonzeros;

/// With a smaller share of a column's squares for an alpha, the rank has to be found.
const LEAST_ALPHA: f64 = 1e-10;

/// The steps that an alpha can be expected to take.
const USUAL_STEPS: f64 = 100.0;

/// A row of coefficients for each alpha, unless a direct solution is likely to be faster or closer.
pub(super) fn solve(
    features: &Features,
    centred_target: &Array1<f64>,
    alphas: &[f64],
    cx: &Context,
) -> Result<Option<Array2<f64>>> {
    let (rows, width) = (features.nrows() as f64, features.ncols() as f64);
    // The entries that steps can visit for each alpha, in the time that the direct way takes.
    let visits = rows.min(width).powi(2) * rows.max(width) / 30.0 / alphas.len().max(1) as f64;
    let Some(table) = Nonzeros::of(features, visits / USUAL_STEPS - 4.0 * width) else {
        return Ok(None);
    };
    let squares = Array1::from(features.moments().squares);
    if alphas.iter().any(|&alpha| squares.iter().any(|sum| alpha <= LEAST_ALPHA * sum)) {
        return Ok(None);
    }
    let right = Array1::from(table.weighted_sum(centred_target.iter().copied()));
    let most_steps = (visits / (table.len() as f64 + 4.0 * width)) as usize;

    let solve = |&alpha: &f64| {
        let diagonal = &squares + alpha;
        let (mut solution, mut residual) = (Array1::zeros(right.len()), right.clone());
        let mut direction = &residual / &diagonal;
        let first_size = residual.dot(&direction);
        let mut size = first_size;
        for _ in (0..most_steps).take_while(|_| cx.check().is_ok()) {
            if size <= 1e-30 * first_size {
                return first_size.is_finite().then_some(solution);
            }
            let fitted = table.times(direction.as_slice().expect("contiguous"));
            let mut image = Array1::from(table.weighted_sum(fitted));
            image.scaled_add(alpha, &direction);
            let length = size / direction.dot(&image);
            solution.scaled_add(length, &direction);
            residual.scaled_add(-length, &image);
            let scaled = &residual / &diagonal;
            let earlier = std::mem::replace(&mut size, residual.dot(&scaled));
            direction = scaled + direction * (size / earlier);
        }
        None
    };
    let solutions: Option<Vec<_>> = alphas.par_iter().map(solve).collect();
    cx.check()?;
    let shape = (alphas.len(), right.len());
    Ok(solutions.map(|rows| Array2::from_shape_fn(shape, |(alpha, j)| rows[alpha][j])))
}
