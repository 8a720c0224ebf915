//! A family's typed values, filled in from its default grids.

use std::collections::HashSet;

use nestcv_core::catalog::{Effort, Family, Settings, Shape};
use nestcv_core::{Learner, Result};

use super::syntax::Line;

/// A family and its grid in a search.
pub(super) struct FamilyGrid {
    pub(super) family: &'static Family,
    pub(super) typed: Line,
    /// Which of its default grids fills in what was not typed.
    pub(super) effort: Effort,
}

impl FamilyGrid {
    pub(super) fn new(family: &'static Family, typed: Line) -> Self {
        Self { family, typed, effort: Effort::Full }
    }

    /// What `expand` makes of the typed line, filled in from the defaults if it lacks the family's
    /// first parameter.
    pub(super) fn settings(
        &self,
        shape: &Shape,
        expand: impl Fn(&Line) -> Result<Vec<Settings>>,
    ) -> Result<Vec<Settings>> {
        let Self { family, typed, effort } = self;
        if typed.axes.contains_key(family.params[0].name) {
            return expand(typed);
        }
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for grid in (family.default_grids)(shape, *effort) {
            let mut line = Line::parse(&grid.text, family.params)?;
            line.axes.extend(typed.axes.clone());
            let settings: Vec<Settings> = expand(&line)?.into_iter().filter(grid.is_for).collect();
            let learners = family.candidates(&settings)?;
            for (settings, learner) in settings.into_iter().zip(learners) {
                // A typed value can make a default pointless, as a linear kernel does gamma.
                if seen.insert(learner.describe().to_string()) {
                    all.push(settings);
                }
            }
        }
        Ok(all)
    }
}
