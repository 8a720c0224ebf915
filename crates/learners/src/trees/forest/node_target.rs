//! A node's target: what the node predicts, and the samples that its splits are measured on.

use nestcv_core::Target;

use super::bagging::Bagging;
use super::impurity::{Impurity, Measure, NodeRow};
use super::settings::Criterion;
use crate::trees::draws::Draws;
use crate::trees::tree::Term;

/// What a node's class weights, and the sizes of its deviations, are scaled to add up to.
const FULL_SCALE: f64 = (1 << 30) as f64;

/// The most rows for which a product of two classes' counts fits in a sample.
const MOST_EXACT_COUNT: i32 = 1 << 16;

/// The target of the node at hand. [`visit`](Self::visit) a node, then [`sample`](Self::sample) it
/// if it is to be split.
pub(super) struct NodeTarget<'a> {
    target: &'a Target,
    criterion: Criterion,
    /// What a row of each class weighs in this tree, unless all weigh the same.
    class_weights: Option<Vec<f64>>,
    /// The number of times that this tree has each training row.
    pub(super) row_counts: Vec<i32>,
    /// The node's mean value, less the value of its first row.
    mean_offset: f64,
    /// The classes that the node has, and its count of every class.
    classes: Vec<usize>,
    class_counts: Vec<i32>,
    /// What a row of each of the node's classes becomes, if the tree has it once.
    class_samples: Vec<NodeRow>,
    terms: Vec<Term>,
}

impl<'a> NodeTarget<'a> {
    pub(super) fn new(target: &'a Target, criterion: Criterion) -> Self {
        let classes = target.classes().map_or(0, |classes| classes.names.len());
        Self {
            target,
            criterion,
            class_weights: None,
            row_counts: vec![0; target.len()],
            mean_offset: 0.0,
            classes: Vec::new(),
            class_counts: vec![0; classes],
            class_samples: vec![NodeRow::default(); classes],
            terms: Vec::new(),
        }
    }

    /// Moves to a new tree.
    pub(super) fn draw_bag(&mut self, bagging: &Bagging, draws: Draws) {
        self.class_weights = bagging.draw(draws, &mut self.row_counts);
    }

    /// Moves to the node that has these rows, and says whether their targets differ.
    pub(super) fn visit(&mut self, rows: &[u32]) -> bool {
        self.terms.clear();
        match self.target {
            Target::Values(values) => self.visit_values(rows, values),
            Target::Classes { labels, .. } if self.class_counts.len() == 2 => {
                self.visit_two_classes(rows, labels)
            }
            Target::Classes { labels, .. } => self.visit_classes(rows, labels),
            Target::Survival { .. } => unreachable!("censored times were refused"),
        }
    }

    /// The node's prediction: its mean, the share of the second of two classes, or the share of
    /// each of more.
    pub(super) fn terms(&self) -> &[Term] {
        &self.terms
    }

    fn visit_values(&mut self, rows: &[u32], values: &[f64]) -> bool {
        // Offsets from one of the values stay exact when all are large and close together.
        let first = values[rows[0] as usize];
        let (mut total, mut sum, mut varies) = (0, 0.0, false);
        for &row in rows {
            let (count, offset) = (self.row_counts[row as usize], values[row as usize] - first);
            total += count;
            sum += f64::from(count) * offset;
            varies |= offset != 0.0;
        }
        self.mean_offset = sum / f64::from(total);
        self.terms.push(Term { output: 0, amount: first + self.mean_offset });
        varies
    }

    fn visit_two_classes(&mut self, rows: &[u32], labels: &[usize]) -> bool {
        let (mut total, mut second) = (0, 0);
        for &row in rows {
            let count = self.row_counts[row as usize];
            total += count;
            second += count * labels[row as usize] as i32;
        }
        self.classes.clear();
        self.classes.extend([0, 1]);
        self.class_counts.copy_from_slice(&[total - second, second]);
        self.terms.push(Term { output: 0, amount: self.class_total(1) / self.total() });
        second != 0 && second != total
    }

    fn visit_classes(&mut self, rows: &[u32], labels: &[usize]) -> bool {
        for class in self.classes.drain(..) {
            self.class_counts[class] = 0;
        }
        for &row in rows {
            let class = labels[row as usize];
            if self.class_counts[class] == 0 {
                self.classes.push(class);
            }
            self.class_counts[class] += self.row_counts[row as usize];
        }
        let total = self.total();
        for &class in &self.classes {
            self.terms.push(Term { output: class as u32, amount: self.class_total(class) / total });
        }
        self.classes.len() > 1
    }

    /// The weight of the node's rows of one class.
    fn class_total(&self, class: usize) -> f64 {
        f64::from(self.class_counts[class])
            * self.class_weights.as_ref().map_or(1.0, |weights| weights[class])
    }

    fn total(&self) -> f64 {
        self.classes.iter().map(|&class| self.class_total(class)).sum()
    }

    /// Gives `impurity` the samples of the node that was visited last.
    pub(super) fn sample(&mut self, rows: &[u32], impurity: &mut Impurity) {
        match self.target {
            Target::Values(values) => {
                let first = values[rows[0] as usize];
                let sample =
                    |row: usize| (self.row_counts[row], values[row] - first - self.mean_offset);
                sample_deviations(rows, sample, impurity);
            }
            Target::Classes { labels, .. } => self.sample_classes(rows, labels, impurity),
            Target::Survival { .. } => unreachable!("censored times were refused"),
        }
    }

    fn sample_classes(&mut self, rows: &[u32], labels: &[usize], impurity: &mut Impurity) {
        for (index, &class) in (0..).zip(&self.classes) {
            self.class_samples[class] = NodeRow { weight: 1, target: index };
        }
        if let Some(weights) = &self.class_weights {
            let total = self.total();
            for &class in &self.classes {
                self.class_samples[class].weight =
                    ((weights[class] / total * FULL_SCALE).round() as i32).max(1);
            }
        }
        let (counts, class_samples) = (self.row_counts.as_slice(), self.class_samples.as_slice());
        let sample = |row: usize| {
            let once = class_samples[labels[row]];
            NodeRow { weight: counts[row] * once.weight, target: once.target }
        };
        let samples = rows.iter().map(|&row| sample(row as usize));
        if self.criterion == Criterion::Entropy {
            return impurity.set(Measure::Entropy, self.classes.len(), samples);
        }
        let &[first, second] = self.classes.as_slice() else {
            return impurity.set(Measure::Gini, self.classes.len(), samples);
        };

        // The deviation of the second class's indicator from its mean, times the node's weight.
        let [first, second] =
            [first, second].map(|class| self.class_counts[class] * class_samples[class].weight);
        let deviation = |sample: NodeRow| sample.target * (first + second) - second;
        if first + second <= MOST_EXACT_COUNT {
            let exact = samples
                .map(|sample| NodeRow { target: sample.weight * deviation(sample), ..sample });
            impurity.set(Measure::Variance, 0, exact);
        } else {
            sample_deviations(
                rows,
                |row| (sample(row).weight, deviation(sample(row)).into()),
                impurity,
            );
        }
    }
}

/// Scales and rounds the samples, given each row's weight and its deviation from the node's mean.
fn sample_deviations(rows: &[u32], sample: impl Fn(usize) -> (i32, f64), impurity: &mut Impurity) {
    let samples = rows.iter().map(|&row| sample(row as usize));
    let size: f64 =
        samples.clone().map(|(weight, deviation)| f64::from(weight) * deviation.abs()).sum();
    let scale = (FULL_SCALE / size).min(f64::MAX);
    // Rounding the running sum, and not each row, keeps the errors from adding up.
    let (mut sum, mut rounded_sum) = (0.0, 0);
    let rounded = samples.map(move |(weight, deviation)| {
        sum += f64::from(weight) * deviation;
        let before = std::mem::replace(&mut rounded_sum, (sum * scale) as i32);
        NodeRow { weight, target: rounded_sum - before }
    });
    impurity.set(Measure::Variance, 0, rounded);
}
