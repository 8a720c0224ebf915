//! How much the choices vary between outer folds.

use std::cmp::Reverse;

use indexmap::IndexMap;
use nestcv_search::UsedFeatures;
use serde::{Deserialize, Serialize};

/// How often each setting won, and each feature was used. Training sets overlap, so this is a
/// description and has no interval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stability {
    /// The candidates that won an outer fold, the most frequent first.
    pub settings: Vec<Tally>,
    /// The features, if at least half of the folds' models left some out.
    pub features: Option<FeatureStability>,
}

/// The number of outer folds that chose something.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// What was chosen.
    pub name: String,
    /// In how many folds.
    pub folds: usize,
}

/// Which features the outer folds' models relied on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FeatureStability {
    /// The index of Nogueira, Sechidis and Brown (2018): 1 if all folds agree, 0 by chance.
    pub index: Option<f64>,
    /// How many features there were to choose from.
    pub offered: usize,
    /// The number of folds whose model used them all. Those count towards every feature.
    pub folds_using_all: usize,
    /// The features that some other fold picked out, the most frequent first.
    pub used: Vec<Tally>,
}

impl Stability {
    /// Takes the label of each outer fold's winner, and its features unless it used them all.
    pub(crate) fn of(
        winners: impl Iterator<Item = String>,
        used: &[Option<&UsedFeatures>],
    ) -> Self {
        Self { settings: tally(winners, 0), features: FeatureStability::of(used) }
    }
}

impl FeatureStability {
    fn of(folds: &[Option<&UsedFeatures>]) -> Option<Self> {
        let selective = folds.iter().flatten();
        let folds_using_all = folds.len() - selective.clone().count();
        if 2 * folds_using_all > folds.len() {
            return None;
        }
        let used = tally(selective.clone().flat_map(|fold| &fold.names), folds_using_all);
        let offered = selective.map(|fold| fold.offered).max()?.max(used.len());
        let unpicked = std::iter::repeat_n(folds_using_all, offered - used.len());
        let m = folds.len() as f64;
        let shares: Vec<f64> =
            used.iter().map(|t| t.folds).chain(unpicked).map(|n| n as f64 / m).collect();
        let usual = super::mean(&shares);
        let variance = super::mean(&shares.iter().map(|p| p * (1.0 - p)).collect::<Vec<_>>());
        let index = 1.0 - m / (m - 1.0) * variance / (usual * (1.0 - usual));
        Some(Self { index: index.is_finite().then_some(index), offered, folds_using_all, used })
    }
}

fn tally<N: Into<String> + std::hash::Hash + Eq>(
    names: impl Iterator<Item = N>,
    start: usize,
) -> Vec<Tally> {
    let mut counts: IndexMap<N, usize> = IndexMap::new();
    names.for_each(|name| *counts.entry(name).or_insert(start) += 1);
    counts.sort_by_key(|_, &folds| Reverse(folds));
    counts.into_iter().map(|(name, folds)| Tally { name: name.into(), folds }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_five(names: &[&str]) -> UsedFeatures {
        UsedFeatures { names: names.iter().map(ToString::to_string).collect(), offered: 5 }
    }

    #[test]
    fn the_index_matches_a_worked_example() {
        let folds = [of_five(&["a", "b"]), of_five(&["a", "c"]), of_five(&["a", "b", "d"])];
        let stability = FeatureStability::of(&folds.each_ref().map(Some)).unwrap();
        assert!((stability.index.unwrap() - 0.196429).abs() < 1e-6);
        let used: Vec<_> = stability.used.iter().map(|t| (t.name.as_str(), t.folds)).collect();
        assert_eq!(used, [("a", 3), ("b", 2), ("c", 1), ("d", 1)]);
    }

    #[test]
    fn a_model_that_keeps_everything_counts_for_every_feature() {
        let (some, all) = (of_five(&["a"]), of_five(&["a", "b", "c", "d", "e"]));
        let index = |last| FeatureStability::of(&[Some(&some), Some(&some), last]).unwrap().index;
        assert_eq!(index(None), index(Some(&all)));
        assert_eq!(index(Some(&some)), Some(1.0));
        assert_eq!(FeatureStability::of(&[None, None]), None);
    }
}
