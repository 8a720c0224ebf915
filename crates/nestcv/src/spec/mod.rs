//! Search spaces from text, as the command line takes them, and the default grids.

mod defaults;
mod families;
mod settings;
mod syntax;

use std::collections::HashSet;

use nestcv_core::{Dataset, Error, Output, Result, limits};
use nestcv_metrics::Metric;
use nestcv_nested::{NestedCv, Note};
use nestcv_prep::{Impute, OneHot, Standardize};
use nestcv_search::{Draw, Space};

use self::defaults::Shape;
use self::families::Family;
pub use self::settings::Settings;
use self::syntax::Line;

/// One candidate of a built-in family for each of `settings`, all sharing work.
///
/// ```
/// use nestcv::spec::{Settings, candidates};
///
/// let space = candidates("knn", &[Settings::from_iter([("k".into(), 3.into())])])?;
/// assert_eq!(space.candidate(0).to_string(), "knn k=3 weights=uniform distance=euclidean");
/// # Ok::<(), nestcv::Error>(())
/// ```
pub fn candidates(family: &str, settings: &[Settings]) -> Result<Space> {
    Family::named(family)?.candidates(settings)
}

/// A search space in words. Whatever is not said follows the data.
///
/// Every candidate comes after imputing, one-hot encoding and standardising, and then after the
/// given steps. With no model given, the families that suit the table compete on default grids.
///
/// ```
/// use nestcv::{ndarray::Array2, prelude::*};
///
/// let x = Array2::from_shape_fn((40, 8), |(row, j)| ((row * j) as f64).sin());
/// let data = Dataset::classification(x, (0..40).map(|row| row % 2))?;
/// let spec = SpaceSpec::new().model("svc c=0.1,1,10 gamma=log:1e-3..1:4").step("select k=2..6:2");
/// assert_eq!(spec.space(&data)?.len(), 3 * 4 * 3);
/// # Ok::<(), nestcv::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct SpaceSpec {
    models: Vec<String>,
    steps: Vec<String>,
    unscaled: bool,
    random: Option<(usize, u32)>,
    needs_probabilities: bool,
}

impl SpaceSpec {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a family, such as `knn k=1..39:2 weights=uniform,distance`. Without its first
    /// parameter, it gets its default grid for all that is not given.
    #[must_use]
    pub fn model(mut self, text: impl Into<String>) -> Self {
        self.models.push(text.into());
        self
    }

    /// Adds a step after the earlier ones: `select k=VALUES` or `pca components=VALUES`.
    #[must_use]
    pub fn step(mut self, text: impl Into<String>) -> Self {
        self.steps.push(text.into());
        self
    }

    /// Leaves out standardising.
    #[must_use]
    pub fn unscaled(self) -> Self {
        Self { unscaled: true, ..self }
    }

    /// Draws up to `count` different candidates instead of trying all. Lists are then choices, and
    /// ranges with no step, such as `0..1` and `log:1e-3..1e3`, are continuous.
    #[must_use]
    pub fn random(self, count: usize, seed: u32) -> Self {
        Self { random: Some((count, seed)), ..self }
    }

    /// Leaves out the default families that `metric` cannot grade.
    #[must_use]
    pub fn suiting(mut self, metric: &dyn Metric) -> Self {
        self.needs_probabilities |= metric.needs() == Output::Probabilities;
        self
    }

    /// The space. Only the shape and the task of `data` bear on it, never a cell or a label.
    pub fn space(&self, data: &Dataset) -> Result<Space> {
        Ok(self.build(data)?.0)
    }

    /// Nested cross-validation of the space, with a note on any family that was left out.
    pub fn nested_cv(&self, data: &Dataset) -> Result<NestedCv> {
        let (space, note) = self.build(data)?;
        Ok(note.into_iter().fold(NestedCv::new(space), NestedCv::note))
    }

    fn build(&self, data: &Dataset) -> Result<(Space, Option<Note>)> {
        let shape = Shape::of(data);
        let (models, note) = match self.models.is_empty() {
            true => shape.families(self.needs_probabilities),
            false => (self.models.clone(), None),
        };
        let parse = |lines: &[String]| lines.iter().map(|text| Line::parse(text)).collect();
        let (models, steps): (Result<Vec<_>>, Result<Vec<_>>) =
            (parse(&models), parse(&self.steps));
        let (models, steps) = (models?, steps?);
        let space = match self.random {
            None => whole(&models, &steps, &shape)?,
            Some((0, _)) => {
                return Err(Error::setting("the random search has 0 draws", "use more"));
            }
            Some((count, seed)) => drawn(&models, &steps, &shape, count, seed)?,
        };
        let space = if self.unscaled { space } else { space.after(Standardize) };
        let space =
            if shape.has_categories { space.after(OneHot) } else { space }.after(Impute::mean());
        space.validate(data.task()).map(|()| (space, note))
    }
}

/// Every combination.
fn whole(models: &[Line], steps: &[Line], shape: &Shape) -> Result<Space> {
    let mut space = Space::default();
    for line in models {
        let family = Family::named(&line.name)?;
        space = space.or(family.candidates(&shape.grid(family, line, Line::combinations)?)?);
    }
    steps.iter().rev().try_fold(space, |space, step| families::after_step(space, step, None))
}

/// A sample of the combinations if they can be listed, and otherwise independent draws.
fn drawn(models: &[Line], steps: &[Line], shape: &Shape, count: usize, seed: u32) -> Result<Space> {
    limits::CANDIDATES.check(count)?;
    if !models.iter().chain(steps).any(Line::is_continuous)
        && let Ok(space) = whole(models, steps, shape)
        && limits::CANDIDATES.check(space.len()).is_ok()
    {
        return Ok(space.sample(count, seed));
    }
    let mut space = Space::default();
    for (index, line) in models.iter().enumerate() {
        let family = Family::named(&line.name)?;
        let share = (count + models.len() - 1 - index) / models.len();
        let draws = || Draw::each(share, seed.wrapping_add(index as u32));
        let settings =
            shape.grid(family, line, |line| Ok(draws().map(|d| line.draw(d)).collect()))?;
        space = space.or(family.candidates(&settings)?.sample(share, seed));
    }
    let draws = Some((count, seed));
    let space = steps
        .iter()
        .rev()
        .try_fold(space, |space, step| families::after_step(space, step, draws))?;
    space.validate(shape.task)?;
    let mut seen = HashSet::new();
    let distinct =
        (0..space.len()).filter(|&index| seen.insert(space.candidate(index).to_string()));
    let distinct: Vec<usize> = distinct.collect();
    Ok(space.pick(&distinct))
}
