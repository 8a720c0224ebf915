//! Maximises the objective of `dual` over the weights that are between their bounds, keeping their
//! sum, by a Newton step.
//!
//! Pairwise steps crawl when the kernel is nearly singular at a large C, as with a linear kernel,
//! few features or a small gamma. One factorisation then does the work of millions of them.

use ndarray::Array2;
use nestcv_numeric::cholesky::{Breakdown, Cholesky};

use super::weight::Weight;

/// The most weights in one step, which keeps its matrices within a few megabytes.
const MOST_WEIGHTS: usize = 600;

/// Roughly how many rows pairwise steps could scan in the time of a step on `free` of the `rows`.
pub(super) fn cost(free: usize, rows: usize, features: usize) -> usize {
    match free {
        3..=MOST_WEIGHTS => {
            let (factoring, updating) =
                (free * free * (100 + free / 5), rows * free * (8 + features / 4));
            10_000 + factoring + updating
        }
        _ => usize::MAX,
    }
}

/// Moves `weights` towards their joint optimum, keeping their sum, given their `kernel` and the
/// objective's `slopes`. A weight that meets a bound stays there, and the others go on.
pub(super) fn step(
    kernel: Array2<f64>,
    weights: &mut [Weight],
    mut slopes: Vec<f64>,
) -> Result<(), Breakdown> {
    let mut factor = Cholesky::default();
    // A constant has no effect on directions that sum to zero, and keeps the others short.
    let typical = kernel.diag().sum() / weights.len() as f64;
    factor.extend((kernel + typical).view())?;
    let mut moving: Vec<usize> = (0..weights.len()).collect();
    for _ in 0..weights.len() {
        let direction = balanced_direction(&factor, &slopes);
        if !direction.iter().all(|change| change.is_finite()) {
            break;
        }
        let limit = |weight: Weight, change: f64| {
            if change > 0.0 { weight.ceiling() } else { weight.floor() }
        };
        let room = |(&i, &change): (&usize, &f64)| {
            ((limit(weights[i], change) - weights[i].value) / change).abs()
        };
        let length = moving.iter().zip(&direction).map(room).fold(1.0, f64::min);
        for (&i, &change) in moving.iter().zip(&direction) {
            weights[i].move_towards(limit(weights[i], change), length * change);
        }
        slopes.iter_mut().for_each(|slope| *slope *= 1.0 - length);
        while let Some(stopped) = moving.iter().position(|&i| !weights[i].is_free()) {
            factor.remove(stopped)?;
            moving.remove(stopped);
            slopes.remove(stopped);
        }
        if length == 1.0 || moving.len() < 2 {
            break;
        }
    }
    Ok(())
}

/// The Newton direction among those that sum to zero.
fn balanced_direction(factor: &Cholesky, slopes: &[f64]) -> Vec<f64> {
    let (mut direction, mut level) = (slopes.to_vec(), vec![1.0; slopes.len()]);
    factor.solve(&mut direction);
    factor.solve(&mut level);
    let excess = direction.iter().sum::<f64>() / level.iter().sum::<f64>();
    direction.iter_mut().zip(level).for_each(|(change, level)| *change -= excess * level);
    // The solves are ill-conditioned, and nothing else would restore the weights' sum.
    let rounding = direction.iter().sum::<f64>() / slopes.len() as f64;
    direction.iter_mut().for_each(|change| *change -= rounding);
    direction
}
