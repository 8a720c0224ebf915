//! The risk at which a row is called positive, and the rules that choose one.

use std::str::FromStr;

use nestcv_core::{Error, Prediction, Result, RunSetting, Target};
use serde::{Deserialize, Serialize};

/// The least risk at which a row is predicted to be of the positive class, or a rule for it.
///
/// A [`Search`](crate::Search) applies a rule to the risks of the rows that its own folds held out.
///
/// ```
/// use nestcv_search::Threshold;
///
/// assert_eq!("0.2".parse::<Threshold>()?, Threshold::Risk(0.2));
/// assert_eq!("youden".parse::<Threshold>()?, Threshold::Youden);
/// assert_eq!("sensitivity:0.9".parse::<Threshold>()?, Threshold::Sensitivity(0.9));
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Threshold {
    /// This risk, whatever the data.
    Risk(f64),
    /// The highest threshold with the greatest sum of sensitivity and specificity (Youden, 1950).
    Youden,
    /// The highest threshold with at least this sensitivity.
    Sensitivity(f64),
}

/// A held-out row, which stands for `weight` rows.
pub(crate) struct Case {
    pub(crate) risk: f64,
    pub(crate) is_positive: bool,
    pub(crate) weight: f64,
}

/// Shares that differ by less than this differ by rounding alone.
const TIE: f64 = 1e-10;

impl Threshold {
    /// The risk, unless a rule is to choose it.
    pub fn fixed(self) -> Option<f64> {
        match self {
            Self::Risk(risk) => Some(risk),
            Self::Youden | Self::Sensitivity(_) => None,
        }
    }

    /// Refuses a number that is out of range, and a target that is not of two classes.
    pub fn check(self, target: &Target) -> Result<()> {
        self.check_range()?;
        let kind = match target {
            Target::Classes { classes, .. } if classes.names.len() == 2 => return Ok(()),
            Target::Classes { classes, .. } => format!("has {}", classes.names.len()),
            Target::Values(_) => "is numeric".into(),
            Target::Survival { .. } => "is a time to an event".into(),
        };
        Err(refusal(
            format!("a threshold parts two classes, and the target {kind}"),
            "leave it out",
        ))
    }

    fn check_range(self) -> Result<()> {
        match self {
            Self::Risk(risk) if !(risk > 0.0 && risk < 1.0) => Err(refusal(
                format!("the threshold is {risk}"),
                "use a risk between 0 and 1, such as 0.2 for 20%",
            )),
            Self::Sensitivity(least) if !(least > 0.0 && least <= 1.0) => Err(refusal(
                format!("the least sensitivity is {least}"),
                "use a share above 0 and at most 1, such as 0.9 for 90%",
            )),
            _ => Ok(()),
        }
    }

    /// The threshold for these cases. A rule takes cases of both classes, and puts it halfway
    /// between the lowest risk that is called positive and the next below, or 0.
    pub(crate) fn choose(self, cases: impl Iterator<Item = Case>) -> Result<f64> {
        match self {
            Self::Risk(risk) => Ok(risk),
            Self::Youden => best_cut(cases, |sensitivity, specificity| sensitivity + specificity),
            Self::Sensitivity(least) => {
                best_cut(cases, |sensitivity, _| f64::from(sensitivity >= least - TIE))
            }
        }
    }
}

/// The highest threshold whose sensitivity and specificity have the greatest `merit`.
fn best_cut(cases: impl Iterator<Item = Case>, merit: impl Fn(f64, f64) -> f64) -> Result<f64> {
    let mut cases: Vec<Case> = cases.collect();
    let mut totals = [0.0; 2];
    for case in &cases {
        totals[usize::from(case.is_positive)] += case.weight;
    }
    if totals.contains(&0.0) {
        let problem = "the inner folds do not test both classes, so no threshold can be chosen";
        return Err(
            Error::design(problem, "give the threshold as a number").about(RunSetting::Threshold)
        );
    }
    cases.sort_unstable_by(|a, b| b.risk.total_cmp(&a.risk));

    let mut called_positive = [0.0; 2];
    let (mut best_merit, mut best) = (f64::MIN, 0.0);
    for (index, case) in cases.iter().enumerate() {
        called_positive[usize::from(case.is_positive)] += case.weight;
        let next = cases.get(index + 1).map(|next| next.risk);
        if next == Some(case.risk) {
            continue;
        }
        let merit = merit(called_positive[1] / totals[1], 1.0 - called_positive[0] / totals[0]);
        if merit > best_merit + TIE {
            let below = next.unwrap_or(0.0);
            // Between neighbouring doubles, the midpoint may round down.
            (best_merit, best) = (merit, below.midpoint(case.risk).max(below.next_up()));
            best = best.min(case.risk);
        }
    }
    Ok(best)
}

/// Calls each of `rows` positive if its risk is at least `threshold`, and otherwise negative.
pub(crate) fn cut(
    prediction: Prediction,
    rows: impl IntoIterator<Item = usize>,
    positive: usize,
    threshold: f64,
) -> Result<Prediction> {
    let risks = prediction.probabilities().filter(|risks| risks.dim() == (prediction.len(), 2));
    let (Some(risks), Some(labels)) = (risks, prediction.labels()) else {
        return Err(no_risks("the model"));
    };
    let mut labels = labels.to_vec();
    for row in rows {
        labels[row] = if risks[[row, positive]] >= threshold { positive } else { 1 - positive };
    }
    Ok(prediction.with_labels(labels))
}

pub(crate) fn no_risks(model: &str) -> Error {
    refusal(format!("a threshold needs probabilities, which {model} does not give"), "leave it out")
        .or("use only models that give them")
        .about(RunSetting::Model)
}

fn refusal(problem: String, remedy: &str) -> Error {
    Error::setting(problem, remedy).about(RunSetting::Threshold)
}

impl From<f64> for Threshold {
    fn from(risk: f64) -> Self {
        Self::Risk(risk)
    }
}

impl FromStr for Threshold {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lowercase = text.trim().to_lowercase();
        let threshold = match lowercase.split_once([':', '=']) {
            Some(("sensitivity", least)) => least.trim().parse().ok().map(Self::Sensitivity),
            None if lowercase == "youden" => Some(Self::Youden),
            _ => lowercase.parse().ok().map(Self::Risk),
        };
        let Some(threshold) = threshold else {
            let remedy = "give a risk such as 0.2, youden, or sensitivity:0.9";
            return Err(refusal(format!("{text:?} is not a threshold"), remedy));
        };
        threshold.check_range().map(|()| threshold)
    }
}
