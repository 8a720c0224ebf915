//! The nested cross-validation procedure, its design check and its statistics.
//!
//! [`NestedCv`] holds the settings. It checks them against a dataset to make a [`Plan`], whose jobs
//! each give a [`Record`]. The records are assembled into a [`NestedResult`]: the [`Findings`] and
//! the final model.

// Each part uses only those above it in this list:
//
// rows.rs      counts and units among some rows
// statistics/  intervals, tests and stability, from scores alone
// risks/       calibration, net benefit and thresholds, from predictions alone
// subgroups/   the scores of each subgroup, from predictions alone
// explain/     importance and coefficients, from fitted models
// results/     the plain data that a plan and a run give
// text/        that data in words
// audit/       measures whether the table would leak
// plan/        settings and a dataset become a checked `Procedure`; nothing is fitted
// run/         the jobs, which make every fit
// assemble/    what the jobs gave becomes the findings; nothing is fitted
// validation/  `Evaluator`, which scores a fitted model on another table
// jobs.rs      `Plan`, which drives plan, run and assemble
// nested_cv.rs `NestedCv`, the builder of the settings
mod assemble;
mod audit;
pub mod explain;
mod jobs;
mod nested_cv;
mod plan;
mod results;
pub mod risks;
mod rows;
mod run;
mod statistics;
mod subgroups;
pub mod text;
mod validation;

pub use audit::Wording;
pub use explain::Shuffles;
pub use jobs::Plan;
pub use nestcv_core::{
    Classes, Column, ColumnRole, Context, Dataset, Description, Emit, EmitMapping, Error,
    ErrorKind, Features, IntoMatrix, Learner, Mapping, Model, Output, Param, Prediction, Raw,
    Result, RunSetting, Saved, Side, Split, Subgroups, Target, Task, Transform, Value, ndarray,
};
pub use nestcv_folds::{self as folds, Splitter};
pub use nestcv_metrics::{self as metrics, Direction, Metric};
pub use nestcv_search::{
    self as search, Candidate, Pipeline, Selection, Space, Steps, Threshold, Trial, UsedFeatures,
};
pub use nested_cv::NestedCv;
pub use plan::{ARITHMETIC_VERSION, Scheme};
pub use results::{
    AddedValue, ColumnShift, DataSummary, Design, Estimate, Evaluation, Findings, Flat, Fold,
    GridAxis, GridPoint, IntervalMethod, MissingCells, ModelScores, NestedResult, Note, NoteKind,
    Outcome, Outline, Shift, TunedMetric, Verdict, tables,
};
pub use run::Record;
pub use statistics::{
    Comparison, FeatureStability, PROCEDURE, Permutation, Sampling, Scored, Shuffle, Stability,
    Tally, Tested,
};
pub use subgroups::{Subgroup, SubgroupScore};
pub use text::rounded;
pub use validation::Evaluator;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
