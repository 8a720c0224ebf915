//! Classification, regression and survival scores that are never NaN.
//!
//! A [`Metric`] scores a [`Prediction`] against a [`Target`], or one plain slice against another.
//! A score that the true labels leave undefined is an error.
//!
//! ```
//! use nestcv_metrics::{Accuracy, Metric, R2, RocAuc};
//!
//! assert_eq!(Accuracy.of_labels(&["cat", "dog"], &["cat", "cat"])?, 0.5);
//! assert_eq!(RocAuc.of_probabilities(&[false, true, false, true], &[0.5, 0.5, 0.2, 0.9])?, 0.875);
//! assert!(R2.of_values(&[0.1, 0.1, 0.1], &[0.0, 0.1, 0.2]).is_err());
//! # Ok::<(), nestcv_metrics::Error>(())
//! ```

mod builtin;
mod chance;
mod checks;
mod concordance;
mod counts;
mod custom;
mod leave_one_out;
mod losses;
mod metric;
mod partial_likelihood;
mod ranking;
mod slices;

pub use builtin::*;
pub use counts::confusion_matrix;
pub use custom::FnMetric;
pub use metric::{Direction, Metric};
pub use nestcv_core::{Error, ErrorKind, Output, Prediction, Reference, Result, Target, ndarray};
pub use ranking::roc_curve;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
