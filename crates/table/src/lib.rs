//! Reads CSV, Excel and Parquet tables, as people save them, into nestcv datasets.
//!
//! [`read_dataset`] reads a table to learn from, and [`read_features`] reads new rows in the same
//! way; [`read_cohort`] reads them with their outcomes. What cannot be read with certainty is an
//! error that names the row, the column and the [setting](nestcv_core::RunSetting) that helps. Each
//! such setting is a field of [`Source`] or [`Roles`]. [`read_times`] applies the rules for times
//! to a column that is already in memory, and [`read_follow_up`] those for a time to an event.
//!
//! Without the default feature `binary-formats`, only text files are read, and the crate builds
//! much faster.
//!
//! ```
//! use nestcv_table::{Roles, Source, read_dataset};
//!
//! let text = "Dose;Sex;Outcome\n1,5;male;ill\n2,25;Male;well\nNA;female;well\n";
//! let loaded = read_dataset(&Source::bytes("trial.csv", text), &Roles::new("outcome"))?;
//! assert_eq!(loaded.dataset.x()[[1, 0]], 2.25);
//! assert_eq!(loaded.reading.categorical, [("Sex".to_owned(), 2)]);
//! # Ok::<(), nestcv_core::Error>(())
//! ```

// Some helpers serve only workbooks and Parquet files.
#![cfg_attr(not(feature = "binary-formats"), allow(dead_code))]

mod bands;
mod cells;
mod cohort;
mod dataset;
mod dates;
mod event_codes;
mod features;
mod follow_up;
mod guards;
mod ids;
mod levels;
pub mod limits;
mod matching;
mod message;
mod missing_codes;
mod model_columns;
mod names;
mod new_rows;
mod raw;
mod reading;
mod roles;
mod source;
mod subgroups;
mod target;
mod times;
mod typing;

pub use cells::date::DateOrder;
pub use cells::number::DecimalMark;
pub use cohort::{Cohort, read_cohort};
pub use dataset::{Loaded, read_dataset};
pub use follow_up::{EventReading, FollowUp, read_follow_up};
pub use ids::RowIds;
pub use matching::{Matching, match_samples, refuse_repeated_samples};
pub use missing_codes::SuspectCode;
pub use nestcv_core::{Column, Dataset, Error, ErrorKind, Features, Result, RunSetting, Task};
pub use new_rows::{NewRows, read_features};
pub use raw::{NonSamples, refuse_disagreement, refuse_misturned};
pub use reading::{Reading, Reason};
pub use roles::Roles;
pub use source::{Cells, Join, Source};
pub use times::read_times;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
