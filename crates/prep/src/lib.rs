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
mod bypass;
mod checks;
mod cox_score;
mod impute;
mod one_hot;
mod pca;
mod relevance;
mod select;
mod standardize;

pub use impute::Impute;
pub use nestcv_core::catalog::Step;
pub use nestcv_core::{
    Column, Context, Dataset, Description, EmitMapping, Error, ErrorKind, Features, Mapping, Param,
    Raw, Result, Saved, Target, Task, Transform, Value, ndarray,
};
pub use one_hot::OneHot;
pub use pca::Pca;
pub use select::SelectBest;
pub use standardize::Standardize;

/// The built-in steps.
pub static STEPS: &[&Step] =
    &[&impute::STEP, &one_hot::STEP, &standardize::STEP, &select::STEP, &pca::STEP];

/// Restores a step from what its [`Mapping::save`] gave. `input` is the columns that it takes.
///
/// The result maps rows to the same bits as the original. A state that is damaged, or that does
/// not suit `input`, is an [`ErrorKind::InvalidFile`] error.
///
/// ```
/// use nestcv_core::{Context, Dataset, Transform, ndarray::array};
/// use nestcv_prep::{Standardize, load_mapping};
///
/// let train = Dataset::regression(array![[1.0], [5.0]], [0.0, 1.0])?;
/// let saved = Standardize.fit(&train, &Context::new())?.save()?;
/// let loaded = load_mapping(&saved, train.features().columns())?;
/// assert_eq!(loaded.apply(train.features())?.view(), array![[-1.0], [1.0]]);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
pub fn load_mapping(saved: &Saved, input: &[Column]) -> Result<Box<dyn Mapping>> {
    let Some(step) = STEPS.iter().find(|step| step.name == saved.kind()) else {
        let problem = format!("there is no built-in step called {:?}", saved.kind());
        let remedy = "load the file with the program and version that saved it";
        return Err(Error::new(ErrorKind::InvalidFile, problem, remedy));
    };
    (step.load)(saved, input)
}
