//! What a confidence interval must know about a metric. `docs/statistics.md` has the rules.

use serde::Serialize;

/// How a metric's scores behave in small test sets. The default assumes nothing beyond its
/// [`range`](crate::Metric::range).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct IntervalRules {
    /// What shifts the mean of the folds' scores.
    pub bias: Bias,
    /// What kind of quantity the bounds are for.
    pub scale: Scale,
    /// Which rows count as its sample.
    pub support: Support,
}

/// Why the mean score of small test sets differs from the score of a large one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Bias {
    /// It does not.
    #[default]
    None,
    /// The score is a ratio of sums, so the folds are better pooled.
    Ratio,
    /// The score is the square root of a mean.
    Root,
    /// A random ranking of a few rows scores above chance.
    LuckyRanking,
    /// Leaving one row or group out tilts the training set's class shares against it.
    ClassShares,
}

/// The kind of quantity that a score is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Scale {
    /// Only its range is known.
    #[default]
    Range,
    /// As `Range`, but with two classes it lies between 0 and 1.
    UnitForTwoClasses,
    /// A mean of absolute errors.
    AbsoluteError,
    /// A mean of squared errors.
    SquaredError,
    /// The square root of a mean of squared errors.
    RootSquaredError,
    /// One minus a ratio of squared errors.
    ExplainedVariance,
    /// A mean of minus the logarithms of probabilities.
    LogProbability,
}

/// The rows that a score is computed from, when there are two classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Support {
    /// Those of both classes.
    #[default]
    All,
    /// The positive rows.
    Positives,
    /// The negative rows.
    Negatives,
    /// The rows that are predicted positive.
    PredictedPositives,
}
