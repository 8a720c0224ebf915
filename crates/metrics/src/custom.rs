use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::checks::{check_prediction, finite};
use crate::metric::ALL_REALS;
use crate::{Direction, Metric, Output, Prediction, Result, Target};

type Score = dyn Fn(&Target, &Prediction) -> Result<f64> + Send + Sync;

/// A metric made from a closure.
///
/// The closure sees only predictions that fit the truth, and a score that is not finite becomes an
/// error.
///
/// ```
/// use nestcv_metrics::{Direction, FnMetric, Metric};
///
/// let worst = FnMetric::new("max_error", Direction::Minimize, |truth, prediction| {
///     let pairs = truth.values().unwrap_or(&[]).iter().zip(prediction.values().unwrap_or(&[]));
///     Ok(pairs.map(|(truth, predicted)| (truth - predicted).abs()).fold(f64::NAN, f64::max))
/// });
/// assert_eq!(worst.of_values(&[1.0, 2.0], &[1.5, 4.0])?, 2.0);
/// assert!(worst.of_labels(&["a"], &["b"]).is_err());
/// # Ok::<(), nestcv_metrics::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct FnMetric {
    name: String,
    direction: Direction,
    needs: Output,
    range: RangeInclusive<f64>,
    depends_on_positive: bool,
    score: Arc<Score>,
}

impl FnMetric {
    /// A metric of predicted classes or values, with no bounds.
    pub fn new(
        name: impl Into<String>,
        direction: Direction,
        score: impl Fn(&Target, &Prediction) -> Result<f64> + Send + Sync + 'static,
    ) -> Self {
        let (name, score) = (name.into(), Arc::new(score));
        Self {
            name,
            direction,
            needs: Output::Plain,
            range: ALL_REALS,
            depends_on_positive: false,
            score,
        }
    }

    /// Says that the closure reads margins or probabilities.
    pub fn with_needs(self, needs: Output) -> Self {
        Self { needs, ..self }
    }

    /// Gives the bounds of the score, which confidence intervals keep within.
    pub fn with_range(self, range: RangeInclusive<f64>) -> Self {
        Self { range, ..self }
    }

    /// Says that the score depends on which of two classes is positive, so that results name it.
    pub fn depending_on_positive(self) -> Self {
        Self { depends_on_positive: true, ..self }
    }
}

impl Metric for FnMetric {
    fn name(&self) -> &str {
        &self.name
    }

    fn direction(&self) -> Direction {
        self.direction
    }

    fn score(&self, truth: &Target, prediction: &Prediction) -> Result<f64> {
        check_prediction(&self.name, self.needs, truth, prediction)?;
        finite(&self.name, (self.score)(truth, prediction)?)
            .map_err(|error| error.with_remedy("make the metric return a finite number"))
    }

    fn needs(&self) -> Output {
        self.needs
    }

    fn depends_on_positive(&self) -> bool {
        self.depends_on_positive
    }

    fn range(&self) -> RangeInclusive<f64> {
        self.range.clone()
    }
}

impl fmt::Debug for FnMetric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FnMetric").field("name", &self.name).finish_non_exhaustive()
    }
}
