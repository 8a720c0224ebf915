use std::fmt::{self, Display};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::RunSetting;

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
    /// A sweep emitted a candidate that it was not given, so none of its results can be trusted.
    FaultySweep,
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
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    kind: ErrorKind,
    problem: String,
    remedy: String,
    /// Each setting that the remedy speaks of, after the number of its bytes that come first.
    #[serde(skip)]
    settings: Vec<(usize, RunSetting)>,
    #[serde(skip)]
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.problem, self.remedy)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}

impl Eq for Error {}

/// The settings and the source are not stored, so they are not compared: an error equals its
/// stored copy.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.problem == other.problem && self.remedy == other.remedy
    }
}

impl Error {
    /// An error of any kind. Both texts are clauses: lower case, with no full stop.
    pub fn new(kind: ErrorKind, problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        let (problem, remedy) = (problem.into(), remedy.into());
        Self { kind, problem, remedy, settings: Vec::new(), source: None }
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

    /// An [`ErrorKind::FitFailed`] error in the words of another library's, which is its source.
    ///
    /// ```
    /// use std::error::Error as _;
    ///
    /// let error = "x".parse::<f64>().map_err(nestcv_core::Error::foreign).unwrap_err();
    /// assert!(error.source().unwrap().is::<std::num::ParseFloatError>());
    /// ```
    pub fn foreign(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        let source = source.into();
        Self::fit(source.to_string(), "check the learner's settings and the data")
            .with_source(source)
    }

    /// Keeps the error that caused this one, as its [`source`](std::error::Error::source). A stored
    /// error has none.
    #[must_use]
    pub fn with_source(self, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self { source: Some(source.into().into()), ..self }
    }

    /// The error for a sweep that emits a candidate which it was not given.
    #[cfg(feature = "fit")]
    pub(crate) fn index_past_grid(index: usize, candidates: usize) -> Self {
        let problem = format!("the sweep emitted index {index}, but its grid has {candidates}");
        let remedy = "emit each candidate's position in the grid that the sweep was given";
        Self::new(ErrorKind::FaultySweep, problem, remedy)
    }

    /// Says where the problem arose.
    #[must_use]
    pub fn within(self, place: impl Display) -> Self {
        Self { problem: format!("{place}: {}", self.problem), ..self }
    }

    /// Replaces the remedy, for callers that know a better one.
    #[must_use]
    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: remedy.into(), settings: Vec::new(), ..self }
    }

    /// Adds another remedy to those so far.
    #[must_use]
    pub fn or(mut self, remedy: impl Display) -> Self {
        self.remedy = format!("{}, or {remedy}", self.remedy);
        self
    }

    /// Names a setting that the latest remedy changes.
    #[must_use]
    pub fn about(mut self, setting: RunSetting) -> Self {
        self.settings.push((self.remedy.len(), setting));
        self
    }

    /// Follows each remedy with what a front end calls its settings, where it has a name for them.
    ///
    /// ```
    /// use nestcv_core::{Error, RunSetting};
    ///
    /// let error = Error::design("subjects repeat", "keep them together")
    ///     .about(RunSetting::Group)
    ///     .or("give one row for each");
    /// let worded = error.worded(|setting| (setting == RunSetting::Group).then_some("groups="));
    /// assert_eq!(worded.remedy(), "keep them together (groups=), or give one row for each");
    /// ```
    #[must_use]
    pub fn worded(mut self, name: impl Fn(RunSetting) -> Option<&'static str>) -> Self {
        let settings = std::mem::take(&mut self.settings);
        // From the end, so that the earlier places do not move.
        for of_remedy in settings.chunk_by(|a, b| a.0 == b.0).rev() {
            let names: Vec<_> =
                of_remedy.iter().filter_map(|&(_, setting)| name(setting)).collect();
            if !names.is_empty() {
                self.remedy.insert_str(of_remedy[0].0, &format!(" ({})", names.join(", ")));
            }
        }
        self
    }

    /// The settings that its remedies change, in order.
    pub fn settings(&self) -> impl Iterator<Item = RunSetting> {
        self.settings.iter().map(|&(_, setting)| setting)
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
