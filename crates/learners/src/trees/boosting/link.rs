//! From the trees' sums to a prediction.

use ndarray::Array2;
use nestcv_core::Prediction;
use serde::{Deserialize, Serialize};

/// What the model's outputs mean. Each starts from a baseline, to which its trees add.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub(super) enum Link {
    /// One output, the value.
    Identity { baseline: f64 },
    /// One output, the log odds of the second class that was `seen` in training against the first.
    Logit { baseline: f64, seen: [usize; 2], classes: usize },
    /// An output for each class that was `seen` in training: its log probability, up to a constant.
    Softmax { baselines: Vec<f64>, seen: Vec<usize>, classes: usize },
}

impl Link {
    pub(super) fn baselines(&self) -> &[f64] {
        match self {
            Self::Identity { baseline } | Self::Logit { baseline, .. } => {
                std::slice::from_ref(baseline)
            }
            Self::Softmax { baselines, .. } => baselines,
        }
    }

    /// Predicts from each output's sum for each row.
    pub(super) fn predict(&self, sums: &[&[f64]]) -> Prediction {
        let rows = sums[0].len();
        match self {
            Self::Identity { baseline } => {
                Prediction::from_values(sums[0].iter().map(|sum| baseline + sum).collect())
            }
            Self::Logit { baseline, seen, classes } => {
                let mut probabilities = Array2::zeros((rows, *classes));
                let mut margins = Array2::zeros((rows, 2));
                for (row, sum) in sums[0].iter().enumerate() {
                    for (side, margin) in
                        [-(baseline + sum), baseline + sum].into_iter().enumerate()
                    {
                        probabilities[[row, seen[side]]] = 1.0 / (1.0 + (-margin).exp());
                        margins[[row, side]] = margin;
                    }
                }
                let prediction = Prediction::from_probabilities(probabilities);
                if *classes == 2 { prediction.with_margins(margins) } else { prediction }
            }
            Self::Softmax { baselines, seen, classes } => {
                let mut probabilities = Array2::zeros((rows, *classes));
                for (row, mut shares) in probabilities.rows_mut().into_iter().enumerate() {
                    let scores = baselines.iter().zip(sums).map(|(start, sums)| start + sums[row]);
                    let highest = scores.clone().fold(f64::MIN, f64::max);
                    for (&class, score) in seen.iter().zip(scores) {
                        shares[class] = (score - highest).exp();
                    }
                    shares /= shares.sum();
                }
                Prediction::from_probabilities(probabilities)
            }
        }
    }

    /// Whether one that was read from a file is sound, and for this many classes, or for values.
    pub(super) fn suits(&self, expected: Option<usize>) -> bool {
        let are_classes = |seen: &[usize], classes: usize| {
            expected == Some(classes)
                && seen.is_sorted_by(|a, b| a < b)
                && seen.last().is_some_and(|&last| last < classes)
        };
        let is_usable = self.baselines().iter().all(|baseline| baseline.abs() <= 1e200);
        is_usable
            && match self {
                Self::Identity { .. } => expected.is_none(),
                Self::Logit { seen, classes, .. } => are_classes(seen, *classes),
                Self::Softmax { baselines, seen, classes } => {
                    are_classes(seen, *classes) && baselines.len() == seen.len()
                }
            }
    }
}
