//! What the studies share: seeding and tables.

use std::num::NonZeroU64;

use anyhow::{Context, Result};
use nestcv::{Error, ErrorKind};
use rand::RngExt;
use rand_distr::StandardNormal;
use rand_mt::Mt64;
use rayon::prelude::*;

const SEED: u64 = 1;

/// A line for each criterion that was not met.
pub(crate) type Failures = Vec<String>;

#[derive(clap::Args)]
pub(crate) struct Study {
    /// Seeds the datasets and their splits.
    #[arg(long, default_value_t = SEED)]
    seed: u64,
    /// Datasets in each cell. With fewer than the default, a criterion can fail by chance.
    #[arg(long)]
    datasets: Option<NonZeroU64>,
    /// Runs only those cells of the coverage and null studies whose names contain this.
    #[arg(long, default_value = "")]
    only: String,
}

impl Study {
    /// Whether this is the run that the documentation shows.
    pub(crate) fn is_documented(&self) -> bool {
        self.seed == SEED && self.datasets.is_none()
    }

    pub(crate) fn includes(&self, cell: &str) -> bool {
        cell.contains(&self.only)
    }

    /// Random numbers that depend only on the seed, the name of the `cell` and the `index`.
    fn rng(&self, cell: &str, index: u64) -> Mt64 {
        Mt64::new_with_key([self.seed, index].into_iter().chain(cell.bytes().map(u64::from)))
    }

    /// Runs `trial` once for each dataset, on its own random numbers.
    pub(crate) fn repeat<T: Send>(
        &self,
        cell: &str,
        datasets: u64,
        trial: impl Fn(&mut Mt64) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let seeded = |index: u64| {
            trial(&mut self.rng(cell, index)).with_context(|| format!("{cell}, dataset {index}"))
        };
        (0..self.datasets.map_or(datasets, u64::from)).into_par_iter().map(seeded).collect()
    }
}

/// A few groups can leave a fold with one class. Such a dataset is refused, and drawn again.
pub(crate) fn redrawn_if_refused<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let is_unsound = |error: &Error| error.kind() == ErrorKind::UnsoundDesign;
    match attempt() {
        Err(error) if error.downcast_ref().is_some_and(is_unsound) => attempt(),
        outcome => outcome,
    }
}

pub(crate) fn mean(values: impl IntoIterator<Item: Into<f64>>) -> f64 {
    let values: Vec<f64> = values.into_iter().map(Into::into).collect();
    values.iter().sum::<f64>() / values.len() as f64
}

/// Starts a Markdown table. Its rows are printed as they are worked out.
pub(crate) fn table(title: &str, columns: &[&str]) {
    println!("\n{title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub(crate) fn normal(rng: &mut Mt64) -> f64 {
    rng.sample(StandardNormal)
}
