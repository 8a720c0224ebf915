//! Cross-validation splitters that give scikit-learn's folds for the same seed.
//!
//! A [`Splitter`] turns [`Rows`] (their number, and their labels, groups and times if they have
//! any) into [`Split`]s. Those in this crate never return a split that has an empty side, parts a
//! group or trains on the future: they return an error that says what to change.
//!
//! ```
//! use nestcv_folds::{GroupKFold, KFold, Rows, Splitter};
//!
//! let visits = Rows::new(6).with_groups(["al", "al", "bo", "bo", "cy", "cy"])?;
//! for split in GroupKFold::new(3).seed(1).split(&visits)? {
//!     assert_eq!((split.train.len(), split.test.len()), (4, 2));
//! }
//! assert!(KFold::new(2).split(&visits).is_err());
//! # Ok::<(), nestcv_folds::Error>(())
//! ```

mod balance;
mod forward;
mod hold_out;
mod k_fold;
mod leave_out;
mod partition;
mod shuffler;
mod splitter;

pub use forward::Forward;
pub use hold_out::{HoldOut, ShuffleSplit};
pub use k_fold::{GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold};
pub use leave_out::{LeaveOneGroupOut, LeaveOneOut, Predefined};
pub use nestcv_core::{Error, ErrorKind, Result, Rows, Split};
pub use shuffler::Shuffler;
pub use splitter::Splitter;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
