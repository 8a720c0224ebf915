//! Datasets, predictions and the traits that the nestcv crates share.
//!
//! A [`Dataset`] holds [`Features`], a [`Target`], and the groups and times that bind every
//! [`Split`] of its [`Rows`]. A [`Learner`] fits a [`Model`], which makes a [`Prediction`]; a
//! [`Transform`] fits a [`Mapping`], which prepares features. Without the default feature `fit`,
//! there is only what splitters and metrics need, and no linear algebra.
//!
//! ```
//! use nestcv_core::{Dataset, ndarray::array};
//!
//! let x = array![[1.0], [2.0], [8.0], [9.0]];
//! let data = Dataset::classification(x, ["no", "no", "yes", "yes"])?.with_groups([7, 7, 8, 9])?;
//! let train = data.subset(&[0, 1, 2]);
//! assert_eq!(train.x(), array![[1.0], [2.0], [8.0]]);
//! # Ok::<(), nestcv_core::Error>(())
//! ```

#[cfg(feature = "fit")]
pub mod catalog;
mod data;
mod error;
#[cfg(feature = "fit")]
mod fit;
mod identifier;
pub mod limits;
mod reference;
mod run_setting;
mod text;

pub use data::*;
pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "fit")]
pub use fit::*;
pub use identifier::{names_an_identifier, words_of_name};
pub use ndarray;
pub use reference::Reference;
pub use run_setting::RunSetting;
pub use text::{count, printable, short_type_name};
