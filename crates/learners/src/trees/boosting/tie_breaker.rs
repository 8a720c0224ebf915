//! Settles close splits as scikit-learn's `HistGradientBoosting` does.
//!
//! In a classifier many splits are equally good, and a different choice among them changes every
//! later tree. scikit-learn keeps derivatives in single precision, so their sums in double
//! precision are exact, and the last bits of its formula for the gain decide. The same formula on
//! the same sums is worked out here, for the few features that the fast search finds near the best.

use super::feature::{Feature, MISSING, VALUE_BINS};
use super::loss::Derivatives;
use super::settings::{RoundSettings, Ties};
use super::split::{BinSplit, LEAST_HESSIAN};

/// The sums over some rows.
#[derive(Clone, Copy, Default)]
struct Totals {
    gradient: f64,
    hessian: f64,
    rows: usize,
}

impl Totals {
    fn add(&mut self, other: Self) {
        self.gradient += other.gradient;
        self.hessian += other.hessian;
        self.rows += other.rows;
    }

    fn without(self, part: Self) -> Self {
        Self {
            gradient: self.gradient - part.gradient,
            hessian: self.hessian - part.hessian,
            rows: self.rows - part.rows,
        }
    }
}

/// The value of a leaf with these sums, before the learning rate.
pub(super) fn newton_step(gradient: f64, hessian: f64, l2: f64) -> f64 {
    -gradient / (hessian + l2 + 1e-15)
}

/// Works on one node after another in the same memory.
pub(super) struct TieBreaker {
    l2: f64,
    min_samples_leaf: usize,
    ties: Ties,
    /// All zeros between uses.
    histogram: Box<[Totals; VALUE_BINS + 1]>,
    /// The bins of a feature that have rows, in order, with their sums. Missing cells are left out.
    occupied: Vec<(u8, Totals)>,
}

impl TieBreaker {
    pub(super) fn new(settings: RoundSettings) -> Self {
        Self {
            l2: settings.l2,
            min_samples_leaf: settings.min_samples_leaf,
            ties: settings.ties,
            histogram: Box::new([Totals::default(); VALUE_BINS + 1]),
            occupied: Vec::new(),
        }
    }

    /// The first of the best splits of a node by these numeric `features`, which are in the order
    /// of their columns, and its gain.
    pub(super) fn best<'a>(
        &mut self,
        features: &[&'a Feature],
        rows: &[u32],
        derivatives: &Derivatives,
        is_root: bool,
    ) -> Option<(BinSplit<'a>, f64)> {
        let mut best: Option<(BinSplit, f64)> = None;
        let mut node = None;
        for &feature in features {
            let missing = self.sum_bins(feature, rows, derivatives);
            let node = *node.get_or_insert_with(|| self.total(missing));
            let unsplit = if is_root { 0.0 } else { self.loss(node) };
            let mut consider = |left: Totals, last_left: u8, missing_left: bool| {
                let right = node.without(left);
                if left.rows.min(right.rows) < self.min_samples_leaf
                    || left.hessian.min(right.hessian) < LEAST_HESSIAN
                {
                    return;
                }
                let gain = unsplit - self.loss(left) - self.loss(right);
                if gain > best.map_or(0.0, |(_, most)| most) {
                    best = Some((BinSplit::up_to(feature, last_left, missing_left), gain));
                }
            };
            let mut left = Totals::default();
            for &(bin, totals) in &self.occupied {
                left.add(totals);
                consider(left, bin, false);
            }
            if missing.rows == 0 {
                continue;
            }
            // The missing cells alone can go left only if the first bin is empty.
            if self.ties == Ties::OlderScikitLearn {
                let mut right = Totals::default();
                for &(bin, totals) in self.occupied.iter().rev().filter(|(bin, _)| *bin > 1) {
                    right.add(totals);
                    consider(node.without(right), bin - 1, true);
                }
            } else {
                let mut left = missing;
                if self.occupied.first().is_some_and(|&(bin, _)| bin > 1) {
                    consider(left, 1, true);
                }
                for &(bin, totals) in &self.occupied {
                    left.add(totals);
                    consider(left, bin, true);
                }
            }
        }
        best
    }

    /// The sums over the whole node, from those of the latest feature's bins.
    fn total(&self, missing: Totals) -> Totals {
        let mut total = missing;
        for &(_, totals) in &self.occupied {
            total.add(totals);
        }
        total
    }

    /// What a leaf with these sums adds to the loss, twice over.
    fn loss(&self, totals: Totals) -> f64 {
        totals.gradient * newton_step(totals.gradient, totals.hessian, self.l2)
    }

    /// Fills `occupied`, and returns the sums of the missing cells.
    fn sum_bins(&mut self, feature: &Feature, rows: &[u32], derivatives: &Derivatives) -> Totals {
        let mut marks = [0_u64; 4];
        let (gradients, hessians) = (&derivatives.gradients[..], &derivatives.hessians[..]);
        let (bins, histogram) = (&feature.bins[..], &mut *self.histogram);
        for row in rows.iter().map(|&row| row as usize) {
            let bin = usize::from(bins[row]);
            histogram[bin].add(Totals {
                gradient: gradients[row],
                hessian: hessians[row],
                rows: 1,
            });
            marks[bin / 64] |= 1 << (bin % 64);
        }
        let missing = self.histogram[usize::from(MISSING)];
        self.occupied.clear();
        for (word, mut bits) in marks.into_iter().enumerate() {
            while bits != 0 {
                let bin = 64 * word + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                let totals = std::mem::take(&mut self.histogram[bin]);
                if bin != usize::from(MISSING) {
                    self.occupied.push((bin as u8, totals));
                }
            }
        }
        missing
    }
}
