//! The permutation test of the whole procedure.

use std::collections::BTreeMap;
use std::ops::Range;

use nestcv_core::{Dataset, Error, Result, RunSetting, Target, limits};
use nestcv_folds::Shuffler;
use nestcv_metrics::Direction;
use nestcv_search::at_least;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::units;

/// Reruns to a job: few enough that little is lost when a run is stopped.
const BATCH: usize = 8;

/// How often the procedure does as well when the targets are shuffled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Permutation {
    /// (1 + reruns that scored at least as well, or failed) / (1 + reruns).
    pub p_value: f64,
    /// How the targets were shuffled.
    pub shuffle: Shuffle,
    /// Each rerun's mean score, unless it failed.
    pub scores: Vec<Option<f64>>,
}

/// How a permutation test moves the targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shuffle {
    /// There are no groups.
    AcrossRows,
    /// Each group has one target, and trades it whole.
    AcrossGroups,
    /// The groups with one target trade it whole. The few others move as in `EqualGroups`.
    MostlyAcrossGroups,
    /// Targets move within each group, and groups of equal size trade theirs.
    EqualGroups,
    /// No two groups are of equal size, so only the association within groups is tested.
    WithinGroups,
    /// There are no groups, but each set of repeated rows moves as a group would.
    RepeatedRows,
}

/// Shuffles the targets in a way that respects the groups.
pub(crate) struct Permuter {
    count: usize,
    seed: u32,
    shuffle: Shuffle,
    /// The units of one pool trade their targets. They are of one size, or have one target each.
    pools: Vec<Vec<Unit>>,
}

/// The rows of a group, or one row.
type Unit = Vec<usize>;

impl Permuter {
    pub(crate) fn new(data: &Dataset, count: usize, seed: u32) -> Result<Self> {
        limits::PERMUTATIONS.check(count).map_err(|error| error.about(RunSetting::Permutations))?;
        let refuse = |problem| {
            Err(Error::design(problem, "leave the permutations out")
                .about(RunSetting::Permutations))
        };
        if data.rows().times().is_some() {
            return refuse("time-ordered rows cannot be shuffled for a permutation test");
        }
        let keys = keys(data.target());
        if keys.iter().all(|&key| key == keys[0]) {
            return refuse("no shuffle can change these targets");
        }
        let (shuffle, pools) = match data.rows().groups() {
            None => (Shuffle::AcrossRows, vec![units(data.rows())]),
            Some(_) => pools(units(data.rows()), &keys),
        };
        Ok(Self { count, seed, shuffle, pools })
    }

    pub(crate) fn batches(&self) -> usize {
        self.count.div_ceil(BATCH)
    }

    pub(crate) fn batch(&self, batch: usize) -> Range<usize> {
        batch * BATCH..self.count.min((batch + 1) * BATCH)
    }

    /// The target of a rerun. Each further attempt at that rerun gets another shuffle.
    pub(crate) fn shuffled(&self, target: &Target, rerun: usize, attempt: usize) -> Target {
        let index = rerun + attempt * self.count;
        let seed = xxh3_64_with_seed(&(index as u64).to_le_bytes(), self.seed.into());
        let mut shuffler = Shuffler::new(seed as u32);
        let mut donor_of = vec![0; target.len()];
        let mut donor_rows = Vec::new();
        for pool in &self.pools {
            let mut donors: Vec<&Unit> = pool.iter().collect();
            shuffler.shuffle(&mut donors);
            for (unit, donor) in pool.iter().zip(donors) {
                donor_rows.clone_from(donor);
                shuffler.shuffle(&mut donor_rows);
                // A donor of another size has one target, so any of its rows will do.
                for (&row, &donor_row) in unit.iter().zip(donor_rows.iter().cycle()) {
                    donor_of[row] = donor_row;
                }
            }
        }
        target.subset(&donor_of)
    }

    /// Ranks the real mean score among those of the reruns.
    pub(crate) fn test(
        &self,
        direction: Direction,
        real: f64,
        scores: Vec<Option<f64>>,
        has_declared_groups: bool,
    ) -> Permutation {
        let as_good = |score: f64| at_least(direction, score, real);
        let against = scores.iter().filter(|score| score.is_none_or(as_good)).count();
        let p_value = (1 + against) as f64 / (1 + scores.len()) as f64;
        let is_about_groups = has_declared_groups || self.shuffle == Shuffle::AcrossRows;
        let shuffle = if is_about_groups { self.shuffle } else { Shuffle::RepeatedRows };
        Permutation { p_value, shuffle, scores }
    }
}

/// Each row's target as a number that is equal only for equal targets.
fn keys(target: &Target) -> Vec<u64> {
    match target {
        Target::Classes { labels, .. } => labels.iter().map(|&label| label as u64).collect(),
        // Adding 0 turns -0 into 0.
        Target::Values(values) => values.iter().map(|value| (value + 0.0).to_bits()).collect(),
        // No time is negative, so its sign is free to stand for the event.
        Target::Survival { times, events } => {
            let key = |(time, &event): (&f64, &bool)| time.abs().to_bits() << 1 | u64::from(event);
            times.iter().zip(events).map(key).collect()
        }
    }
}

/// Which groups can trade their targets, if those have nothing to do with the features.
fn pools(groups: Vec<Unit>, keys: &[u64]) -> (Shuffle, Vec<Vec<Unit>>) {
    let is_uniform = |group: &Unit| group.iter().all(|&row| keys[row] == keys[group[0]]);
    let (uniform, mixed): (Vec<_>, Vec<_>) = groups.iter().cloned().partition(is_uniform);
    if mixed.is_empty() {
        return (Shuffle::AcrossGroups, vec![uniform]);
    }
    if uniform_beyond_chance(&uniform, keys) > mixed.len() {
        let mut pools = vec![uniform];
        pools.extend(by_size(mixed));
        return (Shuffle::MostlyAcrossGroups, pools);
    }
    let pools = by_size(groups);
    let any_trade = pools.iter().any(|pool| pool.len() > 1);
    (if any_trade { Shuffle::EqualGroups } else { Shuffle::WithinGroups }, pools)
}

/// The number of uniform groups that show the target to belong to the group. A single row does not,
/// nor does a group of the commonest target: were rows independent, those would be uniform too, and
/// handing a lone case's label to a large group would change the share of cases.
fn uniform_beyond_chance(uniform: &[Unit], keys: &[u64]) -> usize {
    let mut with_target: BTreeMap<u64, usize> = BTreeMap::new();
    for group in uniform.iter().filter(|group| group.len() > 1) {
        *with_target.entry(keys[group[0]]).or_default() += 1;
    }
    with_target.values().sum::<usize>() - with_target.values().max().unwrap_or(&0)
}

fn by_size(groups: Vec<Unit>) -> Vec<Vec<Unit>> {
    let mut pools: BTreeMap<usize, Vec<Unit>> = BTreeMap::new();
    for group in groups {
        pools.entry(group.len()).or_default().push(group);
    }
    pools.into_values().collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use ndarray::Array2;
    use nestcv_core::ErrorKind;

    use super::*;

    fn table(values: &[u8]) -> Dataset {
        let x = Array2::zeros((values.len(), 1));
        Dataset::regression(x, values.iter().copied().map(f64::from)).unwrap()
    }

    /// The kind of shuffle, and every target that 200 reruns are given.
    fn outcomes(data: &Dataset) -> (Shuffle, HashSet<Vec<u8>>) {
        let permuter = Permuter::new(data, 200, 0).unwrap();
        let outcome = |index| {
            let target = permuter.shuffled(data.target(), index, 0);
            target.values().unwrap().iter().map(|&value| value as u8).collect()
        };
        (permuter.shuffle, (0..200).map(outcome).collect())
    }

    #[test]
    fn rows_take_every_order() {
        let all = [[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]];
        assert_eq!(outcomes(&table(&[1, 2, 3])), (Shuffle::AcrossRows, all.map(Vec::from).into()));
    }

    #[test]
    fn uneven_groups_trade_their_one_target() {
        let data = table(&[1, 0, 1, 0, 1, 0]).with_groups([7, 8, 7, 9, 7, 8]).unwrap();
        let all = [[1, 0, 1, 0, 1, 0], [0, 1, 0, 0, 0, 1], [0, 0, 0, 1, 0, 0]];
        assert_eq!(outcomes(&data), (Shuffle::AcrossGroups, all.map(Vec::from).into()));
    }

    #[test]
    fn varied_targets_stay_in_a_group_that_has_no_equal() {
        let data = table(&[1, 3, 2]).with_groups([7, 8, 7]).unwrap();
        let all = [[1, 3, 2], [2, 3, 1]];
        assert_eq!(outcomes(&data), (Shuffle::WithinGroups, all.map(Vec::from).into()));
    }

    #[test]
    fn groups_of_equal_size_also_trade_their_targets() {
        let data = table(&[1, 2, 3, 4, 5]).with_groups([7, 7, 8, 8, 9]).unwrap();
        let mut all = HashSet::new();
        for [a, b] in [[1, 2], [2, 1]] {
            for [c, d] in [[3, 4], [4, 3]] {
                all.extend([vec![a, b, c, d, 5], vec![c, d, a, b, 5]]);
            }
        }
        assert_eq!(outcomes(&data), (Shuffle::EqualGroups, all));
    }

    #[test]
    fn a_lone_case_is_not_handed_to_a_large_group() {
        let data = table(&[1, 0, 0, 0, 0, 0, 0, 0, 1, 0]);
        let (shuffle, all) = outcomes(&data.with_groups([0, 1, 2, 2, 2, 3, 3, 3, 4, 4]).unwrap());
        assert_eq!(shuffle, Shuffle::EqualGroups);
        assert!(all.iter().all(|target| target.iter().sum::<u8>() == 2));
    }

    #[test]
    fn repeated_rows_are_not_reported_as_groups() {
        let data = table(&[1, 1, 2, 3]).with_groups([0, 0, 1, 2]).unwrap();
        let permuter = Permuter::new(&data, 1, 0).unwrap();
        let test = permuter.test(Direction::Maximize, 1.0, vec![Some(0.0)], false);
        assert_eq!(test.shuffle, Shuffle::RepeatedRows);
    }

    #[test]
    fn ordered_or_constant_targets_are_refused() {
        for data in [table(&[1, 2, 3]).with_times(0..3).unwrap(), table(&[4, 4, 4])] {
            assert_eq!(Permuter::new(&data, 9, 0).err().unwrap().kind(), ErrorKind::UnsoundDesign);
        }
    }
}
