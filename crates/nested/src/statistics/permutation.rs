//! The permutation test of the whole procedure.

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
    /// Targets vary within groups, so only the association within groups is tested.
    WithinGroups,
}

/// Shuffles the targets in a way that respects the groups.
pub(crate) struct Permuter {
    count: usize,
    seed: u32,
    shuffle: Shuffle,
    units: Vec<Vec<usize>>,
}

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
        let varies = |rows: &[usize]| match data.target() {
            Target::Classes { labels, .. } => rows.iter().any(|&r| labels[r] != labels[rows[0]]),
            Target::Values(values) => rows.iter().any(|&row| values[row] != values[rows[0]]),
        };
        let units = units(data.rows());
        let shuffle = match data.rows().groups() {
            _ if !varies(&units.concat()) => return refuse("no shuffle can change these targets"),
            None => Shuffle::AcrossRows,
            Some(_) if units.iter().any(|unit| varies(unit)) => Shuffle::WithinGroups,
            Some(_) => Shuffle::AcrossGroups,
        };
        Ok(Self { count, seed, shuffle, units })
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
        if self.shuffle == Shuffle::WithinGroups {
            for unit in &self.units {
                let mut donors = unit.clone();
                shuffler.shuffle(&mut donors);
                unit.iter().zip(donors).for_each(|(&row, donor)| donor_of[row] = donor);
            }
        } else {
            let mut donors: Vec<usize> = self.units.iter().map(|unit| unit[0]).collect();
            shuffler.shuffle(&mut donors);
            for (unit, donor) in self.units.iter().zip(donors) {
                unit.iter().for_each(|&row| donor_of[row] = donor);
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
    ) -> Permutation {
        let as_good = |score: f64| at_least(direction, score, real);
        let against = scores.iter().filter(|score| score.is_none_or(as_good)).count();
        let p_value = (1 + against) as f64 / (1 + scores.len()) as f64;
        Permutation { p_value, shuffle: self.shuffle, scores }
    }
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
    fn varied_targets_stay_in_their_group() {
        let data = table(&[1, 3, 2, 4, 5]).with_groups([7, 8, 7, 8, 9]).unwrap();
        let all = [[1, 3, 2, 4, 5], [2, 3, 1, 4, 5], [1, 4, 2, 3, 5], [2, 4, 1, 3, 5]];
        assert_eq!(outcomes(&data), (Shuffle::WithinGroups, all.map(Vec::from).into()));
    }

    #[test]
    fn ordered_or_constant_targets_are_refused() {
        for data in [table(&[1, 2, 3]).with_times(0..3).unwrap(), table(&[4, 4, 4])] {
            assert_eq!(Permuter::new(&data, 9, 0).err().unwrap().kind(), ErrorKind::UnsoundDesign);
        }
    }
}
