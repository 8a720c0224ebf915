//! The nodes of all the trees on one training set that measure and limit their splits alike.
//!
//! A forest's fast search screens the features. The few that come near the best then go to the
//! [`ExactSearch`], whose arithmetic is slow. Both remember what they found.

use std::collections::BTreeMap;
use std::ops::Range;

use nestcv_core::{Context, Result};

use super::arithmetic::{ExactSearch, Threshold, Totals, are_apart};
use crate::trees::draws::Draws;
use crate::trees::forest::bagging::Bagging;
use crate::trees::forest::best_cut::best_cut;
use crate::trees::forest::impurity::{GAINS_IN_STEP, Impurity};
use crate::trees::forest::node_target::NodeTarget;
use crate::trees::forest::order::Order;
use crate::trees::forest::row_lists::RowLists;
use crate::trees::forest::settings::TreeMethod;
use crate::trees::forest::split::{Cut, NodeSplit, Offer};
use crate::trees::forest::training::Training;
use crate::trees::tree::{Question, Term};

/// A screened gain below this share of the best is not the best in any rounding.
const NEAR: f32 = 0.9999;

/// What rounding can make of a gain of 0.
const NOISE: f32 = 1e-9;

/// Smaller nodes are many and quick to search, so what was found in them is not kept.
const FEWEST_ROWS_REMEMBERED: usize = 12;

/// What a set of nodes may hold before the next tree starts a new one.
const MOST_BYTES: usize = 64 << 20;

/// What screening a feature of a node has shown.
#[derive(Clone, Copy, PartialEq)]
enum Screened {
    NotYet,
    Constant,
    /// It varies, but every threshold would leave a child with too few rows.
    Unusable,
    Gain(f32),
    /// Its best threshold parts cells that count as tied, so only the exact search can tell.
    Unclear,
}

/// Some rows that a sequence of splits leads to.
pub(super) struct Node {
    rows: Range<usize>,
    pub(super) totals: Totals,
    pub(super) impurity: f64,
    pub(super) is_pure: bool,
    /// What it predicts as a leaf.
    pub(super) terms: Vec<Term>,
    screened: Vec<Screened>,
    /// By feature: its best threshold, and the children that this gives.
    thresholds: BTreeMap<usize, Option<Threshold>>,
    children: BTreeMap<u32, [usize; 2]>,
}

impl Node {
    pub(super) fn row_count(&self) -> usize {
        self.rows.len()
    }
}

/// Every node that any tree has reached so far, by number.
pub(super) struct Nodes<'a> {
    training: &'a Training<'a>,
    min_leaf: usize,
    cx: &'a Context,
    nodes: Vec<Node>,
    rows: RowLists,
    bytes: usize,
    exact: ExactSearch<'a>,
    target: NodeTarget<'a>,
    /// The samples of the node that was screened last, and its number.
    impurity: Impurity,
    sampled: Option<usize>,
    order: Order,
    gains: Vec<f32>,
}

impl<'a> Nodes<'a> {
    pub(super) const ROOT: usize = 0;

    pub(super) fn new(
        training: &'a Training,
        method: &TreeMethod,
        min_leaf: usize,
        cx: &'a Context,
    ) -> Result<Self> {
        let (truth, rows) = (training.target, training.target.len());
        let mut target = NodeTarget::new(truth, method.criterion);
        target.draw_bag(&Bagging::new(truth, &method.bag)?, Draws::new(0));
        let mut nodes = Self {
            training,
            min_leaf,
            cx,
            nodes: Vec::new(),
            rows: RowLists::default(),
            bytes: 0,
            exact: ExactSearch::new(
                truth,
                method.bag.class_weight.weights(truth)?,
                method.criterion,
            ),
            target,
            impurity: Impurity::default(),
            sampled: None,
            order: Order::new(rows),
            gains: vec![0.0; rows.next_multiple_of(GAINS_IN_STEP)],
        };
        let root = nodes.rows.restart(rows, |_| true);
        nodes.add(root);
        Ok(nodes)
    }

    pub(super) fn get(&self, node: usize) -> &Node {
        &self.nodes[node]
    }

    pub(super) fn features(&self) -> usize {
        self.training.columns.len()
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes > MOST_BYTES
    }

    fn add(&mut self, range: Range<usize>) -> usize {
        let rows = self.rows.get(&range);
        let totals = self.exact.totals(rows);
        let impurity = self.exact.impurity(&totals);
        let is_pure = !self.target.visit(rows) || impurity <= f64::EPSILON;
        self.bytes += 4 * size_of::<Node>() + size_of_val(rows);
        self.nodes.push(Node {
            rows: range,
            totals,
            impurity,
            is_pure,
            terms: self.target.terms().to_vec(),
            screened: Vec::new(),
            thresholds: BTreeMap::new(),
            children: BTreeMap::new(),
        });
        self.nodes.len() - 1
    }

    /// Whether a feature varies in a node.
    pub(super) fn varies(&mut self, node: usize, feature: usize) -> Result<bool> {
        if self.nodes[node].screened.is_empty() {
            self.nodes[node].screened = vec![Screened::NotYet; self.features()];
            self.bytes += self.features() * size_of::<Screened>();
        }
        if self.nodes[node].screened[feature] == Screened::NotYet {
            self.cx.check()?;
            self.nodes[node].screened[feature] = self.screen(node, feature);
        }
        Ok(self.nodes[node].screened[feature] != Screened::Constant)
    }

    fn screen(&mut self, node: usize, feature: usize) -> Screened {
        let (rows, column) =
            (self.rows.get(&self.nodes[node].rows), &self.training.columns[feature]);
        if !column.varies_in(rows) {
            return Screened::Constant;
        }
        if self.sampled.replace(node) != Some(node) {
            self.target.visit(rows);
            self.target.sample(rows, &mut self.impurity);
        }
        if let Some([lower, upper]) = column.two_values()
            && are_apart(lower, upper)
        {
            // A flag has one threshold, which takes no sorting to find.
            let ranks = column.ranks();
            let is_lower = rows.iter().map(|&row| ranks[row as usize] == 0);
            let (gain, left) = self.impurity.gain_of_sides(is_lower, &mut self.gains);
            let is_allowed = left.min(rows.len() - left) >= self.min_leaf;
            return if is_allowed { Screened::Gain(gain) } else { Screened::Unusable };
        }
        self.order.sort(column, rows, self.impurity.samples());
        let apart = |lower: u32, upper: u32| {
            are_apart(column.cells()[lower as usize], column.cells()[upper as usize])
        };
        if !apart(self.order.ranks()[0], self.order.ranks()[rows.len() - 1]) {
            return Screened::Constant;
        }
        match best_cut(column, &mut self.order, &mut self.impurity, self.min_leaf, &mut self.gains)
        {
            Offer::NodeSplit(NodeSplit { gain, cut: Cut::Between(lower, upper), .. })
                if apart(lower, upper) =>
            {
                Screened::Gain(gain)
            }
            Offer::NodeSplit(_) => Screened::Unclear,
            Offer::Constant | Offer::Unusable => Screened::Unusable,
        }
    }

    /// The first of the best splits of a node by the `drawn` features, which [vary](Self::varies).
    pub(super) fn best_question(&mut self, node: usize, drawn: &[usize]) -> Option<Question> {
        let Node { rows, totals, screened, thresholds, .. } = &mut self.nodes[node];
        let rows = self.rows.get(rows);
        let is_remembered = rows.len() >= FEWEST_ROWS_REMEMBERED;
        let mut most = 0.0_f32;
        for &feature in drawn {
            if let Screened::Gain(gain) = screened[feature] {
                most = most.max(gain);
            }
        }
        let is_finalist = |&&feature: &&usize| match screened[feature] {
            Screened::Gain(gain) => gain >= NEAR * most - NOISE,
            other => other == Screened::Unclear,
        };
        let mut best: Option<Threshold> = None;
        for &feature in drawn.iter().filter(is_finalist) {
            let column = (feature, &self.training.columns[feature]);
            let mut search = || self.exact.best_threshold(column, rows, totals, self.min_leaf);
            let found = if is_remembered {
                thresholds.entry(feature).or_insert_with(search).clone()
            } else {
                search()
            };
            if found.as_ref().map(|it| it.merit) > best.as_ref().map(|it| it.merit) {
                best = found;
            }
        }
        if !is_remembered {
            self.bytes -= size_of_val(std::mem::take(screened).as_slice());
        }
        best.map(|threshold| threshold.question)
    }

    /// The left and right children that a node's [best question](Self::best_question) gives.
    pub(super) fn children(&mut self, node: usize, question: &Question) -> [usize; 2] {
        if let Some(&children) = self.nodes[node].children.get(&question.feature) {
            return children;
        }
        let column = &self.training.columns[question.feature as usize];
        let goes_left =
            |row: usize| question.goes_left(column.cells()[column.ranks()[row] as usize]);
        let copy = self.rows.copy(&self.nodes[node].rows);
        let children = self.rows.split(copy, goes_left).map(|rows| self.add(rows));
        self.nodes[node].children.insert(question.feature, children);
        children
    }
}
