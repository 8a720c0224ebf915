//! Builds the space that some lines of text ask for.

use std::collections::HashSet;

use nestcv_core::catalog::{Cost, Needs, Shape, Step};
use nestcv_core::{Error, Result, RunSetting, limits};
use nestcv_prep::{Impute, OneHot, Standardize};
use nestcv_search::{Draw, Space};

use super::defaults::FamilyGrid;
use super::syntax::Line;

/// Families and steps with their typed values, for a table of some shape.
pub(super) struct Request {
    pub(super) models: Vec<FamilyGrid>,
    pub(super) steps: Vec<(&'static Step, Line)>,
    pub(super) shape: Shape,
    pub(super) is_scaled: bool,
}

impl Request {
    /// Every combination.
    pub(super) fn whole(&self) -> Result<Space> {
        let mut spaces = Vec::new();
        for model in &self.models {
            let settings = model.settings(&self.shape, Line::combinations);
            let learners = settings.and_then(|settings| model.family.candidates(&settings));
            spaces.push(Space::grid(learners.map_err(about_model)?));
        }
        self.joined(spaces, |space, step, line| {
            Ok(space.after_each(step.candidates(&line.combinations()?)?))
        })
    }

    /// A sample of the combinations if they can be listed, and otherwise independent draws.
    pub(super) fn drawn(&self, count: usize, seed: u32) -> Result<Space> {
        if count == 0 {
            let error = Error::setting("the random search has 0 draws", "use more");
            return Err(error.about(RunSetting::Search));
        }
        limits::CANDIDATES.check(count).map_err(|error| error.about(RunSetting::Search))?;
        let is_continuous = self.models.iter().any(|model| model.typed.is_continuous())
            || self.steps.iter().any(|(_, line)| line.is_continuous());
        if !is_continuous
            && let Ok(space) = self.whole()
            && limits::CANDIDATES.check(space.len()).is_ok()
        {
            return Ok(space.sample(count, seed));
        }

        let mut spaces = Vec::new();
        for (index, model) in self.models.iter().enumerate() {
            let share = (count + self.models.len() - 1 - index) / self.models.len();
            let draw = |line: &Line| {
                let draws = Draw::each(share, seed.wrapping_add(index as u32));
                Ok(draws.map(|draw| line.draw(draw)).collect())
            };
            let settings = model.settings(&self.shape, draw);
            let learners = settings.and_then(|settings| model.family.candidates(&settings));
            spaces.push(Space::grid(learners.map_err(about_model)?).sample(share, seed));
        }
        let space = self.joined(spaces, |space, step, line| {
            let settings = if line.is_continuous() {
                Draw::each(count, !seed).map(|draw| line.draw(draw)).collect()
            } else {
                line.combinations()?
            };
            Ok(space.after_any(step.candidates(&settings)?, seed))
        })?;
        space.validate(self.shape.task)?;
        let mut seen = HashSet::new();
        let mut distinct: Vec<usize> = (0..space.len()).collect();
        distinct.retain(|&index| seen.insert(space.candidate(index).to_string()));
        Ok(space.pick(&distinct).marked_as_drawn())
    }

    /// The cost of sweeping the space, of this many candidates, on a share of the rows.
    pub(super) fn cost(&self, share: f64, candidates: usize) -> Result<Cost> {
        // A continuous range is represented by a few draws.
        let listed = |line: &Line| {
            if line.is_continuous() {
                return Ok(Draw::each(16, 0).map(|draw| line.draw(draw)).collect());
            }
            line.combinations()
        };
        let (mut shape, mut branches) = (self.shape.with_share_of_rows(share), 1);
        let mut cost = Cost::default();
        for (step, line) in &self.steps {
            let settings = listed(line)?;
            let mut sizes = 0;
            for settings in &settings {
                // A size that is no count, such as a share of the variance, may keep every column.
                let count = settings.get::<usize>(step.params[0].name).ok().flatten();
                sizes += count.unwrap_or(usize::MAX).min(shape.encoded_columns);
            }
            shape.sparse_row = shape.sparse_row.filter(|_| step.keeps_sparse);
            let cells = shape.stored_cells();
            cost = cost.then(Cost { seconds: branches as f64 * 2e-8 * cells, bytes: 16.0 * cells });
            shape = shape.with_columns((sizes / settings.len()).clamp(1, shape.encoded_columns));
            branches *= settings.len();
        }
        let (mut learners, mut count) = (Cost::default(), 0);
        for model in &self.models {
            let settings = model.settings(&self.shape, listed)?;
            learners = learners.then(model.family.cost_of(&shape, &settings)?);
            count += settings.len();
        }
        // Steps multiply the candidates, and a random search takes only some.
        learners.seconds *= candidates as f64 / count.max(1) as f64;
        Ok(cost.then(learners))
    }

    /// The models' `spaces` in one, after the steps and the preprocessing that they need.
    fn joined(
        &self,
        spaces: Vec<Space>,
        after_step: impl Fn(Space, &Step, &Line) -> Result<Space>,
    ) -> Result<Space> {
        if self.steps.is_empty() {
            return Ok(self.prepared_as_needed(spaces));
        }
        let mut space = spaces.into_iter().fold(Space::default(), Space::or);
        for (step, line) in self.steps.iter().rev() {
            space = after_step(space, step, line).map_err(|error| error.about(RunSetting::Step))?;
        }
        // The optional steps need scaled numbers, whatever follows them.
        Ok(self.prepared(space))
    }

    /// The families that need preprocessing share it, and all keep their order.
    fn prepared_as_needed(&self, spaces: Vec<Space>) -> Space {
        let all = spaces.iter().cloned().fold(Space::default(), Space::or);
        if limits::CANDIDATES.check(all.len()).is_err() {
            return all;
        }
        let prepared = self.prepared(all.clone());
        let (mut joined, mut start) = (Space::default(), 0);
        for (model, space) in self.models.iter().zip(spaces) {
            let members: Vec<usize> = (start..start + space.len()).collect();
            start += space.len();
            joined = joined.or(match model.family.needs {
                Needs::ScaledNumbers => prepared.clone().pick(&members),
                Needs::Nothing => space,
            });
        }
        joined
    }

    fn prepared(&self, mut space: Space) -> Space {
        if self.is_scaled {
            space = space.after(Standardize);
        }
        if self.shape.most_levels.is_some() {
            space = space.after(OneHot);
        }
        space.after(Impute::mean())
    }
}

pub(super) fn about_model(error: Error) -> Error {
    error.about(RunSetting::Model)
}
