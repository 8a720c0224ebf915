//! The bag of rows that each tree is grown on, and what they weigh in it.

use nestcv_core::catalog::{FromValue, one_of};
use nestcv_core::{Param, Result, Target, Value};

use crate::trees::draws::Draws;
use crate::{ClassWeight, RowCount};

/// Where class weights act in a forest that draws bootstrap samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Weighting {
    /// They are each row's chance of being drawn.
    #[default]
    Draws,
    /// All rows are as likely to be drawn, and count by their weights in splits and leaves.
    Splits,
    /// As `Splits`, but balanced weights are worked out from each tree's own sample. This is
    /// scikit-learn's `balanced_subsample`.
    Subsample,
}

impl FromValue for Weighting {
    const WANTED: &str = "draws, splits or subsample";

    fn from_value(value: &Value) -> Option<Self> {
        one_of(
            value,
            [("draws", Self::Draws), ("splits", Self::Splits), ("subsample", Self::Subsample)],
        )
    }
}

impl Weighting {
    pub(super) fn param(self) -> Param {
        let (value, words) = match self {
            Self::Draws => ("draws", "rows drawn by their weights"),
            Self::Splits => ("splits", "the weights applied within each bootstrap sample"),
            Self::Subsample => ("subsample", "the weights worked out for each bootstrap sample"),
        };
        Param::new("weighting", value).worded(words)
    }
}

/// The settings that choose and weight a tree's rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct BagSettings {
    pub(super) bootstrap: bool,
    /// The size of a bootstrap sample, unless it is that of the training set.
    pub(super) max_samples: Option<RowCount>,
    pub(super) class_weight: ClassWeight,
    pub(super) weighting: Weighting,
}

/// How each tree's rows are chosen and weighted, on one training set.
pub(super) struct Bagging<'a> {
    sampling: Sampling,
    weights: TreeWeights<'a>,
}

enum Sampling {
    /// Every row once.
    All,
    /// This many draws with replacement.
    Bootstrap { size: usize },
    /// The same, with a row's chance in proportion to its weight.
    WeightedBootstrap { size: usize, running_totals: Vec<f64> },
}

enum TreeWeights<'a> {
    Equal,
    /// The weight of each class, as a share of the largest.
    Fixed(Vec<f64>),
    /// Those that balance the classes of each bag.
    Balancing {
        labels: &'a [usize],
        classes: usize,
    },
}

impl<'a> Bagging<'a> {
    pub(super) fn new(target: &'a Target, settings: &BagSettings) -> Result<Self> {
        let BagSettings { bootstrap, max_samples, ref class_weight, weighting } = *settings;
        let size = max_samples.map_or(target.len(), |rows| rows.of(target.len()));
        let sampling = if bootstrap { Sampling::Bootstrap { size } } else { Sampling::All };
        let labels = match target {
            Target::Classes { labels, .. } if *class_weight != ClassWeight::None => labels,
            Target::Classes { .. } | Target::Values(_) | Target::Survival { .. } => {
                return Ok(Self { sampling, weights: TreeWeights::Equal });
            }
        };
        let weights = class_weight.weights(target)?;
        if weighting == Weighting::Subsample && *class_weight == ClassWeight::Balanced {
            let weights = TreeWeights::Balancing { labels, classes: weights.len() };
            return Ok(Self { sampling, weights });
        }
        let largest = labels.iter().map(|&label| weights[label]).fold(0.0, f64::max);
        // No sum of these overflows, and none is 0.
        let weights: Vec<_> =
            weights.iter().map(|weight| (weight / largest).clamp(f64::MIN_POSITIVE, 1.0)).collect();
        if !bootstrap || weighting != Weighting::Draws {
            return Ok(Self { sampling, weights: TreeWeights::Fixed(weights) });
        }
        let mut running_totals = Vec::with_capacity(labels.len());
        let mut total = 0.0;
        for &label in labels {
            total += weights[label];
            running_totals.push(total);
        }
        let sampling = Sampling::WeightedBootstrap { size, running_totals };
        Ok(Self { sampling, weights: TreeWeights::Equal })
    }

    /// Sets the number of times that one tree has each row. Returns what a row of each class weighs
    /// in that tree, unless all weigh the same.
    pub(super) fn draw(&self, mut draws: Draws, counts: &mut [i32]) -> Option<Vec<f64>> {
        let rows = counts.len();
        counts.fill(0);
        match &self.sampling {
            Sampling::All => counts.fill(1),
            Sampling::Bootstrap { size } => {
                for _ in 0..*size {
                    counts[draws.below(rows)] += 1;
                }
            }
            Sampling::WeightedBootstrap { size, running_totals: totals } => {
                for _ in 0..*size {
                    let point = draws.share() * totals[rows - 1];
                    counts[totals[..rows - 1].partition_point(|&total| total <= point)] += 1;
                }
            }
        }
        match &self.weights {
            TreeWeights::Equal => None,
            TreeWeights::Fixed(weights) => Some(weights.clone()),
            TreeWeights::Balancing { labels, classes } => {
                let mut totals = vec![0; *classes];
                for (&label, &count) in labels.iter().zip(&*counts) {
                    totals[label] += count;
                }
                Some(totals.into_iter().map(|total| 1.0 / f64::from(total.max(1))).collect())
            }
        }
    }
}
