//! Preprocessing steps that are fitted inside each cross-validation fold.
//!
//! Each step is a [`Transform`](nestcv_core::Transform). Fitting it on training rows gives a
//! [`Mapping`](nestcv_core::Mapping), which prepares any rows with the same columns.
//!
//! ```
//! use nestcv_core::{Context, Dataset, Features, Transform, ndarray::array};
//! use nestcv_prep::Impute;
//!
//! let train = Dataset::regression(array![[1.0], [2.0], [9.0]], [0.5, 0.7, 2.0])?;
//! let mapping = Impute::median().fit(&train, &Context::new())?;
//! let new_rows = Features::new(array![[f64::NAN], [4.0]])?;
//! assert_eq!(mapping.apply(&new_rows)?.view(), array![[2.0], [4.0]]);
//! # Ok::<(), nestcv_core::Error>(())
//! ```

mod axes;
mod checks;
mod impute;
mod krylov;
mod load;
mod one_hot;
mod pca;
mod relevance;
mod select;
mod standardize;

pub use impute::Impute;
pub use load::load_mapping;
pub use one_hot::OneHot;
pub use pca::Pca;
pub use select::SelectBest;
pub use standardize::Standardize;
