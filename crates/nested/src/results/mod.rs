//! What a plan will do and what a run found, in plain data.

mod design;
mod evaluation;
mod findings;
mod grid;
mod nested_result;
mod note;
mod outline;
mod sampling;
mod shift;
pub mod tables;
mod verdict;

pub(crate) use design::named_class;
pub use design::{Design, IntervalMethod, TunedMetric};
pub use evaluation::Evaluation;
pub(crate) use findings::FORMAT;
pub use findings::{AddedValue, Estimate, Findings, Flat, Fold, ModelScores};
pub use grid::{GridAxis, GridPoint};
pub use nested_result::NestedResult;
pub use note::{Note, NoteKind};
pub use outline::{DataSummary, MissingCells, Outline};
pub use shift::{ColumnShift, Shift};
pub use verdict::{Outcome, Verdict};
