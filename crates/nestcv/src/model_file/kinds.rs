//! Finds what restores each saved part: the user's own function, or else a built-in one.

use std::collections::BTreeMap;
use std::fmt;

use nestcv_core::{Classes, Column, Error, ErrorKind, Mapping, Model, Result, Saved, Task};
use nestcv_learners::{FAMILIES, LinearModel};
use nestcv_prep::STEPS;
use nestcv_search::ConfoundRemoval;

type Load<T> = Box<dyn Fn(&Saved) -> Result<Box<T>> + Send + Sync>;

/// The user's own kinds, by the names that they are saved under.
#[derive(Default)]
pub(super) struct Kinds {
    pub(super) models: BTreeMap<String, Load<dyn Model>>,
    pub(super) steps: BTreeMap<String, Load<dyn Mapping>>,
}

impl Kinds {
    pub(super) fn load_model(
        &self,
        saved: &Saved,
        features: usize,
        classes: Option<&Classes>,
    ) -> Result<Box<dyn Model>> {
        if let Some(load) = self.models.get(saved.kind()) {
            return load(saved);
        }
        if !FAMILIES.iter().any(|family| family.saved_as == saved.kind()) {
            return Err(unknown(saved, "model"));
        }
        let class_count = classes.map(|classes| classes.names.len());
        let model = nestcv_learners::load_model(saved, features, class_count)?;
        // The file names the positive class once, outside the model's own state.
        if let (Some(linear), Some(classes)) = (model.downcast_ref::<LinearModel>(), classes) {
            return Ok(Box::new(linear.clone().with_positive(classes.positive)));
        }
        Ok(model)
    }

    /// Whether a built-in model predicts survival. One of the user's own may or may not.
    pub(super) fn is_for_survival(&self, saved: &Saved) -> Option<bool> {
        if self.models.contains_key(saved.kind()) {
            return None;
        }
        let family = FAMILIES.iter().find(|family| family.saved_as == saved.kind())?;
        Some(family.tasks.contains(&Task::Survival))
    }

    pub(super) fn load_mapping(&self, saved: &Saved, input: &[Column]) -> Result<Box<dyn Mapping>> {
        if let Some(load) = self.steps.get(saved.kind()) {
            return load(saved);
        }
        if saved.kind() == ConfoundRemoval::KIND {
            return Ok(Box::new(ConfoundRemoval::load(saved, input)?));
        }
        if !STEPS.iter().any(|step| step.name == saved.kind()) {
            return Err(unknown(saved, "step"));
        }
        nestcv_prep::load_mapping(saved, input)
    }
}

fn unknown(saved: &Saved, part: &str) -> Error {
    let problem = format!("{:?} is not a known kind of {part}", saved.kind());
    Error::new(ErrorKind::InvalidFile, problem, "load it with the program that saved it")
        .or(format_args!("from Rust register it with `model_file::Loader::{part}`"))
}

impl fmt::Debug for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.models.keys()).entries(self.steps.keys()).finish()
    }
}
