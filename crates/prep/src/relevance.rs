//! Ranks columns by their F statistic against the target or, for survival, by the Cox score test.
//!
//! For classes (one-way analysis of variance) and for values (simple regression) alike, F rises
//! with the share of a column's sum of squares that the target explains. That share is what is
//! ranked: it lies between 0 and 1, where F would divide by zero for a perfect predictor.

use std::ops::Range;

use nestcv_core::{Context, Dataset, Result, Target};
use nestcv_numeric::slices::pieces;
use nestcv_numeric::sparse::SparseMatrix;
use nestcv_numeric::vectorized;

use crate::cox_score::score_statistics;

/// A tile of this many columns and cells stays in the fastest caches, together with its sums.
const TILE_COLUMNS: usize = 512;
const TILE_CELLS: usize = 2048;

/// Shares are rounded to this many steps, so that rounding error does not decide a tie.
const STEPS: f64 = 1e12;

/// The `count` most relevant columns, best first. On a tie the later column is the better.
pub(crate) fn best_columns(train: &Dataset, count: usize, cx: &Context) -> Result<Vec<usize>> {
    let shares = match train.target() {
        Target::Classes { labels, classes } => {
            explained_shares(train, &Contrasts::of_classes(labels, classes.names.len()), cx)?
        }
        Target::Values(values) => explained_shares(train, &Contrasts::of_values(values), cx)?,
        Target::Survival { times, events } => {
            // This rises with the statistic, and lies between 0 and 1 as a share does.
            let share = |statistic: f64| statistic / (statistic + times.len() as f64);
            let statistics = score_statistics(train.features(), times, events, cx)?;
            statistics.into_iter().map(|statistic| statistic.map_or(-1.0, share)).collect()
        }
    };
    let steps = shares.into_iter().map(|share| (share * STEPS + 0.5) as i64);
    let mut ranked: Vec<_> = steps.zip(0..).collect();
    if count < ranked.len() {
        ranked.select_nth_unstable_by(count, |a, b| b.cmp(a));
        ranked.truncate(count);
    }
    ranked.sort_unstable_by(|a, b| b.cmp(a));
    Ok(ranked.into_iter().map(|(_, column)| column).collect())
}

fn explained_shares(train: &Dataset, contrasts: &Contrasts, cx: &Context) -> Result<Vec<f64>> {
    let moments = train.moments();
    if let Some(table) = train.features().centred_sparse(&moments) {
        return Ok(Sums::of_sparse(&table, moments.squares, contrasts).shares(contrasts).collect());
    }
    let mean = moments.mean;
    let mut shares = Vec::with_capacity(mean.len());
    for columns in pieces(0..mean.len(), TILE_COLUMNS) {
        let sums = Sums::new(train, columns.clone(), &mean[columns], contrasts, cx)?;
        shares.extend(sums.shares(contrasts));
    }
    Ok(shares)
}

/// The target as orthonormal vectors over the rows: one for each class, or the centred values.
/// What it explains of a centred column is the sum of the squared products with these.
struct Contrasts {
    /// For each row, the one vector that is not zero there, and its entry.
    entries: Vec<(usize, f64)>,
    /// The sum of each vector's entries.
    totals: Vec<f64>,
}

impl Contrasts {
    fn of_values(values: &[f64]) -> Self {
        let distances = values.iter().map(|value| value - values[0]);
        let mean = distances.clone().sum::<f64>() / values.len() as f64;
        Self::normalized(distances.map(|distance| (0, distance - mean)).collect(), 1)
    }

    fn of_classes(labels: &[usize], classes: usize) -> Self {
        Self::normalized(labels.iter().map(|&label| (label, 1.0)).collect(), classes)
    }

    fn normalized(mut entries: Vec<(usize, f64)>, vectors: usize) -> Self {
        let (mut squares, mut totals) = (vec![0.0; vectors], vec![0.0; vectors]);
        for &(vector, entry) in &entries {
            squares[vector] += entry * entry;
        }
        for (vector, entry) in &mut entries {
            *entry /= squares[*vector].max(f64::MIN_POSITIVE).sqrt();
            totals[*vector] += *entry;
        }
        Self { entries, totals }
    }
}

/// Sums over the rows, for a range of columns, of each cell's distance from its column's mean.
struct Sums {
    /// Not quite zero, since the mean is rounded. Under a large offset that matters.
    plain: Vec<f64>,
    squared: Vec<f64>,
    /// Weighted by each contrast in turn.
    weighted: Vec<Vec<f64>>,
}

impl Sums {
    fn new(
        train: &Dataset,
        columns: Range<usize>,
        mean: &[f64],
        contrasts: &Contrasts,
        cx: &Context,
    ) -> Result<Self> {
        let zeros = vec![0.0; columns.len()];
        let weighted = vec![zeros.clone(); contrasts.totals.len()];
        let mut sums = Self { plain: zeros.clone(), squared: zeros, weighted };
        let height = TILE_CELLS / columns.len();
        let mut buffer = Vec::new();
        for (start, entries) in (0..).step_by(height).zip(contrasts.entries.chunks(height)) {
            cx.check()?;
            let rows = start..start + entries.len();
            let tile = train.features().tile(rows, columns.clone(), &mut buffer);
            vectorized(
                #[inline(always)]
                || {
                    for (row, &(vector, entry)) in tile.chunks_exact(mean.len()).zip(entries) {
                        let weighted = &mut sums.weighted[vector];
                        add_row(row, mean, entry, &mut sums.plain, &mut sums.squared, weighted);
                    }
                },
            );
        }
        Ok(sums)
    }

    /// For all the columns of a centred `table`, which have these sums of squares.
    fn of_sparse(table: &SparseMatrix, squared: Vec<f64>, contrasts: &Contrasts) -> Self {
        let weighted_by = |vector: usize| {
            let entries = contrasts.entries.iter();
            let weights = entries.map(|&(own, entry)| if own == vector { entry } else { 0.0 });
            table.weighted_sum(&weights.collect::<Vec<_>>())
        };
        let plain = table.weighted_sum(&vec![1.0; contrasts.entries.len()]);
        Self { plain, squared, weighted: (0..contrasts.totals.len()).map(weighted_by).collect() }
    }

    /// The share of each column that is explained, or -1 for a constant column.
    fn shares(&self, contrasts: &Contrasts) -> impl Iterator<Item = f64> {
        let per_row = (contrasts.entries.len() as f64).recip();
        let mut explained = vec![0.0; self.plain.len()];
        for (weighted, total) in self.weighted.iter().zip(&contrasts.totals) {
            for ((explained, weighted), plain) in
                explained.iter_mut().zip(weighted).zip(&self.plain)
            {
                *explained += (weighted - total * plain * per_row).powi(2);
            }
        }
        let sums = explained.into_iter().zip(&self.plain).zip(&self.squared);
        sums.map(move |((explained, plain), squared)| {
            let whole = squared - plain * plain * per_row;
            if whole > 0.0 { (explained / whole).min(1.0) } else { -1.0 }
        })
    }
}

#[inline(always)]
fn add_row(
    row: &[f64],
    mean: &[f64],
    weight: f64,
    plain: &mut [f64],
    squared: &mut [f64],
    weighted: &mut [f64],
) {
    let sums = plain.iter_mut().zip(squared).zip(weighted);
    for ((cell, mean), ((plain, squared), weighted)) in row.iter().zip(mean).zip(sums) {
        let distance = cell - mean;
        *plain += distance;
        *squared += distance * distance;
        *weighted += distance * weight;
    }
}
