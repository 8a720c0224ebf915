//! The table of built-in metrics.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::checks::{Requires, check_prediction, finite};
use crate::{Direction, Error, Metric, Output, Prediction, Result, Target};
use crate::{counts, losses, ranking};

/// Each line gives a type, its name, direction and range, what it needs of a prediction and
/// requires of the truth, and its formula: of the `whole`, or the `mean` of one for each row.
macro_rules! metrics {
    ($(
        $(#[$doc:meta])*
        $metric:ident: $name:literal, $direction:ident, $range:expr, $needs:ident, $requires:ident,
        $kind:ident($formula:path);
    )*) => {
        /// The names that [`by_name`] knows.
        pub const NAMES: &[&str] = &[$($name),*];

        /// The built-in metric of this name.
        ///
        /// ```
        /// assert_eq!(nestcv_metrics::by_name("mae")?.of_values(&[1.0], &[3.0])?, 2.0);
        /// # Ok::<(), nestcv_metrics::Error>(())
        /// ```
        pub fn by_name(name: &str) -> Result<Arc<dyn Metric>> {
            match name {
                $($name => Ok(Arc::new($metric)),)*
                _ => Err(Error::setting(
                    format!("no metric is called {name:?}"),
                    format!("use one of {}", NAMES.join(", ")),
                )),
            }
        }

        $(
            $(#[$doc])*
            #[doc = concat!("\n\nIts name is `", $name, "`. See [`Metric`] for how to call it.")]
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct $metric;

            impl Metric for $metric {
                fn name(&self) -> &str {
                    $name
                }

                fn direction(&self) -> Direction {
                    Direction::$direction
                }

                fn range(&self) -> RangeInclusive<f64> {
                    $range
                }

                fn needs(&self) -> Output {
                    Output::$needs
                }

                fn check(&self, truth: &Target) -> Result<()> {
                    Requires::$requires.check($name, truth)
                }

                scoring!($kind, $formula);
            }
        )*
    };
}

macro_rules! scoring {
    (whole, $formula:expr) => {
        fn score(&self, truth: &Target, prediction: &Prediction) -> Result<f64> {
            self.check(truth)?;
            check_prediction(self.name(), self.needs(), truth, prediction)?;
            finite(self.name(), $formula(truth, prediction))
        }
    };
    (mean, $each:expr) => {
        scoring!(whole, |truth, prediction| losses::mean($each(truth, prediction)));

        fn row_losses(&self, truth: &Target, prediction: &Prediction) -> Option<Result<Vec<f64>>> {
            Some(self.score(truth, prediction).map(|_| $each(truth, prediction).collect()))
        }

        fn is_row_mean(&self) -> bool {
            true
        }
    };
}

const UNIT: RangeInclusive<f64> = 0.0..=1.0;
const LOSS: RangeInclusive<f64> = 0.0..=f64::INFINITY;

metrics! {
    /// The share of rows whose class is predicted.
    Accuracy: "accuracy", Maximize, UNIT, Plain, AnyClass, mean(losses::hits);

    /// The mean recall of all classes.
    BalancedAccuracy: "balanced_accuracy", Maximize, UNIT, Plain, EveryClass,
        whole(counts::balanced_accuracy);

    /// The chance that a positive row outranks a negative one, with ties counting half. With more
    /// than two classes, the mean of each against the rest.
    RocAuc: "roc_auc", Maximize, UNIT, Margins, EveryClass, whole(ranking::roc_auc);

    /// The precision at each positive row's score, averaged. With more than two classes, the mean
    /// of each against the rest.
    AveragePrecision: "average_precision", Maximize, UNIT, Margins, Positives,
        whole(ranking::average_precision);

    /// The mean of minus the natural logarithm of the true class's probability, which is kept
    /// `f64::EPSILON` away from 0 and 1.
    LogLoss: "log_loss", Minimize, LOSS, Probabilities, AnyClass, mean(losses::surprisals);

    /// The mean squared error of the positive class's probability. With more than two classes, the
    /// sum of that over all of them.
    Brier: "brier", Minimize, 0.0..=2.0, Probabilities, AnyClass, mean(losses::brier_terms);

    /// The harmonic mean of precision and recall. With more than two classes, the mean of each
    /// one's F1.
    F1: "f1", Maximize, UNIT, Plain, Positives, whole(counts::f1);

    /// The share of predicted positives that are right, or 0 if there are none. With more than two
    /// classes, the mean over them.
    Precision: "precision", Maximize, UNIT, Plain, Positives, whole(counts::precision);

    /// The share of positive rows that are found, also called sensitivity. With more than two
    /// classes, the mean over them.
    Recall: "recall", Maximize, UNIT, Plain, Positives, whole(counts::recall);

    /// The share of negative rows that are predicted negative. With more than two classes, the
    /// mean over them.
    Specificity: "specificity", Maximize, UNIT, Plain, Negatives, whole(counts::specificity);

    /// Matthews' correlation between true and predicted classes, or 0 if only one is predicted.
    Mcc: "mcc", Maximize, -1.0..=1.0, Plain, TwoClasses, whole(counts::mcc);

    /// The mean squared error.
    Mse: "mse", Minimize, LOSS, Plain, AnyValue, mean(losses::squared_errors);

    /// The square root of the mean squared error.
    Rmse: "rmse", Minimize, LOSS, Plain, AnyValue, whole(losses::rmse);

    /// The mean absolute error.
    Mae: "mae", Minimize, LOSS, Plain, AnyValue, mean(losses::absolute_errors);

    /// One minus the squared error over that of the scored rows' own mean.
    R2: "r2", Maximize, f64::NEG_INFINITY..=1.0, Plain, TwoValues, whole(losses::r2);
}
