//! Grows one tree for several shapes at once. A shape is one candidate's [`GrowthLimits`].
//!
//! A node is searched for the least limited shape that has it. Every shape that allows the split
//! which is found would have found the same, and goes on down. The others search the node again.

use std::ops::Range;

use nestcv_core::{Context, Result};

use super::bagging::Bagging;
use super::impurity::Impurity;
use super::node_target::NodeTarget;
use super::row_lists::RowLists;
use super::settings::{GrowthLimits, TreeMethod};
use super::splitter::SplitFinder;
use super::training::Training;
use crate::trees::draws::Draws;
use crate::trees::tree::{Question, Term};

/// The streams that branch from a node's draws. Those from 0 up belong to the features drawn.
const CHILD_DRAWS: [usize; 2] = [1 << 30, (1 << 30) + 1];
const BAG_DRAWS: usize = (1 << 30) + 2;

/// Some of the shapes that are grown together, by their indices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ShapeSet(u64);

impl ShapeSet {
    /// The most shapes that can be grown together.
    pub(super) const CAPACITY: usize = 64;

    /// The first `count` shapes, of which there is at least one.
    pub(super) fn first(count: usize) -> Self {
        Self(u64::MAX >> (Self::CAPACITY - count))
    }

    #[inline(always)]
    pub(super) fn iter(self) -> impl Iterator<Item = usize> {
        let mut bits = self.0;
        std::iter::from_fn(move || {
            let index = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some(index)
        })
    }

    /// The shapes that pass the test, and the rest.
    #[inline(always)]
    pub(super) fn partition(self, test: impl Fn(usize) -> bool) -> (Self, Self) {
        let mut passed = 0;
        for index in self.iter() {
            passed |= u64::from(test(index)) << index;
        }
        (Self(passed), Self(self.0 & !passed))
    }

    fn is_empty(self) -> bool {
        self.0 == 0
    }
}

/// Receives a tree as it grows.
pub(super) trait Visitor {
    /// The visitor's own record of a node.
    type Node;

    /// The node is a leaf for these shapes. Others may still split it.
    fn leaf(&mut self, node: &Self::Node, shapes: ShapeSet, terms: &[Term]);

    /// Splits the node, and returns those of its left and right children that are worth growing.
    fn split(&mut self, node: Self::Node, question: Question) -> [Option<Self::Node>; 2];

    /// A copy of a node that is not yet split, for shapes that will split it in another way.
    fn copy(&mut self, node: &Self::Node) -> Self::Node;
}

/// A node that waits to be grown.
struct Pending<Node> {
    node: Node,
    /// A range of the grower's rows.
    rows: Range<usize>,
    depth: usize,
    draws: Draws,
    shapes: ShapeSet,
}

/// Grows trees one after another, reusing its memory.
pub(super) struct TreeGrower<'a> {
    training: &'a Training<'a>,
    bagging: &'a Bagging<'a>,
    seed: u64,
    cx: &'a Context,
    target: NodeTarget<'a>,
    impurity: Impurity,
    splitter: SplitFinder<'a>,
    rows: RowLists,
}

impl<'a> TreeGrower<'a> {
    pub(super) fn new(
        training: &'a Training,
        method: &TreeMethod,
        bagging: &'a Bagging,
        cx: &'a Context,
    ) -> Self {
        Self {
            training,
            bagging,
            seed: method.seed,
            cx,
            target: NodeTarget::new(training.target, method.criterion),
            impurity: Impurity::default(),
            splitter: SplitFinder::new(training, method.cuts, cx),
            rows: RowLists::default(),
        }
    }

    /// Grows tree number `tree` from `root`, for the `wanted` shapes.
    pub(super) fn grow<V: Visitor>(
        &mut self,
        tree: usize,
        shapes: &[GrowthLimits],
        wanted: ShapeSet,
        visitor: &mut V,
        root: V::Node,
    ) -> Result<()> {
        let draws = Draws::new(self.seed).branch(tree);
        self.target.draw_bag(self.bagging, draws.branch(BAG_DRAWS));
        let counts = &self.target.row_counts;
        let rows = self.rows.restart(counts.len(), |row| counts[row] > 0);
        let mut stack = vec![Pending { node: root, rows, depth: 0, draws, shapes: wanted }];
        while let Some(pending) = stack.pop() {
            self.cx.check()?;
            self.grow_node(pending, shapes, visitor, &mut stack)?;
        }
        Ok(())
    }

    fn grow_node<V: Visitor>(
        &mut self,
        pending: Pending<V::Node>,
        shapes: &[GrowthLimits],
        visitor: &mut V,
        stack: &mut Vec<Pending<V::Node>>,
    ) -> Result<()> {
        let Pending { node, rows: range, depth, draws, .. } = pending;
        let rows = self.rows.get(&range);
        if !self.target.visit(rows) {
            visitor.leaf(&node, pending.shapes, self.target.terms());
            return Ok(());
        }
        let (growing, stopped) =
            pending.shapes.partition(|i| shapes[i].may_split(depth, rows.len()));
        if !stopped.is_empty() {
            visitor.leaf(&node, stopped, self.target.terms());
        }
        let Some(searched) = growing.iter().next().map(|i| &shapes[i]) else { return Ok(()) };

        self.target.sample(rows, &mut self.impurity);
        let choice = self.splitter.choose(rows, &mut self.impurity, searched, draws)?;
        let (agreeing, others) = growing.partition(|i| {
            let shape = &shapes[i];
            let allows = choice.as_ref().is_none_or(|choice| {
                shape.min_samples_leaf <= choice.smaller_child
                    && shape.max_features >= choice.features_needed
            });
            allows && shape.searches_within(searched)
        });
        if !others.is_empty() {
            let (node, rows) = (visitor.copy(&node), self.rows.copy(&range));
            stack.push(Pending { node, rows, depth, draws, shapes: others });
        }
        let Some(choice) = choice else {
            visitor.leaf(&node, agreeing, self.target.terms());
            return Ok(());
        };

        let column = &self.training.columns[choice.question.feature as usize];
        let (question, ranks) = (&choice.question, column.ranks());
        let sides = if let Some(highest) = choice.highest_left_rank {
            // This spares a load of each row's cell, which on long tables misses the cache.
            let also_left = if question.missing_left { column.missing } else { highest };
            self.rows.split(range, |row| (ranks[row] <= highest) | (ranks[row] == also_left))
        } else {
            self.rows.split(range, |row| question.goes_left(column.cells()[ranks[row] as usize]))
        };
        let children = visitor.split(node, choice.question);
        for ((child, rows), stream) in children.into_iter().zip(sides).zip(CHILD_DRAWS) {
            if let Some(node) = child {
                let draws = draws.branch(stream);
                stack.push(Pending { node, rows, depth: depth + 1, draws, shapes: agreeing });
            }
        }
        Ok(())
    }
}
