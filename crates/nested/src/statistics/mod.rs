//! Intervals, tests and stability. `docs/statistics.md` has their meaning and measured coverage.

mod bates;
mod comparison;
mod interval;
mod jackknife;
mod permutation;
mod range;
mod stability;
#[cfg(test)]
mod vectors;

pub(crate) use bates::{Bates, BatesFold};
pub use comparison::{Comparison, PROCEDURE};
pub(crate) use comparison::{Contender, compare};
pub(crate) use interval::{Graded, Uncertainty, scores};
pub(crate) use permutation::Permuter;
pub use permutation::{Permutation, Shuffle};
pub(crate) use range::hull;
pub use stability::{FeatureStability, Stability, Tally};

use std::collections::BTreeMap;

use nestcv_core::Rows;

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn sample_variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}

/// The positions of the rows of each independent unit: a group, or else a row.
fn units(rows: &Rows) -> Vec<Vec<usize>> {
    let Some(groups) = rows.groups() else { return (0..rows.len()).map(|row| vec![row]).collect() };
    let mut units: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (row, &group) in groups.iter().enumerate() {
        units.entry(group).or_default().push(row);
    }
    units.into_values().collect()
}
