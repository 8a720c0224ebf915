//! The interval of Bates, Hastie and Tibshirani, "Cross-validation: what does it estimate and how
//! well does it do it?" (2024). It measures the error of cross-validation by one more level of it.

use nestcv_core::{Rows, Split};
use nestcv_metrics::Metric;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

use super::range::Spread;
use super::{Uncertainty, mean, units};

pub(crate) const FOLDS: usize = 5;
pub(crate) const REPEATS: usize = 10;
/// Searches in a repeat: one without each fold, and one without each pair.
pub(crate) const SEARCHES: usize = FOLDS * (FOLDS + 1) / 2;

/// The folds that the interval makes for itself.
pub(crate) struct Bates {
    /// Each row's fold, in each repeat.
    fold_of: Vec<Vec<usize>>,
}

/// The losses on one fold, and on all the other folds when that one is set aside as well.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct BatesFold {
    outer: Losses,
    inner: Losses,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Losses {
    rows: f64,
    units: f64,
    mean: f64,
    /// Distances from the mean, summed within each group and then squared and summed.
    squares: f64,
}

impl Bates {
    /// Takes [`REPEATS`] partitions of the rows into [`FOLDS`] test sets.
    pub(crate) fn new(splits: &[Split], rows: usize) -> Self {
        let mut fold_of = vec![vec![0; rows]; REPEATS];
        for (index, split) in splits.iter().enumerate() {
            for &row in &split.test {
                fold_of[split.repeat][row] = index % FOLDS;
            }
        }
        Self { fold_of }
    }

    /// The split that sets aside each of the [`pairs`] of folds.
    pub(crate) fn splits(&self, repeat: usize) -> Vec<Split> {
        let fold_of = &self.fold_of[repeat];
        let split = |pair: [usize; 2]| {
            let (test, train) = (0..fold_of.len()).partition(|&row| pair.contains(&fold_of[row]));
            Split::new(train, test)
        };
        pairs().map(split).collect()
    }

    /// Sums up a repeat, given the losses on the test rows of each of its [`splits`](Self::splits).
    pub(crate) fn folds(
        &self,
        repeat: usize,
        rows: &Rows,
        losses: Vec<Vec<f64>>,
    ) -> Vec<BatesFold> {
        let fold_of = &self.fold_of[repeat];
        // `aside[k][row]` is the row's loss when its own fold and fold k are set aside.
        let mut aside = vec![vec![0.0; rows.len()]; FOLDS];
        for ([k, l], losses) in pairs().zip(losses) {
            let tested = (0..rows.len()).filter(|&row| [k, l].contains(&fold_of[row]));
            for (row, loss) in tested.zip(losses) {
                let other_fold = if fold_of[row] == k { l } else { k };
                aside[other_fold][row] = loss;
            }
        }
        let units = units(rows);
        let fold = |k: usize| {
            let (outer, inner): (Vec<_>, _) = units.iter().partition(|unit| fold_of[unit[0]] == k);
            BatesFold { outer: Losses::of(&outer, &aside[k]), inner: Losses::of(&inner, &aside[k]) }
        };
        (0..FOLDS).map(fold).collect()
    }

    pub(crate) fn interval(
        &self,
        folds: &[BatesFold],
        metric: &dyn Metric,
        uncertainty: &Uncertainty,
    ) -> [f64; 2] {
        let k = FOLDS as f64;
        let total = |term: &dyn Fn(&BatesFold) -> f64| folds.iter().map(term).sum::<f64>();
        let (inner_rows, outer_rows) = (total(&|f| f.inner.rows), total(&|f| f.outer.rows));
        let inner = total(&|f| f.inner.rows * f.inner.mean) / inner_rows;
        let outer = total(&|f| f.outer.rows * f.outer.mean) / outer_rows;
        let squares = total(&|f| f.inner.squares + f.inner.rows * (f.inner.mean - inner).powi(2));
        let naive = (squares / (inner_rows - 1.0) / self.fold_of[0].len() as f64).sqrt();
        let excess = total(&|f| (f.inner.mean - f.outer.mean).powi(2) - f.outer.variance_of_mean());
        let error = ((k - 1.0) / k * excess / folds.len() as f64).max(0.0).sqrt();
        let spread = Spread {
            mean: inner - (1.0 + (k - 2.0) / k) * (inner - outer),
            error: error.clamp(naive, k.sqrt() * naive),
            quantile: Normal::standard().inverse_cdf(0.5 + uncertainty.level / 2.0),
        };
        let units = total(&|f| f.outer.units) / REPEATS as f64;
        spread.in_range(metric.range(), units, units / 2.0)
    }
}

/// Every pair of folds. A fold paired with itself stands for that fold alone.
fn pairs() -> impl Iterator<Item = [usize; 2]> {
    (0..FOLDS).flat_map(|k| (k..FOLDS).map(move |l| [k, l]))
}

impl Losses {
    fn of(units: &[&Vec<usize>], loss_of: &[f64]) -> Self {
        let losses: Vec<f64> = units.iter().copied().flatten().map(|&row| loss_of[row]).collect();
        let mean = mean(&losses);
        let distance = |unit: &Vec<usize>| unit.iter().map(|&row| loss_of[row] - mean).sum::<f64>();
        let squares = units.iter().map(|unit| distance(unit).powi(2)).sum();
        Self { rows: losses.len() as f64, units: units.len() as f64, mean, squares }
    }

    fn variance_of_mean(&self) -> f64 {
        self.squares * self.units / (self.units - 1.0).max(1.0) / self.rows.powi(2)
    }
}
