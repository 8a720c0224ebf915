//! Finding the best split of a node among all features, with as little summing as possible.
//!
//! Sums are exact, so the way that is taken to a histogram changes nothing but the time.

use nestcv_core::Context;
use rayon::prelude::*;

use super::bins::{BinBlock, BinnedTable, LANES};
use super::feature::Feature;
use super::histogram::{Bin, Histogram, subtract};
use super::split::{BestSplits, Scorer};
use super::sums::{Packed, Sums};
use crate::trees::draws::{Draws, FeatureDraw};

/// The additions, about 50 microseconds' worth, from which a node is shared between threads.
const ADDITIONS_FOR_THREADS: usize = 200_000;

/// If at most one feature in this many is drawn, summing those alone beats whole blocks and
/// subtraction.
const FEW_FEATURES: usize = 3;

/// A node's histogram of each block, kept so that only its smaller child need be summed.
pub(super) type Kept<const WORDS: usize> = Vec<Vec<Bin<WORDS>>>;

/// A node whose best split is wanted.
pub(super) struct OpenNode<'n> {
    pub(super) rows: &'n [u32],
    pub(super) sums: Sums,
    pub(super) draws: Draws,
}

/// What a search found out about a node.
#[derive(Default)]
pub(super) struct Found<'a, const WORDS: usize> {
    pub(super) splits: BestSplits<'a>,
    pub(super) kept: Option<Kept<WORDS>>,
}

/// What all the nodes of one tree have in common.
pub(super) struct SplitSearch<'s, 'a, const WORDS: usize> {
    pub(super) table: &'s BinnedTable<'a>,
    pub(super) packed: &'s [Packed<WORDS>],
    pub(super) scorer: Scorer<WORDS>,
    /// Once this is cancelled, what is found is incomplete.
    pub(super) cx: &'s Context,
}

/// Searches one node after another in the same memory.
pub(super) struct Searcher<const WORDS: usize> {
    features: usize,
    drawn_features: usize,
    draw: FeatureDraw,
    room: Histogram<WORDS>,
    spare: Vec<Kept<WORDS>>,
}

impl<const WORDS: usize> Searcher<WORDS> {
    pub(super) fn new(features: usize, drawn_features: usize) -> Self {
        let draw = FeatureDraw::new(features);
        Self { features, drawn_features, draw, room: Histogram::new(), spare: Vec::new() }
    }

    /// Searches a node by itself.
    pub(super) fn alone<'a>(
        &mut self,
        search: &SplitSearch<'_, 'a, WORDS>,
        node: &OpenNode,
    ) -> Found<'a, WORDS> {
        if !search.scorer.can_split(node.sums) {
            return Found::default();
        }
        if self.drawn_features * FEW_FEATURES <= self.features {
            return Found { splits: self.by_features(search, node), kept: None };
        }
        let [found, _] = self.by_blocks(search, node, None);
        found
    }

    /// Searches two siblings, the smaller first, with the help of their parent's histograms.
    pub(super) fn children<'a>(
        &mut self,
        search: &SplitSearch<'_, 'a, WORDS>,
        [smaller, larger]: &[OpenNode; 2],
        parent: Option<Kept<WORDS>>,
    ) -> [Found<'a, WORDS>; 2] {
        match parent {
            Some(parent) if search.scorer.can_split(larger.sums) => {
                self.by_blocks(search, smaller, Some((larger, parent)))
            }
            _ => {
                self.recycle(parent);
                [self.alone(search, smaller), self.alone(search, larger)]
            }
        }
    }

    /// Takes back histograms that are no longer needed.
    pub(super) fn recycle(&mut self, kept: Option<Kept<WORDS>>) {
        self.spare.extend(kept);
    }

    /// Sums a node's rows block by block. A sibling's histograms are its parent's less those.
    fn by_blocks<'a>(
        &mut self,
        search: &SplitSearch<'_, 'a, WORDS>,
        node: &OpenNode,
        sibling: Option<(&OpenNode, Kept<WORDS>)>,
    ) -> [Found<'a, WORDS>; 2] {
        let blocks = &search.table.blocks;
        let (sibling, mut parent) = sibling.unzip();
        let drawn = self.mask(node);
        let drawn_for_sibling = sibling.and_then(|sibling| self.mask(sibling));
        // With fewer rows than bins, summing both children is quicker than keeping the histograms.
        let bins: usize = blocks.iter().map(|block| block.bin_count).sum();
        let mut kept = (node.rows.len() * blocks.len() >= bins).then(|| {
            let mut kept = self.spare.pop().unwrap_or_default();
            kept.resize(blocks.len(), Vec::new());
            kept
        });

        let (mut copies, mut parents) = (kept.iter_mut().flatten(), parent.iter_mut().flatten());
        let tasks = blocks.iter().map(|block| (block, copies.next(), parents.next()));
        let [own, other] = self.run(tasks, node, search.cx, |(block, copy, parent), room| {
            let histogram = room.of_block(block, node.rows, search.packed);
            let own = best(search, histogram, block, node, drawn.as_deref());
            if let Some(copy) = copy {
                histogram.clone_into(copy);
            }
            let Some((sibling, parent)) = sibling.zip(parent) else {
                return [own, BestSplits::default()];
            };
            subtract(parent, histogram);
            [own, best(search, parent, block, sibling, drawn_for_sibling.as_deref())]
        });
        [Found { splits: own, kept }, Found { splits: other, kept: parent }]
    }

    /// Sums a node's rows for the drawn features only.
    fn by_features<'a>(
        &mut self,
        search: &SplitSearch<'_, 'a, WORDS>,
        node: &OpenNode,
    ) -> BestSplits<'a> {
        let features: Vec<_> = self.columns(node).map(|at| search.table.features[at]).collect();
        let [best, _] = self.run(features.chunks(LANES), node, search.cx, |features, room| {
            let histogram = room.of_features(features, node.rows, search.packed);
            [search.scorer.best(histogram, features, node.sums, |_| true), BestSplits::default()]
        });
        best
    }

    /// The columns that may split a node.
    fn columns(&mut self, node: &OpenNode) -> impl Iterator<Item = usize> {
        let (mut draws, draw) = (node.draws, &mut self.draw);
        draw.restart();
        std::iter::from_fn(move || draw.next(&mut draws)).take(self.drawn_features)
    }

    /// Whether each column may split a node, unless all may.
    fn mask(&mut self, node: &OpenNode) -> Option<Vec<bool>> {
        if self.drawn_features == self.features {
            return None;
        }
        let mut mask = vec![false; self.features];
        for column in self.columns(node) {
            mask[column] = true;
        }
        Some(mask)
    }

    /// The best splits of all the tasks, which go to other threads if they are large enough.
    fn run<'a, T: Send>(
        &mut self,
        tasks: impl ExactSizeIterator<Item = T>,
        node: &OpenNode,
        cx: &Context,
        work: impl Fn(T, &mut Histogram<WORDS>) -> Pair<'a> + Sync,
    ) -> Pair<'a> {
        let better = |mut all: Pair<'a>, more: Pair<'a>| {
            for (all, more) in all.iter_mut().zip(more) {
                all.merge(more);
            }
            all
        };
        // Searching a feature's bins takes about as long as summing 256 rows.
        if tasks.len() * LANES * (node.rows.len() + 256) < ADDITIONS_FOR_THREADS {
            return tasks.map(|task| work(task, &mut self.room)).fold(Pair::default(), better);
        }
        let tasks = tasks.collect::<Vec<_>>().into_par_iter().filter(|_| cx.check().is_ok());
        tasks.map_init(Histogram::new, |room, task| work(task, room)).reduce(Pair::default, better)
    }
}

/// The best splits of a node and of its sibling.
type Pair<'a> = [BestSplits<'a>; 2];

fn best<'a, const WORDS: usize>(
    search: &SplitSearch<'_, 'a, WORDS>,
    histogram: &[Bin<WORDS>],
    block: &BinBlock<'a>,
    node: &OpenNode,
    mask: Option<&[bool]>,
) -> BestSplits<'a> {
    if !search.scorer.can_split(node.sums) {
        return BestSplits::default();
    }
    let is_drawn = |feature: &Feature| mask.is_none_or(|mask| mask[feature.column]);
    search.scorer.best(histogram, &block.features, node.sums, is_drawn)
}
