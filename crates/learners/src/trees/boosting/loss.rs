//! Squared error and log loss: where each starts, and its derivatives at the current scores.

use nestcv_core::Target;
use nestcv_numeric::exp::exp;
use nestcv_numeric::vectorized;

use super::link::Link;
use crate::origin::exact_mean;

/// The first and second derivative of each training row's loss, by one output.
pub(super) struct Derivatives {
    pub(super) gradients: Vec<f64>,
    pub(super) hessians: Vec<f64>,
}

impl Derivatives {
    pub(super) fn new(rows: usize) -> Self {
        Self { gradients: vec![0.0; rows], hessians: vec![1.0; rows] }
    }

    pub(super) fn round_to_single(&mut self) {
        for numbers in [&mut self.gradients, &mut self.hessians] {
            for number in numbers {
                *number = f64::from((*number as f32).clamp(f32::MIN, f32::MAX));
            }
        }
    }
}

/// What turns a row's scores into probabilities: `e^(score - highest) * factor`.
#[derive(Default)]
pub(super) struct Normalizers {
    highest: Vec<f64>,
    factors: Vec<f64>,
}

/// The loss on one training set. A score is the sum of an output's trees, without its baseline.
pub(super) struct Loss {
    pub(super) link: Link,
    /// Each row's value less the mean, or the place of its class among those that occur.
    targets: Vec<f64>,
    weights: Vec<f64>,
}

impl Loss {
    /// Takes the weight of a row of each class.
    pub(super) fn new(target: &Target, class_weights: &[f64]) -> Self {
        match target {
            Target::Values(values) => Self::squared(values),
            Target::Survival { .. } => unreachable!("censored times were refused"),
            Target::Classes { labels, .. } => {
                Self::log(labels, &target.class_counts(), class_weights)
            }
        }
    }

    fn squared(values: &[f64]) -> Self {
        let baseline = exact_mean(values);
        Self {
            link: Link::Identity { baseline },
            targets: values.iter().map(|value| value - baseline).collect(),
            weights: vec![1.0; values.len()],
        }
    }

    fn log(labels: &[usize], counts: &[usize], class_weights: &[f64]) -> Self {
        let classes = counts.len();
        let seen: Vec<_> = (0..classes).filter(|&class| counts[class] > 0).collect();
        let targets = labels.iter().map(|label| seen.partition_point(|class| class < label) as f64);
        let targets = targets.collect();
        let log_weight = |class: usize| (counts[class] as f64 * class_weights[class]).ln();
        let link = if let [first, second] = seen[..] {
            let baseline = log_weight(second) - log_weight(first);
            Link::Logit { baseline, seen: [first, second], classes }
        } else {
            let baselines = seen.iter().map(|&class| log_weight(class)).collect();
            Link::Softmax { baselines, seen, classes }
        };
        Self { link, targets, weights: labels.iter().map(|&label| class_weights[label]).collect() }
    }

    /// The number of trees in a round.
    pub(super) fn outputs(&self) -> usize {
        self.link.baselines().len()
    }

    pub(super) fn rows(&self) -> usize {
        self.targets.len()
    }

    pub(super) fn weights(&self) -> &[f64] {
        &self.weights
    }

    pub(super) fn has_unit_hessians(&self) -> bool {
        matches!(self.link, Link::Identity { .. })
    }

    /// What an output predicts for each row (its value, or 1 for the output's class), less the mean.
    pub(super) fn centered(&self, output: usize) -> Vec<f64> {
        let class = match self.link {
            Link::Identity { .. } => return self.targets.clone(),
            Link::Logit { .. } => 1.0,
            Link::Softmax { .. } => output as f64,
        };
        let hits = self.targets.iter().map(|&target| f64::from(target == class));
        let mean = hits.clone().sum::<f64>() / self.rows() as f64;
        hits.map(|hit| hit - mean).collect()
    }

    /// Works out what the outputs of a round need to know of each other's scores.
    pub(super) fn normalizers(&self, scores: &[Vec<f64>]) -> Normalizers {
        let Link::Softmax { baselines, .. } = &self.link else { return Normalizers::default() };
        let mut highest = vec![f64::MIN; self.rows()];
        let mut factors = vec![0.0; self.rows()];
        vectorized(
            #[inline(always)]
            || {
                for (&baseline, scores) in baselines.iter().zip(scores) {
                    for (highest, score) in highest.iter_mut().zip(scores) {
                        *highest = highest.max(baseline + score);
                    }
                }
                for (&baseline, scores) in baselines.iter().zip(scores) {
                    for ((sum, highest), score) in factors.iter_mut().zip(&highest).zip(scores) {
                        *sum += exp(baseline + score - highest);
                    }
                }
                for factor in &mut factors {
                    *factor = factor.recip();
                }
            },
        );
        Normalizers { highest, factors }
    }

    /// Writes the derivatives by one output, given its `scores`.
    pub(super) fn derive(
        &self,
        output: usize,
        scores: &[f64],
        normalizers: &Normalizers,
        derivatives: &mut Derivatives,
    ) {
        let (scores, baseline) = (&scores[..self.rows()], self.link.baselines()[output]);
        let Derivatives { gradients, hessians } = derivatives;
        vectorized(
            #[inline(always)]
            || match self.link {
                Link::Identity { .. } => {
                    for ((gradient, score), target) in
                        gradients.iter_mut().zip(scores).zip(&self.targets)
                    {
                        *gradient = score - target;
                    }
                }
                Link::Logit { .. } => {
                    let rows = scores.iter().zip(self.targets.iter().zip(&self.weights));
                    for ((gradient, hessian), (score, (&target, weight))) in
                        gradients.iter_mut().zip(hessians).zip(rows)
                    {
                        // Neither probability is taken from 1, which would cost the small one its digits.
                        let odds = exp(-(baseline + score).abs());
                        let likelier = 1.0 / (1.0 + odds);
                        let sign = 1.0 - 2.0 * target;
                        let is_wrong = sign * (baseline + score) > 0.0;
                        *gradient =
                            sign * weight * if is_wrong { likelier } else { odds * likelier };
                        *hessian = weight * odds * likelier * likelier;
                    }
                }
                Link::Softmax { .. } => {
                    let normalizers = normalizers.highest.iter().zip(&normalizers.factors);
                    for ((probability, score), (highest, factor)) in
                        gradients.iter_mut().zip(scores).zip(normalizers)
                    {
                        *probability = exp(baseline + score - highest) * factor;
                    }
                    self.derive_log_loss(output as f64, gradients, hessians);
                }
            },
        );
    }

    /// On entry, `gradients` holds each row's probability of the `class`.
    #[inline(always)]
    fn derive_log_loss(&self, class: f64, gradients: &mut [f64], hessians: &mut [f64]) {
        let rows = self.targets.iter().zip(&self.weights);
        for ((gradient, hessian), (&target, weight)) in gradients.iter_mut().zip(hessians).zip(rows)
        {
            let probability = *gradient;
            *gradient = weight * (probability - f64::from(target == class));
            *hessian = weight * probability * (1.0 - probability);
        }
    }
}
