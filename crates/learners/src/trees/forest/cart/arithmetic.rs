//! Impurities and thresholds, rounded as scikit-learn's are.
//!
//! Where two splits are equally good, the last bit of their merits decides. So the formulas here
//! keep scikit-learn's order of operations. They give its very bits as long as the sums are exact,
//! as they are for whole class weights and whole targets.

use std::f64::consts::LN_2;

use nestcv_core::Target;

use crate::Criterion;
use crate::trees::forest::column::SortedColumn;
use crate::trees::tree::{Question, Rule};

/// Cells that are no further apart than this are never parted.
const TIED: f32 = 1e-7;

/// A cell in single precision.
pub(super) fn rounded(cell: f64) -> f64 {
    f64::from((cell as f32).clamp(f32::MIN, f32::MAX))
}

/// Whether a threshold may go between two rounded cells. It may before a missing one.
pub(super) fn are_apart(lower: f64, upper: f64) -> bool {
    !lower.is_nan() && (upper.is_nan() || upper as f32 > lower as f32 + TIED)
}

/// The rule that sends a cell left if, once rounded, it is at most midway between these.
fn rule_between(lower: f64, upper: f64) -> Rule {
    if upper.is_nan() {
        return Rule::AtMost(f64::MAX);
    }
    let middle = lower.midpoint(upper);
    let nearest = middle as f32;
    let last_left = if f64::from(nearest) <= middle { nearest } else { nearest.next_down() };
    let edge = f64::from(last_left).midpoint(last_left.next_up().into());
    Rule::AtMost(if edge as f32 == last_left { edge } else { edge.next_down() })
}

/// The sums over some rows.
#[derive(Clone)]
pub(super) struct Totals {
    pub(super) weight: f64,
    /// The weight of each class, or the sum of the values.
    sums: Vec<f64>,
    /// The sum of the values' squares.
    squares: f64,
}

/// The best threshold on one feature of a node.
#[derive(Clone)]
pub(super) struct Threshold {
    /// The higher, the better. Only those of one node can be compared.
    pub(super) merit: f64,
    pub(super) question: Question,
}

/// Measures the splits of one training set.
pub(super) struct ExactSearch<'a> {
    target: &'a Target,
    class_weights: Vec<f64>,
    is_entropy: bool,
    /// A node's rows, each below its place in a column.
    sorted: Vec<u64>,
    left: Totals,
}

impl<'a> ExactSearch<'a> {
    pub(super) fn new(target: &'a Target, class_weights: Vec<f64>, criterion: Criterion) -> Self {
        let sums = vec![0.0; class_weights.len().max(1)];
        let left = Totals { weight: 0.0, sums, squares: 0.0 };
        let is_entropy = criterion == Criterion::Entropy;
        Self { target, class_weights, is_entropy, sorted: Vec::new(), left }
    }

    pub(super) fn totals(&mut self, rows: &[u32]) -> Totals {
        self.empty_left();
        for &row in rows {
            self.move_left(row as usize);
        }
        self.left.clone()
    }

    pub(super) fn impurity(&self, totals: &Totals) -> f64 {
        let Totals { weight, ref sums, squares } = *totals;
        match self.target {
            Target::Values(_) => squares / weight - (sums[0] / weight).powi(2),
            Target::Classes { .. } => self.class_impurity(sums.iter().copied(), weight),
            Target::Survival { .. } => unreachable!("censored times were refused"),
        }
    }

    fn class_impurity(&self, classes: impl Iterator<Item = f64>, weight: f64) -> f64 {
        if self.is_entropy {
            let shares = classes.filter(|&class| class > 0.0).map(|class| class / weight);
            -shares.map(|share| share * (share.ln() / LN_2)).sum::<f64>()
        } else {
            1.0 - classes.map(|class| class * class).sum::<f64>() / (weight * weight)
        }
    }

    fn empty_left(&mut self) {
        self.left.sums.fill(0.0);
        (self.left.weight, self.left.squares) = (0.0, 0.0);
    }

    fn move_left(&mut self, row: usize) {
        match self.target {
            Target::Values(values) => {
                self.left.weight += 1.0;
                self.left.sums[0] += values[row];
                self.left.squares += values[row] * values[row];
            }
            Target::Classes { labels, .. } => {
                let weight = self.class_weights[labels[row]];
                self.left.weight += weight;
                self.left.sums[labels[row]] += weight;
            }
            Target::Survival { .. } => unreachable!("censored times were refused"),
        }
    }

    /// The merit of parting the rows that have been moved left from the rest of a `node`.
    fn merit(&self, node: &Totals) -> f64 {
        let (left, right_weight) = (&self.left, node.weight - self.left.weight);
        match self.target {
            Target::Values(_) => {
                let right = node.sums[0] - left.sums[0];
                left.sums[0] * left.sums[0] / left.weight + right * right / right_weight
            }
            Target::Classes { .. } => {
                let right = node.sums.iter().zip(&left.sums).map(|(all, left)| all - left);
                -right_weight * self.class_impurity(right, right_weight)
                    - left.weight * self.impurity(left)
            }
            Target::Survival { .. } => unreachable!("censored times were refused"),
        }
    }

    /// The first of the best thresholds on a feature, with missing cells right and then left.
    pub(super) fn best_threshold(
        &mut self,
        (feature, column): (usize, &SortedColumn),
        rows: &[u32],
        node: &Totals,
        min_leaf: usize,
    ) -> Option<Threshold> {
        let mut sorted = std::mem::take(&mut self.sorted);
        let key = |&row: &u32| u64::from(column.places()[row as usize]) << 32 | u64::from(row);
        sorted.clear();
        sorted.extend(rows.iter().map(key));
        sorted.sort_unstable();
        let cell = |key: u64| column.cells()[(key >> 32) as usize];
        let missing = sorted.iter().rev().take_while(|&&key| cell(key).is_nan()).count();

        let mut best: Option<Threshold> = None;
        for sends_missing_left in [false, true] {
            self.empty_left();
            for (left_rows, pair) in (1..=rows.len() - min_leaf).zip(sorted.windows(2)) {
                self.move_left(pair[0] as u32 as usize);
                let (lower, upper) = (cell(pair[0]), cell(pair[1]));
                if left_rows < min_leaf || !are_apart(lower, upper) {
                    continue;
                }
                let merit = self.merit(node);
                if merit > best.as_ref().map_or(f64::NEG_INFINITY, |best| best.merit) {
                    let is_larger = 2 * left_rows > rows.len();
                    let missing_left = if missing > 0 { sends_missing_left } else { is_larger };
                    let (feature, rule) = (feature as u32, rule_between(lower, upper));
                    let question = Question { feature, rule, missing_left };
                    best = Some(Threshold { merit, question });
                }
            }
            if missing == 0 {
                break;
            }
            sorted.rotate_right(missing);
        }
        self.sorted = sorted;
        best
    }
}
