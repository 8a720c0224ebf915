use super::{ParamSpec, Settings};
use crate::{AnyStep, Column, Mapping, Result, Saved};

/// Restores a saved step, given the columns that it takes. It checks the state throughout, so that
/// a damaged file gives an error and never a panic later.
pub type LoadMapping = fn(&Saved, &[Column]) -> Result<Box<dyn Mapping>>;

/// All that the rest of nestcv knows about one built-in step.
#[derive(Debug)]
pub struct Step {
    /// Its name in text, in results and in model files.
    pub name: &'static str,
    /// Its parameters.
    pub params: &'static [ParamSpec],
    /// Makes a step from each of the settings.
    pub make: fn(&[Settings]) -> Result<Vec<AnyStep>>,
    /// Whether users add it by name. Its first parameter is then the number of columns that it
    /// gives. The others are added for the families that need them.
    pub is_optional: bool,
    /// Whether a sparse table stays sparse. Otherwise its zeros may be filled in.
    pub keeps_sparse: bool,
    /// Restores a fitted one.
    pub load: LoadMapping,
}

impl Step {
    /// A step for each of the settings, all sharing work.
    pub fn candidates(&self, all: &[Settings]) -> Result<Vec<AnyStep>> {
        let known = all.iter().try_for_each(|settings| settings.check_names(self.params));
        known.and_then(|()| (self.make)(all)).map_err(|error| error.within(self.name))
    }
}
