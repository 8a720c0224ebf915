//! The table of built-in metrics.

use std::ops::RangeInclusive;
use std::sync::Arc;

use nestcv_core::RunSetting;

use crate::chance::Chance;
use crate::checks::{Requires, check_prediction, finite};
use crate::metric::ALL_REALS;
use crate::{Direction, Metric};
use crate::{Error, Output, Prediction, Reference, Result, Target};
use crate::{concordance, counts, leave_one_out, losses, partial_likelihood, ranking};

/// Each entry declares a type and all its facts. It `needs` something of a prediction and
/// `requires` something of the truth. Its formula is the `mean` of a term for each row, or of the
/// `counts` of each class, or of the `whole` test set, with a second one that leaves each row out.
/// A `fallible` one is of the whole too, but may refuse a prediction. A bare `score` has no second.
macro_rules! metrics {
    ($(
        $(#[$doc:meta])*
        $metric:ident {
            name: $name:literal, title: $title:literal, $(in_full: $in_full:literal,)?
            $(citing: $reference:path,)?
            direction: $direction:ident, range: $range:expr, chance: $chance:expr,
            needs: $needs:ident, requires: $requires:ident, formula: $kind:ident($($formula:path),+),
        }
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
                )
                .about(RunSetting::Metric)),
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

                fn title(&self) -> &str {
                    $title
                }

                $(
                    fn title_in_full(&self) -> &str {
                        $in_full
                    }
                )?

                $(
                    fn references(&self) -> &[Reference] {
                        &[$reference]
                    }
                )?

                fn direction(&self) -> Direction {
                    Direction::$direction
                }

                fn range(&self) -> RangeInclusive<f64> {
                    $range
                }

                fn chance(&self, truth: &Target) -> Option<f64> {
                    $chance.level(truth)
                }

                fn needs(&self) -> Output {
                    Output::$needs
                }

                fn depends_on_positive(&self) -> bool {
                    matches!(Requires::$requires, Requires::Positives | Requires::Negatives)
                }

                fn check(&self, truth: &Target) -> Result<()> {
                    Requires::$requires.check($name, truth)
                }

                scoring!($kind, $($formula),+);
            }
        )*
    };
}

macro_rules! scoring {
    (checked, $formula:expr) => {
        fn score(&self, truth: &Target, prediction: &Prediction) -> Result<f64> {
            self.check(truth)?;
            check_prediction(self.name(), self.needs(), truth, prediction)?;
            finite(self.name(), $formula(self.name(), truth, prediction)?)
        }
    };
    (score, $formula:expr) => {
        scoring!(checked, |_, truth, prediction| Result::<f64>::Ok($formula(truth, prediction)));
    };
    (whole, $formula:expr, $without_each_row:expr) => {
        scoring!(score, $formula);
        scoring!(without, $without_each_row);
    };
    (without, $without_each_row:expr) => {
        fn leave_one_out(
            &self,
            truth: &Target,
            prediction: &Prediction,
        ) -> Option<Result<Vec<Option<f64>>>> {
            let scores = |_| leave_one_out::defined($without_each_row(truth, prediction));
            Some(self.score(truth, prediction).map(scores))
        }
    };
    (fallible, $formula:expr, $without_each_row:expr) => {
        scoring!(checked, $formula);
        scoring!(without, $without_each_row);
    };
    (counts, $formula:expr) => {
        scoring!(
            whole,
            |truth, prediction| $formula(truth, &counts::class_counts(truth, prediction)),
            |truth, prediction| leave_one_out::of_counts(truth, prediction, $formula)
        );
    };
    (mean, $each:expr) => {
        scoring!(score, |truth, prediction| losses::mean($each(truth, prediction)));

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
    Accuracy {
        name: "accuracy", title: "accuracy",
        direction: Maximize, range: UNIT, chance: Chance::OneClassInAll,
        needs: Plain, requires: AnyClass, formula: mean(losses::hits),
    }

    /// The mean recall of all classes.
    BalancedAccuracy {
        name: "balanced_accuracy", title: "balanced accuracy",
        direction: Maximize, range: UNIT, chance: Chance::OneClassInAll,
        needs: Plain, requires: EveryClass, formula: counts(counts::balanced_accuracy),
    }

    /// The chance that a positive row outranks a negative one, with ties counting half. With more
    /// than two classes, the mean of each against the rest.
    RocAuc {
        name: "roc_auc", title: "ROC AUC", in_full: "area under the ROC curve",
        direction: Maximize, range: UNIT, chance: Chance::Fixed(0.5),
        needs: Margins, requires: EveryClass, formula: whole(ranking::roc_auc, leave_one_out::roc_auc),
    }

    /// The precision at each positive row's score, averaged. With more than two classes, the mean
    /// of each against the rest.
    AveragePrecision {
        name: "average_precision", title: "average precision",
        direction: Maximize, range: UNIT, chance: Chance::Prevalence,
        needs: Margins, requires: Positives, formula: whole(ranking::average_precision, leave_one_out::average_precision),
    }

    /// The mean of minus the natural logarithm of the true class's probability, which is kept
    /// `f64::EPSILON` away from 0 and 1.
    LogLoss {
        name: "log_loss", title: "log loss",
        direction: Minimize, range: LOSS, chance: Chance::Unknown,
        needs: Probabilities, requires: AnyClass, formula: mean(losses::surprisals),
    }

    /// The mean squared error of the positive class's probability. With more than two classes, the
    /// sum of that over all of them.
    Brier {
        name: "brier", title: "Brier score",
        direction: Minimize, range: 0.0..=2.0, chance: Chance::Unknown,
        needs: Probabilities, requires: AnyClass, formula: mean(losses::brier_terms),
    }

    /// The harmonic mean of precision and recall. With more than two classes, the mean of each
    /// one's F1.
    F1 {
        name: "f1", title: "F1", in_full: "F1 score",
        direction: Maximize, range: UNIT, chance: Chance::Unknown,
        needs: Plain, requires: Positives, formula: counts(counts::f1),
    }

    /// The share of predicted positives that are right, or 0 if there are none. With more than two
    /// classes, the mean over them.
    Precision {
        name: "precision", title: "precision",
        direction: Maximize, range: UNIT, chance: Chance::Unknown,
        needs: Plain, requires: Positives, formula: counts(counts::precision),
    }

    /// The share of positive rows that are found, also called sensitivity. With more than two
    /// classes, the mean over them.
    Recall {
        name: "recall", title: "recall",
        direction: Maximize, range: UNIT, chance: Chance::Unknown,
        needs: Plain, requires: Positives, formula: counts(counts::recall),
    }

    /// The share of negative rows that are predicted negative. With more than two classes, the
    /// mean over them.
    Specificity {
        name: "specificity", title: "specificity",
        direction: Maximize, range: UNIT, chance: Chance::Unknown,
        needs: Plain, requires: Negatives, formula: counts(counts::specificity),
    }

    /// Matthews' correlation between true and predicted classes, or 0 if only one is predicted.
    Mcc {
        name: "mcc", title: "MCC", in_full: "Matthews correlation coefficient",
        direction: Maximize, range: -1.0..=1.0, chance: Chance::Fixed(0.0),
        needs: Plain, requires: TwoClasses, formula: counts(counts::mcc),
    }

    /// The mean F1 of the classes that occur or are predicted, even if there are only two.
    F1Macro {
        name: "f1_macro", title: "macro F1", in_full: "macro-averaged F1 score",
        direction: Maximize, range: UNIT, chance: Chance::Unknown,
        needs: Plain, requires: AnyClass, formula: counts(counts::f1_macro),
    }

    /// The mean F1 of the classes, each weighted by its rows.
    F1Weighted {
        name: "f1_weighted", title: "weighted F1", in_full: "prevalence-weighted F1 score",
        direction: Maximize, range: UNIT, chance: Chance::Unknown,
        needs: Plain, requires: AnyClass, formula: counts(counts::f1_weighted),
    }

    /// The mean precision of the classes that occur or are predicted, even if there are only two.
    PrecisionMacro {
        name: "precision_macro", title: "macro precision", in_full: "macro-averaged precision",
        direction: Maximize, range: UNIT, chance: Chance::Unknown,
        needs: Plain, requires: AnyClass, formula: counts(counts::precision_macro),
    }

    /// The mean precision of the classes, each weighted by its rows.
    PrecisionWeighted {
        name: "precision_weighted", title: "weighted precision", in_full: "prevalence-weighted precision",
        direction: Maximize, range: UNIT, chance: Chance::Unknown,
        needs: Plain, requires: AnyClass, formula: counts(counts::precision_weighted),
    }

    /// The mean squared error.
    Mse {
        name: "mse", title: "MSE", in_full: "mean squared error",
        direction: Minimize, range: LOSS, chance: Chance::Unknown,
        needs: Plain, requires: AnyValue, formula: mean(losses::squared_errors),
    }

    /// The square root of the mean squared error.
    Rmse {
        name: "rmse", title: "RMSE", in_full: "root mean squared error",
        direction: Minimize, range: LOSS, chance: Chance::Unknown,
        needs: Plain, requires: AnyValue, formula: whole(losses::rmse, leave_one_out::rmse),
    }

    /// The mean absolute error.
    Mae {
        name: "mae", title: "MAE", in_full: "mean absolute error",
        direction: Minimize, range: LOSS, chance: Chance::Unknown,
        needs: Plain, requires: AnyValue, formula: mean(losses::absolute_errors),
    }

    /// One minus the squared error over that of the scored rows' own mean.
    R2 {
        name: "r2", title: "R²", in_full: "coefficient of determination",
        direction: Maximize, range: f64::NEG_INFINITY..=1.0, chance: Chance::Unknown,
        needs: Plain, requires: TwoValues, formula: whole(losses::r2, leave_one_out::r2),
    }

    /// Harrell's C: of the pairs of rows in which one is known to have had its event first, the
    /// share in which that one has the higher risk score. Tied scores count half.
    CIndex {
        name: "c_index", title: "C index", in_full: "concordance index",
        citing: concordance::HARRELL,
        direction: Maximize, range: UNIT, chance: Chance::Fixed(0.5),
        needs: Margins, requires: ComparablePair, formula: whole(concordance::harrell, concordance::harrell_without_each),
    }

    /// Uno's C, which weighs each of Harrell's pairs by 1/G(t)², so that it depends less on how the
    /// rows were censored. G is the chance of still being followed at the time of the pair's event,
    /// [in the training rows](Prediction::censoring), or in the scored rows if those are not known.
    /// An event at which G is 0 is the first of no pair.
    UnoC {
        name: "uno_c", title: "Uno C index", in_full: "censoring-weighted concordance index",
        citing: concordance::UNO,
        direction: Maximize, range: UNIT, chance: Chance::Fixed(0.5),
        needs: Margins, requires: ComparablePair, formula: fallible(concordance::uno, concordance::uno_without_each),
    }

    /// Cox's log partial likelihood of the scored rows, less that of equal risks, for each event.
    /// The risk scores must be log hazard ratios. Unlike a C index, it sees how far they are shrunk.
    PartialLikelihood {
        name: "partial_likelihood", title: "partial likelihood", in_full: "gain in log partial likelihood per event",
        direction: Maximize, range: ALL_REALS, chance: Chance::Unknown,
        needs: Margins, requires: ComparablePair, formula: score(partial_likelihood::gain_per_event),
    }
}
