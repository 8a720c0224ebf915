//! Removes the confounds from a feature that is discrete, skewed or has missing cells.
//!
//! The feature's values are put in narrow bins. By a [`Probit`] model, a cell's bin spans some
//! quantiles of the rows that have its confounds. A quantile drawn evenly from those is independent
//! of the confounds (Dunn and Smyth, 1996). The cell becomes the value at that quantile of all the
//! training rows, so a feature that the confounds do not affect stays much as it was.

use ndarray::ArrayView2;
use nestcv_numeric::slices::row;
use serde::{Deserialize, Serialize};

use super::probit::{Probit, score_at, share_below};
use super::strata::{Spanned, Strata};

/// The width of a bin in normal scores. Drawing within it adds about 1% to a feature's variance.
const BIN_WIDTH: f64 = 0.25;

/// With this many bins or fewer, [`Strata`] cost much of a feature's signal, as they move rows to
/// other values. They are then used only if the quantiles are at least this uneven.
const FEW_BINS: usize = 8;
const UNEVEN: f64 = 1.3;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ordinal {
    bins: Vec<Bin>,
    probit: Probit,
    strata: Option<Strata>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Bin {
    lowest: f64,
    highest: f64,
    /// The share of the training rows that are in this bin or an earlier one.
    cumulative: f64,
}

impl Ordinal {
    /// Fits the training rows whose cells are not missing.
    pub(super) fn fit(cells: &[f64], axes: ArrayView2<f64>) -> Self {
        let mut sorted: Vec<f64> = cells.iter().copied().filter(|cell| !cell.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let bins = bins_of(&sorted);
        let mut model = Self { probit: Probit::fit(&[], &[], axes.ncols()), bins, strata: None };
        if model.bins.len() == 1 {
            return model;
        }
        let known = cells.iter().enumerate().filter(|(_, cell)| !cell.is_nan());
        let rows: Vec<_> = known.map(|(i, &cell)| (model.bin_of(cell), row(&axes, i))).collect();
        let shares: Vec<f64> = model.bins.iter().map(|bin| bin.cumulative).collect();
        model.probit = Probit::fit(&rows, &shares[..shares.len() - 1], axes.ncols());

        let spanned = |&(bin, axes): &(usize, &[f64])| Spanned {
            effect: model.probit.effect(axes),
            quantiles: model.probit.quantiles(bin, axes),
        };
        let (strata, unevenness) = Strata::fit(rows.iter().map(spanned).collect());
        model.strata = (model.bins.len() > FEW_BINS || unevenness >= UNEVEN).then_some(strata);
        model
    }

    /// A quantile of a cell among the rows with its `axes`, by the probit model alone. The `draw`,
    /// between 0 and 1, says which of those that it spans.
    pub(super) fn quantile(&self, cell: f64, axes: &[f64], draw: f64) -> f64 {
        let [low, high] = self.probit.quantiles(self.bin_of(cell), axes);
        low + draw * (high - low)
    }

    /// What a cell becomes. A missing one could be at any quantile. Left missing, it could give the
    /// confounds away too.
    pub(super) fn adjust(&self, cell: f64, axes: &[f64], draw: f64) -> f64 {
        let mut quantile = draw;
        if !cell.is_nan() {
            quantile = self.quantile(cell, axes, draw);
            if let Some(strata) = &self.strata {
                quantile = strata.even_out(quantile, self.probit.effect(axes));
            }
        }
        let at =
            self.bins.partition_point(|bin| bin.cumulative < quantile).min(self.bins.len() - 1);
        let Bin { lowest, highest, cumulative } = self.bins[at];
        let before = if at == 0 { 0.0 } else { self.bins[at - 1].cumulative };
        lowest + (highest - lowest) * (quantile - before) / (cumulative - before)
    }

    /// Whether a loaded one can be applied to rows with this many axes.
    pub(super) fn is_sound(&self, rank: usize) -> bool {
        self.probit.is_sound(self.bins.len(), rank)
            && self.strata.as_ref().is_none_or(Strata::is_sound)
            && self.bins[0].cumulative > 0.0
            && self.bins.is_sorted_by(|a, b| a.highest < b.lowest && a.cumulative < b.cumulative)
    }

    /// The bin that holds a value, or else the nearest one.
    fn bin_of(&self, value: f64) -> usize {
        let at = self.bins.partition_point(|bin| bin.highest < value).min(self.bins.len() - 1);
        let is_nearer_last =
            at > 0 && value - self.bins[at - 1].highest < self.bins[at].lowest - value;
        at - usize::from(is_nearer_last)
    }
}

/// Bins of about equal width in normal scores. Equal values share one, and a common value has its own.
fn bins_of(sorted: &[f64]) -> Vec<Bin> {
    let rows = sorted.len() as f64;
    let (mut bins, mut before, mut limit) = (Vec::<Bin>::new(), 0.0, 0.0);
    for equal in sorted.chunk_by(|a, b| a == b) {
        let cumulative = (before + equal.len() as f64) / rows;
        match bins.last_mut() {
            Some(bin) if cumulative <= limit => {
                (bin.highest, bin.cumulative) = (equal[0], cumulative)
            }
            _ => {
                bins.push(Bin { lowest: equal[0], highest: equal[0], cumulative });
                limit = share_below(score_at(before.max(0.5) / rows) + BIN_WIDTH);
            }
        }
        before += equal.len() as f64;
    }
    if bins.is_empty() {
        bins.push(Bin { lowest: 0.0, highest: 0.0, cumulative: 1.0 });
    }
    bins
}
