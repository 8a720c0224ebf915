//! Assigns groups to folds so that each class is spread evenly.
//!
//! The most lopsided group goes first. Each joins the fold that minimises the mean, over classes,
//! of the standard deviation of the folds' shares of that class. Exact ties are common, and in
//! scikit-learn rounding settles them, so every sum here is taken in NumPy's order.

use nestcv_core::limits::{self, Limit};

use crate::Result;
use crate::partition::Partition;
use crate::splitter::check_repeated;

/// Each class of each group is tried in each fold, and each try sums over the folds.
const STEPS: Limit = Limit {
    most: 2_000_000_000,
    unit: "steps to stratify the groups",
    remedy: "use fewer folds or repeats, or group folds that are not stratified",
};

pub(crate) struct Balancer {
    k: usize,
    class_sizes: Vec<f64>,
    groups: Vec<Group>,
}

struct Group {
    /// The classes that it has, and its rows of each.
    counts: Vec<(usize, f64)>,
    rows: usize,
    /// The standard deviation of its counts over all classes.
    lopsidedness: f64,
}

impl Balancer {
    pub(crate) fn new(
        groups: &Partition,
        classes: &Partition,
        k: usize,
        repeats: usize,
    ) -> Result<Self> {
        limits::CLASSES.check(classes.len())?;
        let mut tally = vec![0.0; classes.len()];
        let summarize = |members: Vec<usize>| {
            tally.fill(0.0);
            for &row in &members {
                tally[classes.part_of[row]] += 1.0;
            }
            let counts = tally.iter().copied().enumerate().filter(|&(_, n)| n > 0.0).collect();
            let mean = members.len() as f64 / tally.len() as f64;
            tally.iter_mut().for_each(|count| *count = (*count - mean) * (*count - mean));
            Group { counts, rows: members.len(), lopsidedness: pairwise_mean(&tally).sqrt() }
        };
        let groups: Vec<Group> = groups.members().into_iter().map(summarize).collect();
        let tries: usize = groups.iter().map(|group| group.counts.len() * k * repeats).sum();
        check_repeated(STEPS, tries.saturating_mul(k), repeats)?;
        Ok(Self { k, class_sizes: classes.sizes.iter().map(|&size| size as f64).collect(), groups })
    }

    /// Each group's fold. Equally lopsided groups are placed in the given `order`.
    pub(crate) fn assign(&self, mut order: Vec<usize>) -> Vec<usize> {
        let lopsidedness = |group: usize| self.groups[group].lopsidedness;
        order.sort_by(|&a, &b| lopsidedness(b).total_cmp(&lopsidedness(a)));
        let mut folds = Filling::new(self.k, &self.class_sizes);
        let mut fold_of = vec![0; order.len()];
        for (placed, &group) in order.iter().enumerate() {
            fold_of[group] = folds.place(&self.groups[group], order.len() - placed);
        }
        fold_of
    }
}

/// The folds as they fill.
struct Filling<'a> {
    class_sizes: &'a [f64],
    rows: Vec<usize>,
    /// By class, then by fold.
    counts: Vec<Vec<f64>>,
    /// The counts as shares of their class.
    shares: Vec<Vec<f64>>,
    /// The standard deviation of each class's shares.
    unevenness: Vec<f64>,
}

impl<'a> Filling<'a> {
    fn new(k: usize, class_sizes: &'a [f64]) -> Self {
        let counts = vec![vec![0.0; k]; class_sizes.len()];
        let unevenness = vec![0.0; class_sizes.len()];
        Self { class_sizes, rows: vec![0; k], shares: counts.clone(), counts, unevenness }
    }

    /// Adds `group`, one of `unplaced` groups, to the best fold.
    fn place(&mut self, group: &Group, unplaced: usize) -> usize {
        let must_fill_empty = self.rows.iter().filter(|&&rows| rows == 0).count() == unplaced;
        let (mut best, mut lowest) = (0, f64::INFINITY);
        for fold in 0..self.rows.len() {
            if must_fill_empty && self.rows[fold] > 0 {
                continue;
            }
            self.add(group, fold, 1.0);
            self.measure(group);
            self.add(group, fold, -1.0);
            let cost = pairwise_mean(&self.unevenness);
            let close = (cost - lowest).abs() <= 1e-8 + 1e-5 * lowest;
            if cost < lowest || (close && self.rows[fold] < self.rows[best]) {
                (best, lowest) = (fold, cost);
            }
        }
        self.add(group, best, 1.0);
        self.measure(group);
        self.rows[best] += group.rows;
        best
    }

    fn add(&mut self, group: &Group, fold: usize, sign: f64) {
        for &(class, count) in &group.counts {
            self.counts[class][fold] += sign * count;
            self.shares[class][fold] = self.counts[class][fold] / self.class_sizes[class];
        }
    }

    /// Updates the unevenness of the classes that `group` has. It cannot change the others.
    fn measure(&mut self, group: &Group) {
        for &(class, _) in &group.counts {
            let shares = &self.shares[class];
            let k = shares.len() as f64;
            let mean = shares.iter().sum::<f64>() / k;
            let squares: f64 = shares.iter().map(|share| (share - mean) * (share - mean)).sum();
            self.unevenness[class] = (squares / k).sqrt();
        }
    }
}

fn pairwise_mean(terms: &[f64]) -> f64 {
    pairwise_sum(terms) / terms.len() as f64
}

/// Sums as NumPy does along a contiguous axis.
fn pairwise_sum(terms: &[f64]) -> f64 {
    if terms.len() > 128 {
        let (front, back) = terms.split_at(terms.len() / 16 * 8);
        return pairwise_sum(front) + pairwise_sum(back);
    }
    let (blocks, rest) = terms.as_chunks::<8>();
    let add = |sums: [f64; 8], block: &[f64; 8]| std::array::from_fn(|i| sums[i] + block[i]);
    let [a, b, c, d, e, f, g, h] = blocks.iter().fold([0.0; 8], add);
    rest.iter().fold(((a + b) + (c + d)) + ((e + f) + (g + h)), |sum, term| sum + term)
}
