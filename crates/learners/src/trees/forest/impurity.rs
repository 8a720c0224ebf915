//! How much a split of a node gains: the fall in weighted impurity, in a unit of the node's own.

use std::sync::LazyLock;

use nestcv_numeric::vectorized;

use crate::trees::draws::Draws;

/// Gains are worked out this many at a time, so the space for them is a multiple of it.
pub(super) const GAINS_IN_STEP: usize = 16;

/// The counts below which `x ln x` is looked up.
const TABULATED_COUNTS: u32 = 1 << 14;

static X_LN_X: LazyLock<Vec<f64>> =
    LazyLock::new(|| (0..TABULATED_COUNTS).map(|count| x_ln_x(count.into())).collect());

/// One row of a node, in whole numbers. Their sums are exact, so a gain depends on which rows go
/// left and not on their order, and no scale or offset of the target costs precision.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(8))]
pub(super) struct NodeRow {
    pub(super) weight: i32,
    /// For [`Measure::Variance`], the weighted deviation from the node's mean; these add up to 0.
    /// Otherwise the index of the row's class among those in the node.
    pub(super) target: i32,
}

/// How the impurity of a node is worked out.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Measure {
    /// Squared error. The Gini impurity of two classes is twice the variance of their indicator.
    #[default]
    Variance,
    Gini,
    Entropy,
}

/// The gain in variance from sending left rows with this `weight` and summed `deviation`.
#[inline(always)]
pub(super) fn variance_gain(weight: i32, deviation: i32, node_weight: i32) -> f32 {
    let deviation = deviation as f32;
    deviation * deviation / (weight as f32 * (node_weight - weight) as f32)
}

/// One class of a node.
#[derive(Clone, Copy, Default)]
struct ClassTotals {
    /// The class's weight in the node.
    all: f64,
    /// The part of it that goes left.
    left: f64,
}

/// The samples of a node that is to be split.
#[derive(Default)]
pub(super) struct Impurity {
    measure: Measure,
    samples: Vec<NodeRow>,
    /// The sum of the samples' weights.
    sample_weight: i32,
    tallies: Vec<ClassTotals>,
    /// Scratch space for [`Self::gain_of_sides`].
    merged: Vec<NodeRow>,
}

impl Impurity {
    /// Moves to a node with these samples, which have this many `classes` unless the measure is
    /// the variance.
    #[inline(always)]
    pub(super) fn set(
        &mut self,
        measure: Measure,
        classes: usize,
        samples: impl Iterator<Item = NodeRow>,
    ) {
        self.measure = measure;
        self.samples.clear();
        self.samples.extend(samples);
        self.sample_weight = self.samples.iter().map(|sample| sample.weight).sum();
        self.tallies.clear();
        if measure != Measure::Variance {
            self.tallies.resize(classes, ClassTotals::default());
            for sample in &self.samples {
                self.tallies[sample.target as usize].all += f64::from(sample.weight);
            }
        }
    }

    /// A sample for each of the node's rows.
    #[inline(always)]
    pub(super) fn samples(&self) -> &[NodeRow] {
        &self.samples
    }

    /// The sum of the samples' weights.
    #[inline(always)]
    pub(super) fn sample_weight(&self) -> i32 {
        self.sample_weight
    }

    /// Whether gains are [`variance_gain`]s.
    #[inline(always)]
    pub(super) fn is_variance(&self) -> bool {
        self.measure == Measure::Variance
    }

    /// Sets `gains[i]` to the gain from sending `left[..=i]` left, and the node's other rows right.
    pub(super) fn running_gains(&mut self, left: &[NodeRow], gains: &mut [f32]) {
        match self.measure {
            Measure::Variance => self.variance_gains(left, gains),
            Measure::Gini => self.gini_gains(left, gains),
            Measure::Entropy => self.entropy_gains(left, gains),
        }
    }

    fn variance_gains(&self, left: &[NodeRow], gains: &mut [f32]) {
        const BLOCK: usize = 8 * GAINS_IN_STEP;
        vectorized(
            #[inline(always)]
            || {
                // The deviations are summed in the high half, and the weights in the low.
                let (mut sum, mut sums) = (0, [0; BLOCK]);
                for (samples, gains) in left.chunks(BLOCK).zip(gains.chunks_mut(BLOCK)) {
                    for (sample, running) in samples.iter().zip(&mut sums) {
                        sum += i64::from(sample.target) << 32 | i64::from(sample.weight as u32);
                        *running = sum;
                    }
                    let gains = &mut gains[..samples.len().next_multiple_of(GAINS_IN_STEP)];
                    for (gain, &sum) in gains.iter_mut().zip(&sums) {
                        *gain = variance_gain(sum as i32, (sum >> 32) as i32, self.sample_weight);
                    }
                }
            },
        );
    }

    /// The sum, over the classes, of the gain in the variance of the class's indicator.
    fn gini_gains(&mut self, left: &[NodeRow], gains: &mut [f32]) {
        let all = f64::from(self.sample_weight);
        let mut all_squares = 0.0;
        for tally in &mut self.tallies {
            tally.left = 0.0;
            all_squares += tally.all * tally.all;
        }
        let (mut weight, mut squares, mut products) = (0.0, 0.0, 0.0);
        for (sample, gain) in left.iter().zip(gains) {
            let (tally, added) =
                (&mut self.tallies[sample.target as usize], f64::from(sample.weight));
            squares += added * (2.0 * tally.left + added);
            products += added * tally.all;
            tally.left += added;
            weight += added;
            let spread =
                all * (all * squares - 2.0 * weight * products) + weight * weight * all_squares;
            *gain = (spread.abs() / (weight * (all - weight))) as f32;
        }
    }

    fn entropy_gains(&mut self, left: &[NodeRow], gains: &mut [f32]) {
        for tally in &mut self.tallies {
            tally.left = 0.0;
        }
        let table = X_LN_X.as_slice();
        let x_ln_x = |x: f64| table.get(x as u32 as usize).copied().unwrap_or_else(|| x_ln_x(x));
        let parted = |left: f64, all: f64| x_ln_x(left) + x_ln_x(all - left);
        let all = f64::from(self.sample_weight);
        let (mut weight, mut classes) = (0.0, x_ln_x(all));
        for (sample, gain) in left.iter().zip(gains) {
            let (tally, added) =
                (&mut self.tallies[sample.target as usize], f64::from(sample.weight));
            classes += parted(tally.left + added, tally.all) - parted(tally.left, tally.all);
            tally.left += added;
            weight += added;
            *gain = (classes - parted(weight, all)).abs() as f32;
        }
    }

    /// The gain from sending these samples left. Some, but not all, of the node's must be there.
    pub(super) fn gain(&mut self, left: &[NodeRow], scratch: &mut [f32]) -> f32 {
        if self.is_variance() {
            let weight = left.iter().map(|sample| sample.weight).sum();
            let deviation = left.iter().map(|sample| sample.target).sum();
            return variance_gain(weight, deviation, self.sample_weight);
        }
        self.running_gains(left, scratch);
        scratch[left.len() - 1]
    }

    /// The gain from a split that is known without sorting: whether each sample `goes_left`. Also
    /// gives how many do, which must be some but not all. `scratch` is space for gains.
    pub(super) fn gain_of_sides(
        &mut self,
        goes_left: impl Iterator<Item = bool>,
        scratch: &mut [f32],
    ) -> (f32, usize) {
        // Sums are exact, so one sample can stand for all those of a class, or of the whole side.
        let mut merged = std::mem::take(&mut self.merged);
        merged.clear();
        let mut count = 0;
        let sides = self.samples.iter().zip(goes_left.map(i32::from));
        if self.is_variance() {
            let mut sum = NodeRow::default();
            for (sample, is_left) in sides {
                sum.weight += is_left * sample.weight;
                sum.target += is_left * sample.target;
                count += is_left;
            }
            merged.push(sum);
        } else {
            let classes = 0..self.tallies.len() as i32;
            merged.extend(classes.map(|target| NodeRow { weight: 0, target }));
            for (sample, is_left) in sides {
                merged[sample.target as usize].weight += is_left * sample.weight;
                count += is_left;
            }
        }
        let gain = self.gain(&merged, scratch);
        self.merged = merged;
        (gain, count as usize)
    }

    /// A weighted deviation for each sample, by which levels can be put in order. With several
    /// classes, it is that of belonging to a random subset of them.
    pub(super) fn deviations(&self, mut draws: Draws) -> impl Fn(NodeRow) -> f64 + use<> {
        let mut by_class = Vec::new();
        if !self.is_variance() {
            while !(by_class.contains(&0.0) && by_class.contains(&1.0)) {
                by_class = self.tallies.iter().map(|_| draws.below(2) as f64).collect();
            }
            let chosen: f64 =
                self.tallies.iter().zip(&by_class).map(|(tally, is)| tally.all * is).sum();
            for indicator in &mut by_class {
                *indicator -= chosen / f64::from(self.sample_weight);
            }
        }
        move |sample| {
            if by_class.is_empty() {
                f64::from(sample.target)
            } else {
                f64::from(sample.weight) * by_class[sample.target as usize]
            }
        }
    }
}

fn x_ln_x(x: f64) -> f64 {
    if x > 0.0 { x * x.ln() } else { 0.0 }
}
