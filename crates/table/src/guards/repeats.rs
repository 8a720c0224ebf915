//! Rows that were entered more than once. A model that trains on one copy has seen the other.

use nestcv_core::{Features, Target};

use crate::typing::FEW_NUMBERS;

/// If chance would give fewer equal pairs than this, even one pair is a copy.
const NO_CHANCE: f64 = 1e-3;

/// The sets of rows that agree in every feature, the target and any time, unless so many could
/// agree by chance.
pub(crate) fn find(features: &Features, target: &Target, times: Option<&[f64]>) -> Vec<Vec<usize>> {
    let (x, outcomes) = (features.view(), super::target_values(target));
    let rest =
        |row: usize| [outcomes[row], times.map_or(0.0, |times| times[row])].map(f64::to_bits);
    let mut alike = features.equal_rows();
    alike.iter_mut().for_each(|rows| rows.sort_by_key(|&row| rest(row)));
    let sets = || alike.iter().flat_map(|rows| rows.chunk_by(|&a, &b| rest(a) == rest(b)));

    // What a good part of the table looks like, such as a row of zeros, is a pattern and no copy.
    let sizes = 2..=(x.nrows() / 10).max(5);
    let copies = || sets().filter(|set| sizes.contains(&set.len()));
    let found = copies().count();
    if found == 0 {
        return Vec::new();
    }
    let mut is_original = vec![true; x.nrows()];
    sets().flat_map(|set| &set[1..]).for_each(|&row| is_original[row] = false);
    let originals: Vec<_> = (0..x.nrows()).filter(|&row| is_original[row]).collect();
    let columns = features.columns().iter().enumerate().map(|(index, column)| {
        (originals.iter().map(|&row| x[[row, index]]).collect(), column.levels.is_none())
    });
    let outcomes = (originals.iter().map(|&row| outcomes[row]).collect(), false);
    if could_be_chance(found, x.nrows(), columns.chain([outcomes])) {
        return Vec::new();
    }
    copies().map(<[usize]>::to_vec).collect()
}

/// Compares the repeats found with the equal pairs that independent columns would give. Each
/// column comes with whether it is numeric.
fn could_be_chance(
    found: usize,
    rows: usize,
    columns: impl Iterator<Item = (Vec<f64>, bool)>,
) -> bool {
    let (mut expected, mut has_measurement) = ((rows as f64).powi(2) / 2.0, false);
    for (mut values, is_numeric) in columns {
        values.sort_unstable_by(f64::total_cmp);
        let runs = || values.chunk_by(|a, b| a.total_cmp(b).is_eq());
        let distinct = runs().count();
        has_measurement |= is_numeric && distinct > FEW_NUMBERS;
        expected *= if distinct == values.len() {
            // With no two values alike, their finest step shows how many there could have been.
            let steps = || values.windows(2).map(|pair| pair[1] - pair[0]).filter(|&it| it > 0.0);
            (steps().fold(f64::INFINITY, f64::min) / steps().sum::<f64>()).min(1.0)
        } else {
            runs().map(|run| (run.len() as f64 / values.len() as f64).powi(2)).sum()
        };
        if expected < NO_CHANCE {
            return false;
        }
    }
    // Real columns are correlated, which makes equal rows likelier. Hence the wide margin.
    !has_measurement || (found as f64) < 3.0 + 10.0 * expected
}

/// Groups in which each set of repeats is together. Given groups that share one are merged.
pub(crate) fn tie(repeats: &[Vec<usize>], groups: Option<Vec<usize>>, rows: usize) -> Vec<usize> {
    let groups = groups.unwrap_or_else(|| (0..rows).collect());
    let mut parents: Vec<_> = (0..rows).collect();
    for pair in repeats.iter().flat_map(|set| set.windows(2)) {
        let [a, b] = [pair[0], pair[1]].map(|row| root(&mut parents, groups[row]));
        parents[a.max(b)] = a.min(b);
    }
    groups.iter().map(|&group| root(&mut parents, group)).collect()
}

fn root(parents: &mut [usize], mut group: usize) -> usize {
    while parents[group] != group {
        parents[group] = parents[parents[group]];
        group = parents[group];
    }
    group
}
