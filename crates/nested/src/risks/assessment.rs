use nestcv_core::{Prediction, Target};
use nestcv_search::Threshold;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::case::{Case, distinct_rows};
use super::decisions::{Thresholds, decision_curve};
use super::{
    Agreement, AtThreshold, CurvePoint, NetBenefit, NoSlope, RiskBin, RiskDistribution, curve,
};
use crate::statistics::{Sampling, Tested};

/// Predicted probabilities, set against what happened.
///
/// ```
/// use nestcv_core::{Prediction, Target, ndarray::Array2};
/// use nestcv_nested::{Sampling, risks::Risks};
///
/// let truth = Target::from_labels([false, false, true, false, true, true])?;
/// let shares = [0.1, 0.2, 0.3, 0.4, 0.6, 0.9].map(|risk| [1.0 - risk, risk]);
/// let prediction = Prediction::from_probabilities(Array2::from(shares.to_vec()));
/// let risks = Risks::of(&truth, &prediction, Some(0.25), &Sampling::new(0.95)).unwrap();
///
/// // Three events, where the risks add up to 2.5.
/// let ratio = risks.classes[0].agreement.observed_over_expected.as_ref().unwrap();
/// assert!((ratio.score - 1.2).abs() < 1e-12);
/// assert_eq!(risks.threshold.unwrap().positive_predictive_value.unwrap().score, 0.75);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Risks {
    /// The level of the intervals.
    pub level: f64,
    /// For a time to an event, the risks are those of an event by this time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub horizon: Option<f64>,
    /// The positive class of two, or else each class against the rest.
    pub classes: Vec<ClassRisks>,
    /// The net benefit of acting on the risks. It is empty with more than two classes.
    pub decision_curve: Vec<NetBenefit>,
    /// How the model does at its threshold, if it has one.
    pub threshold: Option<AtThreshold>,
}

/// The risks of one class. An event is a row of that class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassRisks {
    /// The name of the class.
    pub class: String,
    /// The rows that were given a risk, each counted once.
    pub rows: usize,
    /// The events among them.
    pub events: usize,
    /// The calibration slope and intercept, and observed over expected.
    #[serde(flatten)]
    pub agreement: Agreement,
    /// The calibration curve in up to ten bins, from the lowest risks to the highest.
    pub bins: Vec<RiskBin>,
    /// The same curve, smoothed. It is empty if the risks are all but equal.
    pub smooth_curve: Vec<CurvePoint>,
    /// The risks of the events, if there are any.
    pub among_events: Option<RiskDistribution>,
    /// The risks of the other rows, if there are any.
    pub among_others: Option<RiskDistribution>,
}

impl Risks {
    /// Assesses one model's prediction for rows that it was not fitted to. A `threshold` counts
    /// only with two classes.
    ///
    /// There is none unless the prediction has probabilities, and fits the classes and rows of
    /// `truth`.
    pub fn of(
        truth: &Target,
        prediction: &Prediction,
        threshold: Option<f64>,
        sampling: &Sampling,
    ) -> Option<Self> {
        prediction.check(truth).ok()?;
        let rows = Vec::from_iter(0..truth.len());
        let thresholds = threshold.map(|risk| Thresholds {
            rule: Threshold::Risk(risk),
            by_fold: vec![risk],
            of_final_model: risk,
        });
        let all = Tested { repeat: 0, rows: &rows, prediction };
        Self::of_folds(truth, &[all], thresholds.as_ref(), sampling)
    }

    /// Assesses the predictions of all folds and repeats together.
    pub(crate) fn of_folds(
        truth: &Target,
        folds: &[Tested],
        thresholds: Option<&Thresholds>,
        sampling: &Sampling,
    ) -> Option<Self> {
        let classes = match truth {
            Target::Classes { classes, .. } => classes,
            Target::Values(_) | Target::Survival { .. } => return None,
        };
        let sorted_cases = |class: usize| {
            let mut cases = Case::all(truth, folds, class).filter(|cases| !cases.is_empty())?;
            cases.sort_unstable_by(|a, b| a.risk.total_cmp(&b.risk));
            Some(cases)
        };
        let level = sampling.level();
        if classes.names.len() == 2 {
            let cases = sorted_cases(classes.positive)?;
            // A rule has seen every row, so the net benefit at its threshold would flatter it.
            let fixed = thresholds.and_then(|thresholds| thresholds.rule.fixed());
            let class = ClassRisks::of(&classes.names[classes.positive], &cases, sampling);
            return Some(Self {
                level,
                horizon: None,
                decision_curve: decision_curve(&cases, fixed, class.rows),
                classes: vec![class],
                threshold: thresholds.map(|all| AtThreshold::of(&cases, all, sampling)),
            });
        }
        let against_the_rest = |(class, name): (usize, &String)| {
            Some(ClassRisks::of(name, &sorted_cases(class)?, sampling))
        };
        let classes = classes.names.par_iter().enumerate().map(against_the_rest);
        let classes = classes.collect::<Option<_>>()?;
        Some(Self { level, horizon: None, classes, decision_curve: Vec::new(), threshold: None })
    }
}

impl ClassRisks {
    fn of(class: &str, sorted: &[Case], sampling: &Sampling) -> Self {
        let (rows, agreement) = (distinct_rows(sorted), Agreement::of(sorted, sampling));
        let observed = |cases: &[Case]| {
            let outcomes: Vec<_> = cases.iter().map(|case| (case.row, case.is_event)).collect();
            sampling.proportion(&outcomes)
        };
        let (bins, smooth_curve) = if agreement.why_no_slope == Some(NoSlope::ConstantRisks)
            && agreement.certain_rows == 0
        {
            (curve::bins(sorted, 1, observed), Vec::new())
        } else {
            (curve::bins(sorted, curve::bin_count(rows), observed), curve::smooth(sorted))
        };
        Self {
            class: class.into(),
            rows,
            events: distinct_rows(sorted.iter().filter(|case| case.is_event)),
            agreement,
            bins,
            smooth_curve,
            among_events: RiskDistribution::of(sorted, true),
            among_others: RiskDistribution::of(sorted, false),
        }
    }
}
