//! The training rows as every tree sees them, and the bag of rows that each tree is grown on.

use nestcv_core::{Context, Dataset, Result, Target};

use super::column::SortedColumn;
use crate::ClassWeight;
use crate::trees::draws::Draws;
use crate::trees::ranks::rank_columns;

/// What all the trees on one training set share.
pub(super) struct Training<'a> {
    pub(super) columns: Vec<SortedColumn>,
    pub(super) target: &'a Target,
}

impl<'a> Training<'a> {
    pub(super) fn new(train: &'a Dataset, cx: &Context) -> Result<Self> {
        let columns = rank_columns(train.features(), cx, |_, ranks| SortedColumn::new(ranks))?;
        Ok(Self { columns, target: train.target() })
    }
}

/// How each tree's rows are chosen and weighted.
pub(super) enum Bagging {
    /// Every row once.
    All,
    /// Every row once, with the weight of its class as a share of the largest.
    Weighted(Vec<f64>),
    /// As many draws as there are rows, with replacement.
    Bootstrap,
    /// The same, with a row's chance in proportion to its weight. These are the running totals.
    WeightedBootstrap(Vec<f64>),
}

impl Bagging {
    pub(super) fn new(
        target: &Target,
        bootstrap: bool,
        class_weight: &ClassWeight,
    ) -> Result<Self> {
        let labels = match target {
            Target::Classes { labels, .. } if *class_weight != ClassWeight::None => labels,
            Target::Classes { .. } | Target::Values(_) => {
                return Ok(if bootstrap { Self::Bootstrap } else { Self::All });
            }
        };
        let weights = class_weight.weights(target)?;
        let largest = labels.iter().map(|&label| weights[label]).fold(0.0, f64::max);
        // No sum of these overflows, and none is 0.
        let weights: Vec<_> =
            weights.iter().map(|weight| (weight / largest).clamp(f64::MIN_POSITIVE, 1.0)).collect();
        if !bootstrap {
            return Ok(Self::Weighted(weights));
        }
        let mut totals = Vec::with_capacity(labels.len());
        let mut total = 0.0;
        for &label in labels {
            total += weights[label];
            totals.push(total);
        }
        Ok(Self::WeightedBootstrap(totals))
    }

    /// What a row of each class weighs in a tree, unless all weigh the same.
    pub(super) fn class_weights(&self) -> Option<&[f64]> {
        match self {
            Self::Weighted(weights) => Some(weights),
            Self::All | Self::Bootstrap | Self::WeightedBootstrap(_) => None,
        }
    }

    /// Sets the number of times that one tree has each row.
    pub(super) fn draw(&self, mut draws: Draws, counts: &mut [i32]) {
        let rows = counts.len();
        counts.fill(0);
        match self {
            Self::All | Self::Weighted(_) => counts.fill(1),
            Self::Bootstrap => {
                for _ in 0..rows {
                    counts[draws.below(rows)] += 1;
                }
            }
            Self::WeightedBootstrap(totals) => {
                for _ in 0..rows {
                    let point = draws.share() * totals[rows - 1];
                    counts[totals[..rows - 1].partition_point(|&total| total <= point)] += 1;
                }
            }
        }
    }
}
