use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// The result of anything in nestcv that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The data cannot be used as given: empty, mismatched, not finite, of one class.
    InvalidData,
    /// A hyperparameter or an option is out of range, or does not suit the task.
    InvalidSetting,
    /// The splits would leak, or would leave the estimate meaningless.
    UnsoundDesign,
    /// The true labels or values leave the metric undefined.
    UndefinedScore,
    /// A model could not be fitted.
    FitFailed,
    /// The job is larger than a stated [limit](crate::limits).
    LimitExceeded,
    /// A stored model or record is damaged, too new, or from another run.
    InvalidFile,
    /// Reading or writing failed.
    Io,
    /// The [`Context`](crate::Context) was cancelled.
    Cancelled,
}

/// A problem and its remedy.
///
/// ```
/// use nestcv_core::{Error, ErrorKind};
///
/// let error = Error::setting("k is 0", "use at least 1").within("knn");
/// assert_eq!(error.kind(), ErrorKind::InvalidSetting);
/// assert_eq!(error.to_string(), "knn: k is 0; use at least 1");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{problem}; {remedy}")]
pub struct Error {
    kind: ErrorKind,
    problem: String,
    remedy: String,
}

impl Error {
    /// An error of any kind. Both texts are clauses: lower case, with no full stop.
    pub fn new(kind: ErrorKind, problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { kind, problem: problem.into(), remedy: remedy.into() }
    }

    /// An [`ErrorKind::InvalidData`] error.
    pub fn data(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidData, problem, remedy)
    }

    /// An [`ErrorKind::InvalidSetting`] error.
    pub fn setting(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidSetting, problem, remedy)
    }

    /// An [`ErrorKind::UnsoundDesign`] error.
    pub fn design(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(ErrorKind::UnsoundDesign, problem, remedy)
    }

    /// An [`ErrorKind::FitFailed`] error.
    pub fn fit(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(ErrorKind::FitFailed, problem, remedy)
    }

    /// Says where the problem arose.
    #[must_use]
    pub fn within(self, place: impl Display) -> Self {
        Self { problem: format!("{place}: {}", self.problem), ..self }
    }

    /// Replaces the remedy, for callers that know a better one.
    #[must_use]
    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    /// The kind, to match on.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What went wrong.
    pub fn problem(&self) -> &str {
        &self.problem
    }

    /// What to do about it.
    pub fn remedy(&self) -> &str {
        &self.remedy
    }
}
