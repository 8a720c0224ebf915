//! Growing one tree, always by the split that gains most.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use nestcv_core::{Context, Result};

use super::bins::BinnedTable;
use super::feature::{Feature, Sides};
use super::loss::Derivatives;
use super::partition::{RoundRows, RowsByNode, Span};
use super::search::{Found, Kept, OpenNode, Searcher, SplitSearch};
use super::settings::RoundSettings;
use super::split::{BinSplit, Scorer};
use super::sums::{Layout, Packed, Sums};
use super::tie_breaker::{TieBreaker, newton_step};
use crate::trees::draws::Draws;
use crate::trees::tree::{Term, Tree};

/// A node of the tree in hand.
struct Place<'a, const WORDS: usize> {
    span: Span,
    sums: Sums,
    depth: usize,
    state: State<'a, WORDS>,
}

enum State<'a, const WORDS: usize> {
    Leaf,
    /// A leaf that would gain by this split.
    Open(BinSplit<'a>, Option<Kept<WORDS>>),
    /// The right child follows the `left` one.
    Branch {
        feature: &'a Feature,
        sides: Box<Sides>,
        left: usize,
    },
}

/// Grows one tree after another in the same memory.
pub(super) struct Grower<'a, const WORDS: usize> {
    settings: RoundSettings,
    layout: Layout<WORDS>,
    /// What the next tree is fitted to.
    pub(super) derivatives: Derivatives,
    packed: Vec<Packed<WORDS>>,
    partition: RowsByNode,
    searcher: Searcher<WORDS>,
    tie_breaker: Option<TieBreaker>,
    places: Vec<Place<'a, WORDS>>,
    /// The open leaves by gain, the oldest first on a tie. Positive numbers sort as their bits do.
    open: BinaryHeap<(u64, Reverse<usize>)>,
}

impl<'a, const WORDS: usize> Grower<'a, WORDS> {
    pub(super) fn new(
        settings: RoundSettings,
        layout: Layout<WORDS>,
        rows: usize,
        features: usize,
    ) -> Self {
        Self {
            settings,
            layout,
            derivatives: Derivatives::new(rows),
            packed: vec![Packed::ZERO; rows],
            partition: RowsByNode::default(),
            searcher: Searcher::new(features, settings.drawn_features),
            tie_breaker: settings.ties.follow_scikit_learn().then(|| TieBreaker::new(settings)),
            places: Vec::new(),
            open: BinaryHeap::new(),
        }
    }

    /// Grows a tree on the derivatives of the sample.
    pub(super) fn grow(
        &mut self,
        table: &BinnedTable<'a>,
        sample: &RoundRows,
        draws: Draws,
        cx: &Context,
    ) -> Result<()> {
        let RoundSettings { max_leaves, max_depth, .. } = self.settings;
        let Derivatives { gradients, hessians } = &self.derivatives;
        let scale = self.layout.pack(gradients, hessians, &mut self.packed);
        let scorer = Scorer::new(self.layout, scale, self.settings);

        self.clear();
        let span = self.partition.restart(sample);
        let sums = self.sum(&span);
        self.places.push(Place { span, sums, depth: 0, state: State::Leaf });
        let search = SplitSearch { table, packed: &self.packed, scorer, cx };
        let root = OpenNode { rows: self.partition.sampled(&self.places[0].span), sums, draws };
        let found = self.searcher.alone(&search, &root);
        self.consider(0, found, &scorer);

        let mut leaves = 1;
        while leaves < max_leaves
            && let Some((_, Reverse(parent))) = self.open.pop()
        {
            cx.check()?;
            let (children, kept) = self.split(parent);
            leaves += 1;
            if leaves == max_leaves || self.places[children[0]].depth == max_depth {
                self.searcher.recycle(kept);
                continue;
            }
            let nodes = children.map(|child| {
                let Place { span, sums, .. } = &self.places[child];
                OpenNode {
                    rows: self.partition.sampled(span),
                    sums: *sums,
                    draws: draws.branch(child),
                }
            });
            let search = SplitSearch { table, packed: &self.packed, scorer, cx };
            let found = self.searcher.children(&search, &nodes, kept);
            for (child, found) in children.into_iter().zip(found) {
                self.consider(child, found, &scorer);
            }
        }
        cx.check()
    }

    fn clear(&mut self) {
        self.open.clear();
        for place in self.places.drain(..) {
            if let State::Open(_, kept) = place.state {
                self.searcher.recycle(kept);
            }
        }
    }

    fn sum(&self, span: &Span) -> Sums {
        let mut sum = Packed::ZERO;
        for &row in self.partition.sampled(span) {
            sum += self.packed[row as usize];
        }
        self.layout.unpack(&sum.0)
    }

    /// Opens a leaf if its best split gains anything.
    fn consider(&mut self, leaf: usize, found: Found<'a, WORDS>, scorer: &Scorer<WORDS>) {
        let place = &mut self.places[leaf];
        let (splits, is_root) = (found.splits, leaf == 0);
        let best = match &mut self.tie_breaker {
            Some(tie_breaker) => {
                let rows = self.partition.sampled(&place.span);
                tie_breaker.best(&splits.close_features(), rows, &self.derivatives, is_root)
            }
            None => splits.best.map(|split| (split, scorer.gain(&split, place.sums, is_root))),
        };
        if let Some((split, gain)) = best
            && gain > 0.0
        {
            place.state = State::Open(split, found.kept);
            self.open.push((gain.to_bits(), Reverse(leaf)));
        } else {
            self.searcher.recycle(found.kept);
        }
    }

    /// Splits an open leaf. Returns its children, the smaller first, and its histograms.
    fn split(&mut self, parent: usize) -> ([usize; 2], Option<Kept<WORDS>>) {
        let left = self.places.len();
        let place = &mut self.places[parent];
        let State::Open(split, kept) = std::mem::replace(&mut place.state, State::Leaf) else {
            unreachable!("only open leaves are queued");
        };
        let mut sides = Box::new(split.sides());
        let spans = self.partition.split(&place.span, split.feature, &mut sides);
        place.state = State::Branch { feature: split.feature, sides, left };
        let (total, depth) = (place.sums, place.depth + 1);

        let sizes = spans.each_ref().map(|span| self.partition.sampled(span).len());
        let smaller = usize::from(sizes[1] < sizes[0]);
        let of_smaller = self.sum(&spans[smaller]);
        for (side, span) in spans.into_iter().enumerate() {
            let sums = if side == smaller { of_smaller } else { total - of_smaller };
            self.places.push(Place { span, sums, depth, state: State::Leaf });
        }
        ([left + smaller, left + 1 - smaller], kept)
    }

    /// A leaf's Newton step, times the learning rate. As in scikit-learn, a lone root takes none.
    fn value(&self, leaf: &Place<WORDS>) -> f64 {
        if leaf.depth == 0 {
            return 0.0;
        }
        let (mut gradient, mut hessian) = (0.0, 0.0);
        for &row in self.partition.sampled(&leaf.span) {
            gradient += self.derivatives.gradients[row as usize];
            hessian += self.derivatives.hessians[row as usize];
        }
        newton_step(gradient, hessian, self.settings.l2) * self.settings.learning_rate
    }

    /// Adds the latest tree to the score of every row.
    pub(super) fn add_to(&self, scores: &mut [f64]) {
        for place in &self.places {
            if !matches!(place.state, State::Branch { .. }) {
                let value = self.value(place);
                for rows in
                    [self.partition.sampled(&place.span), self.partition.others(&place.span)]
                {
                    for &row in rows {
                        scores[row as usize] += value;
                    }
                }
            }
        }
    }

    /// The latest tree, in terms of raw cells.
    pub(super) fn tree(&self) -> Tree {
        let mut tree = Tree::new();
        let mut nodes = vec![Tree::ROOT; self.places.len()];
        for (at, place) in self.places.iter().enumerate() {
            if let State::Branch { feature, sides, left } = &place.state {
                let (question, is_mirrored) = feature.question(sides);
                let mut children = tree.split(nodes[at], question);
                if is_mirrored {
                    children.reverse();
                }
                nodes[*left..*left + 2].copy_from_slice(&children);
            } else {
                tree.set_leaf(nodes[at], &[Term { output: 0, amount: self.value(place) }]);
            }
        }
        tree.shrink_to_fit();
        tree
    }
}
