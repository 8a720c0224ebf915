//! Corrected paired t tests on the outer folds, with Holm's adjustment.

use nestcv_metrics::{Direction, Metric};
use serde::{Deserialize, Serialize};
use statrs::distribution::ContinuousCDF;

use super::interval::Sample;
use super::{Graded, Uncertainty, hull, mean};

/// The name, in comparisons, of the whole search over all families.
pub const PROCEDURE: &str = "procedure";

/// Two models' scores on the same outer folds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// A family, or `procedure` for the search over all of them.
    pub first: String,
    /// Another family, or a baseline.
    pub second: String,
    /// The first one's mean score minus the second one's.
    pub difference: f64,
    /// The interval of that difference, for this pair alone.
    pub interval: Option<[f64; 2]>,
    /// The two-sided p-value, in which a score below chance counts as chance. There is none
    /// without an interval, or if the difference is the same in every fold but not zero.
    pub p_value: Option<f64>,
    /// The p-value after Holm's adjustment over all the comparisons: the one to report.
    pub adjusted_p_value: Option<f64>,
}

/// The procedure, a family or a baseline, with its grade in each outer fold.
pub(crate) struct GradedModel<'a> {
    pub(crate) name: &'a str,
    pub(crate) graded: Vec<&'a Graded>,
}

impl<'a> GradedModel<'a> {
    pub(crate) fn procedure(graded: Vec<&'a Graded>) -> Self {
        Self { name: PROCEDURE, graded }
    }
}

/// The procedure against each baseline. If families competed, also each of them against each
/// other and each baseline.
pub(crate) fn compare(
    procedure: &GradedModel,
    families: &[Option<GradedModel>],
    baselines: &[Option<GradedModel>],
    metric: &dyn Metric,
    uncertainty: &Uncertainty,
) -> Vec<Comparison> {
    let paired =
        |first: &GradedModel, second: &GradedModel| paired(first, second, metric, uncertainty);
    let baselines = baselines.iter().flatten();
    let mut pairs: Vec<_> = baselines.clone().map(|other| paired(procedure, other)).collect();
    for (index, family) in families.iter().enumerate().filter(|_| families.len() > 1) {
        let Some(family) = family else { continue };
        let others = families[index + 1..].iter().flatten().chain(baselines.clone());
        pairs.extend(others.map(|other| paired(family, other)));
    }
    let adjusted = holm(&pairs.iter().filter_map(|pair| pair.p_value).collect::<Vec<_>>());
    for (pair, adjusted) in pairs.iter_mut().filter(|pair| pair.p_value.is_some()).zip(adjusted) {
        pair.adjusted_p_value = Some(adjusted);
    }
    pairs
}

fn paired(
    first: &GradedModel,
    second: &GradedModel,
    metric: &dyn Metric,
    uncertainty: &Uncertainty,
) -> Comparison {
    let by_fold = first.graded.iter().zip(&second.graded).map(|(a, b)| a.score - b.score);
    let difference = mean(&by_fold.collect::<Vec<_>>());
    let [ours, theirs] = [first, second].map(|side| Sample::of(&side.graded));
    // A score below chance is the work of the splits far more often than of the model.
    let at_least_chance = |score: f64| match (uncertainty.chance(metric), metric.direction()) {
        (Some(chance), Direction::Maximize) => score.max(chance),
        (Some(chance), Direction::Minimize) => score.min(chance),
        (None, _) => score,
    };
    let centre = at_least_chance(ours.centre) - at_least_chance(theirs.centre);
    let replicates = ours.replicates.iter().zip(&theirs.replicates).map(|(a, b)| a - b).collect();
    let largest = ours.replicates.iter().fold(0.0, |largest, score| score.abs().max(largest));
    let rounding = 1e-12 * largest;
    let spread = uncertainty.spread(&Sample { centre, replicates });
    let p_value = spread.as_ref().and_then(|(spread, student)| {
        if spread.error > rounding {
            Some(2.0 * student.sf(spread.mean.abs() / spread.error))
        } else {
            (spread.mean.abs() <= rounding).then_some(1.0)
        }
    });
    let bounds = spread.filter(|_| p_value.is_some()).map(|(spread, _)| spread.symmetric());
    Comparison {
        first: first.name.into(),
        second: second.name.into(),
        difference,
        interval: bounds.map(|bounds| hull(bounds, [difference; 2])),
        p_value,
        adjusted_p_value: None,
    }
}

pub(super) fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut adjusted, mut floor) = (vec![0.0; p_values.len()], 0.0_f64);
    for (rank, index) in order.into_iter().enumerate() {
        floor = floor.max(p_values[index] * (p_values.len() - rank) as f64).min(1.0);
        adjusted[index] = floor;
    }
    adjusted
}
