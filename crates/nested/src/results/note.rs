use serde::{Deserialize, Serialize};

/// A remark on a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// What it is about.
    pub kind: NoteKind,
    /// One or two sentences.
    pub message: String,
}

/// What a [`Note`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NoteKind {
    /// The best value of a parameter is the lowest or highest that was tried.
    GridEdge,
    /// Some candidates, a family or a baseline could not be fitted or graded.
    Failed,
    /// Some solvers stopped short of their tolerance.
    NotConverged,
    /// The estimate does not clearly beat a baseline. Only results of 0.1.0 have this note, where
    /// later ones have a verdict.
    NoBetterThanBaseline,
    /// The estimate or a baseline is below what guessing scores.
    BelowChance,
    /// The errors are so skewed or heavy-tailed that some intervals may be too narrow.
    HeavyTails,
    /// An interval was worked out by another method than the one that was asked for.
    IntervalMethod,
    /// The design allows no interval that can be trusted.
    NoInterval,
    /// The audit found a reason to think that the estimate is too good.
    PossibleLeak,
    /// A table is so unlike that of training that its score may be wrong.
    UnlikeTraining,
    /// Some rows are copies of others.
    RepeatedRows,
    /// Some rows are never tested.
    UntestedRows,
    /// The test sets differ so much in size that their mean score is not the score over rows.
    UnevenFolds,
    /// A default number of folds was lowered to suit the data.
    FewerFolds,
    /// Some of the default families do not suit the table.
    FamiliesLeftOut,
    /// The metric that is reported or tuned by default is not the usual one.
    DefaultMetric,
    /// The predicted risks do not suit a threshold.
    Risks,
    /// How the data was read or prepared.
    Data,
}

impl Note {
    /// Whether it must be read with the headline, which it puts in doubt.
    pub(crate) fn is_caution(&self) -> bool {
        matches!(self.kind, NoteKind::PossibleLeak | NoteKind::UnlikeTraining)
    }

    /// A note of the given kind.
    pub fn new(kind: NoteKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}
