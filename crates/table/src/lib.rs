//! Reads CSV, Excel and Parquet tables, as people save them, into nestcv datasets.
//!
//! [`read_dataset`] reads a table to learn from, and [`read_features`] reads new rows in the same
//! way. What cannot be read with certainty is an error that names the row, the column and the
//! [setting](nestcv_core::RunSetting) that helps. Each such setting is a field of [`Source`] or
//! [`Roles`].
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

mod cells;
mod dataset;
mod guards;
mod levels;
pub mod limits;
mod message;
mod names;
mod new_rows;
mod raw;
mod reading;
mod roles;
mod source;
mod target;
mod typing;

pub use cells::date::DateOrder;
pub use cells::number::DecimalMark;
pub use dataset::{Loaded, read_dataset};
pub use new_rows::{NewRows, read_features};
pub use reading::{Reading, Reason};
pub use roles::Roles;
pub use source::Source;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
