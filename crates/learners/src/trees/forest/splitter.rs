//! Draws a node's features and finds the best of their splits.

use nestcv_core::{Context, Result};

use super::best_cut::best_cut;
use super::column::SortedColumn;
use super::impurity::{GAINS_IN_STEP, Impurity};
use super::levels::LevelSearch;
use super::order::Order;
use super::random_cut::RandomCut;
use super::settings::{CutRule, GrowthLimits};
use super::small_node::{LANES, SmallNode};
use super::split::{Cut, NodeSplit, Offer};
use super::training::Training;
use crate::trees::draws::{Draws, FeatureDraw};
use crate::trees::tree::Question;

/// The split that a node takes.
pub(super) struct Choice {
    pub(super) question: Question,
    /// The highest rank of a number that goes left, if the search knew it.
    pub(super) highest_left_rank: Option<u32>,
    /// The rows in its smaller child.
    pub(super) smaller_child: usize,
    /// The least `max_features` with which its feature would have been drawn.
    pub(super) features_needed: usize,
}

/// A feature, and how many were drawn before it.
#[derive(Clone, Copy, Default)]
struct Drawn {
    feature: usize,
    turn: usize,
}

/// The best split so far. Of equal ones, that of the feature drawn first is kept.
#[derive(Default)]
struct BestSoFar {
    best: Option<(Drawn, NodeSplit)>,
    /// The turn of the first feature that varies.
    first_varying: Option<usize>,
}

impl BestSoFar {
    #[inline(always)]
    fn enter(&mut self, drawn: Drawn, split: NodeSplit) {
        let beats = |(best_drawn, best): &(Drawn, NodeSplit)| {
            split.gain > best.gain || (split.gain == best.gain && drawn.turn < best_drawn.turn)
        };
        if self.best.as_ref().is_none_or(beats) {
            self.best = Some((drawn, split));
        }
    }
}

/// The search for splits, with its scratch space.
pub(super) struct SplitFinder<'a> {
    columns: &'a [SortedColumn],
    cuts: CutRule,
    cx: &'a Context,
    features: FeatureDraw,
    order: Order,
    small_node: SmallNode,
    /// The features in the small node's lanes, and their ranks.
    lanes: Vec<Drawn>,
    lane_ranks: Vec<&'a [u32]>,
    random_cut: RandomCut,
    levels: LevelSearch,
    gains: Vec<f32>,
}

impl<'a> SplitFinder<'a> {
    pub(super) fn new(training: &'a Training, cuts: CutRule, cx: &'a Context) -> Self {
        let rows = training.target.len();
        Self {
            columns: &training.columns,
            cuts,
            cx,
            features: FeatureDraw::new(training.columns.len()),
            order: Order::new(rows),
            small_node: SmallNode::new(),
            lanes: Vec::with_capacity(LANES),
            lane_ranks: Vec::with_capacity(LANES),
            random_cut: RandomCut::new(if cuts == CutRule::Random { rows } else { 0 }),
            levels: LevelSearch::default(),
            gains: vec![0.0; rows.next_multiple_of(GAINS_IN_STEP)],
        }
    }

    /// The best split of the node that `impurity` holds, among `max_features` features. If none of those varies,
    /// drawing goes on until one does.
    pub(super) fn choose(
        &mut self,
        rows: &[u32],
        impurity: &mut Impurity,
        shape: &GrowthLimits,
        draws: Draws,
    ) -> Result<Option<Choice>> {
        let min_leaf = shape.min_samples_leaf;
        let is_small = self.cuts == CutRule::Best
            && impurity.is_variance()
            && self.small_node.pays(rows.len(), shape.max_features);
        let mut so_far = BestSoFar::default();
        let mut feature_draws = draws;
        self.features.restart();
        for turn in 0.. {
            if turn >= shape.max_features && so_far.first_varying.is_some() {
                break;
            }
            let Some(feature) = self.features.next(&mut feature_draws) else { break };
            let (drawn, column) = (Drawn { feature, turn }, &self.columns[feature]);
            if !column.varies_in(rows) {
                continue;
            }
            if is_small && column.levels.is_none() && !column.is_missing_in(rows) {
                self.lane_ranks.push(column.ranks());
                self.lanes.push(drawn);
                if self.lanes.len() == LANES {
                    self.search_lanes(rows, impurity, min_leaf, &mut so_far);
                }
            } else {
                self.cx.check()?;
                match self.search(column, rows, impurity, min_leaf, draws.branch(turn)) {
                    Offer::Constant => continue,
                    Offer::NodeSplit(split) if smaller_child(&split, rows) >= min_leaf => {
                        so_far.enter(drawn, split);
                    }
                    Offer::NodeSplit(_) | Offer::Unusable => {}
                }
            }
            so_far.first_varying.get_or_insert(turn);
        }
        self.search_lanes(rows, impurity, min_leaf, &mut so_far);

        let Some((Drawn { feature, turn }, split)) = so_far.best else { return Ok(None) };
        Ok(Some(Choice {
            highest_left_rank: match split.cut {
                Cut::Between(lower, _) => Some(lower),
                Cut::By(_) => None,
            },
            smaller_child: smaller_child(&split, rows),
            features_needed: if so_far.first_varying == Some(turn) { 1 } else { turn + 1 },
            question: split.question(feature, &self.columns[feature], rows.len()),
        }))
    }

    fn search(
        &mut self,
        column: &SortedColumn,
        rows: &[u32],
        impurity: &mut Impurity,
        min_leaf: usize,
        draws: Draws,
    ) -> Offer {
        let Self { order, levels, gains, .. } = self;
        if self.cuts == CutRule::Random && column.levels.is_none() {
            return self.random_cut.draw(column, rows, impurity, draws, gains);
        }
        order.sort(column, rows, impurity.samples());
        if column.levels.is_none() {
            return best_cut(column, order, impurity, min_leaf, gains);
        }
        match self.cuts {
            CutRule::Best => levels.best(column, order, impurity, min_leaf, draws, gains),
            CutRule::Random => levels.random(column, order, impurity, draws, gains),
        }
    }

    /// Searches the features that wait in the small node's lanes, and empties those.
    fn search_lanes(
        &mut self,
        rows: &[u32],
        impurity: &Impurity,
        min_leaf: usize,
        so_far: &mut BestSoFar,
    ) {
        if self.lanes.is_empty() {
            return;
        }
        self.small_node.load(&self.lane_ranks, rows);
        if let Some((lane, split)) = self.small_node.best(self.lanes.len(), impurity, min_leaf) {
            so_far.enter(self.lanes[lane], split);
        }
        self.lanes.clear();
        self.lane_ranks.clear();
    }
}

fn smaller_child(split: &NodeSplit, rows: &[u32]) -> usize {
    split.left_rows.min(rows.len() - split.left_rows)
}
