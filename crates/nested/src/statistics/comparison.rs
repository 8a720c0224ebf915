//! Paired tests, from the same variance as the intervals, with Holm's adjustment.

use serde::{Deserialize, Serialize};

use super::noise::Measured;
use super::spread::Spread;

/// A standard error of this share of another adds 1% to its variance, as a constant's R² does.
const NEGLIGIBLE: f64 = 0.1;

/// Two models' scores on the same rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// A family, or `procedure` for the search over all of them.
    pub first: String,
    /// Another family, or a baseline. It is `guessing` where to guess each class as often as the
    /// first predicts it would beat the baseline, as it can by F1.
    pub second: String,
    /// The first one's mean score minus the second one's.
    pub difference: f64,
    /// The interval of that difference. It leaves out 0 exactly when the adjusted p-value is below
    /// one minus its level.
    pub interval: Option<[f64; 2]>,
    /// The two-sided p-value of this pair alone, in which a score below chance counts as chance.
    /// There is none without an interval, or if the difference never varies but is not zero.
    pub p_value: Option<f64>,
    /// The p-value to report. For a family it has Holm's adjustment over all the families' pairs.
    /// The procedure's test against a baseline is planned in advance, and is not adjusted.
    pub adjusted_p_value: Option<f64>,
}

/// The procedure against each baseline, in their order. If families competed, also each of them against each
/// other and each baseline.
pub(crate) fn compare(
    procedure: &Measured,
    families: &[Measured],
    baselines: &[Measured],
    level: f64,
) -> Vec<Comparison> {
    let mut comparisons: Vec<_> =
        baselines.iter().map(|baseline| against_baseline(procedure, baseline, level)).collect();
    let mut pairs = Vec::new();
    for (index, family) in families.iter().enumerate() {
        pairs.extend(families[index + 1..].iter().map(|other| Pair::new(family, other, false)));
        pairs.extend(
            baselines.iter().map(|other| Pair::new(family, &family.yardstick(other), true)),
        );
    }
    let p_values: Vec<f64> = pairs.iter().filter_map(|pair| pair.p_value).collect();
    let mut adjusted = holm(&p_values).into_iter();
    for pair in pairs {
        let adjusted = pair.p_value.and_then(|_| adjusted.next());
        comparisons.push(pair.adjusted(adjusted, level));
    }
    comparisons
}

/// A test that is planned in advance, and so is not adjusted.
pub(super) fn against_baseline(model: &Measured, baseline: &Measured, level: f64) -> Comparison {
    planned(model, &model.yardstick(baseline), level)
}

/// The same against any simpler model.
pub(crate) fn planned(first: &Measured, second: &Measured, level: f64) -> Comparison {
    let pair = Pair::new(first, second, true);
    let p_value = pair.p_value;
    pair.adjusted(p_value, level)
}

struct Pair {
    first: String,
    second: String,
    difference: f64,
    test: Option<Test>,
    p_value: Option<f64>,
}

enum Test {
    /// The second score has next to no noise, so the first one's own interval is the test. That score
    /// counts as anything between these two.
    Against(Spread, [f64; 2]),
    Paired(Spread),
}

impl Pair {
    fn new(first: &Measured, second: &Measured, is_simpler: bool) -> Self {
        let test = Test::new(first, second, is_simpler);
        Self {
            first: first.name.clone(),
            second: second.name.clone(),
            difference: first.score - second.score,
            p_value: test.as_ref().map(Test::p_value),
            test,
        }
    }

    fn adjusted(self, adjusted_p_value: Option<f64>, level: f64) -> Comparison {
        let mut interval = None;
        if let (Some(test), Some(alone), Some(adjusted)) =
            (self.test, self.p_value, adjusted_p_value)
        {
            // The adjustment asks more of the p-value, and as much more of the interval.
            let level =
                if adjusted > alone { 1.0 - (1.0 - level) * alone / adjusted } else { level };
            interval = Some(test.interval(level));
        }
        Comparison {
            first: self.first,
            second: self.second,
            difference: self.difference,
            interval,
            p_value: self.p_value,
            adjusted_p_value,
        }
    }
}

impl Test {
    fn new(first: &Measured, second: &Measured, is_simpler: bool) -> Option<Self> {
        let (ours, theirs) = (first.noise.as_ref()?, second.noise.as_ref()?);
        let shown = first.spread()?;
        let has_width = !shown.is_fixed() || shown.steps != [0.0; 2];
        let scale = shown.error.max(shown.steps[0]).max(shown.steps[1]);
        // The corrected t stays as it was published.
        let is_negligible = !shown.is_symmetric && theirs.spread.error < NEGLIGIBLE * scale;
        let is_steady = theirs.spread.is_fixed() || is_negligible;
        if is_steady && has_width {
            let [low, high] = theirs.spread.centres;
            let values = [low.min(second.score), high.max(second.score)];
            return Some(Self::Against(shown.clone(), values));
        }
        let spread = ours.minus(theirs, is_simpler)?;
        let rounding = 1e-12 * first.score.abs().max(second.score.abs());
        if spread.error > rounding {
            return Some(Self::Paired(spread));
        }
        let is_tie = spread.reported.abs() <= rounding;
        is_tie.then_some(Self::Paired(Spread { centres: [0.0; 2], ..spread }))
    }

    fn p_value(&self) -> f64 {
        match self {
            Self::Against(spread, [low, high]) => {
                spread.p_value(spread.reported.clamp(*low, *high))
            }
            Self::Paired(spread) => spread.p_value(0.0),
        }
    }

    fn interval(&self, level: f64) -> [f64; 2] {
        match self {
            Self::Against(spread, [low, high]) => {
                let [lower, upper] = spread.bounds(level);
                [lower - high, upper - low]
            }
            Self::Paired(spread) => spread.bounds(level),
        }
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

/// A model's test against its baseline, with all that a verdict says.
pub(crate) struct Contest {
    pub(crate) comparison: Comparison,
    /// The model's and the baseline's.
    pub(crate) scores: [f64; 2],
    /// What guessing scores, if a lower score counts as that.
    pub(crate) chance: Option<f64>,
    pub(crate) level: f64,
    /// Why there is no p-value, if there is none.
    pub(crate) why_untested: String,
}

impl Contest {
    /// Takes the `comparison` of the two from [`compare`]. `why_none` says why the design would give
    /// no interval.
    pub(crate) fn new(
        comparison: Comparison,
        model: &Measured,
        baseline: &Measured,
        chance: Option<f64>,
        level: f64,
        why_none: &str,
    ) -> Self {
        let baseline = &*model.yardstick(baseline);
        let has_noise = model.noise.is_some() && baseline.noise.is_some();
        Self {
            comparison,
            scores: [model.score, baseline.score],
            chance: chance.filter(|_| has_noise),
            level,
            why_untested: if has_noise { "the difference never varies" } else { why_none }.into(),
        }
    }
}
