use std::fmt::Display;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Output, Prediction, Reference, Result, Target, leave_one_out, slices};

/// Whether a higher or a lower score is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// Higher is better.
    Maximize,
    /// Lower is better.
    Minimize,
}

impl Direction {
    /// The score, negated if need be so that higher is better.
    ///
    /// ```
    /// use nestcv_metrics::Direction::Minimize;
    ///
    /// assert!(Minimize.orient(0.1) > Minimize.orient(0.3));
    /// ```
    pub fn orient(self, score: f64) -> f64 {
        match self {
            Self::Maximize => score,
            Self::Minimize => -score,
        }
    }
}

pub(crate) const ALL_REALS: RangeInclusive<f64> = f64::NEG_INFINITY..=f64::INFINITY;

/// A measure of how well predictions match the truth. [`FnMetric`](crate::FnMetric) makes one from
/// a closure.
///
/// ```
/// use nestcv_metrics::{Brier, Metric, Prediction, Target, ndarray::array};
///
/// let truth = Target::from_labels(["no", "yes"])?;
/// let prediction = Prediction::from_probabilities(array![[0.5, 0.5], [0.0, 1.0]]);
/// assert_eq!(Brier.score(&truth, &prediction)?, 0.125);
/// # Ok::<(), nestcv_metrics::Error>(())
/// ```
pub trait Metric: Send + Sync {
    /// The name under which scores are reported. It decides nothing else.
    fn name(&self) -> &str;

    /// What a paper would call it. By default its name.
    fn title(&self) -> &str {
        self.name()
    }

    /// The title spelled out, for its first mention.
    fn title_in_full(&self) -> &str {
        self.title()
    }

    /// The papers that a methods paragraph cites for it.
    fn references(&self) -> &[Reference] {
        &[]
    }

    /// Whether a higher or a lower score is better.
    fn direction(&self) -> Direction;

    /// A finite score, or the reason that there is none.
    fn score(&self, truth: &Target, prediction: &Prediction) -> Result<f64>;

    /// What a prediction must hold to be scored.
    fn needs(&self) -> Output {
        Output::Plain
    }

    /// Refuses, before anything is fitted, a truth against which no prediction could be scored.
    ///
    /// The error is [`InvalidSetting`](crate::ErrorKind::InvalidSetting) for the wrong task and
    /// [`UndefinedScore`](crate::ErrorKind::UndefinedScore) for unsuitable rows.
    fn check(&self, _truth: &Target) -> Result<()> {
        Ok(())
    }

    /// A value for each row, whose mean is the score; `None` if the score is no such mean.
    fn row_losses(&self, _truth: &Target, _prediction: &Prediction) -> Option<Result<Vec<f64>>> {
        None
    }

    /// Whether there are [`row_losses`](Self::row_losses). Only then is a one-row score meaningful.
    fn is_row_mean(&self) -> bool {
        false
    }

    /// The score without each row in turn, from which intervals are made. A row has none if the
    /// score needs it, and the only row of a class may have none.
    ///
    /// It is `None` if there is no quick way to them, as by default without
    /// [`row_losses`](Self::row_losses). An interval then leaves out a few dozen blocks of rows.
    ///
    /// ```
    /// use nestcv_metrics::{Mae, Metric, Prediction, Target};
    ///
    /// let truth = Target::from_values([1.0, 2.0, 6.0])?;
    /// let scores = Mae.leave_one_out(&truth, &Prediction::from_values(vec![0.0; 3])).unwrap()?;
    /// assert_eq!(scores, [Some(4.0), Some(3.5), Some(1.5)]);
    /// # Ok::<(), nestcv_metrics::Error>(())
    /// ```
    fn leave_one_out(
        &self,
        truth: &Target,
        prediction: &Prediction,
    ) -> Option<Result<Vec<Option<f64>>>> {
        let losses = self.row_losses(truth, prediction)?;
        Some(losses.map(|losses| leave_one_out::defined(leave_one_out::of_mean(&losses))))
    }

    /// Whether, with two classes, the score depends on which is positive. Results then name it.
    fn depends_on_positive(&self) -> bool {
        false
    }

    /// Bounds that no score is outside.
    fn range(&self) -> RangeInclusive<f64> {
        ALL_REALS
    }

    /// What guessing scores against `truth`, if that is known. In intervals and paired tests, a
    /// worse score counts as this.
    fn chance(&self, _truth: &Target) -> Option<f64> {
        None
    }

    /// Scores predicted numbers.
    fn of_values(&self, truth: &[f64], predicted: &[f64]) -> Result<f64> {
        let truth = Target::from_values(truth.iter().copied())?;
        self.score(&truth, &Prediction::from_values(predicted.to_vec()))
    }

    /// Scores predicted classes. If the score depends on which of two is positive, their names must
    /// tell, as `yes` and `no` or `1` and `0` do. Otherwise use [`of_class`](Self::of_class).
    fn of_labels<L: Ord + Display>(&self, truth: &[L], predicted: &[L]) -> Result<f64>
    where
        Self: Sized,
    {
        let (truth, prediction) = slices::labels(self, truth, predicted)?;
        self.score(&truth, &prediction)
    }

    /// Scores the predictions of one class, the positive one, against all the others together.
    ///
    /// ```
    /// use nestcv_metrics::{Metric, Recall};
    ///
    /// assert_eq!(Recall.of_class("spam", &["spam", "spam", "ham"], &["spam"; 3])?, 1.0);
    /// # Ok::<(), nestcv_metrics::Error>(())
    /// ```
    fn of_class<P, L: PartialEq<P>>(&self, positive: P, truth: &[L], predicted: &[L]) -> Result<f64>
    where
        Self: Sized,
    {
        let truth: Vec<bool> = truth.iter().map(|label| *label == positive).collect();
        let predicted = predicted.iter().map(|label| usize::from(*label == positive));
        self.score(&slices::binary(&truth)?, &Prediction::from_labels(predicted.collect()))
    }

    /// Scores each row's probability of being `true`, which is predicted above 0.5.
    fn of_probabilities(&self, truth: &[bool], probabilities: &[f64]) -> Result<f64> {
        self.score(&slices::binary(truth)?, &slices::probabilities(probabilities))
    }

    /// Scores risk scores, which are higher where the event is expected sooner, against each row's
    /// time and whether that ended in the event.
    ///
    /// ```
    /// use nestcv_metrics::{CIndex, Metric};
    ///
    /// let (times, events) = ([2.0, 5.0, 9.0], [true, false, true]);
    /// assert_eq!(CIndex.of_risk_scores(&times, &events, &[0.7, 0.9, 0.1])?, 0.5);
    /// # Ok::<(), nestcv_metrics::Error>(())
    /// ```
    fn of_risk_scores(&self, times: &[f64], events: &[bool], scores: &[f64]) -> Result<f64> {
        let truth = Target::from_events(times.iter().copied(), events.iter().copied())?;
        self.score(&truth, &Prediction::from_risk_scores(scores.to_vec()))
    }

    /// Scores margins that rise with the chance of `true`, which is predicted above 0.
    fn of_margins(&self, truth: &[bool], margins: &[f64]) -> Result<f64> {
        self.score(&slices::binary(truth)?, &slices::margins(margins))
    }
}

macro_rules! forward_through {
    ($($pointer:ident),*) => {$(
        impl<M: Metric + ?Sized> Metric for $pointer<M> {
            fn name(&self) -> &str {
                (**self).name()
            }

            fn title(&self) -> &str {
                (**self).title()
            }

            fn title_in_full(&self) -> &str {
                (**self).title_in_full()
            }

            fn references(&self) -> &[Reference] {
                (**self).references()
            }

            fn direction(&self) -> Direction {
                (**self).direction()
            }

            fn score(&self, truth: &Target, prediction: &Prediction) -> Result<f64> {
                (**self).score(truth, prediction)
            }

            fn needs(&self) -> Output {
                (**self).needs()
            }

            fn check(&self, truth: &Target) -> Result<()> {
                (**self).check(truth)
            }

            fn row_losses(
                &self,
                truth: &Target,
                prediction: &Prediction,
            ) -> Option<Result<Vec<f64>>> {
                (**self).row_losses(truth, prediction)
            }

            fn is_row_mean(&self) -> bool {
                (**self).is_row_mean()
            }

            fn leave_one_out(
                &self,
                truth: &Target,
                prediction: &Prediction,
            ) -> Option<Result<Vec<Option<f64>>>> {
                (**self).leave_one_out(truth, prediction)
            }

            fn depends_on_positive(&self) -> bool {
                (**self).depends_on_positive()
            }

            fn range(&self) -> RangeInclusive<f64> {
                (**self).range()
            }

            fn chance(&self, truth: &Target) -> Option<f64> {
                (**self).chance(truth)
            }
        }
    )*};
}

forward_through!(Arc, Box);
