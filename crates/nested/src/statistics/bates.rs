//! The interval of Bates, Hastie and Tibshirani, "Cross-validation: what does it estimate and how
//! well does it do it?" (2024). It measures the error of cross-validation by one more level of it.

use nestcv_core::{Context, Dataset, Error, Result, Split};
use nestcv_metrics::Metric;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

use super::range::Spread;
use super::{Uncertainty, mean, units};
use crate::Plan;
use crate::design::{Sound, check_search};
use crate::scheme::Splitting;

const FOLDS: usize = 5;
const REPEATS: usize = 10;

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
    /// Searches in a repeat: one without each fold, and one without each pair.
    pub(crate) const SEARCHES: usize = FOLDS * (FOLDS + 1) / 2;

    pub(crate) fn new(data: &Dataset, sound: &Sound, seed: u32) -> Result<Self> {
        let (metric, default) = (&sound.metrics[0], "use the default interval");
        if !metric.is_row_mean() {
            let problem =
                format!("the Bates interval needs per-row losses, which {} lacks", metric.name());
            let remedy = format!("{default}, or accuracy, log_loss, brier, mse or mae");
            return Err(Error::setting(problem, remedy));
        }
        if sound.splits.len() == 1 {
            return Err(Error::setting("the Bates interval is not for a single test set", default));
        }
        if data.rows().times().is_some() || units(data.rows()).len() < 2 * FOLDS {
            let problem = "the Bates interval needs 10 or more rows or groups, not ordered by time";
            return Err(Error::design(problem, default));
        }
        let splitting = Splitting { repeats: REPEATS, seed, ..Splitting::default() };
        let mut fold_of = vec![vec![0; data.nrows()]; REPEATS];
        for (index, split) in
            splitting.outer(FOLDS, data.rows()).split(data.rows())?.iter().enumerate()
        {
            split.test.iter().for_each(|&row| fold_of[split.repeat][row] = index % FOLDS);
        }
        let bates = Self { fold_of };
        for (_, split) in (0..REPEATS).flat_map(|repeat| bates.splits(repeat)) {
            check_search(data, &split.train, &sound.inner, metric)
                .map_err(|flaw| flaw.error.within("the Bates interval").with_remedy(default))?;
        }
        Ok(bates)
    }

    pub(crate) fn repeats(&self) -> usize {
        self.fold_of.len()
    }

    /// The split that sets aside each pair of folds. A fold paired with itself is set aside alone.
    fn splits(&self, repeat: usize) -> Vec<([usize; 2], Split)> {
        let fold_of = &self.fold_of[repeat];
        let pairs = (0..FOLDS).flat_map(|k| (k..FOLDS).map(move |l| [k, l]));
        let split = |pair: [usize; 2]| {
            let (test, train) = (0..fold_of.len()).partition(|&row| pair.contains(&fold_of[row]));
            (pair, Split::new(train, test))
        };
        pairs.map(split).collect()
    }

    pub(crate) fn run(&self, plan: &Plan, repeat: usize, cx: &Context) -> Result<Vec<BatesFold>> {
        let (data, fold_of, splits) = (&plan.data, &self.fold_of[repeat], self.splits(repeat));
        let losses = |(_, split): &(_, Split)| {
            let (_, prediction) = plan.tune_and_predict(data, split, cx)?;
            let losses =
                plan.sound.metrics[0].row_losses(&data.target().subset(&split.test), &prediction);
            losses.unwrap_or_else(|| {
                Err(Error::setting("the metric gives no row losses", "implement them"))
            })
        };
        let losses: Vec<Vec<f64>> =
            splits.par_iter().with_max_len(1).map(losses).collect::<Result<_>>()?;
        // `aside[k][row]` is the row's loss when its own fold and fold k are set aside.
        let mut aside = vec![vec![0.0; data.nrows()]; FOLDS];
        for (([k, l], split), losses) in splits.iter().zip(losses) {
            for (&row, loss) in split.test.iter().zip(losses) {
                aside[k + l - fold_of[row]][row] = loss;
            }
        }
        let units = units(data.rows());
        let fold = |k: usize| {
            let (outer, inner): (Vec<_>, _) = units.iter().partition(|unit| fold_of[unit[0]] == k);
            BatesFold { outer: Losses::of(&outer, &aside[k]), inner: Losses::of(&inner, &aside[k]) }
        };
        Ok((0..FOLDS).map(fold).collect())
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
        let units = total(&|f| f.outer.units) / self.repeats() as f64;
        spread.in_range(metric.range(), units, units / 2.0)
    }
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
