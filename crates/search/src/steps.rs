use nestcv_core::{AnyStep, Transform};

use crate::Space;
use crate::space::up_to_limit;

/// Steps in the order in which they run, for [`Space::after_all`].
///
/// ```
/// use nestcv_learners::Ridge;
/// use nestcv_prep::{Impute, SelectBest, Standardize};
/// use nestcv_search::{Space, Steps};
///
/// let steps = Steps::new().then(Impute::median()).then(Standardize);
/// let steps = steps.then_each([5, 20].map(SelectBest::new));
/// let space = Space::grid([Ridge::new(1.0)]).after_all(&steps);
/// assert_eq!(space.candidate(1).steps, ["impute", "standardize", "select"]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Steps {
    /// The settings of each step.
    grids: Vec<Vec<AnyStep>>,
}

impl Steps {
    /// No steps yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a step that runs after those so far.
    #[must_use]
    pub fn then(self, step: impl Transform) -> Self {
        self.then_each([step])
    }

    /// Adds a step, each of whose settings is to be tried.
    #[must_use]
    pub fn then_each<T: Transform>(mut self, settings: impl IntoIterator<Item = T>) -> Self {
        self.grids.push(AnyStep::grid(up_to_limit(settings)));
        self
    }
}

impl Space {
    /// Puts the steps before every candidate, to run in the order in which they are listed.
    #[must_use]
    pub fn after_all(mut self, steps: &Steps) -> Self {
        for grid in steps.grids.iter().rev() {
            self = self.after_grid(grid);
        }
        self
    }
}
