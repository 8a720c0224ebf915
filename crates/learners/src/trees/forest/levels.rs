//! Splits of a categorical feature into two sets of levels. Missing cells are one more level.
//!
//! Levels are sorted by their mean target and cut like numbers, which finds the best sets for values
//! and for two classes (Fisher, 1958). With many levels, that fits noise so well that the feature
//! would win every node. So its gain is then cross-validated: each row goes to the side that its
//! level would take without it.

use std::ops::Range;

use super::best_cut::best_prefix;
use super::column::SortedColumn;
use super::impurity::{Impurity, NodeRow};
use super::order::Order;
use super::split::{Cut, NodeSplit, Offer};
use crate::trees::draws::Draws;
use crate::trees::tree::Rule;

/// The most levels whose gain is taken as it stands. On noise, the best split of L levels gains
/// about 2 (L - 1) / π variances. Up to here, that is no more than the best threshold on a number.
const FEW_LEVELS: usize = 8;

/// With more levels, each mean is shrunk as if the level had this many more rows at the node's mean.
const PRIOR_ROWS: f64 = 5.0;

/// The share of its gain that must survive cross-validation for the feature to count as varying.
/// Otherwise it would still memorise the rows of any node that drew no other feature.
const LEAST_SURVIVING: f32 = 0.1;

/// One level of a node.
struct Level {
    /// Its positions in the [`Order`].
    rows: Range<usize>,
    weight: f64,
    deviation: f64,
    /// What the levels are sorted by.
    score: f64,
}

/// Scratch space for the search. Its methods take the node's rows sorted by the column, in
/// which they must differ.
#[derive(Default)]
pub(super) struct LevelSearch {
    levels: Vec<Level>,
    samples: Vec<NodeRow>,
    ranks: Vec<u32>,
}

impl LevelSearch {
    /// The best split that sorting the levels finds.
    pub(super) fn best(
        &mut self,
        column: &SortedColumn,
        order: &Order,
        impurity: &mut Impurity,
        min_leaf: usize,
        draws: Draws,
        gains: &mut [f32],
    ) -> Offer {
        self.list(order);
        let rows = order.samples().len();
        let are_few = column.levels <= Some(FEW_LEVELS);
        let prior = if are_few {
            0.0
        } else {
            PRIOR_ROWS * f64::from(impurity.sample_weight()) / rows as f64
        };
        let deviation = impurity.deviations(draws);
        for level in &mut self.levels {
            for &sample in &order.samples()[level.rows.clone()] {
                level.weight += f64::from(sample.weight);
                level.deviation += deviation(sample);
            }
            // A lone row says nothing that could be checked, so it stays at the node's mean.
            if are_few || level.rows.len() > 1 {
                level.score = level.deviation / (level.weight + prior);
            }
        }
        self.levels.sort_by(|a, b| a.score.total_cmp(&b.score));
        self.line_up(order, are_few);

        // The cross-validated gain must not depend on the leaf size, or sweeps could not share it.
        let fewest = if are_few { min_leaf } else { 1 };
        let best = best_prefix(&self.samples, &self.ranks, fewest..=rows - fewest, impurity, gains);
        let Some((left_rows, apparent)) = best else {
            return if are_few { Offer::Unusable } else { Offer::Constant };
        };
        let left_levels = self.ranks[left_rows] as usize;
        let mut gain = apparent;
        if !are_few {
            self.cross_validate(order, left_levels, prior, &deviation);
            // Rows of low levels that turn out high would gain too, but in the wrong direction.
            let is_low = self.samples.iter().map(|&sample| deviation(sample)).sum::<f64>() < 0.0;
            if !is_low || self.samples.len() == rows {
                return Offer::Constant;
            }
            gain = impurity.gain(&self.samples, gains).min(apparent);
            if gain < LEAST_SURVIVING * apparent {
                return Offer::Constant;
            }
        }
        Offer::NodeSplit(self.split(column, order, left_levels, gain))
    }

    /// A split that gives each level a random side.
    pub(super) fn random(
        &mut self,
        column: &SortedColumn,
        order: &Order,
        impurity: &mut Impurity,
        mut draws: Draws,
        gains: &mut [f32],
    ) -> Offer {
        self.list(order);
        let mut left_levels = 0;
        while left_levels == 0 || left_levels == self.levels.len() {
            left_levels = 0;
            for level in 0..self.levels.len() {
                self.levels.swap(level, left_levels);
                left_levels += draws.below(2);
            }
        }
        self.samples.clear();
        for level in &self.levels[..left_levels] {
            self.samples.extend_from_slice(&order.samples()[level.rows.clone()]);
        }
        let gain = impurity.gain(&self.samples, gains);
        Offer::NodeSplit(self.split(column, order, left_levels, gain))
    }

    fn list(&mut self, order: &Order) {
        self.levels.clear();
        let mut start = 0;
        for equal in order.ranks().chunk_by(|a, b| a == b) {
            let rows = start..start + equal.len();
            start = rows.end;
            self.levels.push(Level { rows, weight: 0.0, deviation: 0.0, score: 0.0 });
        }
    }

    /// Lists the samples level by level. A sample's rank is the number of levels before its own,
    /// or before all those of the same score unless they `may_part`.
    fn line_up(&mut self, order: &Order, may_part: bool) {
        self.samples.clear();
        self.ranks.clear();
        let mut rank = 0;
        for (index, level) in self.levels.iter().enumerate() {
            if may_part || level.score != self.levels[rank].score {
                rank = index;
            }
            for &sample in &order.samples()[level.rows.clone()] {
                self.samples.push(sample);
                self.ranks.push(rank as u32);
            }
        }
    }

    /// Keeps the samples whose level would go left if it were scored without them.
    fn cross_validate(
        &mut self,
        order: &Order,
        left_levels: usize,
        prior: f64,
        deviation: impl Fn(NodeRow) -> f64,
    ) {
        let threshold = self.levels[left_levels - 1].score.midpoint(self.levels[left_levels].score);
        self.samples.clear();
        for level in &self.levels {
            for &sample in &order.samples()[level.rows.clone()] {
                let weight = level.weight - f64::from(sample.weight) + prior;
                if level.deviation - deviation(sample) <= threshold * weight {
                    self.samples.push(sample);
                }
            }
        }
    }

    /// Parts the first levels from the rest. The larger side goes right, where unseen levels go.
    fn split(
        &self,
        column: &SortedColumn,
        order: &Order,
        first_levels: usize,
        gain: f32,
    ) -> NodeSplit {
        let count_rows =
            |levels: &[Level]| levels.iter().map(|level| level.rows.len()).sum::<usize>();
        let (first, rest) = self.levels.split_at(first_levels);
        let left = if count_rows(first) <= count_rows(rest) { first } else { rest };
        let mut missing_left = (order.ranks().last() == Some(&column.missing)).then_some(false);
        let mut listed = Vec::with_capacity(left.len());
        for level in left {
            let rank = order.ranks()[level.rows.start];
            if rank == column.missing {
                missing_left = Some(true);
            } else {
                listed.push(column.cells()[rank as usize] as u32);
            }
        }
        listed.sort_unstable();
        let cut = Cut::By(Rule::Among(listed.into()));
        NodeSplit { gain, cut, left_rows: count_rows(left), missing_left }
    }
}
