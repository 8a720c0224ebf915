//! The best split in a histogram.
//!
//! A leaf with sums G and H lowers the loss by G² / (H + l2), to second order (Chen and Guestrin,
//! 2016). Numbers are tried at every edge, and categories in order of G / (H + 10) (Fisher, 1958).

use nestcv_numeric::order::sort_key;
use nestcv_numeric::vectorized;

use super::bins::LANES;
use super::feature::{Feature, MISSING, Sides, VALUE_BINS};
use super::histogram::Bin;
use super::settings::RoundSettings;
use super::sums::{Layout, Scale, Sums};

/// The least sum of hessians in a leaf.
pub(super) const LEAST_HESSIAN: f64 = 1e-3;

/// A score with this share of the best may, in exact sums, be better.
const CLOSE: f32 = 0.995;

/// What is added to a level's hessian when levels are ordered, and the rows that a level needs.
const LEVEL_SUPPORT: i32 = 10;

/// Which bins of a feature go left.
#[derive(Clone, Copy)]
enum Cut {
    UpTo {
        bin: u8,
        missing_left: bool,
    },
    /// A bit for each bin.
    Among([u64; 4]),
}

/// A way to part a node's rows.
#[derive(Clone, Copy)]
pub(super) struct BinSplit<'a> {
    pub(super) feature: &'a Feature,
    cut: Cut,
    /// See [`Scorer::score`].
    score: f32,
}

impl<'a> BinSplit<'a> {
    /// The split that sends the bins up to this one left. It has no score.
    pub(super) fn up_to(feature: &'a Feature, bin: u8, missing_left: bool) -> Self {
        Self { feature, cut: Cut::UpTo { bin, missing_left }, score: 0.0 }
    }

    pub(super) fn sides(&self) -> Sides {
        let mut sides = [false; VALUE_BINS + 1];
        match self.cut {
            Cut::UpTo { bin, missing_left } => {
                sides[..=usize::from(bin)].fill(true);
                sides[usize::from(MISSING)] = missing_left;
            }
            Cut::Among(bits) => {
                for (bin, side) in sides[..self.feature.bin_count()].iter_mut().enumerate() {
                    *side = bits[bin / 64] >> (bin % 64) & 1 == 1;
                }
            }
        }
        sides
    }
}

/// The best of some splits.
#[derive(Default)]
pub(super) struct BestSplits<'a> {
    /// The one with the highest score, or else with the lowest column.
    pub(super) best: Option<BinSplit<'a>>,
    /// For a tie-breaker, all that were close to the best when they came.
    close: Vec<BinSplit<'a>>,
}

impl<'a> BestSplits<'a> {
    fn enter(&mut self, split: Option<BinSplit<'a>>, keeps_close: bool) {
        let Some(split) = split else { return };
        let beats = |best: BinSplit| {
            let wins_tie = split.score == best.score && split.feature.column < best.feature.column;
            split.score > best.score || wins_tie
        };
        if self.best.is_none_or(beats) {
            self.best = Some(split);
        }
        if keeps_close && self.is_close(&split) {
            self.close.push(split);
        }
    }

    fn is_close(&self, split: &BinSplit) -> bool {
        self.best.is_some_and(|best| split.score >= CLOSE * best.score)
    }

    pub(super) fn merge(&mut self, other: Self) {
        if self.best.is_none() {
            *self = other;
            return;
        }
        self.enter(other.best, false);
        self.close.extend(other.close);
    }

    /// The features that have a split close to the best, in the order of their columns.
    pub(super) fn close_features(&self) -> Vec<&'a Feature> {
        let close = self.close.iter().filter(|split| self.is_close(split));
        let mut features: Vec<_> = close.map(|split| split.feature).collect();
        features.sort_unstable_by_key(|feature| feature.column);
        features.dedup_by_key(|feature| feature.column);
        features
    }
}

/// What every split of one tree is held to, in the tree's units.
#[derive(Clone, Copy)]
pub(super) struct Scorer<const WORDS: usize> {
    layout: Layout<WORDS>,
    l2: f32,
    least_rows: i32,
    least_hessian: i32,
    level_smoothing: f64,
    keeps_close: bool,
}

impl<const WORDS: usize> Scorer<WORDS> {
    pub(super) fn new(layout: Layout<WORDS>, scale: Scale, settings: RoundSettings) -> Self {
        let RoundSettings { l2, min_samples_leaf: least_rows, ties, .. } = settings;
        Self {
            layout,
            // A product of two hessians must stay finite in single precision.
            l2: (l2 * scale.hessian).min(1e18) as f32,
            least_rows: least_rows.try_into().unwrap_or(i32::MAX),
            least_hessian: ((LEAST_HESSIAN * scale.hessian).ceil() as i32).max(1),
            level_smoothing: f64::from(LEVEL_SUPPORT) * scale.hessian,
            keeps_close: ties.follow_scikit_learn(),
        }
    }

    /// Whether a node has enough for two leaves.
    pub(super) fn can_split(&self, node: Sums) -> bool {
        node.rows / 2 >= self.least_rows && node.hessian / 2 >= self.least_hessian
    }

    /// By how much a split lowers the loss. As in scikit-learn, a root has no value to lose.
    pub(super) fn gain(&self, split: &BinSplit, node: Sums, is_root: bool) -> f64 {
        let (l2, hessian) = (f64::from(self.l2), f64::from(node.hessian));
        let squared = f64::from(node.gradient).powi(2);
        let unsplit = if is_root { 0.0 } else { squared / (hessian + l2) };
        f64::from(split.score) / (hessian + 2.0 * l2) + (squared / (hessian + 2.0 * l2) - unsplit)
    }

    /// The part of the gain that varies between the splits of a node, or 0 if a side is too small.
    /// In this form it needs no difference of large squares, and the two sides can trade places.
    #[inline(always)]
    fn score(&self, left: Sums, node: Sums) -> f32 {
        let right = node - left;
        let left_hessian = left.hessian as f32 + self.l2;
        let right_hessian = right.hessian as f32 + self.l2;
        let contrast = left.gradient as f32 * right_hessian - right.gradient as f32 * left_hessian;
        let score = contrast * (contrast / (left_hessian * right_hessian));
        let is_allowed = (left.rows.min(right.rows) >= self.least_rows)
            & (left.hessian.min(right.hessian) >= self.least_hessian);
        if is_allowed { score } else { 0.0 }
    }

    /// The best split of a `node` by those `features` of its histogram that are `drawn`.
    pub(super) fn best<'a>(
        &self,
        histogram: &[Bin<WORDS>],
        features: &[&'a Feature],
        node: Sums,
        drawn: impl Fn(&Feature) -> bool,
    ) -> BestSplits<'a> {
        let missing = &histogram[usize::from(MISSING)];
        let (mut missing_right, mut missing_left) = (None, None);
        let mut splits = BestSplits::default();
        let mut enter = |split| splits.enter(split, self.keeps_close);
        for (lane, &feature) in features.iter().enumerate().filter(|(_, feature)| drawn(feature)) {
            if feature.is_categorical() {
                enter(self.best_levels(histogram, lane, feature, node));
                continue;
            }
            let scan = missing_right.get_or_insert_with(|| self.scan::<false>(histogram, node));
            enter(scan.split(lane, feature, false));
            if self.layout.unpack(&missing.0[lane]).rows > 0 {
                let scan = missing_left.get_or_insert_with(|| self.scan::<true>(histogram, node));
                enter(scan.split(lane, feature, true));
            }
        }
        splits
    }

    /// Tries every edge of every lane. This takes most of the time on a short table.
    fn scan<const MISSING_LEFT: bool>(&self, histogram: &[Bin<WORDS>], node: Sums) -> Scan {
        let scorer = *self;
        vectorized(
            #[inline(always)]
            move || {
                let (mut gradients, mut hessians, mut rows) = ([0; LANES], [0; LANES], [0; LANES]);
                let mut best = Scan { scores: [0.0; LANES], bins: [0; LANES] };
                let first = u32::from(!MISSING_LEFT);
                for (bin, sums) in (first..).zip(&histogram[first as usize..]) {
                    for lane in 0..LANES {
                        let (gradient, hessian) = (gradients[lane], hessians[lane]);
                        let before = Sums { gradient, hessian, rows: rows[lane] };
                        let left = before + scorer.layout.unpack(&sums.0[lane]);
                        (gradients[lane], hessians[lane]) = (left.gradient, left.hessian);
                        rows[lane] = left.rows;
                        let score = scorer.score(left, node);
                        // Empty bins tie. scikit-learn leaves them on the missing cells' side.
                        let so_far = best.scores[lane];
                        let is_better = if MISSING_LEFT { score >= so_far } else { score > so_far };
                        best.scores[lane] = if is_better { score } else { so_far };
                        best.bins[lane] = if is_better { bin } else { best.bins[lane] };
                    }
                }
                best
            },
        )
    }

    /// Sends up to half of the levels left, from either end of their order. Rare levels go right.
    fn best_levels<'a>(
        &self,
        histogram: &[Bin<WORDS>],
        lane: usize,
        feature: &'a Feature,
        node: Sums,
    ) -> Option<BinSplit<'a>> {
        let sums_of = |bin: u8| self.layout.unpack(&histogram[usize::from(bin)].0[lane]);
        let least_support = i64::from(LEVEL_SUPPORT) * i64::from(node.hessian);
        let rows = i64::from(node.rows);
        let mut order = [0; VALUE_BINS + 1];
        let mut levels = 0;
        for bin in (0..=u8::MAX).take(feature.bin_count()) {
            order[levels] = i64::from(bin);
            levels += usize::from(i64::from(sums_of(bin).hessian) * rows >= least_support);
        }
        if levels < 2 {
            return None;
        }
        // Whole numbers sort fastest, so each bin takes the place of its ratio's last digits.
        let order = &mut order[..levels];
        for key in order.iter_mut() {
            let Sums { gradient, hessian, .. } = sums_of(*key as u8);
            let ratio = f64::from(gradient) / (f64::from(hessian) + self.level_smoothing);
            *key |= sort_key(ratio) & !0xff;
        }
        order.sort_unstable();
        let half = levels.div_ceil(2);
        let mut best: Option<BinSplit> = None;
        for most in [half, half - 1] {
            let (mut left, mut score, mut taken) = (Sums::default(), 0.0, 0);
            for (at, &key) in order[..most].iter().enumerate() {
                left = left + sums_of(key as u8);
                let here = self.score(left, node);
                (score, taken) = if here > score { (here, at + 1) } else { (score, taken) };
            }
            if score > best.map_or(0.0, |best| best.score) {
                let mut bits = [0; 4];
                for bin in order[..taken].iter().map(|&key| usize::from(key as u8)) {
                    bits[bin / 64] |= 1 << (bin % 64);
                }
                best = Some(BinSplit { feature, cut: Cut::Among(bits), score });
            }
            order.reverse();
        }
        best
    }
}

/// The best edge in each lane.
struct Scan {
    scores: [f32; LANES],
    bins: [u32; LANES],
}

impl Scan {
    fn split<'a>(
        &self,
        lane: usize,
        feature: &'a Feature,
        missing_left: bool,
    ) -> Option<BinSplit<'a>> {
        let (score, bin) = (self.scores[lane], self.bins[lane] as u8);
        (score > 0.0).then_some(BinSplit { feature, cut: Cut::UpTo { bin, missing_left }, score })
    }
}
