//! Evens out a spread that follows the confounds too slightly to show in any one feature.
//!
//! If one site is a tenth noisier, a kernel that adds up a hundred features can tell its rows. So
//! the features that keep their linear residuals are also tested together.

use ndarray::{Array1, ArrayView2, aview1};
use serde::{Deserialize, Serialize};

use super::linear::slopes_on;
use super::rule::Rule;

/// A residual is never stretched by more than the inverse of this, however unusual its confounds.
const LEAST_SIZE: f64 = 0.25;

/// How the size of a feature's residuals follows the confounds (Glejser, 1969).
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Spread {
    mean: f64,
    /// The change in that size along each axis, as a share of the mean size.
    slopes: Vec<f64>,
}

impl Spread {
    /// What a cell that is rid of its shift would be with the spread of the average row.
    pub(super) fn even_out(&self, cell: f64, axes: &[f64]) -> f64 {
        let size = 1.0 + aview1(&self.slopes).dot(&aview1(axes));
        self.mean + (cell - self.mean) / size.max(LEAST_SIZE)
    }

    /// Whether a loaded one can be applied to rows with this many axes.
    pub(super) fn is_sound(&self, rank: usize) -> bool {
        self.slopes.len() == rank
    }
}

/// Gives every linear rule a [`Spread`], if their residuals together show that they need one. The
/// training `cells` have a row for each feature.
pub(super) fn add_if_uneven(rules: &mut [Rule], cells: ArrayView2<f64>, axes: ArrayView2<f64>) {
    let rows = axes.nrows();
    let (mut scaled, mut start) = (Vec::new(), 0);
    let (mut each_alone, mut summed_sizes) = (0.0, Array1::zeros(rows));
    for (at, rule) in rules.iter().enumerate() {
        if let Rule::Linear(shift) = rule {
            let shifted = &cells.row(start) - &axes.dot(&aview1(shift));
            let mean = shifted.sum() / rows as f64;
            let sizes = (shifted - mean).abs();
            let total = sizes.sum();
            if total > 0.0 {
                let sizes = sizes * (rows as f64 / total) - 1.0;
                let slopes = slopes_on(axes, &sizes);
                each_alone += trend(&sizes, &slopes);
                let slopes = slopes.to_vec();
                scaled.push((at, Rule::Scaled(shift.clone(), Spread { mean, slopes })));
                summed_sizes += &sizes;
            }
        }
        start += rule.width();
    }
    // The features may all change one way, or each its own way.
    if is_beyond_chance(trend(&summed_sizes, &slopes_on(axes, &summed_sizes)), axes.ncols())
        || is_beyond_chance(each_alone, scaled.len() * axes.ncols())
    {
        for (at, rule) in scaled {
            rules[at] = rule;
        }
    }
}

/// The rows times the share of the centred `sizes` that their `slopes` explain. If they are
/// unrelated to the axes, it is about chi-squared with a degree of freedom for each.
fn trend(sizes: &Array1<f64>, slopes: &Array1<f64>) -> f64 {
    (sizes.len() as f64).powi(2) * slopes.dot(slopes) / sizes.dot(sizes).max(f64::MIN_POSITIVE)
}

/// A chi-squared is this large about once in 3,000 times, or less.
fn is_beyond_chance(statistic: f64, freedom: usize) -> bool {
    statistic > freedom as f64 + 5.0 * (2.0 * freedom as f64).sqrt() + 5.0
}
