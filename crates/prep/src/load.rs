use nestcv_core::{Column, Error, ErrorKind, Mapping, Result, Saved};

use crate::{impute, one_hot, pca, select, standardize};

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
    match saved.kind() {
        impute::NAME => impute::load(saved, input),
        one_hot::NAME => one_hot::load(saved, input),
        pca::NAME => pca::load(saved, input),
        select::NAME => select::load(saved, input),
        standardize::NAME => standardize::load(saved, input),
        unknown => Err(Error::new(
            ErrorKind::InvalidFile,
            format!("there is no built-in step called {unknown:?}"),
            "load the file with the program and version that saved it",
        )),
    }
}
