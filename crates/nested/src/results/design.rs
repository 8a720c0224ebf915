use nestcv_core::Target;
use nestcv_metrics::{Direction, Metric};
use nestcv_search::{Selection, Threshold};
use serde::{Deserialize, Serialize};

/// The settings of a run, with every default settled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Design {
    /// The outer splitter, in words.
    pub outer: String,
    /// The inner splitter, in words.
    pub inner: String,
    /// The number of outer splits, over all repeats.
    pub outer_splits: usize,
    /// The number of splits in the final search.
    pub inner_splits: usize,
    /// The number of rows that no outer split tests.
    pub untested_rows: usize,
    /// The reported metrics, the headline first.
    pub metrics: Vec<String>,
    /// The metric of the inner scores and of the flat score, unless that is the headline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tuned: Option<TunedMetric>,
    /// How the inner loop chooses.
    pub selection: Selection,
    /// The risk from which rows are predicted to be positive, or the rule for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<Threshold>,
    /// The time at which predicted survival is assessed, if one was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub horizon: Option<f64>,
    /// How the estimate's interval is worked out.
    pub interval: IntervalMethod,
    /// The level of the intervals.
    pub level: f64,
    /// The number of reruns in the permutation test.
    pub permutations: usize,
    /// The seed of the permutations and of the splits that the intervals make.
    pub seed: u32,
    /// The number of fits in the whole run. One that proves needless or impossible is skipped.
    pub fits: usize,
    /// A picture of the first outer splits: a line for each, with a character for each of some
    /// evenly spaced rows in order of time, and then of the split that first tests them. `-` trains,
    /// `#` is tested, a space is unused.
    pub picture: Vec<String>,
    /// The first and the last time that each outer split tests, if the times have labels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub test_periods: Vec<[String; 2]>,
    /// The number of candidates that were drawn at random, if any were.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub draws: Option<usize>,
}

/// The metric by which the inner loop chose.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TunedMetric {
    /// Its name.
    pub name: String,
    /// What a paper would call it.
    pub title: String,
    /// Whether higher or lower is better.
    pub direction: Direction,
    /// The positive class, if the metric depends on which of two that is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub positive: Option<String>,
}

impl TunedMetric {
    pub(crate) fn of(metric: &dyn Metric, target: &Target) -> Self {
        let (name, title) = (metric.name().into(), metric.title().into());
        Self { name, title, direction: metric.direction(), positive: named_class(metric, target) }
    }

    /// The metric's `name` or title, followed by the positive class if the score depends on it.
    pub fn with_class(&self, name: &str) -> String {
        with_class(name, self.positive.as_deref())
    }
}

/// The class that must be named beside the scores of `metric`.
pub(crate) fn named_class(metric: &dyn Metric, target: &Target) -> Option<String> {
    let classes = target.classes().filter(|classes| classes.names.len() == 2)?;
    metric.depends_on_positive().then(|| classes.names[classes.positive].clone())
}

pub(super) fn with_class(name: &str, positive: Option<&str>) -> String {
    match positive {
        Some(class) => format!("{name} (positive: {class})"),
        None => name.into(),
    }
}

/// How the interval around the estimate is worked out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IntervalMethod {
    /// From the influence of each row or group, widened by the measured instability. It takes up to
    /// three small searches.
    #[default]
    Influence,
    /// The corrected t of Nadeau and Bengio (2003), from the fold scores alone.
    Corrected,
    /// That of Bates, Hastie and Tibshirani (2024). It takes 150 more searches.
    Bates,
}
