use nestcv_core::{Error, ErrorKind, Model, Result, Saved};

use crate::{KnnModel, LinearModel, SvmModel};

/// Restores a model that one of this crate's learners fitted.
///
/// The state must suit that many `features` and `classes` (`None` for regression), and is checked
/// throughout, so a damaged file gives an error here and never a panic later.
pub fn load_model(
    saved: &Saved,
    features: usize,
    classes: Option<usize>,
) -> Result<Box<dyn Model>> {
    match saved.kind() {
        KnnModel::KIND => Ok(Box::new(KnnModel::load(saved, features, classes)?)),
        LinearModel::KIND => Ok(Box::new(LinearModel::load(saved, features, classes)?)),
        SvmModel::KIND => Ok(Box::new(SvmModel::load(saved, features, classes)?)),
        unknown => Err(Error::new(
            ErrorKind::InvalidFile,
            format!("{unknown:?} is not a known kind of model"),
            "load it with the program that saved it",
        )),
    }
}
