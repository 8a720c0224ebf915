//! Datasets, predictions and the traits that the nestcv crates share.
//!
//! A [`Dataset`] holds [`Features`], a [`Target`], and the groups and times that bind every
//! [`Split`] of its [`Rows`]. A [`Learner`] fits a [`Model`], which makes a [`Prediction`]; a
//! [`Transform`] fits a [`Mapping`], which prepares features.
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

mod blocks;
mod column;
mod context;
mod dataset;
mod description;
#[cfg(feature = "equal-rows")]
mod equal_rows;
mod error;
mod features;
mod learner;
pub mod limits;
#[cfg(feature = "linalg")]
pub mod linalg;
mod moments;
mod pages;
mod prediction;
mod rows;
mod run_setting;
mod saved;
#[cfg(feature = "linalg")]
mod scatter;
mod target;
mod text;
mod transform;

pub use column::{Column, Raw};
pub use context::Context;
pub use dataset::Dataset;
pub use description::{Description, Param, Side, Value};
pub use error::{Error, ErrorKind, Result};
pub use features::{Features, Scaling};
pub use learner::{Emit, Learner, Model, check_sweep};
pub use moments::Moments;
pub use ndarray;
pub use pages::prefer_huge_pages;
pub use prediction::{Output, Prediction};
pub use rows::{Rows, Split};
pub use run_setting::RunSetting;
pub use saved::{Saved, read_versioned};
#[cfg(feature = "linalg")]
pub use scatter::Scatter;
pub use target::{Classes, Target, Task};
pub use text::{count, printable};
pub use transform::{EmitMapping, Mapping, Transform};

/// Runs `work` compiled for the widest vector instructions that this CPU has.
///
/// Only inlined code gains, so mark the closure and all that it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}
