//! What all the statistics count and average with.

use std::collections::BTreeMap;

use nestcv_core::{Rows, Split};

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub(crate) fn sample_variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}

/// The positions of the rows of each independent unit: a group, or else a row.
pub(crate) fn units(rows: &Rows) -> Vec<Vec<usize>> {
    let Some(groups) = rows.groups() else { return (0..rows.len()).map(|row| vec![row]).collect() };
    let mut units: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (row, &group) in groups.iter().enumerate() {
        units.entry(group).or_default().push(row);
    }
    units.into_values().collect()
}

/// The rows that some split tests, in order.
pub(crate) fn tested_rows(splits: &[Split], rows: usize) -> Vec<usize> {
    let mut is_tested = vec![false; rows];
    for &row in splits.iter().flat_map(|split| &split.test) {
        is_tested[row] = true;
    }
    (0..rows).filter(|&row| is_tested[row]).collect()
}

/// How many different rows, or groups, there are among these positions.
pub(crate) fn count_distinct(positions: impl IntoIterator<Item = usize>) -> usize {
    let mut is_seen = Vec::new();
    for position in positions {
        is_seen.resize(is_seen.len().max(position + 1), false);
        is_seen[position] = true;
    }
    is_seen.into_iter().filter(|&is_seen| is_seen).count()
}

/// The smallest interval that holds both.
pub(crate) fn hull([low, high]: [f64; 2], [other_low, other_high]: [f64; 2]) -> [f64; 2] {
    [low.min(other_low), high.max(other_high)]
}
